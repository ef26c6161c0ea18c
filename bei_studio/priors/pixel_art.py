"""The `pixel-art` prior, for pictures whose every pixel was put there as a square."""

from collections.abc import Iterator

import numpy as np
from numpy import ndarray

from bei_studio.scene.blocks import Blocks
from bei_studio.scene.observation import Observation
from bei_studio.scene.tile import RIM, Draft

MOST_COLOURS, MOST_GREYS, MOST_SIDE = 128, 16, 512
SAMPLE_SIDE = 512


class PixelArt:
    halo, fill_halo, step, tile_side, drafts, takes_alpha = RIM, 8, 1, 512, 1, True

    def __init__(self, observation: Observation) -> None:
        """It takes nothing from the observation."""

    def infer(self, planes: ndarray) -> Iterator[Draft]:
        yield lambda: Blocks(planes)

    def fill(self, planes: ndarray, known: ndarray) -> ndarray:
        """The nearest known pixel, so that there is no new colour."""
        from scipy import ndimage

        nearest = (ndimage.distance_transform_edt(~each, return_distances=False, return_indices=True) for each in known)
        return np.array([plane[*places] for plane, places in zip(planes, nearest, strict=True)])


def colour_count(pixels: ndarray) -> int:
    """Of about a thousand pixels spread over the picture, and then of many more if those leave it open."""
    pixels = np.atleast_3d(pixels)
    for side in (32, 181):
        sample = np.ascontiguousarray(pixels[:: max(len(pixels) // side, 1), :: max(pixels.shape[1] // side, 1)])
        count = len(np.unique(sample.view(f"V{sample[0, 0].nbytes}")))
        if count > MOST_COLOURS:
            break
    return count


def block_side(changes: ndarray) -> int:
    """The side that all runs of equal rows or columns are multiples of."""
    return int(np.gcd.reduce(np.diff(np.flatnonzero(changes)))) if changes.sum() > 2 else 1


def looks_like_pixel_art(observation: Observation) -> bool:
    """Few colours in flat patches with hard sides; and either small, or already enlarged in whole blocks."""
    count = colour_count(observation.pixels)
    if not 2 <= count <= MOST_COLOURS or min(observation.box.size) < 4:
        return False
    planes = observation.planes(observation.box.around(observation.box, (SAMPLE_SIDE, SAMPLE_SIDE)))
    across, down = (abs(np.diff(planes, axis=axis)).max(0) for axis in (2, 1))
    steps = np.concatenate([across[across > 0], down[down > 0]])
    if not 0 < len(steps) < 0.7 * (across.size + down.size) or np.median(steps) < 0.1:
        return False
    if min(block_side(across.any(0)), block_side(down.any(1))) > 1:
        return True
    is_grey = bool((planes[: 3 if len(planes) > 2 else 1] == planes[0]).all())
    # Two greys are a scan, and many are smoothed lettering.
    is_print = is_grey and (count > MOST_GREYS or (count == 2 and max(observation.box.size) > 128))
    return max(observation.box.size) <= MOST_SIDE and not is_print
