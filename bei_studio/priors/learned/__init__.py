"""The `learned` prior: small networks that give the facets, or the missing samples, in one pass."""

from collections.abc import Iterator

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.diffusion import diffuse
from bei_studio.priors.learned.networks import run
from bei_studio.priors.learned.settling import settle
from bei_studio.scene.bayer import interpolate, red_corner
from bei_studio.scene.facets import Facets
from bei_studio.scene.flaws import Flaws
from bei_studio.scene.observation import Observation
from bei_studio.scene.tile import Draft

MOST_CODE = 1.15  # the restoring network has met no worse flaws
EDGES_STEP, HOLES_STEP = 8, 16  # the networks' sides are multiples of these


class Learned:
    # The edges network looks 18 pixels far, and a tile keeps a rim of 5.
    halo, fill_halo, step, tile_side, drafts, takes_alpha = 24, 24, EDGES_STEP, 512, 1, False

    def __init__(self, observation: Observation) -> None:
        """These networks are told nothing about the capture."""

    def infer(self, planes: ndarray) -> Iterator[Draft]:
        yield facets(planes, 1, *run("edges", as_rgb(planes)))

    def fill(self, planes: ndarray, known: ndarray) -> ndarray:
        corner = red_corner(known)
        if corner is not None:
            return demosaic(planes, known, *corner)
        rough = diffuse(planes, known)
        missing = ~known.all(0, keepdims=True)
        if missing.all():  # no pixel is whole, which the network has never met
            return rough
        _, height, width = planes.shape
        padding = (0, 0), (0, -height % HOLES_STEP), (0, -width % HOLES_STEP)
        inputs = np.pad(as_rgb(rough), padding, "edge"), np.pad(missing, padding, "edge").astype(float32)
        correction = run("holes", *inputs)[0][:, :height, :width]
        is_grey = bool((rough == rough[0]).all())
        return rough + (correction.mean(0) if is_grey else correction)


class Restoring:
    """The clean, sharp scene behind a picture whose flaws are all stated."""

    halo, step, tile_side, drafts, takes_alpha = 32, 16, Learned.tile_side, 1, False

    def __init__(self, observation: Observation) -> None:
        flaws = Flaws(**observation.stated_flaws)
        self.codes = flaws.coded().clip(0, MOST_CODE)
        # The flat inside of a JPEG block has to change, for its sides to go.
        self.flat_reach = 8 if flaws.compression > 0.1 else 3

    def infer(self, planes: ndarray) -> Iterator[Draft]:
        yield facets(planes, self.flat_reach, *run("restore", as_rgb(planes), self.codes))


def facets(planes: ndarray, flat_reach: int, colour: ndarray, geometry: ndarray) -> Draft:
    colour = colour.reshape(-1, 3, *planes.shape[1:])
    colour = colour.mean(1, keepdims=True) if len(planes) == 1 else colour
    settle(colour, planes, flat_reach)
    return lambda: Facets(colour, geometry.reshape(-1, 3, *planes.shape[1:]))


def as_rgb(planes: ndarray) -> ndarray:
    return planes if len(planes) == 3 else planes.repeat(3, 0)


def demosaic(planes: ndarray, known: ndarray, x: int, y: int) -> ndarray:
    """The network knows RGGB alone. A mirrored rim keeps the pattern, and an odd one shifts it."""
    _, height, width = planes.shape
    top, left = 4 + y, 4 + x
    padding = (0, 0), (top, 4 + -(height + top + 4) % EDGES_STEP), (left, 4 + -(width + left + 4) % EDGES_STEP)
    rough = np.pad(interpolate(planes, known), padding, "reflect")
    return (rough + run("bayer", rough)[0])[:, top : top + height, left : left + width]
