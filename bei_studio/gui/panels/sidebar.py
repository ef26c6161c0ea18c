"""The column of controls beside the picture."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton, QScrollArea, QTabBar, QWidget

from bei_studio.gui.canvas.handlers import Handler
from bei_studio.gui.controls import Dial, column, configured
from bei_studio.gui.model.studio import TASKS, Studio
from bei_studio.gui.opening import Opening
from bei_studio.gui.panels.clean import CleanPanel
from bei_studio.gui.panels.crop import CropPage
from bei_studio.gui.panels.expert import AdvancedPanel, OverlayPanel
from bei_studio.gui.panels.look import LookPanel
from bei_studio.gui.panels.panel import Panel
from bei_studio.gui.panels.repair import RepairPage
from bei_studio.gui.panels.size import SizePanel
from bei_studio.gui.panels.tasks import DemosaicPage, UpscalePage
from bei_studio.gui.panels.tone import TonePanel

FOLD_STYLE = (
    "QPushButton { text-align: left; border: none; padding: 4px 0; font-weight: 600 } :focus { color: #3b82f6 }"
)
TABS_STYLE = (
    "QTabBar::tab { padding: 6px 4px; border-bottom: 2px solid rgba(128, 128, 128, 70) }"
    "QTabBar::tab:hover { background: rgba(128, 128, 128, 30) }"
    "QTabBar::tab:selected { background: rgba(59, 130, 246, 40); border-bottom-color: #3b82f6 }"
)


def rule() -> QFrame:
    return QFrame(frameShape=QFrame.Shape.HLine, frameShadow=QFrame.Shadow.Sunken)


class Fold(QWidget):
    """A panel under a title that shows or hides it. superqt's has bitmap arrows, which blur on a dense screen."""

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self.panel = panel
        self.button = configured(QPushButton(), checkable=True, accessibleName=panel.title, styleSheet=FOLD_STYLE)
        self.button.toggled.connect(self._show)
        self.setLayout(column(self.button, panel))
        self._show(False)

    def _show(self, is_open: bool) -> None:
        self.button.setText(f"{'▾' if is_open else '▸'}  {self.panel.title}")
        self.panel.setVisible(is_open)


class Sidebar(QScrollArea):
    def __init__(self, studio: Studio, opening: Opening) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.studio = studio
        self.upscale, self.repair = UpscalePage(studio, opening.saving), RepairPage(studio, opening)
        self.demosaic, self.crop = DemosaicPage(studio), CropPage(studio)
        self.pages = self.upscale, self.repair, self.demosaic, self.crop
        self.tabs = QTabBar(expanding=True, drawBase=False, usesScrollButtons=False)
        configured(self.tabs, accessibleName="Task", styleSheet=TABS_STYLE)
        for page in self.pages:
            self.tabs.addTab(page.title)
        self.sizes, self.clean, self.look = SizePanel(studio), CleanPanel(studio), LookPanel(studio)
        self.tone, self.overlays, self.advanced = TonePanel(studio), OverlayPanel(studio), AdvancedPanel(studio)
        self.folds = {panel: Fold(panel) for panel in (self.clean, self.look, self.tone, self.overlays, self.advanced)}
        self.folds[self.clean].button.setChecked(True)
        body = QWidget()
        layout = column(self.tabs, *self.pages, rule(), self.sizes, rule(), *self.folds.values(), None)
        layout.setContentsMargins(12, 10, 12, 10)
        layout.setSpacing(8)
        body.setLayout(layout)
        self.setWidget(body)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedWidth(23 * self.fontMetrics().height())
        self.tabs.currentChanged.connect(lambda index: studio.choose(task=TASKS[index]))
        for fold in self.folds.values():
            fold.button.toggled.connect(studio.changed)
        for dial in self.findChildren(Dial):
            dial.held.connect(studio.document.hold)

    @property
    def page(self) -> UpscalePage | RepairPage | DemosaicPage | CropPage:
        return self.pages[TASKS.index(self.studio.task)]

    @property
    def open_panels(self) -> list[Panel]:
        return [*(panel for panel in self.folds if not panel.isHidden()), self.sizes, self.page]

    def handler(self) -> Handler | None:
        return next(filter(None, (panel.handler() for panel in self.open_panels)), None)

    def refresh(self) -> None:
        self.tabs.setCurrentIndex(TASKS.index(self.studio.task))
        if self.page.isHidden() or not all(page.isHidden() for page in self.pages if page is not self.page):
            focus = self.window().focusWidget()
            for page in self.pages:
                page.setVisible(page is self.page)
            if focus and not focus.isVisible():  # or a number box would take the keys
                self.page.go.setFocus()
        for panel in self.open_panels:
            panel.refresh()
