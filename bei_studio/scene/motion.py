"""Where the pixels of one frame lie in another."""

from dataclasses import dataclass, field

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.boxes import Box
from bei_studio.imaging.resampling import LINEAR, sampled


@dataclass(frozen=True, eq=False)
class Motion:
    """An affine map of the whole frame, and a local shift on top of it. Pixel i lies at i, and rows come first."""

    matrix: ndarray = field(default_factory=lambda: np.eye(2, 3))
    flow: ndarray = field(default_factory=lambda: np.zeros((2, 1, 1), float32))  # the shift in the middle of each cell
    cell: float = 1

    def shifts(self, rows: ndarray, columns: ndarray) -> ndarray:
        return sampled(self.flow, (rows + 0.5) / self.cell - 0.5, (columns + 0.5) / self.cell - 0.5, LINEAR)

    def places(self, rows: ndarray, columns: ndarray) -> ndarray:
        """(2, H, W): where the lattice `rows` × `columns` lands."""
        whole = np.array([a * rows[:, None] + (b * columns + c) for a, b, c in self.matrix])
        return whole + self.shifts(rows, columns)

    def behind(self, box: Box) -> Box:
        """A box around the pixels that land in `box`."""
        corners = np.array([(y, x) for y in (box.top, box.bottom) for x in (box.left, box.right)]).T
        rows, columns = np.linalg.solve(self.matrix[:, :2], corners - self.matrix[:, 2:])
        rough = Box(*map(round, (columns.min(), rows.min(), columns.max(), rows.max())))
        near = self.shifts(*(np.arange(span.start, span.stop + self.cell, self.cell) for span in rough.slices))
        return rough.grown(int(abs(near).max()) + 2)
