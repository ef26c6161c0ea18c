"""Two to six panes of the same spot, one prior each."""

import math
from collections.abc import Generator

from PySide6.QtCore import QPointF, QTimer, Signal
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QSpinBox, QWidget

from bei_studio.compare import Result, Trial
from bei_studio.gui import dialogs
from bei_studio.gui.canvas import Canvas
from bei_studio.gui.compare_work import Question, filling, solving, trial_of
from bei_studio.gui.controls import button, column, described, label, prior_box, row, switch
from bei_studio.gui.filing import Filing
from bei_studio.gui.rendering import Shot, Still
from bei_studio.gui.studio import Studio
from bei_studio.gui.viewport import Viewport
from bei_studio.gui.worker import Worker
from bei_studio.priors import BASELINES, DEFAULT_COMPARISON, PRIORS
from bei_studio.scene.boxes import Box
from bei_studio.scene.scene import Scene
from bei_studio.scores import error_map
from bei_studio.sheets import export_comparison, figures

FIRST_PRIORS = (*DEFAULT_COMPARISON, "tv", "original")
SCORED_SIDE = 512  # scoring reduces the picture, so it takes in more than the panes show


class Pane(QWidget):
    def __init__(self, viewport: Viewport, prior: str) -> None:
        super().__init__()
        self.choice, self.canvas, self.note = prior_box(PRIORS | BASELINES), Canvas(viewport), label(faint=True)
        self.choice.setCurrentIndex(self.choice.findData(prior))
        self.adopt = button("Use This", "Work with this method, and leave the comparison", lambda: None)
        self.scene: Scene | None = None
        self.result: Result | None = None
        self.progress = 0
        self.note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.choice.setMinimumWidth(100)
        layout = column(row(self.choice, None, self.adopt), self.canvas, self.note)
        layout.setStretchFactor(self.canvas, 1)
        layout.setSpacing(3)
        self.setLayout(layout)

    @property
    def prior(self) -> str:
        return self.choice.currentData()


class CompareView(QWidget):
    adopted = Signal()

    def __init__(self, studio: Studio, filing: Filing) -> None:
        super().__init__()
        self.studio, self.filing, self.viewport, self.lane = studio, filing, Viewport(self), studio.inferring
        self.all_panes = [Pane(self.viewport, prior) for prior in FIRST_PRIORS]
        self.count = QSpinBox(minimum=2, maximum=len(FIRST_PRIORS), value=4, suffix=" panes")
        described(self.count, "Number of panes")
        self.score = button(
            "Score on This Picture", "Spoil this part of the picture, restore it, and measure each method", self.restart
        )
        self.score.setCheckable(True)
        self.errors = switch("Error map", "Black is right; red, yellow and white are ever further off", enabled=False)
        self.export = button(
            "Export Sheet…", "Save these panes as one labelled picture, with a CSV beside it", self._export
        )
        self.grid = QGridLayout()
        self.trial: Trial | None = None
        self._asked: tuple[object, ...] = ()
        self._spot = Box(0, 0, 0, 0)
        layout = column(row(self.count, self.score, self.errors, None, self.export), self.grid)
        layout.setContentsMargins(8, 8, 8, 2)
        self.setLayout(layout)
        self._rest = QTimer(self, singleShot=True, interval=30)
        self._rest.timeout.connect(self._fill)
        self.viewport.changed.connect(self._rest.start)
        self.count.valueChanged.connect(self._arrange)
        self.errors.toggled.connect(self.refresh)
        for pane in self.all_panes:
            pane.choice.activated.connect(self.restart)
            pane.adopt.clicked.connect(lambda _=False, pane=pane: self._adopt(pane))
            pane.canvas.renderer.failed.connect(studio.failed)
        self._arrange()

    @property
    def panes(self) -> list[Pane]:
        return self.all_panes[: self.count.value()]

    def _arrange(self) -> None:
        columns = 2 if len(self.panes) in (2, 4) else 3
        for number, pane in enumerate(self.all_panes):
            self.grid.addWidget(pane, *divmod(number, columns)) if pane in self.panes else self.grid.removeWidget(pane)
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

    def _look_at_spot(self) -> None:
        self.viewport.reset(self.studio.document.box.size)
        self.viewport.centre = QPointF(self._spot.left + self._spot.right, self._spot.top + self._spot.bottom) / 2
        self.viewport.least_magnification, self.viewport.fixed_zoom = 1, max(self.studio.viewport.zoom, 1)

    def _question(self) -> Question:
        studio, document = self.studio, self.studio.document
        picture = (
            document.mosaic_source if studio.task == "demosaic" and not self.score.isChecked() else document.picture
        )
        return Question(studio.task, picture, document.mask, studio.pattern, document.recipe)

    def restart(self) -> None:
        if not self.isVisible():
            return
        self.lane.cancel()
        for pane in self.all_panes:
            pane.scene = pane.result = None
            pane.note.setText("Working…")
            pane.adopt.setEnabled(pane.prior in PRIORS)
        self.errors.setEnabled(self.score.isChecked())
        if self.score.isChecked():
            self._spot = self._spot if self.trial else self.viewport.view.visible(self.studio.document.box)
            self._start_scoring()
        elif self.trial:
            self.trial = None
            self._look_at_spot()
        self._asked = self._inputs()
        self.refresh()
        self._rest.start()

    def _inputs(self) -> tuple[object, ...]:
        studio, document = self.studio, self.studio.document
        scored_scale = self.score.isChecked() and round(document.camera.scales[0])
        return studio.task, studio.pattern, document.pixels_version, document.mask_version, scored_scale

    def refresh(self) -> None:
        document = self.studio.document
        if self._asked != self._inputs():
            self.restart()
            return
        profile, truth = document.picture.profile, self.trial.truth if self.trial else None
        if not self.score.isChecked() and self.viewport.scales != document.camera.scales:
            self.viewport.scales = document.camera.scales
            self.viewport.touch()
        for pane in self.panes:
            if truth is not None:
                pixels = pane.result.pixels if pane.result else truth
                shows_errors = self.errors.isChecked()
                shot = Shot(
                    Still(
                        error_map(pixels, truth) if shows_errors else pixels,
                        (pane.result, self.trial, shows_errors),
                        None if shows_errors else profile,
                    )
                )
            elif pane.scene:
                shot = Shot(
                    Still(pane.scene.observation.pixels, pane.scene, profile),
                    pane.scene,
                    document.camera,
                    progress=pane.progress,
                )
            else:
                shot = Shot(Still(document.picture.pixels, document.pixels_version, profile))
            pane.canvas.show_shot(shot)

    def _fill(self) -> None:
        if not self.isVisible() or self.score.isChecked() or self.trial:
            return
        question, document, panes = self._question(), self.studio.document, self.panes
        visible, priors = self.viewport.view.visible(document.box), [pane.prior for pane in panes]
        scenes = [pane.scene if question.task == "upscale" else None for pane in panes]

        def show(step: tuple[int, Scene, bool]) -> None:
            pane = panes[step[0]]
            pane.scene, pane.progress = step[1], pane.progress + 1
            pane.note.setText((PRIORS | BASELINES)[pane.prior].summary if step[2] else "Working…")
            self.lane.share = (step[0] + step[2]) / len(panes)
            self.lane.changed.emit()
            self.refresh()

        self.lane.start(
            "Comparing", lambda _: filling(question, priors, scenes, visible, document.picture.pixels), on_step=show
        )

    def _start_scoring(self) -> None:
        question, panes = self._question(), self.panes
        box, priors = (
            self.studio.document.box.around(self._spot, (SCORED_SIDE, SCORED_SIDE)),
            [pane.prior for pane in panes],
        )
        waiting = iter(panes)

        def work(_: Worker) -> Generator[Trial | Result, None, None]:
            yield (trial := trial_of(question, box, scored=True))
            yield from solving(question, trial, priors)

        def show(step: Trial | Result) -> None:
            if isinstance(step, Trial):
                self.trial, self.viewport.least_magnification = step, 0
                self.viewport.reset(step.size)
                self.viewport.zoom_to(max(self.viewport.zoom, 1))
            else:
                pane = next(waiting)
                pane.result = step
                pane.note.setText(figures(step))
            self.refresh()

        self.lane.start("Scoring", work, on_step=show)

    def _adopt(self, pane: Pane) -> None:
        document = self.studio.document
        if pane.prior != document.recipe.prior:
            document.change(prior=pane.prior, settings={})
        self.adopted.emit()
        if self.studio.task == "demosaic":
            self.studio.demosaic(self.studio.pattern)
        elif self.studio.task == "inpaint" and document.mask.any():
            self.studio.repair()

    def _export(self) -> None:
        if not self.studio.can_edit:
            return
        sheet = dialogs.choose_target(self, "Export the Comparison", self.filing.suggestion("compared", ".png"))
        if sheet is None or not dialogs.may_replace(self, sheet.with_suffix(".csv")):
            return
        question, document, scored = self._question(), self.studio.document, self.trial
        visible, priors, name = (
            self.viewport.view.visible(document.box),
            [pane.prior for pane in self.panes],
            document.name,
        )

        def work(worker: Worker) -> Generator[None, None, None]:
            trial, found = scored or trial_of(question, visible, scored=False), []
            for result in solving(question, trial, priors):
                found.append(result)
                worker.report(len(found) / len(priors))
                yield
            export_comparison(sheet, sheet.with_suffix(".csv"), name, found, trial.truth, question.picture.profile)

        self.studio.filing.start("Exporting", work, lambda _: self.studio.said.emit(f"Saved {sheet.name} and its CSV."))
