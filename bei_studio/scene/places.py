"""Where the pixels of a recapture lie in the scene, in units that put input pixel i at i."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.boxes import Box
from bei_studio.imaging.kernels import kernel
from bei_studio.imaging.resampling import LINEAR, Filter, sampled, sampled_at

Warp = Callable[[ndarray], ndarray]


class Places(NamedTuple):
    """Every row with every column; or, under a tilted camera, one row and one column for each pixel."""

    rows: ndarray
    columns: ndarray
    is_lattice: bool = True

    def warped(self, across: Warp, down: Warp) -> Places:
        return Places(down(self.rows), across(self.columns), self.is_lattice)

    def moved(self, x: int, y: int) -> Places:
        return Places(self.rows + y, self.columns + x, self.is_lattice)

    def sample(self, planes: ndarray, filter: Filter, stretch: tuple[float, float] = (1, 1)) -> ndarray:
        """(C, H, W) for a lattice, and otherwise (C, 1, N)."""
        return (sampled if self.is_lattice else sampled_at)(planes, self.rows, self.columns, filter, stretch)

    def pin_alpha(self, alpha: ndarray, source: ndarray, reach: tuple[float, float]) -> None:
        """Make `alpha` exactly 0 or 1 where all of the plane `source` within `reach` is, so that no ripple shows."""
        near = self.sample(source[None], LINEAR, reach)[0]
        np.copyto(alpha, near, where=(near == 0) | (near == 1))


def rows_of(part: Box) -> ndarray:
    """`part` as runs of pixels: (N, 3), each a row, its first column and its length."""
    runs = np.empty((part.size[1], 3), np.int64)
    runs[:] = 0, part.left, part.size[0]
    runs[:, 0] = np.arange(part.top, part.bottom)
    return runs


@kernel
def places_over(matrix: ndarray, part: ndarray, box: ndarray, origin: ndarray) -> tuple[ndarray, ndarray, ndarray]:
    """The pixels of `part` that `matrix` takes into `box`: their rows and columns from `origin`, and their runs."""
    left, top, right, bottom = part
    rows, columns = (
        np.empty((bottom - top) * (right - left), float32),
        np.empty((bottom - top) * (right - left), float32),
    )
    runs = np.zeros((bottom - top, 3), np.int64)
    count = 0
    for y in range(top, bottom):
        first, start = count, left
        across, down = matrix[0, 1] * (y + 0.5) + matrix[0, 2], matrix[1, 1] * (y + 0.5) + matrix[1, 2]
        for x in range(left, right):
            column, row = matrix[0, 0] * (x + 0.5) + across, matrix[1, 0] * (x + 0.5) + down
            if box[0] <= column < box[2] and box[1] <= row < box[3]:
                rows[count], columns[count] = row - 0.5 - origin[1], column - 0.5 - origin[0]
                count += 1
            elif count == first:
                start = x + 1
        runs[y - top, 0], runs[y - top, 1], runs[y - top, 2] = y, start, count - first
    return rows[:count], columns[:count], runs
