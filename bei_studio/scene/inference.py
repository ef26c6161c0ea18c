"""Running a prior's model over one tile of an observation."""

from collections.abc import Callable, Iterator
from functools import partial

from numpy import ndarray

from bei_studio.imaging.boxes import Box
from bei_studio.imaging.diffusion import diffuse
from bei_studio.imaging.pixels import colour_channels
from bei_studio.imaging.resampling import LINEAR
from bei_studio.scene.facets import cut_planes
from bei_studio.scene.grid import Grid
from bei_studio.scene.observation import Observation
from bei_studio.scene.tile import RIM, Draft, Model, Tile


class Interpolation:
    """The model that infers nothing: a stand-in for tiles still to come, and a baseline to compare with."""

    halo, step, tile_side, drafts = RIM, 1, 512, 1
    filter = LINEAR

    def infer(self, planes: ndarray) -> Iterator[Draft]:
        yield lambda: Grid(planes, filter=self.filter)


def is_flat(planes: ndarray) -> bool:
    corner = planes[:, :1, :1]
    return bool((planes[:, :1] == corner).all() and (planes == corner).all())


def infer_tile(
    observation: Observation, model: Model, box: Box, halo: int | None = None
) -> Iterator[Callable[[], Tile]]:
    """Ever better tiles, each made when called. Call one before asking for the next."""
    window = observation.window(box, halo or model.halo, model.step)
    planes = observation.planes(window)
    colours = colour_channels(observation.channels)
    groups = [planes[:colours]]
    if len(planes) > colours:
        # Colour under alpha 0 was never seen, so it is missing data and cannot bleed into the edge.
        planes[:colours] = diffuse(planes[:colours], planes[-1] > 0)
        groups.append(planes[colours:])
    kept = box.grown(RIM).within(window)

    def tile(drafts: list[Draft]) -> Tile:
        layers = tuple(draft().cut(kept) for draft in drafts)
        return Tile(observation, box, layers, cut_planes(planes[None], *kept)[0])

    runs = [(Interpolation() if is_flat(group) else model).infer(group) for group in groups]
    drafts = [next(run) for run in runs]
    yield partial(tile, drafts)
    for _ in range(model.drafts - 1):
        drafts = [next(run, last) for run, last in zip(runs, drafts, strict=True)]
        yield partial(tile, drafts)
