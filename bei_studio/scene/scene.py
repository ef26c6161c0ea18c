"""The scene behind a picture: inferred tile by tile, recaptured at any size."""

import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial, reduce

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.boxes import Box
from bei_studio.imaging.kernels import in_parallel
from bei_studio.imaging.pixels import colour_channels
from bei_studio.scene.camera import Camera, Wanted, output_size
from bei_studio.scene.edges import Edges, measure
from bei_studio.scene.framing import Framing
from bei_studio.scene.recapture import Mix, pieces, recapture
from bei_studio.scene.tiles import Tiles

MOST_FINENESS = 4  # an outside model is held against the faithful scene at its own scale, up to this


class Scene:
    """A scene that can be recaptured any number of times, from any thread. `infer` makes one.

    It has up to three sides, on the same tiles: `plain` takes the picture as it is, `cleaned` undoes its flaws, and
    `outside` is what somebody's model file makes of it. A camera mixes them.
    """

    def __init__(
        self,
        plain: Tiles,
        cleaning: Callable[[], Tiles | None],
        clean: float | None = None,
        outside: Tiles | None = None,
        detail: float = 1.0,
    ) -> None:
        self.plain, self.observation, self.clean = plain, plain.inference.observation, clean
        self.outside, self.detail = outside, detail
        self._cleaning, self._lock = cleaning, threading.Lock()

    def recapture(
        self,
        scale: float | None = None,
        *,
        size: Wanted | None = None,
        blur: float | None = None,
        noise: float = 0.0,
        clean: float | None = None,
        detail: float | None = None,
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
        detail: under a model file, from 0, the faithful scene, to 1, the model's. Unless `infer` was told, it is 1.
        crop: (left, top, right, bottom) in input pixels. rotate: degrees clockwise, after a `flip` from left to
            right. A crop that is turned by less than a quarter shrinks until it has no empty corner.
        region: (left, top, right, bottom) in output pixels. The result equals that crop of the whole.
        """
        framing = Framing.of(self.observation.box.size, crop, rotate, flip)
        size = output_size(framing.size, 1 if scale is None and size is None else scale, size)
        camera = Camera.of(self.observation, size, framing, blur, noise, self.clean if clean is None else clean, detail)
        return self.capture(camera, camera.checked_region(region))

    def invented(self, region: tuple[int, int, int, int] | None = None, clean: float | None = None) -> ndarray:
        """Float32 (H, W): how far a model file departs from the faithful scene in each input pixel, as a root mean
        square with white at 1. It is 0 under any other prior.

        region: (left, top, right, bottom) in input pixels. clean: as in `recapture`, for the faithful scene.
        """
        whole = Camera.of(self.observation, self.observation.box.size).checked_region(region)
        found = np.zeros(whole.size[::-1], float32)
        for box, departure in self.departures(self.plain.boxes(whole), clean):
            part = box.clipped(whole)
            found[part.within(whole).slices] = departure[part.within(box).slices]
        return found

    def departures(self, boxes: Iterable[Box], clean: float | None = None) -> Iterator[tuple[Box, ndarray]]:
        """`invented`, tile by tile. Closing it cancels the rest."""
        if not self.outside:
            return
        observation = self.observation
        fineness = min(getattr(self.outside.inference.main, "fineness", 1), MOST_FINENESS)
        size = observation.box.scaled(fineness).size
        camera = Camera.of(observation, size, clean=self.clean if clean is None else clean)
        ends = [self.settled(replace(camera, detail=end)) for end in (0, 1)]

        def departure(box: Box) -> tuple[Box, ndarray]:
            drawn = (self._mix(end, True, box).render(end, box.scaled(fineness)) for end in ends)
            faithful, other = (planes.clip(*observation.limits) for _, planes in filter(None, drawn))
            change = (other - faithful)[: colour_channels(len(other))]
            squares = np.square(change * other[-1] if observation.has_alpha else change).mean(0)
            means = squares.reshape(box.size[1], fineness, -1, fineness).mean(1).mean(2)
            return box, np.sqrt(means) * observation.known(box).all(0)

        yield from in_parallel(departure, boxes)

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
        """`camera`, with no share for a side that is not there or would not show."""
        if not self.outside:
            camera = replace(camera, detail=None) if camera.detail else camera
        elif camera.detail is None:
            camera = replace(camera, detail=self.detail)
        is_idle = camera.clean and (
            camera.detail == 1 or self.cleaned is None or min(camera.scales) >= self.cleaned.inference.most_scale
        )
        return replace(camera, clean=0) if is_idle else camera

    def sides(self, camera: Camera) -> list[Tiles]:
        """Those that `camera` needs inferred, in the order outside, cleaned, plain."""
        camera = self.settled(camera)
        needs_plain = not replace(camera.unreduced, clean=0, detail=None).copies
        sides = [side for side in self._shares(camera) if needs_plain or side is not self.plain]
        return sorted(sides, key=lambda side: side is not self.outside)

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

    def _shares(self, camera: Camera) -> dict[Tiles, float]:
        """As in a `Mix`."""
        shares = {self.cleaned: 1.0} if camera.clean and self.cleaned else {}
        if camera.clean < 1 and camera.detail != 1:
            shares[self.plain] = 1 - camera.clean
        if camera.detail and self.outside:
            shares[self.outside] = camera.detail
        return shares

    def _mix(self, camera: Camera, keeps: bool, box: Box) -> Mix:
        shares, needed = self._shares(camera), self.sides(camera)
        tiles = (side.tile(box, keeps) if side in needed else side.interpolated(box) for side in shares)
        return Mix(box, tuple(tiles), tuple(shares.values()))

    def _inferred(self, camera: Camera, seen: Box, keeps: bool = True) -> Iterator[Mix]:
        return in_parallel(partial(self._mix, camera, keeps), self.plain.boxes(seen))

    def _at_hand(self, camera: Camera, seen: Box) -> Iterator[Mix]:
        shares = self._shares(camera)
        for box in self.plain.boxes(seen):
            is_done = not any(side.pending(box) for side in shares)
            for part in [box] if is_done else self.plain.parts(box, seen):
                yield Mix(part, tuple(side.at_hand(box, part) for side in shares), tuple(shares.values()))
