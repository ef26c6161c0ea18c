"""Giving a fill the grain of its surroundings. The likeliest picture is smoother than any real one."""

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.boxes import Box
from bei_studio.imaging.kernels import ZERO, in_parallel, inlined, kernel
from bei_studio.imaging.pixels import colour_channels, extent
from bei_studio.imaging.resampling import GAUSSIAN, sampled
from bei_studio.scene.observation import Observation

CELL, REACH, CANDIDATES, TRIES = 6, 36, 15, 90
BANDS = 0.8, 2.0  # the blurs that part fine grain from coarse, and coarse grain from the picture
SIDE = 32 * CELL


@inlined
def energy(band: ndarray, counted: ndarray, wanted: bool, top: int, left: int) -> float32:
    """The mean square in a cell, over the pixels where `counted` is as `wanted`."""
    total, count = ZERO, 0
    for y in range(top, min(top + CELL, len(counted))):
        for x in range(left, min(left + CELL, counted.shape[1])):
            if counted[y, x] == wanted:
                count += 1
                for c in range(len(band)):
                    total += band[c, y, x] * band[c, y, x]
    return total / float32(max(count, 1))


@kernel
def borrow(bands: ndarray, known: ndarray, hole: ndarray, inner: ndarray, seed: int) -> ndarray:
    """For each cell of the hole, the grain of an intact cell nearby, as far as its own falls short of that.

    Of several cells, one of middling roughness gives it, so that no edge is copied.
    """
    np.random.seed(seed)
    height, width = known.shape
    out = np.zeros(bands.shape[1:], float32)
    places, roughness = np.zeros((CANDIDATES, 2), np.int64), np.zeros(CANDIDATES, float32)
    for top in range(inner[1], inner[3], CELL):
        for left in range(inner[0], inner[2], CELL):
            if not hole[top : top + CELL, left : left + CELL].any():
                continue
            count = 0
            for attempt in range(TRIES):
                reach = REACH // 2 + attempt * REACH // (2 * TRIES)  # near ones first
                y, x = top + np.random.randint(-reach, reach + 1), left + np.random.randint(-reach, reach + 1)
                if 0 <= y <= height - CELL and 0 <= x <= width - CELL and known[y : y + CELL, x : x + CELL].all():
                    places[count, 0], places[count, 1] = y, x
                    roughness[count] = energy(bands[0], known, True, y, x) + energy(bands[1], known, True, y, x)
                    count += 1
                    if count == CANDIDATES:
                        break
            if not count:
                continue
            y, x = places[np.argsort(roughness[:count])[count // 2]]
            for band in bands:
                theirs = energy(band, known, True, y, x)
                gain = np.sqrt(max(theirs - energy(band, hole, True, top, left), ZERO) / (theirs + float32(1e-12)))
                for j in range(min(CELL, height - top)):
                    for i in range(min(CELL, width - left)):
                        for c in range(len(band)):
                            out[c, top + j, left + i] += gain * band[c, y + j, x + i]
    return out


def restore_grain(observation: Observation, filled: ndarray, seed: int, within: Box | None = None) -> None:
    """Change `filled` where the observation's pixels were missing."""
    hole, result = observation.holes[..., 0], observation.with_pixels(filled)
    colours = colour_channels(observation.channels)

    def grained(box: Box) -> tuple[Box, ndarray]:
        window = box.grown(REACH + CELL).clipped(observation.box)
        planes, known = result.planes(window), observation.known(window).min(0)
        known &= planes[-1] > 0 if observation.has_alpha else True
        rows, columns = (np.arange(side, dtype=float) for side in planes.shape[1:])
        fine, coarse = (sampled(planes[:colours], rows, columns, GAUSSIAN, (blur, blur)) for blur in BANDS)
        bands, inner = np.array([planes[:colours] - fine, fine - coarse]), box.within(window)
        own_seed = (seed * 7919 + box.top * 104_729 + box.left) % (1 << 31)
        values = planes[:colours] + borrow(bands, known, hole[window.slices].copy(), np.array(inner), own_seed)
        values = values[:, *inner.slices][:, hole[box.slices]].T.clip(*observation.limits)
        return box, observation.levels.to_values(values, filled.dtype)

    boxes = [box for box in extent(hole).tiles((SIDE, SIDE), within) if hole[box.slices].any()]
    closer = [extent(hole[box.slices]).moved(box.left, box.top) for box in boxes]
    for box, values in list(in_parallel(grained, closer)):  # all read before any is written
        np.atleast_3d(filled)[*box.slices, :colours][hole[box.slices]] = values
