"""The controller: it decides what work to start, and what the canvas shows."""

import time
from functools import partial

from numpy import ndarray
from PySide6.QtCore import QObject, QTimer, Signal

from bei_studio.files.picture import Picture
from bei_studio.gui import overlays, work
from bei_studio.gui.brush import Stroke, Tool
from bei_studio.gui.document import Document
from bei_studio.gui.rendering import Shot, Still
from bei_studio.gui.viewport import Viewport
from bei_studio.gui.worker import Lane, plain
from bei_studio.scene.boxes import Box
from bei_studio.scene.scene import Scene
from bei_studio.tasks import scene_of

TILE_SIDE = 112  # small, so that the first tile is on screen at once
PATIENCE = 0.2  # seconds; a repair that is done sooner needs no previews
TASKS = ("upscale", "inpaint", "demosaic")


class Studio(QObject):
    changed = Signal()  # of anything that the canvas or the panels show
    said = Signal(str)
    failed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.document, self.viewport = Document(self), Viewport(self)
        self.inferring, self.editing, self.filing = self.lanes = Lane(self), Lane(self), Lane(self)
        self.task, self.pattern, self.repairs_each_stroke, self.wants_before = "upscale", "RGGB", False, False
        self.overlay: overlays.Kind | None = None
        self.opacity, self.is_paused = 0.7, False
        self.score: float | None = None
        self._draft: Still | None = None  # a repair or a demosaicing that is under way
        self._progress = 0
        self._forget_scene()
        self._rest = QTimer(self, singleShot=True, interval=40)
        self._rest.timeout.connect(self._infer)
        self.viewport.changed.connect(self._rest.start)
        self.filing.changed.connect(self._rest.start)
        self.document.opened.connect(self._opened)
        self.document.pixels_changed.connect(lambda: self._recipe_changed(True))
        self.document.mask_changed.connect(self.changed)
        self.document.recipe_changed.connect(self._recipe_changed)
        for lane in self.lanes:
            lane.failed.connect(self.failed)

    def shot(self) -> Shot:
        document, profile = self.document, self.document.picture.profile
        current = Still(document.picture.pixels, document.pixels_version, profile)
        original = Still(document.original.pixels, document.original, document.original.profile)
        before = (
            (current if self.task == "upscale" and not document.camera.copies else original)
            if self.wants_before
            else None
        )
        mask = Still(document.mask, document.mask_version) if self.task == "inpaint" and not self._draft else None
        if self._draft:
            return Shot(self._draft, before=before)
        maps = self.doubt if self.overlay is overlays.DOUBT else self.maps
        return Shot(
            current, self.scene, document.camera, before, mask, self.overlay, maps, self.opacity, self._progress
        )

    @property
    def visible(self) -> Box:
        return self.viewport.view.visible(self.document.box)

    @property
    def can_edit(self) -> bool:
        """Saving reads the pixels in place, and a repair builds on them."""
        return self.document.is_open and not self.filing.busy and not self.editing.busy

    def set(self, **state: object) -> None:
        """Change what is shown: the task, the overlay and the like."""
        for name, value in state.items():
            setattr(self, name, value)
        self._infer()
        self.changed.emit()

    def upscale(self) -> None:
        self.document.change(scale=4 if self.document.box.area < 4e6 else 2, size=None)
        if self.viewport.zoom < 1:  # detail shows only at full size
            self.viewport.zoom_to(1)
        self._infer()

    def cancel(self) -> None:
        if self.filing.busy or self.editing.busy:
            (self.filing if self.filing.busy else self.editing).cancel()
        elif self.inferring.busy:
            self.inferring.cancel()
            self._works_ahead = False
            if not self.is_paused and self._wants_tiles():  # a half-inferred view is not what saving would write
                self.overlay = None
                self.document.change(scale=1, size=None, blur=None)
                self.changed.emit()

    def stop_working_ahead(self) -> None:
        self._works_ahead = False
        if not self.is_paused:
            self.inferring.cancel()

    def shut_down(self) -> None:
        self.is_paused = True
        for lane in self.lanes:
            lane.shut_down()

    def _opened(self) -> None:
        self.editing.cancel()
        self.score = None
        self.viewport.reset(self.document.box.size)
        self._recipe_changed(True)
        if sensor := self.document.picture.sensor:
            self.demosaic(sensor.pattern)

    def _forget_scene(self) -> None:
        self.inferring.cancel()
        self.scene: Scene | None = None
        self.maps: overlays.EdgeMaps | None = None
        self.doubt: overlays.Doubt | None = None
        self._asked, self._works_ahead = Box(0, 0, 0, 0), True

    def _recipe_changed(self, infers: bool) -> None:
        if infers:
            self._forget_scene()
        self.viewport.scales = self.document.camera.scales
        self.viewport.moved_at = time.monotonic()
        self.changed.emit()  # before the viewport's signal, so that no frame pairs the new view with the old shot
        self.viewport.changed.emit()

    def _needed(self) -> Box:
        """The input pixels whose scene is on screen. Zoomed out below scale 1, the picture itself is."""
        camera, view = self.document.camera, self.viewport.view
        shows_scene = not camera.copies and (view.across > 1 or self.viewport.zoom >= 1)
        reduces_plainly = max(camera.scales) <= 1 and camera.blur == camera.natural_blur
        return self.visible if shows_scene and not reduces_plainly else Box(0, 0, 0, 0)

    def _wants_tiles(self) -> bool:
        measures = self.overlay in (overlays.BLUR, overlays.DIRECTION) and (
            not self.maps or self.maps.pending(self.visible)
        )
        return bool(measures or not self.scene or self.scene.pending(self._needed()))

    def _infer(self) -> None:
        document, visible, needed = self.document, self.visible, self._needed()
        if (
            not document.is_open
            or self.is_paused
            or self._draft
            or not (needed.area or self.overlay or document.recipe.noise)
        ):
            return
        if self.filing.busy and self.filing.title in ("Saving", "Copying"):  # that infers the same, and is awaited
            return
        if self.inferring.busy and (self._asked == visible or not self.scene):
            return
        self._asked = visible
        if self.scene is None:  # building a model may have to import its libraries, or look at the picture
            build = partial(scene_of, document.observation, document.recipe.prior, document.recipe.settings, TILE_SIDE)
            self.inferring.start("Finding edges", plain(lambda _: build()), self._built)
        elif self._wants_tiles():
            measures = self.overlay in (overlays.BLUR, overlays.DIRECTION)
            job = partial(work.inference, scene=self.scene, visible=needed, maps=self.maps if measures else None)
            steps = partial(
                job,
                on_screen=visible,
                viewport=self.viewport,
                ahead=self._works_ahead and self.task == "upscale" and not measures,
            )
            self.inferring.start("Finding edges", steps, self._inferred, lambda _: self._improved())
        elif self.overlay is overlays.DOUBT and not (self.doubt and self.doubt.box.clipped(visible).area):
            draw = partial(work.doubt, document.observation, visible, document.recipe)
            self.inferring.start("Drawing samples", plain(lambda _: draw()), lambda doubt: self.set(doubt=doubt))

    def _built(self, scene: Scene) -> None:
        self.set(scene=scene, maps=overlays.EdgeMaps(scene))

    def _improved(self) -> None:
        self._progress += 1
        self.changed.emit()

    def _inferred(self, _: None) -> None:
        self._rest.start()  # the view may have moved on, or an overlay been chosen

    def apply(self, stroke: Stroke) -> None:
        was_repairing = self.editing.busy and self.editing.title == "Repairing"
        if was_repairing:  # it read the mask as it was
            self.editing.cancel()
        self.document.paint(*stroke.applied_to(self.document.mask))
        if was_repairing or (self.repairs_each_stroke and stroke.tool is not Tool.ERASER):
            self.repair()

    def repair(self) -> None:
        document = self.document
        if self.filing.busy or (self.editing.busy and self.editing.title != "Repairing"):
            return
        if not document.mask.any():
            self.said.emit("Paint over the damage first.")
            return
        pixels, began = document.picture.pixels, time.monotonic()
        parts: list[tuple[Box, ndarray]] = []

        def show(part: tuple[Box, ndarray]) -> None:
            parts.append(part)
            if time.monotonic() - began > PATIENCE:
                draft = self._draft.pixels if self._draft else pixels.copy()
                for box, values in parts:
                    draft[box.slices] = values
                parts.clear()
                self._show_draft(draft)

        def done(result: tuple[Box, ndarray, ndarray]) -> None:
            self._draft = None
            document.repair(*result)

        steps = partial(work.repair, pixels=pixels, mask=document.mask, recipe=document.recipe, visible=self.visible)
        self.editing.start("Repairing", steps, done, show, lambda: self.set(_draft=None))

    def demosaic(self, pattern: str) -> None:
        if self.filing.busy:
            return
        document, self.pattern, self.score = self.document, pattern, None
        is_developing = document.picture.sensor is not None
        source = document.mosaic_source

        def done(result: tuple[Picture, float | None]) -> None:
            self._draft, self.score = None, result[1]
            document.substitute(result[0])
            if is_developing and len(document.done) == 1:  # opening a raw is no edit
                document.mark_saved()

        self.inferring.cancel()
        steps = partial(work.demosaicing, source=source, pattern=pattern, recipe=document.recipe, visible=self.visible)
        self.editing.start("Demosaicing", steps, done, self._show_draft, lambda: self.set(_draft=None))

    def _show_draft(self, pixels: ndarray) -> None:
        self._draft = Still(pixels, object(), self.document.picture.profile)
        self.viewport.moved_at = time.monotonic()  # quick frames leave the cores to the work
        self.changed.emit()
