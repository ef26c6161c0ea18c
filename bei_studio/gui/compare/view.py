"""Two to six panes of the same spot, one prior each."""

import math
from functools import partial

from PySide6.QtCore import QPointF, QTimer, Signal
from PySide6.QtWidgets import QComboBox, QGridLayout, QWidget

from bei_studio.compare.trials import Trial
from bei_studio.gui import dialogs
from bei_studio.gui.compare.pane import Pane
from bei_studio.gui.compare.work import Comparison, Scored, export_sheet, filling, scoring
from bei_studio.gui.controls import button, column, described, label, row, switch
from bei_studio.gui.model.choosing import use_model
from bei_studio.gui.model.document import Saved
from bei_studio.gui.model.shot import PlainPicture, Shot
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.model.viewport import Viewport
from bei_studio.gui.model.worker import Activity
from bei_studio.gui.saving import Saving
from bei_studio.imaging.boxes import Box
from bei_studio.priors import DEFAULT_COMPARISON, ModelFile, is_model_file
from bei_studio.scene.framing import Framing
from bei_studio.scene.observation import Observation
from bei_studio.scene.scene import Scene

FIRST_PRIORS = (*DEFAULT_COMPARISON, "tv", "original")
ALONE = "These scores are of the reference frame alone, since a merge has no truth to be held against."
SCORED_SIDE = 512  # scoring reduces the picture, so it takes in more than the panes show


class CompareView(QWidget):
    adopted = Signal()

    def __init__(self, studio: Studio, saving: Saving) -> None:
        super().__init__()
        self.studio = studio
        self.saving = saving
        self.viewport = Viewport(self)
        self.runner = studio.inferring
        self.all_panes = [Pane(self.viewport, studio.methods, prior) for prior in FIRST_PRIORS]
        self.count = QComboBox()
        for count in range(2, len(FIRST_PRIORS) + 1):
            self.count.addItem(f"{count} panes", count)
        self.count.setCurrentIndex(self.count.findData(len(DEFAULT_COMPARISON)))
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
        self._truth: Observation | None = None
        self._asked: tuple[object, ...] = ()
        self._spot = Box(0, 0, 0, 0)
        self._shares: object = None
        self._followed: str | None = None
        self.caveat = label(ALONE, faint=True, wraps=True)
        layout = column(row(self.count, self.score, self.errors, None, self.export), self.caveat, self.grid)
        layout.setStretchFactor(self.grid, 1)
        layout.setContentsMargins(8, 8, 8, 2)
        self.setLayout(layout)
        self._rest = QTimer(self, singleShot=True, interval=30)
        self._rest.timeout.connect(self._fill)
        self.viewport.changed.connect(self._rest.start)
        self.runner.changed.connect(self._show_state)
        self.runner.failed.connect(self._give_up_scoring)
        studio.methods.changed.connect(self.restart)
        self.count.currentIndexChanged.connect(self._arrange)
        self.errors.toggled.connect(self.refresh)
        for pane in self.all_panes:
            pane.choice.activated.connect(self.restart)
            pane.adopted.connect(self._adopt)
            pane.canvas.renderer.failed.connect(studio.failed)
        self._arrange()

    @property
    def panes(self) -> list[Pane]:
        return self.all_panes[: self.count.currentData()]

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
        self._spot, self.trial, self._truth = self.studio.visible, None, None
        self._look_at_spot()
        self._followed = None
        self.restart()
        self.panes[0].canvas.setFocus()

    def _look_at_spot(self) -> None:
        self.viewport.reset(self.studio.camera.framing, self.studio.camera.size)
        self.viewport.centre = QPointF(self._spot.left + self._spot.right, self._spot.top + self._spot.bottom) / 2
        self.viewport.least_magnification = 1
        self.viewport.fixed_zoom = max(self.studio.viewport.zoom, 1)
        self.viewport.touch()

    def _comparison(self) -> Comparison:
        return Comparison.of(self.studio, tuple(pane.prior for pane in self.panes))

    def restart(self) -> None:
        if not self.isVisible():
            return
        if self.runner.activity in (Activity.COMPARING, Activity.SCORING):
            self.runner.cancel()
        self._bring_in_model()
        for pane in self.all_panes:
            pane.clear(self.studio.task)
        self.caveat.setVisible(self.score.isChecked() and self.studio.document.recipe.merge)
        self.errors.setEnabled(self.score.isChecked())
        if self.score.isChecked() and self.studio.is_surveyed:
            self._spot = self._spot if self.trial else self._visible
            self._start_scoring()
        elif self.trial:
            self.trial = self._truth = None
            self._look_at_spot()
        self._asked = self._inputs()
        self.refresh()
        self._rest.start()

    def _bring_in_model(self) -> None:
        """The model in use gets a pane, once, so that the user can still give that to another method."""
        studio = self.studio
        name = {"upscale": studio.model and studio.model.name, "inpaint": studio.filler}.get(studio.task) or None
        if name and name != self._followed and all(pane.prior != name for pane in self.panes):
            self.panes[-2].choice.show_prior(name)
        self._followed = name

    def _show_state(self) -> None:
        for pane in self.panes:
            pane.show_state(self.runner.busy or self._rest.isActive())

    def _give_up_scoring(self) -> None:
        if self.score.isChecked():
            self.score.setChecked(False)
            self.restart()

    def _inputs(self) -> tuple[object, ...]:
        """What the panes have to be worked out again for."""
        studio, recipe = self.studio, self.studio.document.recipe
        scored = self.score.isChecked() and (round(studio.camera.scales[0]), recipe.blur, recipe.clean, recipe.detail)
        repair = recipe.mask, recipe.avoided, recipe.keeps_grain, studio.filler
        return studio.task, studio.survey, studio.is_surveyed, repair, scored

    def refresh(self) -> None:
        camera, viewport = self.studio.camera, self.viewport
        if self._asked != self._inputs():
            self.restart()
            return
        wanted = camera.framing, camera.size, (camera.clean, camera.detail)
        if not self.score.isChecked() and (viewport.framing, viewport.result, self._shares) != wanted:
            viewport.framing, viewport.result, self._shares = wanted
            viewport.touch()
        for pane in self.panes:
            pane.canvas.show_shot(self._shot(pane))

    def _shot(self, pane: Pane) -> Shot:
        studio, profile = self.studio, self.studio.picture.profile
        if pane.scored:
            return Shot(pane.scored.errors if self.errors.isChecked() else PlainPicture(pane.scored.shown, profile))
        if self._truth:
            return Shot(PlainPicture(self._truth, profile))
        if pane.scene:
            return Shot(
                PlainPicture(pane.scene.observation, profile), studio.camera, pane.scene, progress=pane.progress
            )
        return Shot(studio.picture, studio.camera)

    @property
    def _visible(self) -> Box:
        return self.viewport.view.visible(self.studio.document.box)

    def _fill(self) -> None:
        if not self.isVisible() or self.score.isChecked() or self.trial or not self.studio.is_surveyed:
            return
        comparison, panes = self._comparison(), self.panes
        own = {model.name: self.studio.scene} if (model := self.studio.model) else {}  # too slow to run twice
        scenes = [pane.scene or own.get(pane.prior) if comparison.task == "upscale" else None for pane in panes]

        def show(step: tuple[int, Scene | str, bool]) -> None:
            number, scene, is_finished = step
            if isinstance(scene, str):
                panes[number].take_failure(scene)
            else:
                panes[number].take_scene(scene, is_finished)
            self.refresh()

        steps = partial(filling, comparison, scenes, self._visible)
        self.runner.start(Activity.COMPARING, steps, on_step=show)

    def _start_scoring(self) -> None:
        waiting = iter(self.panes)

        def show(step: Trial | Scored) -> None:
            if isinstance(step, Trial):
                self.trial, self.viewport.least_magnification = step, 0
                self._truth = Observation.of(step.truth) if step.truth is not None else None
                self.viewport.reset(Framing.of(step.size))
                self.viewport.zoom_to(max(self.viewport.zoom, 1))
            else:
                next(waiting).take_score(step)
            self.refresh()

        box = self.studio.document.box.around(self._spot, (SCORED_SIDE, SCORED_SIDE))
        self.runner.start(Activity.SCORING, partial(scoring, self._comparison(), box), on_step=show)

    def _adopt(self, prior: str) -> None:
        studio, document = self.studio, self.studio.document
        recipe = document.recipe.under(prior)
        self.adopted.emit()
        if studio.task == "demosaic" and not document.source.sensor:
            samples = studio.samples
            samples.when_known(partial(studio.attempt, partial(samples.demosaicing, recipe, recipe.pattern)))
        elif is_model_file(prior):
            studio.methods.load([prior], self._adopt_model)
        else:
            studio.choose(filler=None if studio.task == "inpaint" else studio.filler)
            studio.attempt(lambda: recipe.repairing(recipe.mask) if studio.task == "inpaint" else recipe)

    def _adopt_model(self, model: ModelFile) -> None:
        use_model(self.studio, model)
        if self.studio.task == "inpaint" and self.studio.document.recipe.mask:
            self.studio.repair()

    def _export(self) -> None:
        if not (self.studio.is_surveyed and self.saving.may_write()):
            return
        sheet = dialogs.choose_target(self, "Export the Comparison", self.saving.suggestion("-compared", ".png"))
        if sheet is None or not dialogs.may_replace(self, sheet.with_suffix(".csv")):
            return
        job = partial(export_sheet, sheet, self.studio.document.name, self._comparison(), self.trial or self._visible)
        self.saving.write(Activity.EXPORTING, sheet, job, Saved())
