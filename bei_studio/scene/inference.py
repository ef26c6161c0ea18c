"""Running a prior's model over one tile of an observation."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.boxes import Box
from bei_studio.imaging.diffusion import diffuse
from bei_studio.imaging.pixels import colour_channels
from bei_studio.imaging.resampling import LINEAR, spread_maximum
from bei_studio.scene.facets import cut_planes
from bei_studio.scene.grid import Grid
from bei_studio.scene.observation import Observation
from bei_studio.scene.tile import RIM, Draft, Model, PlacedModel, Tile

FRINGE = 6  # how far under alpha 0 a colour could still bleed into what is seen


class Interpolation:
    """The model that infers nothing: a stand-in for tiles still to come, and a baseline to compare with."""

    halo, step, tile_side, drafts, takes_alpha = RIM, 1, 512, 1, False
    filter = LINEAR

    def infer(self, planes: ndarray) -> Iterator[Draft]:
        yield lambda: Grid(planes, filter=self.filter)


def is_flat(planes: ndarray) -> bool:
    corner = planes[:, :1, :1]
    return bool((planes[:, :1] == corner).all() and (planes == corner).all())


def hide_fringe(colour: ndarray, alpha: ndarray) -> None:
    """Colour just under alpha 0 counts as missing, so that it cannot bleed. Further out it stays, as textures keep
    data there."""
    is_seen = alpha > 0
    if not is_seen.all():
        np.copyto(colour, diffuse(colour, is_seen), where=spread_maximum(is_seen.astype(float32), FRINGE) > 0)


@dataclass(frozen=True, eq=False)
class Inference:
    observation: Observation
    model: Model
    cleaner: Model | None = None  # takes the model's place for the colour, as an outside model does; alpha has no flaws
    most_scale: float = math.inf  # from which the model does the cleaner's work better
    pins: bool = False  # see `Tile`

    @property
    def main(self) -> Model:
        return self.cleaner or self.model

    def tiles(self, box: Box, halo: int | None = None) -> Iterator[Callable[[], Tile]]:
        """Ever better tiles of `box`, each made when called. Call one before asking for the next."""
        observation, main = self.observation, self.main
        window = observation.window(box, halo or main.halo, main.step)
        planes = observation.planes(window)
        colours = len(planes) if main.takes_alpha and observation.has_alpha else colour_channels(len(planes))
        groups = [(main, planes[:colours])]
        if len(planes) > colours:
            if observation.has_alpha:
                hide_fringe(planes[:colours], planes[-1])
            groups.append((self.model, planes[colours:]))
        kept = box.grown(RIM).within(window)

        def tile(drafts: list[Draft]) -> Tile:
            layers = tuple(draft().cut(kept) for draft in drafts)
            picture = cut_planes(planes[None], *kept)[0]
            return Tile(observation, box, layers, picture, self.cleaner is not None, self.pins)

        runs = [(Interpolation() if is_flat(group) else model).infer(group) for model, group in groups]
        if isinstance(main, PlacedModel):
            runs[0] = main.infer_at(planes[:colours], window, box)
        drafts = [next(run) for run in runs]
        yield partial(tile, drafts)
        for _ in range(main.drafts - 1):
            drafts = [next(run, last) for run, last in zip(runs, drafts, strict=True)]
            yield partial(tile, drafts)
