"""Holding an enlargement's colour and tone to the source's, so that each block of 16×16 input pixels keeps its mean.

A broad drift is taken out smoothly. What a block still lacks comes from edges that were sharpened across its sides, so
it is made up near those, where it shows least, and smoothly.
"""

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.boxes import Box
from bei_studio.imaging.kernels import clamp, kernel
from bei_studio.imaging.resampling import GAUSSIAN, LINEAR, sampled, taps
from bei_studio.scene.observation import Observation

BLOCK, BROAD, NEAR = 16, 8, 4  # input pixels; the last two are blurs
LEAST_WEIGHT = 0.001
# It goes on while a block's mean is off by more than the first, and aims at the second.
# Rounding to 8 bits adds half a level.
MOST_OFF, AIM = 0.45 / 255, 0.2 / 255
SMOOTH_ROUNDS, MOST_ROUNDS = 6, 30
HASTE = 1.5  # part of each change spills into the neighbours or is clipped, so it is made larger


def pin(fine: ndarray, planes: ndarray, window: Box, observation: Observation, drifts: bool = True) -> ndarray:
    """Change and clip `fine`, an enlargement by a whole scale of the `planes` at `window`. Returns what was added, on
    the input pixels. Only one that `drifts` gets the broad change."""
    scale, limits = fine.shape[1] // planes.shape[1], np.array(observation.limits, float32)
    rows, columns = map(block_starts, window.slices, observation.pixels.shape, strict=False)
    down, across = ((np.arange(side) + 0.5) / scale - 0.5 for side in fine.shape[1:])
    index, weight, _ = taps(down, planes.shape[1], LINEAR)
    added = np.zeros(planes.shape, float32)

    def lacking_after(change: ndarray) -> ndarray:
        added[:] += change
        wide = sampled(change, np.arange(planes.shape[1]), across, LINEAR)
        add_rows(fine, wide, index, weight)
        return planes - reduced(fine, scale, *limits)

    lacking = planes - reduced(fine.clip(*limits, out=fine), scale, *limits)
    if drifts:
        lacking = lacking_after(blurred(lacking, BROAD))
    weights = None
    for count in range(MOST_ROUNDS):
        off = block_means(lacking, rows, columns)
        if abs(off).max() <= MOST_OFF:
            break
        off -= off.clip(-AIM, AIM)
        if count < SMOOTH_ROUNDS:
            weights = blurred(abs(lacking), NEAR) + LEAST_WEIGHT if weights is None else weights
            change = weights * spread_out(off / block_means(weights, rows, columns), rows, columns)
        else:  # smooth changes are being clipped away; the way toward the source is always free
            wanting = abs(lacking) * (lacking * repeated(off, rows, columns) > 0)
            change = wanting * repeated(off / block_means(wanting, rows, columns).clip(AIM), rows, columns)
        lacking = lacking_after(HASTE * change)
    fine.clip(*limits, out=fine)
    return added


def block_starts(span: slice, side: int) -> ndarray:
    """Where the picture's blocks start within `span`, which may wrap around its `side`; and where the last ends."""
    places = np.arange(span.start, span.stop)
    return np.union1d([0, len(places)], np.flatnonzero(places % side % BLOCK == 0))


def blurred(planes: ndarray, spread: int) -> ndarray:
    """A wide blur, worked out only every few pixels."""
    margin, stride, sides = 3 * spread, spread // 2, planes.shape[1:]
    padded = np.pad(planes, ((0, 0), (margin, margin), (margin, margin)), "symmetric")
    rows, columns = (margin + np.arange(0, side + stride, stride) for side in sides)
    coarse = sampled(padded, rows, columns, GAUSSIAN, (spread, spread))
    return sampled(coarse, np.arange(sides[0]) / stride, np.arange(sides[1]) / stride, LINEAR)


def block_means(planes: ndarray, rows: ndarray, columns: ndarray) -> ndarray:
    sums = np.add.reduceat(np.add.reduceat(planes, columns[:-1], 2), rows[:-1], 1)
    return sums / np.outer(np.diff(rows), np.diff(columns)).astype(float32)


def repeated(values: ndarray, rows: ndarray, columns: ndarray) -> ndarray:
    """From one value a block to one a pixel."""
    return values.repeat(np.diff(rows), 1).repeat(np.diff(columns), 2)


def spread_out(values: ndarray, rows: ndarray, columns: ndarray) -> ndarray:
    """`repeated`, with smooth steps between the blocks."""

    def places(starts: ndarray) -> ndarray:
        at = np.interp(np.arange(starts[-1]) + 0.5, (starts[1:] + starts[:-1]) / 2, np.arange(len(starts) - 1))
        return at - np.sin(2 * np.pi * at) / (2 * np.pi)

    return sampled(values, places(rows), places(columns), LINEAR)


@kernel
def reduced(fine: ndarray, scale: int, low: float32, high: float32) -> ndarray:
    """The mean within each input pixel of `fine`, as it would be once clipped."""
    count, height, width = len(fine), fine.shape[1] // scale, fine.shape[2] // scale
    means, sums = np.zeros((count, height, width), float32), np.empty(fine.shape[2], float32)
    for c in range(count):
        for y in range(height):
            sums[:] = 0
            for j in range(y * scale, (y + 1) * scale):
                row = fine[c, j]
                for x in range(len(row)):
                    sums[x] += clamp(row[x], low, high)
            line = means[c, y]
            for i in range(scale):
                for x in range(width):
                    line[x] += sums[x * scale + i]
    means /= float32(scale * scale)
    return means


@kernel
def add_rows(fine: ndarray, wide: ndarray, index: ndarray, weight: ndarray) -> None:
    """Add to each row of `fine` the two rows of `wide` that its `index` and `weight` name."""
    for c in range(len(fine)):
        for y in range(fine.shape[1]):
            row, above, below, share = fine[c, y], wide[c, index[y, 0]], wide[c, index[y, 1]], weight[y, 1]
            for x in range(len(row)):
                row[x] += above[x] + share * (below[x] - above[x])
