"""The tiles of one inference: made when first needed, and kept up to a budget."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Generator

from bei_studio.imaging.boxes import Box, Size, even_tile_size
from bei_studio.imaging.kernels import CORES, finish, in_parallel
from bei_studio.scene.inference import Inference, Interpolation
from bei_studio.scene.tile import RIM, Tile

CACHE_BYTES = 1 << 30
LARGE_PICTURE, LEAN_SIDE = 4e6, 368  # half the memory of the fastest size, for a few percent more time
DRAFT_SIDE = 128  # small, so that the first is on screen at once


class Tiles:
    """Where the tiles lie depends on the picture and the model alone, so every face and machine gets the same pixels.

    A view is first drafted in smaller parts, which give way to the tiles. Any thread may use this.
    """

    def __init__(
        self, inference: Inference, cache_bytes: int = CACHE_BYTES, side: int | None = None, has_parts: bool = True
    ) -> None:
        self.inference, self.cache_bytes = inference, cache_bytes
        self.whole = inference.observation.box
        side = min(side or inference.model.tile_side, LEAN_SIDE if self.whole.area > LARGE_PICTURE else 1 << 30)
        self.size: Size = even_tile_size(self.whole.size, side)
        self._part_size = even_tile_size(self.size, DRAFT_SIDE, 1) if has_parts and side > DRAFT_SIDE else self.size
        self._tiles: OrderedDict[Box, Tile] = OrderedDict()
        self._drafts: dict[Box, Tile] = {}
        self._drafted: set[Box] = set()  # the parts whose draft will get no better
        self._visible: set[Box] = set()  # kept whatever they take, or a large view would never be done
        self._bytes, self._lock = 0, threading.Lock()

    def boxes(self, touching: Box | None = None) -> list[Box]:
        return self.whole.tiles(self.size, touching)

    def pending(self, touching: Box | None = None) -> list[Box]:
        return [box for box in self.boxes(touching) if box not in self._tiles]

    def parts(self, box: Box, touching: Box | None = None) -> list[Box]:
        return box.tiles(self._part_size, touching)

    def undrafted(self, touching: Box) -> list[Box]:
        return [
            part for box in self.pending(touching) for part in self.parts(box, touching) if part not in self._drafted
        ]

    def started(self, touching: Box) -> list[Box]:
        """The tiles and parts there that are inferred, at least roughly."""
        done = [box for box in self.boxes(touching) if box in self._tiles]
        return done + [part for part in list(self._drafts) if part.clipped(touching).area]

    def tile(self, box: Box, keeps: bool = True) -> Tile:
        with self._lock:
            if box in self._tiles:
                self._tiles.move_to_end(box)
                return self._tiles[box]
        tile = finish(self.inference.tiles(box))()
        return self._keep(tile) if keeps else tile

    def at_hand(self, box: Box, part: Box) -> Tile:
        """What there is of `part` of the tile `box`: its latest draft, the tile, or plain interpolation."""
        return self._drafts.get(part) or self._tiles.get(box) or self.interpolated(part)

    def interpolated(self, box: Box) -> Tile:
        return next(Inference(self.inference.observation, Interpolation()).tiles(box))()

    def start_from(self, other: Tiles, visible: Box) -> None:
        """Show what `other` has of the same picture under `visible`, until there is something of this."""
        for box in self.pending(visible):
            for part in self.parts(box, visible):
                if tile := other._drafts.get(part) or other._tiles.get(box):
                    self._drafts.setdefault(part, tile)

    def draft(self, visible: Box) -> Generator[float]:
        """Infer the parts under `visible` from its middle out, all in step. Yields the share done."""
        self._visible = set(self.boxes(visible))
        self._drafts = {part: tile for part, tile in list(self._drafts.items()) if part.clipped(visible).area}
        self._drafted = self._drafted & self._drafts.keys()
        parts, steps = sorted(self.undrafted(visible), key=visible.distance), self.inference.main.drafts
        runs = {part: self.inference.tiles(part) for part in parts}
        for part in parts[:1]:  # something to show at once: with next to no halo, and a core left free to draw it
            self._drafts[part] = next(self.inference.tiles(part, RIM))()
            yield 0.0
        for step in range(steps):
            for count, tile in enumerate(in_parallel(lambda part: next(runs[part])(), parts), 1):
                self._drafts[tile.box] = tile
                if step + 1 == steps:
                    self._drafted.add(tile.box)
                    if tile.box in self._visible:
                        self._keep(tile)
                yield (step + count / len(parts)) / steps

    def fill(
        self, touching: Box | None = None, around: Box | None = None, wait: Callable[[], object] = lambda: None
    ) -> Generator[float]:
        """Infer tiles, those nearest `around` first, until all are done or no more fit. Yields the share done.

        `wait` is called before each tile, on the thread that will infer it.
        """

        def inferred(box: Box) -> Tile:
            wait()
            return self.tile(box)

        boxes = sorted(self.pending(touching), key=(around or self.whole).distance)
        is_needed = self._visible.issuperset(boxes)
        for count, tile in enumerate(in_parallel(inferred, boxes), 1):
            room = len(boxes) if is_needed else (self.cache_bytes - self._bytes) // tile.nbytes - 4 * CORES
            if room <= 0 < len(boxes) - count - 4 * CORES:
                break
            yield count / min(len(boxes), count + max(room, 4 * CORES))
        yield 1.0

    def _keep(self, tile: Tile) -> Tile:
        with self._lock:
            self._bytes += 0 if tile.box in self._tiles else tile.nbytes
            self._tiles[tile.box] = tile
            for part in self.parts(tile.box):
                self._drafts.pop(part, None)
                self._drafted.discard(part)
            while self._bytes > self.cache_bytes:
                oldest = next((box for box in self._tiles if box not in self._visible), None)
                if oldest is None:
                    break
                self._bytes -= self._tiles.pop(oldest).nbytes
        return tile
