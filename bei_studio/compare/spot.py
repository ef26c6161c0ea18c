"""A scene for looking at one spot. On a picture's own grid, a small view would infer three times what it shows."""

from bei_studio.imaging.boxes import Box, even_tile_size
from bei_studio.scene.inference import Inference
from bei_studio.scene.scene import Scene
from bei_studio.scene.tiles import DRAFT_SIDE, Tiles

CACHE_BYTES, LEAST_SIDE = 256 << 20, 48
REACH = 2  # of recapture, beyond what is seen


class SpotTiles(Tiles):
    """Small tiles over the whole picture, laid so that a few cover `spot` with little to spare."""

    def __init__(self, inference: Inference, spot: Box) -> None:
        super().__init__(inference, CACHE_BYTES)
        spot = spot.grown(REACH).clipped(self.whole)
        across, down = (max(side, LEAST_SIDE) for side in spot.size)
        width, height = self.size = even_tile_size((across, down), DRAFT_SIDE, step=2)
        self._grid = Box(spot.left % width - width, spot.top % height - height, *self.whole[2:])

    def boxes(self, touching: Box | None = None) -> list[Box]:
        return [
            box.clipped(self.whole) for box in self._grid.tiles(self.size, self.whole.clipped(touching or self.whole))
        ]

    def parts(self, box: Box, touching: Box | None = None) -> list[Box]:
        return box.tiles(box.size, touching)


def at_spot(scene: Scene, spot: Box) -> Scene:
    if scene.outside:  # such a model has tiles of its own choosing
        return scene

    def tiled(side: Tiles) -> Tiles:
        return SpotTiles(side.inference, spot)

    return Scene(tiled(scene.plain), lambda: scene.cleaned and tiled(scene.cleaned), scene.clean)
