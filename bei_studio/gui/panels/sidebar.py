"""The column beside the picture: the stages in the pipeline's order, and the button that does the next thing."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QPushButton, QScrollArea, QSizePolicy, QWidget

from bei_studio.gui.canvas.handlers import Handler
from bei_studio.gui.controls import Dial, column
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.opening import Opening
from bei_studio.gui.panels.card import Card
from bei_studio.gui.panels.clean import CleanPanel
from bei_studio.gui.panels.crop import CropPanel
from bei_studio.gui.panels.demosaic import DemosaicPanel
from bei_studio.gui.panels.look import LookPanel
from bei_studio.gui.panels.merge import MergePanel
from bei_studio.gui.panels.method import MethodPanel
from bei_studio.gui.panels.panel import Panel
from bei_studio.gui.panels.repair import RepairPanel
from bei_studio.gui.panels.tone import TonePanel
from bei_studio.gui.panels.upscale import UpscalePanel

MARGIN = 8


class Sidebar(QWidget):
    """One panel is unfolded at a time, and it decides the task."""

    def __init__(self, studio: Studio, opening: Opening) -> None:
        super().__init__()
        self.studio = studio
        self.merge = MergePanel(studio, opening)
        self.demosaic = DemosaicPanel(studio)
        self.repair = RepairPanel(studio, opening)
        self.method = MethodPanel(studio, opening)
        self.clean = CleanPanel(studio)
        self.crop = CropPanel(studio)
        self.upscale = UpscalePanel(studio, opening.saving)
        self.look = LookPanel(studio)
        self.tone = TonePanel(studio)
        stages = self.demosaic, self.repair, self.method, self.clean, self.crop, self.upscale, self.look, self.tone
        self.cards: dict[Panel, Card] = {panel: Card(panel) for panel in (self.merge, *stages)}
        self.unfolded: Panel | None = self.upscale
        self._buttons = [panel.go for panel in self.cards if panel.go]
        self._lay_out()
        for panel, card in self.cards.items():
            card.wanted.connect(partial(self.unfold, panel))
        for dial in self.findChildren(Dial):
            dial.held.connect(studio.document.hold)

    def _lay_out(self) -> None:
        body, stack, foot = QWidget(), column(*self.cards.values(), None), column(*self._buttons)
        stack.setContentsMargins(MARGIN, 0, MARGIN, 0)
        stack.setSpacing(4)
        foot.setContentsMargins(MARGIN, 0, MARGIN, 0)
        body.setLayout(stack)
        body.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)  # it makes way for a scroll bar
        self.area = QScrollArea(widgetResizable=True)
        self.area.setFrameShape(QFrame.Shape.NoFrame)
        self.area.setWidget(body)
        self.area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(column(self.area, foot))
        self.setFixedWidth(24 * self.fontMetrics().height())

    @property
    def go(self) -> QPushButton:
        return (self.unfolded and self.unfolded.go) or self.upscale.go

    def unfold(self, panel: Panel, is_wanted: bool = True) -> None:
        self.unfolded = panel if is_wanted else None
        self.studio.choose(task=panel.task if is_wanted else Panel.task)
        QTimer.singleShot(20, self, lambda: self.area.ensureWidgetVisible(self.cards[panel], 0, 0))  # once laid out

    def handler(self) -> Handler | None:
        return self.unfolded.handler() if self.unfolded else None

    def refresh(self) -> None:
        task, focus = self.studio.task, self.window().focusWidget()
        if task != (self.unfolded or Panel).task:
            self.unfolded = self.upscale if task == Panel.task else next(p for p in self.cards if p.task == task)
        for panel, card in self.cards.items():
            card.refresh(panel is self.unfolded)
        self.upscale.refresh_button()
        for button in sorted(self._buttons, key=lambda each: each is self.go):
            button.setVisible(button is self.go)
        if focus and self.isAncestorOf(focus) and not focus.isVisible():  # or a number box would take the keys
            self.go.setFocus()
