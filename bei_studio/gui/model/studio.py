"""The controller: it decides what the canvas shows, and which part of the scene to infer for that."""

import time
from functools import partial
from typing import TypedDict, Unpack

from PySide6.QtCore import QObject, QTimer, Signal

from bei_studio.gui import work
from bei_studio.gui.canvas.rendering import Shot, Still
from bei_studio.gui.canvas.viewport import Viewport
from bei_studio.gui.canvas.widget import overlays
from bei_studio.gui.editor import Editor
from bei_studio.gui.model.document import Document
from bei_studio.gui.model.worker import Activity, Lane, plain
from bei_studio.imaging.boxes import Box
from bei_studio.scene.scene import Scene
from bei_studio.tasks import scene_of

TILE_SIDE = 112  # small, so that the first tile is on screen at once
TASKS = ("upscale", "inpaint", "demosaic")


class Choices(TypedDict, total=False):
    """What the user chooses to see."""

    task: str
    overlay: overlays.Kind | None
    opacity: float
    wants_before: bool
    is_comparing: bool


class Studio(QObject):
    changed = Signal()  # of anything that the canvas or the panels show
    said = Signal(str)
    failed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.document, self.viewport = Document(self), Viewport(self)
        self.inferring, self.filing = Lane(self), Lane(self)
        self.editor = Editor(self.document, self.viewport, self.filing, self)
        self.lanes = self.inferring, self.editor.lane, self.filing
        self.task = TASKS[0]
        self.overlay: overlays.Kind | None = None
        self.opacity = 0.7
        self.wants_before = self.is_comparing = self._is_closing = False
        self._progress = 0
        self._forget_scene()
        self._rest = QTimer(self, singleShot=True, interval=40)
        self._rest.timeout.connect(self._infer)
        self.viewport.changed.connect(self._rest.start)
        self.filing.changed.connect(self._rest.start)
        self.editor.lane.changed.connect(self._give_way)
        self.editor.changed.connect(self.changed)
        self.editor.said.connect(self.said)
        self.document.opened.connect(self._opened)
        self.document.pixels_changed.connect(lambda: self._recipe_changed(True))
        self.document.mask_changed.connect(self.changed)
        self.document.recipe_changed.connect(self._recipe_changed)
        for lane in self.lanes:
            lane.failed.connect(self.failed)

    def shot(self) -> Shot:
        document = self.document
        before = self._before() if self.wants_before else None
        if self.editor.draft:
            return Shot(self.editor.draft, before=before, is_draft=True)
        mask = Still(document.mask, document.mask_version) if self.task == "inpaint" else None
        maps = self.doubt if self.overlay is overlays.DOUBT else self.maps
        return Shot(
            self.still, self.scene, document.camera, before, mask, self.overlay, maps, self.opacity, self._progress
        )

    def _before(self) -> Still:
        document = self.document
        if self.task == "upscale" and not document.camera.copies:
            return self.still
        raw = document.mosaic_source
        picture = raw if self.task == "demosaic" and raw.sensor else document.original
        return Still(picture.pixels, picture, picture.profile)

    @property
    def still(self) -> Still:
        """The picture as it now is, before any enlarging."""
        document = self.document
        return Still(document.picture.pixels, document.pixels_version, document.picture.profile)

    @property
    def visible(self) -> Box:
        return self.viewport.view.visible(self.document.box)

    @property
    def can_edit(self) -> bool:
        """Saving reads the pixels in place, and a repair builds on them."""
        return self.document.is_open and not self.filing.busy and not self.editor.lane.busy

    def choose(self, **choices: Unpack[Choices]) -> None:
        vars(self).update(choices)
        self._update()

    def _update(self) -> None:
        self._infer()
        self.changed.emit()

    def upscale(self) -> None:
        self.document.change(scale=4 if self.document.box.area < 4e6 else 2, size=None)
        if self.viewport.zoom < 1:  # detail shows only at full size
            self.viewport.zoom_to(1)
        self._infer()

    def cancel(self) -> None:
        if self.filing.busy or self.editor.lane.busy:
            (self.filing if self.filing.busy else self.editor.lane).cancel()
        elif self.inferring.busy:
            self.inferring.cancel()
            self._works_ahead = False
            if not self.is_comparing and self._wants_tiles():  # a half-inferred view is not what saving would write
                self.overlay = None
                self.document.change(scale=1, size=None, blur=None)
                self.changed.emit()

    def stop_working_ahead(self) -> None:
        self._works_ahead = False
        if not self.is_comparing:
            self.inferring.cancel()

    def shut_down(self) -> None:
        self._is_closing = True
        for lane in self.lanes:
            lane.shut_down()

    def _opened(self) -> None:
        self.viewport.reset(self.document.box.size)
        self._recipe_changed(True)
        self.editor.start_over()

    def _forget_scene(self) -> None:
        self.inferring.cancel()
        self.scene: Scene | None = None
        self.maps: overlays.EdgeMaps | None = None
        self.doubt: overlays.Doubt | None = None
        self._asked = Box(0, 0, 0, 0)
        self._works_ahead = True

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

    @property
    def _measures(self) -> bool:
        return self.overlay in (overlays.BLUR, overlays.DIRECTION)

    def _wants_tiles(self) -> bool:
        unmeasured = self._measures and (not self.maps or self.maps.pending(self.visible))
        return bool(unmeasured or not self.scene or self.scene.pending(self._needed()))

    def _give_way(self) -> None:
        """An edit is about to outdate the scene, so it gets the cores."""
        if not self.editor.lane.busy:
            self._rest.start()
        elif not self.is_comparing:
            self.inferring.cancel()

    @property
    def _may_infer(self) -> bool:
        is_writing = self.filing.activity in (Activity.SAVING, Activity.COPYING)  # that infers the same, and is awaited
        is_held_up = self.is_comparing or self._is_closing or self.editor.lane.busy or is_writing
        return self.document.is_open and not is_held_up

    def _infer(self) -> None:
        document = self.document
        visible = self.visible
        needed = self._needed()
        recipe = document.recipe
        if not self._may_infer or not (needed.area or self.overlay or recipe.noise):
            return
        if self.inferring.busy and (self._asked == visible or not self.scene):
            return
        self._asked = visible
        if self.scene is None:  # building a model may have to import its libraries, or look at the picture
            build = plain(scene_of, document.observation, recipe.prior, recipe.settings, TILE_SIDE)
            self.inferring.start(Activity.INFERRING, build, self._built)
        elif self._wants_tiles():
            maps = self.maps if self._measures else None
            ahead = self.viewport if self._works_ahead and self.task == "upscale" and not maps else None
            steps = partial(work.inferring, self.scene, needed, visible, maps, ahead)
            self.inferring.start(Activity.INFERRING, steps, self._inferred, lambda _: self._improved())
        elif self.overlay is overlays.DOUBT and not (self.doubt and self.doubt.box.clipped(visible).area):
            draw = plain(work.doubt, document.observation, visible, recipe)
            self.inferring.start(Activity.SAMPLING, draw, self._sampled)

    def _built(self, scene: Scene) -> None:
        self.scene = scene
        self.maps = overlays.EdgeMaps(scene)
        self._update()

    def _sampled(self, doubt: overlays.Doubt) -> None:
        self.doubt = doubt
        self._update()

    def _improved(self) -> None:
        self._progress += 1
        self.changed.emit()

    def _inferred(self, _: None) -> None:
        self._rest.start()  # the view may have moved on, or an overlay been chosen
