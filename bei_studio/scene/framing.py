"""Which part of a picture a camera takes, and which way up.

A picture is cropped, flipped, then turned clockwise. Whole quarter turns only reorder pixels; the rest is the tilt.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np
from numpy import ndarray

from bei_studio.imaging.boxes import Box, Size


def shifting(x: float, y: float) -> ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def stretching(across: float, down: float) -> ndarray:
    return np.diag([across, down, 1.0])


def turning(degrees: float) -> ndarray:
    """Clockwise, as y points down."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]).round(15)


def around(matrix: ndarray, box: Box) -> Box:
    """The smallest box around what `matrix` makes of `box`."""
    x, y, _ = (matrix @ [[box.left, box.right] * 2, [box.top] * 2 + [box.bottom] * 2, [1] * 4]).round(6)
    return Box(math.floor(x.min()), math.floor(y.min()), math.ceil(x.max()), math.ceil(y.max()))


def checked_crop(crop: Sequence[int], whole: Box) -> Box:
    if np.shape(crop) != (4,) or not all(isinstance(side, Real) and side % 1 == 0 for side in crop):
        raise ValueError(f"The crop must be its left, top, right and bottom in whole pixels, not {crop}.")
    box = Box(*map(int, crop))
    if not box.area or box.clipped(whole) != box:
        raise ValueError(f"The crop {tuple(box)} is empty or leaves the {whole.right}×{whole.bottom} picture.")
    return box


@dataclass(frozen=True)
class Framing:
    centre: tuple[float, float]  # in the picture
    sides: Size  # in its pixels, before the quarter turns
    tilt: float = 0.0  # degrees by which the picture turns under the crop, before the flip
    flip: bool = False
    turns: int = 0

    @classmethod
    def of(cls, source: Size, crop: Sequence[int] | None = None, rotate: float = 0, flip: bool = False) -> Framing:
        """A tilted crop shrinks about its centre until it has no empty corner."""
        if not isinstance(rotate, Real) or not -360 <= float(rotate) <= 360:
            raise ValueError(f"The rotation must be a number of degrees from -360 to 360, not {rotate}.")
        whole = Box(0, 0, *source)
        box = whole if crop is None else checked_crop(crop, whole)
        turns = round(rotate / 90)
        tilt = round(rotate - 90 * turns, 9)
        centre = (box.left + box.right) / 2, (box.top + box.bottom) / 2
        reach = abs(turning(tilt)[:2, :2]) @ box.size
        fit = min(1, *(2 * np.minimum(centre, np.subtract(source, centre)) / reach))
        width, height = (max(math.floor(side * fit + 1e-9), 1) for side in box.size)
        return cls(centre, (width, height), -tilt if flip else tilt, bool(flip), turns % 4)

    @property
    def size(self) -> Size:
        """Of the result at scale 1."""
        return self.swapped(self.sides)

    @cached_property
    def box(self) -> Box:
        """The pixels of the picture under the crop."""
        return around(np.linalg.inv(self.levelling), Box(0, 0, *self.sides))

    @cached_property
    def levelling(self) -> ndarray:
        """From the picture's coordinates to the crop's, before the flip and the quarter turns."""
        return shifting(self.sides[0] / 2, self.sides[1] / 2) @ turning(self.tilt) @ shifting(*np.negative(self.centre))

    @cached_property
    def matrix(self) -> ndarray:
        """From the picture's coordinates to those of the result at scale 1."""
        return self.reordering(self.sides) @ self.levelling

    def reordering(self, size: Size) -> ndarray:
        """The flip and the quarter turns, for a picture of `size`."""
        turned = turning(90 * self.turns) @ stretching(-1 if self.flip else 1, 1)
        return shifting(*np.divide(self.swapped(size), 2)) @ turned @ shifting(-size[0] / 2, -size[1] / 2)

    def reordered(self, pixels: ndarray) -> ndarray:
        return np.ascontiguousarray(np.rot90(pixels[:, ::-1] if self.flip else pixels, -self.turns))

    def swapped(self, size: Size) -> Size:
        return size[::-1] if self.turns % 2 else size
