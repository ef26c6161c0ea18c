"""Where one picture's pixels lie in another's."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

Size = tuple[int, int]
Pair = tuple[float, float]
# By EXIF's orientation, from the stored picture to the upright one, with the sides of both taken as 1.
TURNS = {
    2: [[-1, 0, 1], [0, 1, 0]],
    3: [[-1, 0, 1], [0, -1, 1]],
    4: [[1, 0, 0], [0, -1, 1]],
    5: [[0, 1, 0], [1, 0, 0]],
    6: [[0, -1, 1], [1, 0, 0]],
    7: [[0, -1, 1], [-1, 0, 1]],
    8: [[0, 1, 0], [-1, 0, 1]],
}


@dataclass(frozen=True, eq=False)
class Placement:
    """`matrix` takes (x, y, 1) in the source to (x, y, 1) in the result. Pixel i spans i to i + 1."""

    source: Size
    result: Size
    matrix: ndarray

    @classmethod
    def of(cls, source: Size, result: Size, affine: ndarray | None = None) -> Placement:
        """From a 2×3 matrix, or without one a plain resize."""
        if affine is None:
            return cls(source, result, np.diag([*np.divide(result, source), 1]))
        return cls(source, result, np.vstack([affine, [0.0, 0, 1]]))

    @classmethod
    def turning(cls, orientation: int, upright: Size) -> Placement:
        stored = upright[::-1] if orientation > 4 else upright
        return cls.of(stored, upright, np.diag(upright) @ TURNS[orientation] / [*stored, 1])

    @property
    def is_resize(self) -> bool:
        return np.allclose(self.matrix, Placement.of(self.source, self.result).matrix)

    @property
    def is_unturned(self) -> bool:
        """Whether it only crops and scales."""
        (across, shear_x, _), (shear_y, down, _) = self.matrix[:2]
        return bool(min(across, down) > 0 and np.allclose([shear_x, shear_y], 0))

    def point(self, x: float, y: float) -> Pair:
        x, y = (self.matrix @ [x, y, 1])[:2].tolist()
        return x, y

    def area(self, x: float, y: float, width: float, height: float) -> tuple[float, ...] | None:
        """A rectangle by its centre and sides: the box around what the result shows of it, if anything."""
        centre, reach = np.array(self.point(x, y)), abs(self.matrix[:2, :2]) @ [width / 2, height / 2]
        low, high = np.maximum(centre - reach, 0), np.minimum(centre + reach, self.result)
        return (*((low + high) / 2).tolist(), *(high - low).tolist()) if (low <= high).all() else None

    def pixel_size(self, across: float, down: float) -> Pair:
        """The sides of a result's pixel, from those of a source's."""
        across, down = np.hypot(*(np.linalg.inv(self.matrix[:2, :2]) * [[across], [down]])).tolist()
        return across, down

    def density(self, across: float, down: float) -> Pair:
        """The result's pixels to a unit of length, from the source's."""
        across, down = self.pixel_size(1 / across, 1 / down)
        return round(1 / across, 9), round(1 / down, 9)
