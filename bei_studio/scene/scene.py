"""The scene behind a picture: inferred tile by tile, recaptured at any size."""

import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial, reduce

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.boxes import Box
from bei_studio.imaging.kernels import in_parallel
from bei_studio.scene.camera import Camera, Wanted, output_size
from bei_studio.scene.edges import Edges, measure
from bei_studio.scene.framing import Framing
from bei_studio.scene.recapture import Mix, pieces, recapture
from bei_studio.scene.tiles import Tiles


class Scene:
    """A scene that can be recaptured any number of times, from any thread. `infer` makes one.

    It has two sides: `plain` takes the picture as it is, and `cleaned` undoes its flaws. A camera mixes them.
    """

    def __init__(self, plain: Tiles, cleaning: Callable[[], Tiles | None], clean: float | None = None) -> None:
        self.plain, self.observation, self.clean = plain, plain.inference.observation, clean
        self._cleaning, self._lock = cleaning, threading.Lock()

    def recapture(
        self,
        scale: float | None = None,
        *,
        size: Wanted | None = None,
        blur: float | None = None,
        noise: float = 0.0,
        clean: float | None = None,
        crop: tuple[int, int, int, int] | None = None,
        rotate: float = 0.0,
        flip: bool = False,
        region: tuple[int, int, int, int] | None = None,
    ) -> ndarray:
        """Take a new picture of the scene, with the dtype and channels of the one it was inferred from.

        scale: from 0.1 to 32; or size: (width, height), where None keeps the proportions. The default is 1.
        blur: Cσ′, in input pixels. 0 is sharpest; the default is Cσ / scale.
        noise: the standard deviation of grain to add, with white at 1.
        clean: how much of the noise, softness and compression to undo, from 0 to 1. Unless `infer` was told, it is
            1 when enlarging; and 0 at scale 1 or below, and for measurements.
        crop: (left, top, right, bottom) in input pixels. rotate: degrees clockwise, after a `flip` from left to
            right. A crop that is turned by less than a quarter shrinks until it has no empty corner.
        region: (left, top, right, bottom) in output pixels. The result equals that crop of the whole.
        """
        framing = Framing.of(self.observation.box.size, crop, rotate, flip)
        size = output_size(framing.size, 1 if scale is None and size is None else scale, size)
        camera = Camera.of(self.observation, size, framing, blur, noise, self.clean if clean is None else clean)
        return self.capture(camera, camera.checked_region(region))

    @property
    def cleaned(self) -> Tiles | None:
        """None if the picture needs no cleaning. The first look at this gauges it."""
        with self._lock:
            return self._cleaned

    @cached_property
    def _cleaned(self) -> Tiles | None:
        return self._cleaning()

    @cached_property
    def edges(self) -> Edges:
        maps = np.empty((len(Edges._fields), *self.observation.pixels.shape[:2]), float32)
        for box, edges in self.measured(self.plain.boxes()):
            maps[:, *box.slices] = edges
        return Edges(*maps)

    @property
    def sigma(self) -> ndarray:
        """(H, W): the blur of the edge at each input pixel, in pixels, without the capture blur. 0 where flat."""
        return self.edges.sigma

    @property
    def orientation(self) -> ndarray:
        """(H, W): the angle of each edge's normal in radians, from +x toward +y (down), 0 to π."""
        return self.edges.orientation

    @property
    def contrast(self) -> ndarray:
        """(H, W): the height of each edge, with white at 1. Near 0, `sigma` and `orientation` mean little."""
        return self.edges.contrast

    def measured(self, boxes: Iterable[Box]) -> Iterator[tuple[Box, Edges]]:
        return in_parallel(lambda box: (box, measure(self.plain.tile(box))), boxes)

    def settled(self, camera: Camera) -> Camera:
        """`camera`, cleaning nothing if there is nothing to clean."""
        is_idle = camera.clean and (self.cleaned is None or min(camera.scales) >= self.cleaned.inference.most_scale)
        return replace(camera, clean=0) if is_idle else camera

    def sides(self, camera: Camera) -> list[Tiles]:
        """Those that `camera` needs inferred, the cleaned one first."""
        camera = self.settled(camera)
        cleaned = [self.cleaned] if camera.clean and self.cleaned else []
        needs_plain = camera.clean < 1 and not replace(camera.unreduced, clean=0).copies
        return cleaned + [self.plain] * needs_plain

    def started(self, camera: Camera, touching: Box) -> Box:
        """A box around what `preview` has something inferred of."""
        boxes = [box for side in self.sides(camera)[:1] for box in side.started(touching)]
        return reduce(Box.joined, boxes) if boxes else Box(0, 0, 0, 0)

    def capture(self, camera: Camera, region: Box) -> ndarray:
        return self._take(self.settled(camera), region, self._inferred)

    def preview(self, camera: Camera, region: Box) -> ndarray:
        """`capture` without inferring: a tile that is not done shows its latest drafts, or plain interpolation."""
        return self._take(self.settled(camera), region, self._at_hand)

    def pieces(self, camera: Camera) -> Iterator[tuple[Box, ndarray]]:
        """The whole result in pieces of bounded size, for pictures too large to hold."""
        camera = self.settled(camera)
        for box, pixels in pieces(self.observation, camera, partial(self._inferred, camera, keeps=False)):
            yield camera.turned(box), camera.framing.reordered(pixels)

    def _take(self, camera: Camera, region: Box, mixes: Callable[[Camera, Box], Iterable[Mix]]) -> ndarray:
        pixels = recapture(self.observation, camera, camera.unturned(region), partial(mixes, camera))
        return camera.framing.reordered(pixels)

    def _shares(self, camera: Camera) -> tuple[list[Tiles], tuple[float, ...]]:
        if camera.clean and self.cleaned:
            return ([self.cleaned], (1,)) if camera.clean == 1 else ([self.cleaned, self.plain], (1, 1 - camera.clean))
        return [self.plain], (1,)

    def _inferred(self, camera: Camera, seen: Box, keeps: bool = True) -> Iterator[Mix]:
        (sides, shares), needed = self._shares(camera), self.sides(camera)

        def mix(box: Box) -> Mix:
            return Mix(
                box,
                tuple(side.tile(box, keeps) if side in needed else side.interpolated(box) for side in sides),
                shares,
            )

        return in_parallel(mix, self.plain.boxes(seen))

    def _at_hand(self, camera: Camera, seen: Box) -> Iterator[Mix]:
        sides, shares = self._shares(camera)
        for box in self.plain.boxes(seen):
            is_done = not any(side.pending(box) for side in sides)
            for part in [box] if is_done else self.plain.parts(box, seen):
                yield Mix(part, tuple(side.at_hand(box, part) for side in sides), shares)
