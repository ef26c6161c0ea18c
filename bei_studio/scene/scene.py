"""The scene behind a picture: inferred tile by tile, recaptured at any size."""

import threading
from collections import OrderedDict
from collections.abc import Generator, Iterable, Iterator
from functools import cached_property

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.boxes import Box, Size, even_tile_size
from bei_studio.imaging.kernels import CORES, finish, in_parallel
from bei_studio.scene.camera import Camera, Wanted, output_size
from bei_studio.scene.edges import Edges, measure
from bei_studio.scene.inference import Interpolation, infer_tile
from bei_studio.scene.observation import Observation
from bei_studio.scene.recapture import recapture
from bei_studio.scene.tile import RIM, Model, Tile

CACHE_BYTES = 1 << 30
PIECE = 1 << 22  # output pixels handed over at once when streaming


class Scene:
    """A scene that can be recaptured any number of times, from any thread. `infer` makes one.

    Tiles are inferred when first needed and kept up to `cache_bytes`, the least recently used going first.
    """

    def __init__(
        self, observation: Observation, model: Model, *, tile_side: int | None = None, cache_bytes: int = CACHE_BYTES
    ) -> None:
        self.observation, self.model, self.cache_bytes = observation, model, cache_bytes
        longest = min(tile_side or model.tile_side, model.tile_side)
        self.tile_size: Size = even_tile_size(observation.box.size, longest, CORES)
        self._tiles: OrderedDict[Box, Tile] = OrderedDict()
        self._drafts: dict[Box, Tile] = {}
        self._visible: set[Box] = set()  # kept whatever they take, or a large view would never be done
        self._bytes, self._lock = 0, threading.Lock()

    def recapture(
        self,
        scale: float | None = None,
        *,
        size: Wanted | None = None,
        blur: float | None = None,
        noise: float = 0.0,
        region: tuple[int, int, int, int] | None = None,
    ) -> ndarray:
        """Take a new picture of the scene, with the dtype and channels of the one it was inferred from.

        scale: from 0.1 to 32; or size: (width, height), where None keeps the proportions. The default is 1.
        blur: Cσ′, in input pixels. 0 is sharpest; the default is Cσ / scale.
        noise: the standard deviation of grain to add, with white at 1.
        region: (left, top, right, bottom) in output pixels. The result equals that crop of the whole.
        """
        scale = 1 if scale is None and size is None else scale
        camera = Camera.of(self.observation, output_size(self.observation.box.size, scale, size), blur, noise)
        part = camera.box if region is None else Box(*map(int, region))
        if not part.area or part.clipped(camera.box) != part:
            raise ValueError(
                f"The region {tuple(part)} is empty or leaves the {camera.size[0]}×{camera.size[1]} result."
            )
        return self.capture(camera, part)

    @cached_property
    def edges(self) -> Edges:
        maps = np.empty((len(Edges._fields), *self.observation.pixels.shape[:2]), float32)
        for box, edges in self.measured(self.boxes()):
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

    def boxes(self, touching: Box | None = None) -> list[Box]:
        return self.observation.box.tiles(self.tile_size, touching)

    def pending(self, touching: Box | None = None) -> list[Box]:
        return [box for box in self.boxes(touching) if box not in self._tiles]

    def drafted(self, touching: Box) -> Box:
        """A box around the tiles there that `preview` has something of."""
        boxes = [box for box in self.boxes(touching) if box in self._tiles or box in self._drafts]
        lefts, tops, rights, bottoms = zip(*boxes or [Box(0, 0, 0, 0)], strict=True)
        return Box(min(lefts), min(tops), max(rights), max(bottoms))

    def measured(self, boxes: Iterable[Box]) -> Iterator[tuple[Box, Edges]]:
        return in_parallel(lambda box: (box, measure(self.tile(box))), boxes)

    def tile(self, box: Box) -> Tile:
        with self._lock:
            if box in self._tiles:
                self._tiles.move_to_end(box)
                return self._tiles[box]
        return self._keep(finish(infer_tile(self.observation, self.model, box))())

    def refine(self, visible: Box) -> Generator[float, None, None]:
        """Infer the tiles under `visible` from its middle out, all in step. Each yield is the share done, and
        leaves a better `preview`."""
        self._visible = set(self.boxes(visible))
        self._drafts = {}
        boxes = sorted(self.pending(visible), key=visible.distance)
        runs = {box: infer_tile(self.observation, self.model, box) for box in boxes}
        for box in boxes[:1]:  # something to show at once: with next to no halo, and a core left free to draw it
            self._drafts[box] = next(infer_tile(self.observation, self.model, box, RIM))()
            yield 0.0
        for step in range(self.model.drafts):
            for count, tile in enumerate(in_parallel(lambda box: next(runs[box])(), boxes), 1):
                self._drafts[tile.box] = tile
                if step + 1 == self.model.drafts:
                    self._keep(tile)
                yield (step + count / len(boxes)) / self.model.drafts

    def fill_cache(self, around: Box | None = None) -> Generator[float, None, None]:
        """Infer tiles, those nearest `around` first, until all are done or no more fit. Yields the share done."""
        boxes = sorted(self.pending(), key=(around or self.observation.box).distance)
        for count, tile in enumerate(in_parallel(self.tile, boxes), 1):
            room = (self.cache_bytes - self._bytes) // tile.nbytes - 4 * CORES
            if room <= 0 < len(boxes) - count - 4 * CORES:
                break
            yield count / min(len(boxes), count + max(room, 4 * CORES))
        yield 1.0

    def capture(self, camera: Camera, region: Box) -> ndarray:
        return recapture(self.observation, camera, region, lambda seen: in_parallel(self.tile, self.boxes(seen)))

    def preview(self, camera: Camera, region: Box) -> ndarray:
        """`capture` without inferring: a tile that is not done shows its latest draft, or plain interpolation."""

        def at_hand(box: Box) -> Tile:
            tile = self._drafts.get(box) or self._tiles.get(box)
            return tile or next(infer_tile(self.observation, Interpolation(), box))()

        return recapture(self.observation, camera, region, lambda seen: map(at_hand, self.boxes(seen)))

    def pieces(self, camera: Camera) -> Iterator[tuple[Box, ndarray]]:
        """The whole result in pieces of bounded size, for pictures too large to hold."""
        if camera.reduces or camera.copies:
            side = round(2048 * min(camera.scales))
            yield from ((part, self.capture(camera, part)) for part in camera.box.tiles((side, side)))
            return
        for tile in in_parallel(self.tile, self.boxes()):
            for part in camera.covering(tile.box).strips(PIECE):
                yield part, recapture(self.observation, camera, part, lambda _: [tile])  # noqa: B023

    def _keep(self, tile: Tile) -> Tile:
        with self._lock:
            self._bytes += 0 if tile.box in self._tiles else tile.nbytes
            self._tiles[tile.box] = tile
            self._drafts.pop(tile.box, None)
            while self._bytes > self.cache_bytes:
                oldest = next((box for box in self._tiles if box not in self._visible), None)
                if oldest is None:
                    break
                self._bytes -= self._tiles.pop(oldest).nbytes
        return tile
