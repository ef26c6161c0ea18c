"""One pane of a comparison: a method, and what it makes of the spot."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from bei_studio.compare.sheets import figures
from bei_studio.gui.canvas.widget import Canvas
from bei_studio.gui.compare.work import TASKS, Scored
from bei_studio.gui.controls import button, column, label, offer, plain_tip, row
from bei_studio.gui.method_controls import MethodBox
from bei_studio.gui.model.methods import Methods
from bei_studio.gui.model.viewport import Viewport
from bei_studio.priors import BASELINES, prior_named
from bei_studio.scene.scene import Scene

WORKING, STOPPED = "Working…", "Stopped."


class Pane(QWidget):
    adopted = Signal(str)

    def __init__(self, viewport: Viewport, methods: Methods, prior: str) -> None:
        super().__init__()
        self.methods = methods
        self.choice = MethodBox(methods, lambda: (methods.priors | BASELINES).values())
        self.choice.show_prior(prior)
        self.adopt = button(
            "Use This", "Work with this method, and leave the comparison", lambda: self.adopted.emit(self.prior)
        )
        self.canvas = Canvas(viewport)
        self.note = label(faint=True, shrinks=True)
        self.scene: Scene | None = None
        self.scored: Scored | None = None
        self.is_finished = False
        self.progress = 0  # counts the scene's improvements
        layout = column(row(self.choice, None, self.adopt), self.canvas, self.note)
        layout.setStretchFactor(self.canvas, 1)
        layout.setSpacing(3)
        self.setLayout(layout)

    @property
    def prior(self) -> str:
        return self.choice.currentData()

    def clear(self, task: str) -> None:
        """It offers only the priors that can do the task."""
        able = [self.methods.may(prior_named(self.choice.itemData(n)), TASKS[task]) for n in range(self.choice.count())]
        for index, is_able in enumerate(able):
            offer(self.choice, index, is_able)
        if not able[self.choice.currentIndex()]:
            self.choice.setCurrentIndex(0)
        self.scene = self.scored = None
        self.is_finished = False
        self.note.setText(WORKING)
        self.adopt.setEnabled(self.prior not in BASELINES)

    def show_state(self, is_working: bool) -> None:
        if not self.is_finished:
            self.note.setText(WORKING if is_working else STOPPED)

    def take_scene(self, scene: Scene, is_finished: bool) -> None:
        self.scene, self.is_finished = scene, is_finished
        self.progress += 1
        self.note.setText(prior_named(self.prior).summary if is_finished else WORKING)
        self.note.setToolTip(plain_tip(prior_named(self.prior).summary))  # a narrow pane cuts it off

    def take_failure(self, sentence: str) -> None:
        self.scene, self.is_finished = None, True
        self.note.setText(sentence)
        self.note.setToolTip(plain_tip(sentence))
        self.adopt.setEnabled(False)

    def take_score(self, scored: Scored) -> None:
        self.scored, self.is_finished = scored, True
        self.note.setText(figures(scored.result))
