"""The main window: it puts the parts together and keeps them in step."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QImage, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from bei_studio.gui import dialogs
from bei_studio.gui.batch.queue import Queue
from bei_studio.gui.canvas.navigator import Navigator
from bei_studio.gui.canvas.renderer import Renderer
from bei_studio.gui.canvas.widget import Canvas
from bei_studio.gui.compare.view import CompareView
from bei_studio.gui.controls import column, row
from bei_studio.gui.frame_strip import FrameStrip
from bei_studio.gui.instruments.drawer import Drawer
from bei_studio.gui.menus import Menus
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.model.viewport import Viewport
from bei_studio.gui.opening import Opening, can_take, copied
from bei_studio.gui.overlay_bar import OverlayBar
from bei_studio.gui.panels.sidebar import Sidebar
from bei_studio.gui.saving import Saving
from bei_studio.gui.status import StatusBar
from bei_studio.gui.welcome import Welcome

BEFORE_KEYS = (Qt.Key.Key_Backslash, Qt.Key.Key_O)


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.studio = studio = Studio(self)
        self.document = studio.document
        self.saving = Saving(studio, self)
        self.opening = Opening(self.saving)
        self.welcome, self.canvas = Welcome(self.opening), Canvas(studio.viewport)
        self.comparison = CompareView(studio, self.saving)
        self.sidebar = Sidebar(studio, self.opening)
        self.navigator, self.overlays = Navigator(studio.viewport, self.canvas), OverlayBar(studio)
        self.drawer = Drawer(studio, self.saving, lambda: tuple(pane.prior for pane in self.comparison.panes))
        self.frames = FrameStrip(studio)
        self.queue = Queue(self.document, studio.methods, self)
        self.status = StatusBar(studio)
        self.pages = QStackedWidget()
        self._may_close = False
        for page in (self.welcome, self.canvas, self.comparison):
            self.pages.addWidget(page)
        centre = QWidget()
        middle = column(self.pages, self.frames, self.drawer)
        middle.setStretchFactor(self.pages, 1)
        layout = row(middle, self.sidebar)
        layout.setSpacing(0)
        centre.setLayout(layout)
        self.setCentralWidget(centre)
        self.setStatusBar(self.status)
        self.menus = Menus(self)
        self._connect()
        self._restore()
        self.refresh()
        QTimer.singleShot(50, self, self.sidebar.grab)  # styles and fonts load now, not while a picture opens

    def _connect(self) -> None:
        studio = self.studio
        for signal in (studio.changed, studio.file_work.changed, self.sidebar.repair.tool_changed):
            signal.connect(self.refresh)
        studio.failed.connect(self.show_error)
        self.document.opened.connect(self._opened)
        self.canvas.renderer.failed.connect(studio.failed)
        self.canvas.shown.connect(self.navigator.follow)
        self.drawer.changed.connect(self.canvas.update)
        self.canvas.stroked.connect(self.sidebar.repair.apply)
        self.canvas.hovered.connect(self.status.show_pixel)
        self.comparison.adopted.connect(lambda: self.menus.compare.setChecked(False))
        self.opening.batch_wanted.connect(self.show_queue)

    def _restore(self) -> None:
        settings = QSettings()
        geometry = settings.value("geometry")
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            self.resize((self.screen().availableSize() * 0.94).boundedTo(QSize(1280, 840)))
        if (prior := str(settings.value("prior"))) in self.studio.methods.priors:
            self.document.prefer(prior=prior)
        self.menus.strip.setChecked(bool(settings.value("strip", False, bool)))
        self.sidebar.repair.each_stroke.setChecked(bool(settings.value("repair_each_stroke", False, bool)))

    def _remember(self) -> None:
        recipe = self.document.recipe
        values = {"geometry": self.saveGeometry(), "prior": self.document.usual_prior, "strip": recipe.strip}
        for name, value in (values | {"repair_each_stroke": self.sidebar.repair.each_stroke.isChecked()}).items():
            QSettings().setValue(name, value)

    @property
    def viewport(self) -> Viewport:
        """Of what is on screen."""
        return self.comparison.viewport if self.studio.is_comparing else self.studio.viewport

    def show_error(self, error: BaseException) -> None:
        dialogs.show_error(self, error)

    def _opened(self) -> None:
        self.menus.compare.setChecked(False)
        self.sidebar.go.setFocus()

    def refresh(self) -> None:
        studio, document, repair = self.studio, self.document, self.sidebar.repair
        self.pages.setCurrentWidget(
            self.comparison if studio.is_comparing else self.canvas if document.is_open else self.welcome
        )
        self.sidebar.setVisible(document.is_open)
        # In a title, Qt takes [*] for the mark of unsaved work unless it is doubled.
        self.setWindowTitle(
            f"{document.name.replace('[*]', '[*][*]')}[*] – BEI Studio" if document.is_open else "BEI Studio[*]"
        )
        self.setWindowModified(document.has_unsaved_result)
        self.sidebar.refresh()
        self.overlays.refresh()
        self.drawer.setVisible(self.menus.inspect.isChecked() and self.pages.currentWidget() is self.canvas)
        self.drawer.refresh()
        self.frames.setVisible(self.frames.has_frames and self.drawer.isHidden() and not studio.is_comparing)
        self.frames.refresh()
        self.menus.refresh()
        if studio.is_comparing:
            self.comparison.refresh()
        elif document.is_open:
            self.canvas.show_shot(studio.shot())
        handler = self.sidebar.handler() or (None if studio.task == "inpaint" else self.drawer.handler())
        tools = handler, repair.tool if studio.task == "inpaint" and not handler else None, repair.brush.box.value()
        if tools != (self.canvas.handler, self.canvas.tool, self.canvas.brush_width) or handler:
            self.canvas.handler, self.canvas.tool, self.canvas.brush_width = tools
            if not self.canvas.awaits_drawing:
                self.canvas.update()

    def compare(self, on: bool) -> None:
        if on and self.studio.task == "crop":
            self.studio.choose(task="upscale")
        if on and self.studio.task == "upscale" and replace(self.studio.camera, is_merged=False, detail=None).copies:
            self.studio.upscale()
        self.studio.inferring.cancel()
        self.studio.choose(is_comparing=on)
        if on:
            self.comparison.enter()

    def inspect(self, on: bool) -> None:
        if on and self.studio.task in ("inpaint", "crop"):  # those take the clicks
            self.studio.choose(task="upscale")
        self.refresh()

    def snapshot(self) -> QImage:
        return self.comparison.grab().toImage() if self.studio.is_comparing else self.canvas.snapshot()

    def split(self, on: bool) -> None:
        self.canvas.split = 0.5 if on else None
        self.canvas.setFocus()
        self._show_before(False)

    def _show_before(self, whole: bool) -> None:
        self.canvas.shows_before = whole
        self.studio.choose(wants_before=whole or self.canvas.split is not None)
        self.canvas.update()

    def show_queue(self, paths: Sequence[Path] = ()) -> None:
        self.queue.add(paths)
        self.queue.show()
        self.queue.activateWindow()

    # Not through `event`: all painting would pass there, and hold the interpreter while the renderer needs it.
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in BEFORE_KEYS and not event.modifiers() and not event.isAutoRepeat():
            self._show_before(event.type() == QEvent.Type.KeyPress)

    keyReleaseEvent = keyPressEvent

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange:
            if self.isActiveWindow():
                self.studio.methods.look_again()
            elif self.canvas.shows_before:
                self._show_before(False)
        super().changeEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.menus.fit_toolbar(self.width())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(can_take(event.mimeData()))

    def dropEvent(self, event: QDropEvent) -> None:
        data = copied(event.mimeData())  # a question asked during the drop would freeze the program it came from
        QTimer.singleShot(0, lambda: self.opening.take(data))

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()
        if not self._may_close:
            if self.queue.is_running and not dialogs.ask(self, "The batch is still running.", "Stop It and Quit"):
                return
            self.saving.leaving(self._agree_to_close)
        if self._may_close:
            event.accept()
            self._remember()
            self.hide()
            self.shut_down()

    def _agree_to_close(self) -> None:
        self._may_close = True
        QTimer.singleShot(0, self, self.close)  # after a save, the first request to close is long gone

    def shut_down(self) -> None:
        self.studio.shut_down()
        self.saving.recovery.forget()
        self.queue.runner.shut_down()
        self.queue.close()
        for renderer in self.findChildren(Renderer):
            renderer.shut_down()
