"""The controller: it keeps what the canvas shows in step with the document, and infers what is in view first."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypedDict, Unpack

from numpy import ndarray
from PySide6.QtCore import QObject, QTimer, Signal

from bei_studio.gui.model import maps, work
from bei_studio.gui.model.cropping import Cropping
from bei_studio.gui.model.document import Document
from bei_studio.gui.model.methods import ENLARGE, Methods
from bei_studio.gui.model.samples import Samples
from bei_studio.gui.model.shot import PlainPicture, Shot
from bei_studio.gui.model.viewport import Viewport
from bei_studio.gui.model.worker import Activity, Runner, plain
from bei_studio.imaging.boxes import Box
from bei_studio.pipeline.merge import reference_of
from bei_studio.pipeline.recipe import Recipe
from bei_studio.pipeline.stage import observed
from bei_studio.priors import DEFAULT_PRIOR, ModelFile, prior_named
from bei_studio.priors.outside.network import Unusable
from bei_studio.scene.burst import Burst
from bei_studio.scene.camera import Camera
from bei_studio.scene.observation import Observation
from bei_studio.scene.scene import Scene

NOTHING = Box(0, 0, 0, 0)


class Choices(TypedDict, total=False):
    """What the user chooses to see or to work with. None of it changes the result."""

    task: str
    overlay: maps.Kind | None
    opacity: float
    wants_before: bool
    is_comparing: bool
    filler: str | None  # the model for repairs to come; without one, the picture's method makes them


class Studio(QObject):
    changed = Signal()  # of anything that the canvas or the panels show
    said = Signal(str)
    failed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.document, self.viewport = Document(self), Viewport(self)
        self.runners = tuple(Runner(self) for _ in range(7))  # the status bar shows the last that is busy
        examining, self.sketching, self.inferring, self.inspecting, self.preparing = self.runners[:5]
        self.loading, self.file_work = self.runners[5:]
        self.samples, self.methods = Samples(self.document, examining), Methods(self.loading)
        self.filler: str | None = None
        self.task = "upscale"
        self.overlay: maps.Kind | None = None
        self.opacity = 0.85
        self.wants_before = self.is_comparing = self._is_closing = False
        self._progress, self._mixing = 0, ""
        self._rest = QTimer(self, singleShot=True, interval=40)
        self._opened()
        self._rest.timeout.connect(self._infer)
        self.viewport.changed.connect(self._rest.start)
        self.file_work.changed.connect(self._rest.start)
        self.preparing.failed.connect(self._go_back)
        self.inferring.failed.connect(self._give_up_method)
        self.loading.changed.connect(self.changed)  # a list of methods goes back if its choice cannot be loaded
        self.document.opened.connect(self._opened)
        self.document.changed.connect(self._follow)
        self.samples.found.connect(self.changed)
        for runner in self.runners:
            runner.failed.connect(self.failed)

    @property
    def scene(self) -> Scene | None:
        return self.survey.scene if self.survey else None

    @property
    def model(self) -> ModelFile | None:
        """The outside model that enlarges the picture, if one does."""
        prior = prior_named(self.document.recipe.prior)
        return prior if isinstance(prior, ModelFile) and self.methods.may(prior, ENLARGE) else None

    @property
    def scene_map(self) -> maps.SceneMap | None:
        """The overlay's, if that is made tile by tile."""
        if self.overlay is maps.INVENTED:
            return self._invented
        return self.maps if self.overlay and not self.overlay.patch else None

    @property
    def burst(self) -> Burst | None:
        """Once the frames are aligned with the recipe's reference."""
        recipe, prepared = self.document.recipe, self.prepared
        return prepared.picture.burst if recipe.merge and recipe.reference == prepared.recipe.reference else None

    @property
    def is_surveyed(self) -> bool:
        """Whether the scene is that of the recipe."""
        return self.survey is not None and self.survey.key == self.document.evaluator.scene_key(self.document.recipe)

    @property
    def camera(self) -> Camera:
        return self.document.evaluator.camera(self.document.recipe, self.prepared.recipe)

    @property
    def cropping(self) -> Cropping:
        return Cropping(self.document.box.size, self.document.recipe, self.camera.scales[0])

    @property
    def visible(self) -> Box:
        return self.viewport.view.visible(self.document.box)

    @property
    def picture(self) -> PlainPicture:
        """As it now is, before any enlarging."""
        return PlainPicture(self.prepared.observation, self.prepared.picture.profile)

    def shot(self) -> Shot:
        recipe, camera = self.document.recipe, self.camera
        before = self._before() if self.wants_before else None
        if self._draft:
            return Shot(self._draft, self.document.camera, before=before, is_draft=True)
        if self.task == "crop":
            return Shot(self.picture, camera, before=before)
        unmade = [each.mask for each in recipe.repairs[len(self.prepared.recipe.repairs) :]]
        is_repairing = self.task == "inpaint"
        masks = tuple(filter(None, (recipe.mask, *unmade))) if is_repairing else ()
        shown = self.patches.get(self.overlay) if self.overlay and self.overlay.patch else self.scene_map
        shot = Shot(self.picture, camera, self.scene, before, masks, self.overlay, shown, self.opacity, self._progress)
        return replace(shot, mixing=self._mixing, avoided=recipe.avoided if is_repairing else None)

    def has_overlay(self, kind: maps.Kind) -> bool:
        return {maps.FRAMES: self.document.recipe.merge, maps.INVENTED: bool(self.model)}.get(kind, True)

    def _before(self) -> PlainPicture:
        if self.task == "upscale" and not self.camera.copies:
            return self.picture
        return self._source if self.task == "demosaic" else self._first or self.picture

    def choose(self, **choices: Unpack[Choices]) -> None:
        was_cropping = self.task == "crop"
        vars(self).update(choices)
        if was_cropping != (self.task == "crop"):
            self.viewport.fixed_zoom = 0
        self._show()
        self._infer()

    def attempt(self, proposal: Callable[[], Recipe]) -> None:
        """Take a step, or say why it cannot be taken."""
        try:
            self.document.propose(proposal())
        except ValueError as error:
            self.said.emit(str(error))
            self.changed.emit()  # the controls go back

    def change(self, **fields: Any) -> None:
        self.attempt(partial(self.document.with_changes, **fields))

    def is_free(self) -> bool:
        """Whether the prepared picture is that of the recipe. If not, the user is told."""
        if not self._is_prepared(self.document.recipe):
            self.said.emit("Wait for the work under way.")
        return self._is_prepared(self.document.recipe)

    def look_closely(self, **fields: Any) -> None:
        """A change whose effect shows only at full size."""
        self.change(**fields)
        if self.viewport.zoom < 1:
            self.viewport.zoom_to(1)
        self._infer()

    @property
    def usual_scale(self) -> int:
        return 4 if self.camera.framing.box.area < 4e6 else 2

    def upscale(self) -> None:
        self.look_closely(scale=self.usual_scale)

    def repair(self) -> None:
        recipe = self.document.recipe
        if recipe.mask:
            filling = recipe.under(self.filler or recipe.prior)
            self.attempt(lambda: replace(recipe, repairs=filling.repairing(recipe.mask).repairs, mask=None))
        else:
            self.said.emit("Find the damage or paint over it first.")

    def cancel(self) -> None:
        if self.file_work.busy:
            self.file_work.cancel()
        elif self.loading.busy:
            self.loading.cancel()
        elif self.preparing.busy:
            self.preparing.cancel()
            self._go_back()
        elif self.inspecting.busy:
            self.inspecting.cancel()
        elif self.inferring.activity not in (None, Activity.GAUGING):
            self.inferring.cancel()
            self._works_ahead = False
            if not self.is_comparing and self._wants_tiles():  # a half-inferred view is not what an export would be
                self.overlay = None
                resting = {"detail": 0.0} if self.model else {}
                self.change(scale=1, blur=None, clean=None, merge=False, reference=0, **resting)
                self.changed.emit()

    def stop_working_ahead(self) -> None:
        self._works_ahead = False
        if not self.is_comparing:
            self.inferring.cancel()

    def shut_down(self) -> None:
        self._is_closing = True
        for runner in self.runners:
            runner.shut_down()

    def _opened(self) -> None:
        document, source = self.document, self.document.source
        self.preparing.cancel()
        self._draft: PlainPicture | None = None
        self._last = self._started = document.recipe
        self._take(work.Prepared(Recipe(), source, observed(source, Recipe())))
        self._start_from(Recipe(), self.prepared.observation)
        self.viewport.reset(document.camera.framing, document.camera.size)

    def _start_from(self, recipe: Recipe, observation: Observation | None = None) -> None:
        """The recipe's reference is the picture as it was."""
        frame, self._reference = reference_of(self.document.source, recipe), recipe.reference
        self._source = PlainPicture(observation or observed(frame, Recipe()), frame.profile)
        self._first = None if frame.sensor else self._source

    def _take(self, prepared: work.Prepared) -> None:
        self.inferring.cancel()
        self.prepared, self._draft = prepared, None
        self.survey: work.Survey | None = None
        self.maps: maps.EdgeMaps | None = None
        self._invented: maps.InventedMap | None = None
        self.patches: dict[maps.Kind, maps.Patch] = {}
        self._asked: object = None
        self._works_ahead = True

    def _is_prepared(self, recipe: Recipe) -> bool:
        keys = self.document.evaluator.keys
        return self.prepared.picture.sensor is None and keys(recipe) == keys(self.prepared.recipe)

    def _follow(self) -> None:
        document, recipe = self.document, self.document.recipe
        keys = document.evaluator.keys
        moved = [name for name, value in vars(recipe).items() if value != getattr(self._last, name)]
        self._mixing, self._last = moved[0] if moved in (["clean"], ["detail"]) else "", recipe
        if self.overlay and not self.has_overlay(self.overlay):
            self.overlay = None
        is_preparing = self.preparing.activity is Activity.PREPARING  # finding damage shares its runner
        is_under_way = is_preparing and keys(recipe) == keys(self._started)
        if self._is_prepared(recipe) or (document.is_held and not is_under_way):
            if is_preparing or not self._is_prepared(recipe):
                self.preparing.cancel()
        elif not is_under_way:
            self._started = recipe
            self.inferring.cancel()  # the scene is about to be outdated, so this gets the cores
            steps = partial(work.preparing, document.evaluator, recipe, self.visible)
            self.preparing.start(Activity.PREPARING, steps, self._prepared, self._drafted, self._drafted)
        self._show()
        if not self.is_surveyed or (document.is_held and not self.inferring.busy):  # a drag may never rest
            self._infer()

    def _show(self) -> None:
        camera, viewport = self.camera, self.viewport
        framing = self.cropping.overview if self.task == "crop" else camera.framing
        viewport.framing, viewport.result = framing, framing.size if self.task == "crop" else camera.size
        viewport.blockSignals(True)  # so that no drawing pairs the new view with the old shot
        viewport.touch()
        viewport.blockSignals(False)
        self.changed.emit()
        viewport.changed.emit()

    def _drafted(self, pixels: ndarray | None = None) -> None:
        """A raw under another exposure is shown better by the picture before, brightened, than by a draft."""
        was = self.prepared.recipe
        is_exposing = (self._started.exposure, self._started.balance) != (was.exposure, was.balance)
        if pixels is None or (is_exposing and self.prepared.picture.sensor is None):
            self._draft = None
        else:
            self._draft = replace(self.picture, observation=self.prepared.observation.with_pixels(pixels))
        self.changed.emit()

    def _prepared(self, prepared: work.Prepared) -> None:
        bursts = self.prepared.picture.burst, prepared.picture.burst
        self._take(prepared)
        if bursts[1] and not (bursts[0] and bursts[0].views is bursts[1].views):
            self.said.emit(" ".join(prepared.picture.notes))
        if prepared.recipe.reference != self._reference:
            self._start_from(prepared.recipe)
        if self._first is None and not prepared.recipe.repairs:
            self._first = self.picture  # a raw was opened as its development
        self.changed.emit()
        if self.camera.copies and prepared.recipe.repairs:  # the repair is drawn before gauging takes the cores
            self._rest.start()
        else:
            self._infer()

    def _go_back(self) -> None:
        """To the last step whose picture there is, after work on another has stopped."""
        project = self.document.project
        steps = [n - project.current for n, each in enumerate(project.history) if self._is_prepared(each)]
        if steps:
            self.document.step(min(steps, key=abs))
        elif project.recipe.merge:  # it was opened as a merge
            self.change(merge=False, reference=0)

    def _give_up_method(self, error: Exception) -> None:
        """A broken model or plug-in would fail again at every move of the view."""
        if not self.is_surveyed or (isinstance(error, Unusable) and not self.is_comparing):
            self.change(prior=DEFAULT_PRIOR)

    def _needed(self) -> Box:
        """The input pixels whose scene is on screen. Zoomed out below scale 1, the picture itself is."""
        shows_scene = self.task != "crop" and (self.viewport.view.across > 1 or self.viewport.zoom >= 1)
        return self.visible if shows_scene and not self.camera.unreduced.copies else NOTHING

    def _wants_tiles(self) -> bool:
        if self.scene is None or self.maps is None:
            return True
        unmeasured = self.scene_map and self.scene_map.pending(self.visible)
        return bool(unmeasured or any(side.pending(self._needed()) for side in self.scene.sides(self.camera)))

    def _infer(self) -> None:
        document, recipe, visible = self.document, self.document.recipe, self.visible
        is_writing = self.file_work.activity in (Activity.SAVING, Activity.COPYING)  # that infers the same
        if not document.is_open or self._is_closing or is_writing or not self._is_prepared(recipe):
            return
        key, sides = document.evaluator.scene_key(recipe), self.scene and self.scene.sides(self.camera)
        if self.overlay is maps.INVENTED and not document.is_held:
            self._start_invented_map()
        overlay = self.overlay and (self.overlay, self.scene_map, visible)
        asked = (key, self._needed(), sides, overlay) if self.is_surveyed else key
        if self.inferring.busy and self._asked == asked:
            return
        self._asked = asked
        if self.survey is None or self.survey.key != key:
            activity = Activity.LOADING if self.model and recipe.detail else Activity.GAUGING
            self.inferring.start(activity, plain(work.survey, document.evaluator, recipe), self._surveyed)
        elif self.is_comparing:
            return
        elif self._wants_tiles():
            measured = (self.scene_map, visible) if self.scene_map else None
            works_ahead = self._works_ahead and self.task == "upscale" and not measured
            steps = partial(
                work.inferring,
                self.survey.scene,
                self.camera,
                self._needed(),
                measured,
                works_ahead,
                self.viewport.stillness,
            )
            usual = Activity.MERGING if self.camera.is_merged else Activity.INFERRING
            activity = Activity.MODELLING if self.survey.scene.outside else usual
            self.inferring.start(activity, steps, lambda _: self._rest.start(), lambda _: self._improved())
        elif (kind := self.overlay) and kind.patch and not self._has_patch(kind):
            job = plain(kind.patch, document.evaluator.fork(), recipe, visible)
            self.inferring.start(Activity.MAPPING, job, partial(self._mapped, kind))

    def _start_invented_map(self) -> None:
        scene, clean, old = self.scene, self.camera.clean, self._invented
        if not (scene and scene.outside):
            self._invented = None
        elif old is None or (old.scene, old.clean) != (scene, clean):
            self._invented = maps.InventedMap(scene, clean)

    def _has_patch(self, kind: maps.Kind) -> bool:
        middle = self.visible.around(self.visible, (1, 1))
        return kind in self.patches and self.patches[kind].box.clipped(middle).area == middle.area

    def _surveyed(self, survey: work.Survey) -> None:
        old, new = self.scene, survey.scene
        if old is None or old.plain is not new.plain:
            self.maps = maps.EdgeMaps(new)
        elif old.cleaned and new.cleaned:  # only a level has moved
            new.cleaned.start_from(old.cleaned, self._needed())
        self.survey, self._works_ahead, self.patches = survey, True, {}
        self._infer()
        self.changed.emit()

    def _mapped(self, kind: maps.Kind, patch: maps.Patch) -> None:
        self.patches[kind] = patch
        self.changed.emit()

    def _improved(self) -> None:
        self._progress += 1
        self.changed.emit()
