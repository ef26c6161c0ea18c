"""The column of controls beside the picture."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton, QScrollArea, QTabBar, QWidget

from bei_studio.gui.controls import column, configured
from bei_studio.gui.filing import Filing
from bei_studio.gui.model.studio import TASKS, Studio
from bei_studio.gui.panels.expert import AdvancedPanel, OverlayPanel
from bei_studio.gui.panels.look import LookPanel
from bei_studio.gui.panels.size import SizePanel
from bei_studio.gui.panels.tasks import DemosaicPage, RepairPage, UpscalePage

TITLES = ("Enlarge", "Repair", "Demosaic")
FOLD_STYLE = "QPushButton { text-align: left; border: none; padding: 4px 0 } :focus { color: #3b82f6 }"
TABS_STYLE = (
    "QTabBar::tab { padding: 6px 4px; border-bottom: 2px solid rgba(128, 128, 128, 70) }"
    "QTabBar::tab:hover { background: rgba(128, 128, 128, 30) }"
    "QTabBar::tab:selected { background: rgba(59, 130, 246, 40); border-bottom-color: #3b82f6 }"
)


def rule() -> QFrame:
    return QFrame(frameShape=QFrame.Shape.HLine, frameShadow=QFrame.Shadow.Sunken)


class Fold(QWidget):
    """A panel under a title that shows or hides it. superqt's has bitmap arrows, which blur on a dense screen."""

    def __init__(self, title: str, panel: QWidget) -> None:
        super().__init__()
        self.title, self.panel = title, panel
        self.button = configured(QPushButton(), checkable=True, accessibleName=title, styleSheet=FOLD_STYLE)
        self.button.toggled.connect(self._show)
        self.setLayout(column(self.button, panel))
        self._show(False)

    def _show(self, is_open: bool) -> None:
        self.button.setText(f"{'▾' if is_open else '▸'}  {self.title}")
        self.panel.setVisible(is_open)


class Sidebar(QScrollArea):
    def __init__(self, studio: Studio, filing: Filing) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.studio = studio
        self.tabs = QTabBar(expanding=True, drawBase=False, usesScrollButtons=False)
        self.tabs.setAccessibleName("Task")
        self.tabs.setStyleSheet(TABS_STYLE)
        for title in TITLES:
            self.tabs.addTab(title)
        self.upscale = UpscalePage(studio, filing)
        self.repair = RepairPage(studio, filing)
        self.demosaic = DemosaicPage(studio)
        self.pages = self.upscale, self.repair, self.demosaic
        self.sizes = SizePanel(studio)
        self.look = LookPanel(studio.document)
        self.overlays = OverlayPanel(studio)
        self.advanced = AdvancedPanel(studio)
        sections = {"Sharpness and grain": self.look, "Overlays": self.overlays, "Advanced": self.advanced}
        self.folds = {panel: Fold(title, panel) for title, panel in sections.items()}
        self._has_offered_look = False
        body = QWidget()
        layout = column(self.tabs, *self.pages, rule(), self.sizes, rule(), *self.folds.values(), None)
        layout.setContentsMargins(12, 10, 12, 10)
        layout.setSpacing(8)
        body.setLayout(layout)
        self.setWidget(body)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedWidth(22 * self.fontMetrics().height())
        self.tabs.currentChanged.connect(lambda index: studio.choose(task=TASKS[index]))

    @property
    def page(self) -> UpscalePage | RepairPage | DemosaicPage:
        return self.pages[TASKS.index(self.studio.task)]

    def refresh(self) -> None:
        self.tabs.setCurrentIndex(TASKS.index(self.studio.task))
        if self.page.isHidden() or not all(page.isHidden() for page in self.pages if page is not self.page):
            focus = self.window().focusWidget()
            for page in self.pages:
                page.setVisible(page is self.page)
            if focus and not focus.isVisible():  # or a number box would take the keys
                self.page.go.setFocus()
        if not self._has_offered_look and not self.studio.document.camera.copies:  # now there is a result to tune
            self._has_offered_look = True
            self.folds[self.look].button.setChecked(True)
        self.page.refresh()
        self.overlays.refresh()
