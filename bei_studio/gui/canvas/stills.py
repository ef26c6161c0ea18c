"""The scene while the view moves. Recapturing all of it takes several frames' time, so a frame shifts or stretches an
earlier drawing, and the next of those is made a strip for each frame."""

from collections.abc import Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

from PySide6.QtGui import QImage, QPainter

from bei_studio.gui.canvas.images import blank
from bei_studio.gui.canvas.layers import LEAST_QUICK_SCALE, QUICK_PIXELS, quick_share, scene_layer
from bei_studio.gui.canvas.stretching import box_of, stretch
from bei_studio.gui.model.shot import Shot
from bei_studio.gui.model.viewport import View
from bei_studio.imaging.boxes import Box

WIDER = 1.45  # than the view, is a still that is made while the picture shrinks
STRIP_PIXELS, GAP_PIXELS = QUICK_PIXELS // 2, QUICK_PIXELS // 4  # recaptured beside a frame, and in one


def outside(box: Box, other: Box) -> list[Box]:
    """What `other` leaves of `box`."""
    inner = other.clipped(box)
    if not inner.area:
        return [box] if box.area else []
    bands = box._replace(bottom=inner.top), box._replace(top=inner.bottom)
    sides = inner._replace(left=box.left, right=inner.left), inner._replace(left=inner.right, right=box.right)
    return [each for each in (*bands, *sides) if each.area]


def covered(view: View) -> Box:
    """The part of the screen that the result lies on."""
    return box_of(view.outline).clipped(Box(0, 0, *view.size))


def widened(view: View) -> View:
    """It takes in more by being coarser, as far as that still shows the scene."""
    share = min(max(1 / WIDER, LEAST_QUICK_SCALE / view.across), 1)
    width, height = (round(side * WIDER * share) for side in view.size)
    x, y = width / 2 + (view.x - view.size[0] / 2) * share, height / 2 + (view.y - view.size[1] / 2) * share
    return View((width, height), round(x), round(y), view.across * share, view.down * share, view.framing)


def look(shot: Shot, view: View) -> Hashable:
    """Equal if one drawing can stand in for the other. None where the picture itself is as good as the scene."""
    camera = shot.camera
    if not shot.scene or not camera or view.across <= 1 or camera.reduces or shot.scene.settled(camera).copies:
        return None
    if quick_share(camera, view) * min(camera.scales) <= LEAST_QUICK_SCALE:
        camera = replace(camera, stated_blur=None, grain=0)  # no quick recapture could show those, so they come late
    return shot.scene, shot.picture, replace(camera, size=(1, 1))


@dataclass(frozen=True, eq=False)
class Still:
    shot: Shot
    view: View
    image: QImage

    def layer(self, shot: Shot, view: View) -> QImage:
        """In another view of the same framing. What it leaves uncovered there is drawn in a hurry."""
        place = (self.view.transform.inverted()[0] * view.transform).mapRect(self.image.rect().toRectF())
        layer, gaps = blank(view.size), outside(covered(view), box_of(place))
        stretch(layer, self.image, place, view.outline)
        with QPainter(layer) as painter:
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Source)
            for gap in gaps:
                pixels = GAP_PIXELS * gap.area / sum(each.area for each in gaps)
                painter.drawImage(gap.left, gap.top, scene_layer(shot, view.part(gap), True, pixels))
        return layer


class Making:
    """A still under way."""

    def __init__(self, shot: Shot, view: View) -> None:
        self.still, self.is_done = Still(shot, view, blank(view.size)), False
        self._strips = covered(view).strips(STRIP_PIXELS // (2 if view.framing.tilt else 1))

    def step(self) -> None:
        if self._strips:
            strip, still = self._strips.pop(), self.still
            layer = scene_layer(still.shot, still.view.part(strip), quick=False)
            with QPainter(still.image) as painter:
                painter.drawImage(strip.left, strip.top, layer)
        self.is_done = not self._strips


class Stills:
    """For one thread. It has another for the strips, so that no frame waits for one."""

    def __init__(self) -> None:
        self._still: Still | None = None
        self._making: Making | None = None
        self._helper = ThreadPoolExecutor(1)
        self.strip: Future[None] | None = None  # the last that was begun
        self._look: Hashable = None  # of the last frame
        self._across = 0.0

    def close(self) -> None:
        self._helper.shutdown()

    def keep(self, shot: Shot, view: View, layer: QImage) -> None:
        """A full drawing."""
        self._still, self._making = Still(shot, view, layer), None
        self._look, self._across = look(shot, view), view.across

    def layer(self, shot: Shot, view: View) -> QImage:
        """In a hurry."""
        if self._making and self._making.is_done:
            self._still, self._making = self._making.still, None
        was, self._look = self._look, look(shot, view)
        is_shrinking, self._across = view.across < self._across, view.across
        still = self._still if self._look and self._still and look(self._still.shot, view) == self._look else None
        layer = still.layer(shot, view) if still else scene_layer(shot, view, quick=True)
        if still and (still.shot, still.view.across) == (shot, view.across):  # a pan draws only what comes into view
            self._still, self._making = Still(shot, view, layer), None
        elif not self._look or self._look != was:  # a still would be outdated before it is done
            self._making = None
        elif not self._making:
            self._making = Making(shot, widened(view) if is_shrinking else view)
        return layer

    def advance(self) -> None:
        """Begin one frame's share of the next still, unless the last is still being drawn."""
        if self._making and (not self.strip or self.strip.done()):
            last, self.strip = self.strip, self._helper.submit(self._making.step)
            if last:
                last.result()  # raises what it met
