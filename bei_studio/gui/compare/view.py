"""Two to six panes of the same spot, one prior each."""

import math
from functools import partial

from PySide6.QtCore import QPointF, QTimer, Signal
from PySide6.QtWidgets import QGridLayout, QSpinBox, QWidget

from bei_studio.compare.trials import Trial
from bei_studio.gui import dialogs
from bei_studio.gui.canvas.rendering import Shot, Still
from bei_studio.gui.canvas.viewport import Viewport
from bei_studio.gui.compare.pane import Pane
from bei_studio.gui.compare.work import Question, Scored, export_sheet, filling, scoring
from bei_studio.gui.controls import button, column, described, row, switch
from bei_studio.gui.filing import Filing
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.model.worker import Activity, reporting
from bei_studio.imaging.boxes import Box
from bei_studio.priors import DEFAULT_COMPARISON
from bei_studio.scene.scene import Scene

FIRST_PRIORS = (*DEFAULT_COMPARISON, "tv", "original")
SCORED_SIDE = 512  # scoring reduces the picture, so it takes in more than the panes show


class CompareView(QWidget):
    adopted = Signal()

    def __init__(self, studio: Studio, filing: Filing) -> None:
        super().__init__()
        self.studio = studio
        self.filing = filing
        self.viewport = Viewport(self)
        self.lane = studio.inferring
        self.all_panes = [Pane(self.viewport, prior) for prior in FIRST_PRIORS]
        self.count = QSpinBox(minimum=2, maximum=len(FIRST_PRIORS), value=4, suffix=" panes")
        described(self.count, "Number of panes")
        self.score = button(
            "Score on This Picture", "Spoil this part, restore it, and measure each method (Ctrl+K)", self.restart
        )
        self.score.setCheckable(True)
        self.errors = switch("Error map", "Black is right; red, yellow and white are ever further off", enabled=False)
        self.export = button(
            "Export Sheet…", "Save these panes as one labelled picture, with a CSV beside it (Ctrl+E)", self._export
        )
        self.score.setShortcut("Ctrl+K")
        self.export.setShortcut("Ctrl+E")
        self.grid = QGridLayout()
        self.grid.setVerticalSpacing(14)  # so that a pane's note is not taken for the next one's
        self.trial: Trial | None = None
        self._asked: tuple[object, ...] = ()
        self._spot = Box(0, 0, 0, 0)
        layout = column(row(self.count, self.score, self.errors, None, self.export), self.grid)
        layout.setContentsMargins(8, 8, 8, 2)
        self.setLayout(layout)
        self._rest = QTimer(self, singleShot=True, interval=30)
        self._rest.timeout.connect(self._fill)
        self.viewport.changed.connect(self._rest.start)
        self.lane.changed.connect(self._show_state)
        self.lane.failed.connect(self._give_up_scoring)
        self.count.valueChanged.connect(self._arrange)
        self.errors.toggled.connect(self.refresh)
        for pane in self.all_panes:
            pane.choice.activated.connect(self.restart)
            pane.adopted.connect(self._adopt)
            pane.canvas.renderer.failed.connect(studio.failed)
        self._arrange()

    @property
    def panes(self) -> list[Pane]:
        return self.all_panes[: self.count.value()]

    def _arrange(self) -> None:
        columns = 2 if len(self.panes) in (2, 4) else 3
        for number, pane in enumerate(self.all_panes):
            if pane in self.panes:
                self.grid.addWidget(pane, *divmod(number, columns))
            else:
                self.grid.removeWidget(pane)
            pane.setVisible(pane in self.panes)
        for index in range(3):
            self.grid.setColumnStretch(index, index < columns)
            self.grid.setRowStretch(index, index < math.ceil(len(self.panes) / columns))
        self.restart()

    def enter(self) -> None:
        """Start on the spot that the main view is on, at full size."""
        self.score.setChecked(False)
        self._spot, self.trial = self.studio.visible, None
        self._look_at_spot()
        self.restart()
        self.panes[0].canvas.setFocus()

    def _look_at_spot(self) -> None:
        self.viewport.reset(self.studio.document.box.size)
        self.viewport.centre = QPointF(self._spot.left + self._spot.right, self._spot.top + self._spot.bottom) / 2
        self.viewport.least_magnification = 1
        self.viewport.fixed_zoom = max(self.studio.viewport.zoom, 1)

    def _question(self) -> Question:
        studio, document = self.studio, self.studio.document
        picture = (
            document.mosaic_source if studio.task == "demosaic" and not self.score.isChecked() else document.picture
        )
        priors = tuple(pane.prior for pane in self.panes)
        return Question(studio.task, priors, picture, document.mask, studio.editor.pattern, document.recipe)

    def restart(self) -> None:
        if not self.isVisible():
            return
        self.lane.cancel()
        for pane in self.all_panes:
            pane.clear()
        self.errors.setEnabled(self.score.isChecked())
        if self.score.isChecked():
            self._spot = self._spot if self.trial else self._visible
            self._start_scoring()
        elif self.trial:
            self.trial = None
            self._look_at_spot()
        self._asked = self._inputs()
        self.refresh()
        self._rest.start()

    def _show_state(self) -> None:
        for pane in self.panes:
            pane.show_state(self.lane.busy or self._rest.isActive())

    def _give_up_scoring(self) -> None:
        if self.score.isChecked():
            self.score.setChecked(False)
            self.restart()

    def _inputs(self) -> tuple[object, ...]:
        studio, document = self.studio, self.studio.document
        scored_scale = self.score.isChecked() and round(document.camera.scales[0])
        return studio.task, studio.editor.pattern, document.pixels_version, document.mask_version, scored_scale

    def refresh(self) -> None:
        scales = self.studio.document.camera.scales
        if self._asked != self._inputs():
            self.restart()
            return
        if not self.score.isChecked() and self.viewport.scales != scales:
            self.viewport.scales = scales
            self.viewport.touch()
        for pane in self.panes:
            pane.canvas.show_shot(self._shot(pane))

    def _shot(self, pane: Pane) -> Shot:
        document = self.studio.document
        profile = document.picture.profile
        if pane.scored and self.errors.isChecked():
            return Shot(Still(pane.scored.errors, pane.scored))
        if pane.scored:
            return Shot(Still(pane.scored.result.pixels, pane.scored.result, profile))
        if self.trial and self.trial.truth is not None:
            return Shot(Still(self.trial.truth, self.trial, profile))
        if pane.scene:
            still = Still(pane.scene.observation.pixels, pane.scene, profile)
            return Shot(still, pane.scene, document.camera, progress=pane.progress)
        return Shot(self.studio.still)

    @property
    def _visible(self) -> Box:
        return self.viewport.view.visible(self.studio.document.box)

    def _fill(self) -> None:
        if not self.isVisible() or self.score.isChecked() or self.trial:
            return
        question, panes = self._question(), self.panes
        scenes = [pane.scene if question.task == "upscale" else None for pane in panes]

        def show(step: tuple[int, Scene, bool]) -> None:
            number, scene, is_finished = step
            panes[number].take_scene(scene, is_finished)
            self.refresh()

        steps = partial(filling, question, scenes, self._visible, self.studio.document.picture.pixels)
        self.lane.start(Activity.COMPARING, steps, on_step=show)

    def _start_scoring(self) -> None:
        waiting = iter(self.panes)

        def show(step: Trial | Scored) -> None:
            if isinstance(step, Trial):
                self.trial, self.viewport.least_magnification = step, 0
                self.viewport.reset(step.size)
                self.viewport.zoom_to(max(self.viewport.zoom, 1))
            else:
                next(waiting).take_score(step)
            self.refresh()

        box = self.studio.document.box.around(self._spot, (SCORED_SIDE, SCORED_SIDE))
        self.lane.start(Activity.SCORING, partial(scoring, self._question(), box), on_step=show)

    def _adopt(self, prior: str) -> None:
        studio, document = self.studio, self.studio.document
        if prior != document.recipe.prior:
            document.change(prior=prior, settings={})
        self.adopted.emit()
        if studio.task == "demosaic":
            studio.editor.demosaic(studio.editor.pattern)
        elif studio.task == "inpaint" and document.mask.any():
            studio.editor.repair()

    def _export(self) -> None:
        studio = self.studio
        if not studio.editor.is_free():
            return
        sheet = dialogs.choose_target(self, "Export the Comparison", self.filing.suggestion("compared", ".png"))
        if sheet is None or not dialogs.may_replace(self, sheet.with_suffix(".csv")):
            return
        export = partial(export_sheet, sheet, studio.document.name, self._question(), self.trial or self._visible)
        studio.filing.start(
            Activity.EXPORTING, reporting(export), lambda _: studio.said.emit(f"Saved {sheet.name} and its CSV.")
        )
