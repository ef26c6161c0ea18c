"""Holding a model's colour and tone to the source's: each block keeps its mean, by a change with no edge in it.

The drift of the blocks' means is spread linearly between their centres. What that and clipping leave over is made
up within each block, by a swell that dies out at its sides.
"""

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.kernels import ONE, ZERO, clamp, inlined, kernel
from bei_studio.imaging.resampling import LINEAR, sampled, taps

BLOCK = 16  # input pixels
SLACK = float32(0.25 / 255)  # by which a mean may stay off; rounding to 8 bits adds up to half a level
LEAST_SLOPE, MOST_STEPS = float32(0.01), 16


def block_starts(span: slice, side: int) -> ndarray:
    """Where the picture's blocks start within `span`, which may wrap around its `side`; and where the last ends."""
    places = np.arange(span.start, span.stop)
    return np.union1d([0, len(places)], np.flatnonzero(places % side % BLOCK == 0))


def pin(fine: ndarray, planes: ndarray, rows: ndarray, columns: ndarray, limits: tuple[float, float]) -> None:
    """Change `fine`, an enlargement of `planes` by a whole scale, and clip it to `limits`."""
    scale, (low, high) = fine.shape[1] // planes.shape[1], np.array(limits, float32)
    wanted = block_means(np.ascontiguousarray(planes), rows, columns, low, high)
    rows, columns = rows * scale, columns * scale
    drift = wanted - block_means(fine, rows, columns, low, high)
    down, across = (
        np.interp(np.arange(starts[-1]) + 0.5, (starts[1:] + starts[:-1]) / 2, np.arange(len(starts) - 1))
        for starts in (rows, columns)
    )
    spread = sampled(drift, np.arange(len(rows) - 1), across, LINEAR)
    index, weight, _ = taps(down, len(rows) - 1, LINEAR)
    correct(fine, spread, index, weight, wanted, rows, columns, swell(rows), swell(columns), low, high)


def swell(starts: ndarray) -> ndarray:
    """A parabola over each block, with a mean of about 1."""
    shares = np.interp(np.arange(starts[-1]) + 0.5, starts, np.arange(len(starts))) % 1
    return (6 * shares * (1 - shares)).astype(float32)


@kernel
def block_means(planes: ndarray, rows: ndarray, columns: ndarray, low: float32, high: float32) -> ndarray:
    means = np.empty((len(planes), len(rows) - 1, len(columns) - 1), float32)
    sums = np.empty(planes.shape[2], float32)
    for c in range(len(planes)):
        for j in range(len(rows) - 1):
            sums[:] = 0
            for y in range(rows[j], rows[j + 1]):
                row = planes[c, y]
                for x in range(len(row)):
                    sums[x] += clamp(row[x], low, high)
            for i in range(len(columns) - 1):
                means[c, j, i] = sums[columns[i] : columns[i + 1]].mean() / (rows[j + 1] - rows[j])
    return means


@inlined
def mean_with(
    band: ndarray, left: int, down: ndarray, across: ndarray, height: float32, low: float32, high: float32, sums: ndarray
) -> float32:
    """Of one block of `band` with a swell of `height`, once clipped."""
    sums[:] = 0
    for y in range(len(band)):
        row, rise = band[y, left:], height * down[y]
        for x in range(len(across)):
            sums[x] += clamp(row[x] + rise * across[x], low, high)
    return float32(sums.mean() / len(band))


@kernel
def correct(
    fine: ndarray,
    spread: ndarray,
    index: ndarray,
    weight: ndarray,
    wanted: ndarray,
    rows: ndarray,
    columns: ndarray,
    down: ndarray,
    across: ndarray,
    low: float32,
    high: float32,
) -> None:
    """`spread` is the drift at each row of blocks, which `index` and `weight` take to each row of `fine`."""
    swells, scratch = np.empty_like(across), np.empty_like(across)
    for c in range(len(fine)):
        for j in range(len(rows) - 1):
            top = rows[j]
            band = fine[c, top : rows[j + 1]]
            for y in range(top, rows[j + 1]):
                row, above, below, share = fine[c, y], spread[c, index[y, 0]], spread[c, index[y, 1]], weight[y, 1]
                for x in range(len(row)):
                    row[x] = clamp(row[x], low, high) + above[x] + share * (below[x] - above[x])
            for i in range(len(columns) - 1):
                left, right = columns[i], columns[i + 1]
                own, sums, height, slope = across[left:right], scratch[left:right], ZERO, ONE
                mean = mean_with(band, left, down[top:], own, height, low, high, sums)
                goal = clamp(mean, wanted[c, j, i] - SLACK, wanted[c, j, i] + SLACK)
                for _ in range(MOST_STEPS):  # of the secant method; one is enough where nothing clips
                    if abs(goal - mean) < SLACK / 4:
                        break
                    change, before = (goal - mean) / slope, mean
                    height += change
                    mean = mean_with(band, left, down[top:], own, height, low, high, sums)
                    slope = max((mean - before) / change, slope / float32(4), LEAST_SLOPE)
                for x in range(left, right):
                    swells[x] = height * across[x]
            for y in range(top, rows[j + 1]):
                row, rise = fine[c, y], down[y]
                for x in range(len(row)):
                    row[x] = clamp(row[x] + rise * swells[x], low, high)
