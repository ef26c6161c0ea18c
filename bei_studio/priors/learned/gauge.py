"""Reading a picture's softness, noise and compression."""

import numpy as np
from numpy import ndarray

from bei_studio.imaging.boxes import Box
from bei_studio.imaging.kernels import in_parallel
from bei_studio.imaging.pixels import colour_channels
from bei_studio.priors.learned import MOST_CODE, as_rgb
from bei_studio.priors.learned.networks import run
from bei_studio.priors.pixel_art import MOST_GREYS, colour_count, looks_like_pixel_art
from bei_studio.scene.flaws import Flaws
from bei_studio.scene.observation import Observation

CELL = 4
SKEW = np.array([0.3, 0.3, 0])  # a patch reads the median, and where it is in doubt the mean lies higher
PATCH, LEAST_SIDE, STRIDE, MOST_PATCHES = 64, 12, 40, 64


def patch_boxes(whole: Box) -> list[Box]:
    """An even grid, finer along the longer side."""
    width, height = whole.size
    stride = max(STRIDE, (whole.area / MOST_PATCHES) ** 0.5)
    lefts, tops = (
        np.linspace(0, max(side - PATCH, 0), int(np.clip(side // stride, 1, MOST_PATCHES))).astype(int).tolist()
        for side in (width, height)
    )
    return [Box(x, y, x + PATCH, y + PATCH).clipped(whole) for y in tops for x in lefts]


def blankness(colour: ndarray) -> tuple[bool, bool]:
    """Whether a patch is blank; and whether it is partly so, as at a border or a blown sky.

    Lettering is neither: its blanks lie between the strokes.
    """
    is_same = (colour[:, 1:] == colour[:, :-1]).all(0)[:, 1:] & (colour[..., 1:] == colour[..., :-1]).all(0)[1:]
    rows, columns = (side // CELL for side in is_same.shape)
    cells = is_same[: rows * CELL, : columns * CELL].reshape(rows, CELL, columns, CELL).mean((1, 3))
    blank, full = float((cells == 1).mean()), float((cells == 0).mean())
    return blank > 0.97, blank > 0.1 and full > 0.6 * (1 - blank)


def is_regular(colour: ndarray) -> bool:
    """Whether it is all ramps or waves. The slopes of edges and of noise are far less even."""
    slopes = np.diff(colour[:, 1:], axis=2) ** 2 + np.diff(colour[..., 1:], axis=1) ** 2
    return bool(((slopes**2).mean((1, 2)) <= 1.7 * slopes.mean((1, 2)) ** 2).all())


def telling_patches(observation: Observation) -> list[ndarray]:
    """The gauge would be sure that a blank has no flaw, and that a wave is a blurred edge."""
    whole: list[ndarray] = []
    partial: list[ndarray] = []
    for box in patch_boxes(observation.box):
        planes = observation.planes(box)
        colour = planes[: colour_channels(len(planes))]
        is_hidden = observation.has_alpha and (planes[-1] == 0).mean() > 0.25
        is_blank, is_partly_blank = blankness(colour)
        if not is_blank and not is_hidden and not is_regular(colour):
            (partial if is_partly_blank else whole).append(as_rgb(colour))
    return whole or partial


def readings(observation: Observation) -> ndarray:
    """(N, 2, 3): for each patch, the coded flaws and their spreads."""
    return np.array(list(in_parallel(lambda patch: run("gauge", patch), telling_patches(observation))))


def gauged(observation: Observation) -> Flaws:
    """One reading for the whole picture. Pixels that were drawn, or cut down to a few colours, have no flaws."""
    if min(observation.box.size) < LEAST_SIDE:
        return Flaws()
    if colour_count(observation.pixels) <= MOST_GREYS or looks_like_pixel_art(observation):
        return Flaws()
    found = readings(observation)
    if not len(found):
        return Flaws()
    # Weighted by certainty, since the median would take a blurred background for a soft lens.
    codes, spreads = found.swapaxes(0, 1)
    return Flaws.decoded(np.average(codes + SKEW * spreads, 0, 1 / spreads).clip(0, MOST_CODE))
