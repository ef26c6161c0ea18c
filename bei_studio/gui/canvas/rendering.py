"""Drawing a view on a thread of its own, so that the window's thread only ever copies finished frames."""

import functools
import math
import threading
import time
from dataclasses import dataclass, field, replace

import numpy as np
from numpy import ndarray
from PySide6.QtCore import QObject, QRectF, QThread, Signal
from PySide6.QtGui import QBrush, QImage, QPainter

from bei_studio.gui.canvas.images import any_in_blocks, blank, copied, shrunk, to_image
from bei_studio.gui.canvas.viewport import View
from bei_studio.gui.canvas.widget import overlays
from bei_studio.imaging.pixels import bounds, extent
from bei_studio.scene.camera import Camera, scaled_side
from bei_studio.scene.scene import Scene

QUICK_PIXELS = 220_000  # recaptured for a frame while something moves
LEAST_QUICK_SCALE = 1.2  # below it, reading so many facets takes longer than a frame
QUICK_SECONDS = 0.008  # a full frame that takes less needs no quick one before it
REST_SECONDS = 0.02  # of stillness before the full frame
MASK_COLOUR = (255, 45, 85)


@dataclass(frozen=True)
class Still:
    """Pixels to show as they are. `version` changes whenever they do."""

    pixels: ndarray = field(compare=False)
    version: object
    profile: bytes | None = None


@dataclass(frozen=True)
class Shot:
    """All that a frame shows, apart from where the view is."""

    picture: Still
    scene: Scene | None = None
    camera: Camera | None = None
    before: Still | None = None
    mask: Still | None = None
    overlay: overlays.Kind | None = None
    maps: overlays.EdgeMaps | overlays.Doubt | None = None
    opacity: float = 1.0
    progress: int = 0  # counts the scene's improvements
    is_draft: bool = False  # of an edit under way, which needs the cores more than a fine frame does


@dataclass(frozen=True)
class Frame:
    """Layers of the view's size."""

    shot: Shot
    view: View
    after: QImage
    before: QImage | None
    mask: QImage | None
    is_full: bool


@functools.cache
def chequers() -> QBrush:
    return QBrush(to_image(np.kron([[255, 214], [214, 255]], np.ones((8, 8))).astype(np.uint8)).copy())


def placed(layer: QImage, outline: QRectF, image: QImage, target: QRectF, smooth: bool) -> QImage:
    with QPainter(layer) as painter:
        painter.setClipRect(outline)
        if image.hasAlphaChannel():
            painter.fillRect(target.intersected(layer.rect().toRectF()), chequers())
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
        painter.drawImage(target, image)
    return layer


@functools.lru_cache(4)
def still_layer(still: Still, view: View, quick: bool, smooth: bool = False) -> QImage:
    whole = bounds(still.pixels)
    factor = max(int(1 / view.across), 1)
    box = view.visible(whole).aligned(factor).clipped(whole)
    if not box.area:  # a smaller picture has just been opened, and the view is about to follow
        return blank(view.size)
    image = to_image(shrunk(still.pixels, box, factor, quick), still.profile)
    smooth = smooth or (view.across < 2 and not quick)
    return placed(blank(view.size), view.rectangle(whole), image, view.rectangle(box.aligned(factor)), smooth)


@functools.lru_cache(1)
def mask_layer(mask: Still, view: View) -> QImage:
    layer = blank(view.size)
    factor = math.ceil(1 / view.across)
    visible = view.visible(bounds(mask.pixels))
    box = extent(mask.pixels[visible.slices]).moved(visible.left, visible.top)
    if box.area:
        small = any_in_blocks(mask.pixels[box.slices], factor)
        tinted = np.array([(0, 0, 0, 0), (*MASK_COLOUR, 255)], np.uint8).view(np.uint32)[small.view(np.uint8)]
        with QPainter(layer) as painter:
            painter.drawImage(view.rectangle(box), to_image(np.ascontiguousarray(tinted).view(np.uint8)))
    return layer


def scene_layer(shot: Shot, view: View, quick: bool) -> QImage:
    """The result's own pixels where the screen has room for them, and otherwise the scene at the screen's scale."""
    scene, camera = shot.scene, shot.camera
    if scene is None or camera is None or (camera.copies and not camera.noise):
        return still_layer(shot.picture, view, quick)
    zoom, whole = view.across / camera.scales[0], scene.observation.box
    drafted = scene.drafted(view.visible(whole)) if view.across > 1 and not (camera.reduces or camera.copies) else whole
    if not drafted.area:
        return still_layer(shot.picture, view, True)
    share = min(zoom, 1)  # of the result's resolution
    if quick:
        share = min(share, math.sqrt(QUICK_PIXELS / max(view.visible(camera.box, camera.scales).area, 1)))
    scale = share * min(camera.scales)
    if share < 1:
        if scale <= (LEAST_QUICK_SCALE if quick else 1):  # recapture would give about the picture itself
            return still_layer(shot.picture, view, quick, view.across > 1)
        natural = Camera.of(scene.observation, (scaled_side(camera.size[0], share), scaled_side(camera.size[1], share)))
        blur = math.sqrt(max(camera.blur**2 + natural.blur**2 - camera.natural_blur**2, 0))
        camera = replace(natural, blur=blur, noise=camera.noise * min(zoom, 1), anchored=not quick)
    elif quick and camera.reduces:
        return still_layer(shot.picture, view, quick)
    seen = view.visible(camera.box, camera.scales)
    region = seen.clipped(camera.covering(drafted))  # where nothing is inferred yet, the picture shows as it is
    if not region.area:
        return still_layer(shot.picture, view, True)
    layer = blank(view.size) if region == seen else copied(still_layer(shot.picture, view, True))
    image = to_image(scene.preview(camera, region), shot.picture.profile)
    smooth = share < min(zoom, 1) or 1 < zoom < 2
    return placed(layer, view.rectangle(whole), image, view.rectangle(region, camera.scales), smooth)


def draw(shot: Shot, view: View, quick: bool) -> Frame:
    after = scene_layer(shot, view, quick)
    if shot.overlay and shot.maps:
        after = copied(after)  # it may be a cached layer
        with QPainter(after) as painter:
            painter.setOpacity(shot.opacity)
            if isinstance(shot.maps, overlays.Doubt):
                overlays.paint_doubt(painter, view, shot.maps)
            else:
                overlays.paint_edges(painter, view, shot.overlay, shot.maps, 3 if quick else 1)
    before = still_layer(shot.before, view, quick) if shot.before else None
    return Frame(shot, view, after, before, mask_layer(shot.mask, view) if shot.mask else None, not quick)


class Renderer(QThread):
    """The newest request wins. While requests keep coming it draws quick frames, and a full one when they rest."""

    drawn = Signal(object)
    failed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._wanted: tuple[Shot, View, bool] | None = None
        self._woken = threading.Event()
        self._stopping = False

    def request(self, shot: Shot, view: View, moving: bool) -> None:
        if self._wanted and self._wanted[:2] == (shot, view):
            return
        self._wanted = shot, view, moving
        self._woken.set()
        if not self._stopping:
            self.start()

    def shut_down(self) -> None:
        self._stopping = True
        self._woken.set()
        self.wait()

    def run(self) -> None:
        seconds = math.inf
        while self._woken.wait() and not self._stopping:
            self._woken.clear()
            assert self._wanted
            shot, view, moving = self._wanted
            try:
                if shot.is_draft:
                    self.drawn.emit(draw(shot, view, quick=True))
                    continue
                if moving and (seconds > QUICK_SECONDS or view.size[0] * view.size[1] > 2 * QUICK_PIXELS):
                    self.drawn.emit(draw(shot, view, quick=True))
                    if self._woken.wait(REST_SECONDS):
                        continue
                began = time.perf_counter()
                self.drawn.emit(draw(shot, view, quick=False))
                seconds = time.perf_counter() - began
            except Exception as error:
                self.failed.emit(error)
