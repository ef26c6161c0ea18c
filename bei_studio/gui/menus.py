"""The menus, their shortcuts, and the toolbar."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMenu, QSizePolicy

from bei_studio import __version__
from bei_studio.gui import dialogs, recent
from bei_studio.gui.canvas.brush import Tool
from bei_studio.gui.icons import SIDE, show_icon
from bei_studio.gui.method_controls import RemovalMenu
from bei_studio.gui.theme import THEMES, choose_theme, chosen_theme

Key = QKeySequence.StandardKey
QUALITIES = {"&Automatic (Lossless Stays Lossless)": None, "&High (90)": 90, "&Medium (80)": 80, "&Low (65)": 65}
NAMED_WIDTH = 80  # in lines of text
KEYS = """Wheel: zoom at the pointer
Drag, Space + drag, middle button or arrows: pan
Hold O or \\: show the picture as it was
[ and ]: brush size
With a tool, on the picture: arrows move it, Shift + arrows paint
Before / After: Shift + arrows move the line
Compare: Ctrl+K scores, Ctrl+E exports the sheet
Esc: cancel"""


class Menus:
    def __init__(self, window: Any) -> None:
        """`window` is the main window, which imports this module."""
        self.window, self.studio = window, window.studio
        self.need_a_picture: list[QAction] = []
        self._file(window.menuBar().addMenu("&File"))
        self._edit(window.menuBar().addMenu("&Edit"))
        self._stages(window.menuBar().addMenu("&Stages"))
        self._view(window.menuBar().addMenu("&View"))
        help_menu = window.menuBar().addMenu("&Help")
        self._add(help_menu, "&Keys and Mouse", lambda: dialogs.tell(window, KEYS), Key.HelpContents, always=True)
        about = f"BEI Studio {__version__}, MIT licence\n\nAfter Toronto, Morse, Seppi and Ventura, and Pitchay."
        self._add(help_menu, "&About", lambda: dialogs.tell(window, about), always=True)
        self._fill_toolbar()

    def _fill_toolbar(self) -> None:
        bar = self.toolbar = self.window.addToolBar("Toolbar")
        bar.setMovable(False)
        bar.setIconSize(QSize(SIDE, SIDE))
        bar.toggleViewAction().setVisible(False)

        def add(**actions: QAction) -> None:
            for icon, action in actions.items():
                show_icon(action, icon)
                action.setIconVisibleInMenu(not action.isCheckable())
                bar.addAction(action)

        for group in (
            {"open": self.open, "export": self.export, "project": self.project, "copy": self.copy},
            {"undo": self.undo, "redo": self.redo},
            {"fit": self.fit, "actual": self.actual},
        ):
            add(**group)
            bar.addSeparator()
        add(split=self.split, compare=self.compare, inspect=self.inspect)
        self.window.overlays.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        bar.addWidget(self.window.overlays)
        add(batch=self.batch)

    def fit_toolbar(self, width: int) -> None:
        """In a narrow window the buttons lose their names, so that none has to go."""
        is_wide, styles = width > NAMED_WIDTH * self.toolbar.fontMetrics().height(), Qt.ToolButtonStyle
        for action in (self.open, self.export, self.split, self.compare, self.inspect, self.batch):
            style = styles.ToolButtonTextBesideIcon if is_wide else styles.ToolButtonIconOnly
            self.toolbar.widgetForAction(action).setToolButtonStyle(style)

    def _add(
        self,
        menu: QMenu,
        text: str,
        run: Callable[[], object],
        keys: Key | str = "",
        tip: str = "",
        always: bool = False,
    ) -> QAction:
        action = menu.addAction(text)
        action.setShortcuts(keys if isinstance(keys, Key) else [QKeySequence(key) for key in keys.split()])
        action.setToolTip(f"{tip} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})")
        action.triggered.connect(lambda: run())
        if not always:
            self.need_a_picture.append(action)
        return action

    def _switch(self, menu: QMenu, text: str, run: Callable[[bool], object], keys: str = "", tip: str = "") -> QAction:
        action = self._add(menu, text, lambda: None, keys, tip)
        action.setCheckable(True)
        action.toggled.connect(run)
        return action

    def _file(self, menu: QMenu) -> None:
        window, document = self.window, self.window.document
        self.open = self._add(menu, "&Open…", window.opening.open, Key.Open, "Open a picture or a project", always=True)
        self._add(menu, "Open &Frames to Merge…", window.opening.open_frames, always=True)
        self.recent = menu.addMenu("Open &Recent")
        self.recent.aboutToShow.connect(self._list_recent)
        self.export = self._add(menu, "&Export…", window.saving.export, "Ctrl+S", "Write the result as a picture")
        self.view = self._add(menu, "Export the &View…", lambda: window.saving.export_view(window.snapshot()))
        self.maps = self._add(menu, "Export &Maps…", window.saving.export_maps)
        tip = "Save your work, to carry on later. A project holds the whole original"
        self.project = self._add(menu, "&Save Project…", window.saving.save_project, "Ctrl+Shift+S", tip)
        self.batch = self._add(menu, "&Batch…", window.show_queue, "Ctrl+B", "Work on many pictures", always=True)
        menu.addSeparator()
        self.add_model = self._add(menu, "&Add a Model…", window.opening.add_models, always=True)
        self.removal = RemovalMenu(self.studio, menu)
        menu.addMenu(self.removal)
        menu.addSeparator()
        self.strip = self._switch(menu, "Leave Out &Location and Metadata", lambda on: document.prefer(strip=on))
        self.need_a_picture.remove(self.strip)
        qualities = menu.addMenu("JPEG, WebP and AVIF Q&uality")
        self.qualities = group = QActionGroup(window)
        for text, quality in QUALITIES.items():
            action = group.addAction(self._add(qualities, text, partial(document.prefer, quality=quality), always=True))
            action.setCheckable(True)
        menu.addSeparator()
        self._add(menu, "&Quit", window.close, "Ctrl+Q", always=True)

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in recent.files():
            self.recent.addAction(path.name.replace("&", "&&"), partial(self.window.opening.open_paths, [path]))
        if self.recent.isEmpty():
            self.recent.addAction("Nothing yet").setEnabled(False)

    def _edit(self, menu: QMenu) -> None:
        window, document = self.window, self.window.document
        self.undo = self._add(menu, "&Undo", partial(document.step, -1), Key.Undo, "Undo the last change")
        self.redo = self._add(menu, "&Redo", partial(document.step, 1), "Ctrl+Shift+Z Ctrl+Y", "Redo it")
        menu.addSeparator()
        self.copy = self._add(menu, "&Copy", window.saving.copy, Key.Copy, "Copy the result")
        self._add(
            menu, "&Paste", lambda: window.opening.take(QGuiApplication.clipboard().mimeData()), Key.Paste, always=True
        )

    def _stages(self, menu: QMenu) -> None:
        sidebar = self.window.sidebar
        for panel in sidebar.cards:
            show_icon(self._add(menu, panel.title, partial(sidebar.unfold, panel), panel.shortcut), panel.icon)
        menu.addSeparator()
        self.go = self._add(menu, "", lambda: sidebar.go.click(), "Ctrl+Return")
        self._add(menu, "C&ancel", self.studio.cancel, "Esc", always=True)
        tools = menu.addMenu("&Tools")
        for tool in Tool:
            self._add(tools, tool, partial(self._take_up, tool), tool[0])
        self._add(tools, "Smaller Brush", partial(sidebar.repair.resize_brush, -1), "[")
        self._add(tools, "Larger Brush", partial(sidebar.repair.resize_brush, 1), "]")

    def _take_up(self, tool: Tool) -> None:
        self.studio.choose(task="inpaint")
        self.window.sidebar.repair.choose(tool)
        self.window.canvas.setFocus()

    def _view(self, menu: QMenu) -> None:
        window = self.window
        self.fit = self._add(menu, "&Fit", lambda: window.viewport.fit(), "Ctrl+0", "Show the whole picture")
        self.actual = self._add(
            menu, "&100%", lambda: window.viewport.zoom_to(1), "Ctrl+1", "Show the result's own pixels"
        )
        self._add(menu, "Zoom &In", lambda: window.viewport.zoom_to(window.viewport.zoom * 2**0.5), "Ctrl++ Ctrl+=")
        self._add(menu, "Zoom &Out", lambda: window.viewport.zoom_to(window.viewport.zoom / 2**0.5), "Ctrl+-")
        menu.addSeparator()
        self.split = self._switch(menu, "&Before / After", window.split, "Ctrl+D", "Split the view, and drag the line")
        self.compare = self._switch(menu, "&Compare", window.compare, "Ctrl+M", "See several methods side by side")
        self.inspect = self._switch(menu, "I&nspect", window.inspect, "Ctrl+I", "Probe an edge, or watch a solver")
        themes = menu.addMenu("&Theme")
        group = QActionGroup(window)
        for name in THEMES:
            action = group.addAction(self._add(themes, name, partial(choose_theme, name), always=True))
            action.setCheckable(True)
            action.setChecked(name == chosen_theme())

    def refresh(self) -> None:
        document = self.studio.document
        special = dict.fromkeys(
            (self.export, self.view, self.maps, self.project, self.copy),
            document.is_open and not self.studio.file_work.busy,
        )
        special |= {self.undo: document.can_step(-1), self.redo: document.can_step(1)}
        special[self.split] = special[self.inspect] = document.is_open and not self.studio.is_comparing
        self.go.setText(self.window.sidebar.go.text())
        self.strip.setChecked(document.recipe.strip)
        for action, quality in zip(self.qualities.actions(), QUALITIES.values(), strict=True):
            action.setChecked(quality == document.recipe.quality)
        for action in self.need_a_picture:
            action.setEnabled(special.get(action, document.is_open))
        self.toolbar.setVisible(document.is_open)
