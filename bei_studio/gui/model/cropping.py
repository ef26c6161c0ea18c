"""The crop as the user handles it: an upright rectangle over the whole picture, which is turned beneath it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy import ndarray

from bei_studio.imaging.boxes import Box, Size
from bei_studio.pipeline.recipe import Recipe
from bei_studio.scene.framing import Framing, turning

MARGIN = 1.06  # room around the picture, for the handles
LEAST_SIDE = 4
Grip = tuple[int, int]  # across and down: -1 or 1 for a side that moves, 0 for neither; (0, 0) moves all four


def normal(degrees: float) -> float:
    return round((degrees + 180) % 360 - 180, 2)


@dataclass(frozen=True)
class Cropping:
    """Rectangles are 2×2 arrays, the top-left corner and the bottom-right, in the coordinates of the `overview`."""

    source: Size
    recipe: Recipe
    scale: float  # which stays as it is when the crop changes

    @cached_property
    def framing(self) -> Framing:
        return Framing.of(self.source, self.recipe.crop, self.recipe.rotate, self.recipe.flip)

    @cached_property
    def overview(self) -> Framing:
        width, height = np.ceil(MARGIN * abs(turning(self.framing.tilt)[:2, :2]) @ self.source).astype(int).tolist()
        return replace(self.framing, centre=(self.source[0] / 2, self.source[1] / 2), sides=(width, height))

    @property
    def rectangle(self) -> ndarray:
        return self.overview.matrix[:2] @ (*self.framing.centre, 1) + np.outer([-0.5, 0.5], self.framing.size)

    @property
    def box(self) -> Box:
        """The crop as far as it fits under the tilt."""
        return Box(*self.framed(self.rectangle).crop or (0, 0, *self.source))

    @property
    def tilt(self) -> float:
        """Clockwise on screen."""
        return -self.framing.tilt if self.framing.flip else self.framing.tilt

    def turned(self, degrees: float) -> Recipe:
        return self._changed(rotate=normal(self.recipe.rotate + degrees))

    def flipped(self) -> Recipe:
        """Left and right as they are on screen."""
        return self._changed(flip=not self.recipe.flip, rotate=normal(-self.recipe.rotate))

    def levelled(self, across: float, down: float) -> Recipe:
        """So that a line of that direction on screen becomes level, or plumb if that is nearer."""
        return self.turned(-((math.degrees(math.atan2(down, across)) + 45) % 90 - 45))

    def whole(self) -> Recipe:
        return self._changed(crop=None, rotate=0.0, flip=False)

    def proportioned(self, ratio: float) -> Recipe:
        """The largest crop of that width over height, around the same middle as far as it can be."""
        half = np.outer([-0.5, 0.5], [ratio, 1])
        middle = np.tile(np.divide(self.overview.size, 2), (2, 1))
        largest = self._toward(middle, middle + half * sum(self.source) / min(ratio, 1))
        return self.framed(self.dragged(largest, (0, 0), self.rectangle.mean(0) - middle[0]))

    def dragged(self, start: ndarray, grip: Grip, shift: ndarray, ratio: float | None = None) -> ndarray:
        """`start` after a drag, as far as it stays inside the picture."""
        if grip == (0, 0):
            wanted = start + shift
        else:
            sides = np.maximum(start[1] - start[0] + np.multiply(grip, shift), min(LEAST_SIDE, *self.source))
            if ratio:
                width = max(sides[0] * abs(grip[0]), sides[1] * ratio * abs(grip[1]))
                sides = np.array([width, width / ratio])
            held = (1 - np.array(grip)) / 2  # the share of the rectangle at which it is held still
            wanted = start[0] + held * (start[1] - start[0] - sides) + np.outer([0, 1], sides)
            if ratio:
                return self._toward(start, wanted)
        across = self._toward(start, np.column_stack([wanted[:, 0], start[:, 1]]))  # one by one, to slide along a side
        return self._toward(across, np.column_stack([across[:, 0], wanted[:, 1]]))

    def framed(self, rectangle: ndarray) -> Recipe:
        centre = np.linalg.solve(self.overview.matrix, (*rectangle.mean(0), 1))[:2]
        width, height = np.maximum(np.rint(rectangle[1] - rectangle[0]), 1).astype(int).tolist()
        sides = np.minimum(self.framing.swapped((width, height)), self.source)
        corner = np.rint(centre - sides / 2).clip(0, self.source - sides).astype(int)
        return self.cropped(Box(*corner.tolist(), *(corner + sides).tolist()))

    def cropped(self, box: Box) -> Recipe:
        return self._changed(crop=None if box == Box(0, 0, *self.source) else (*box,))

    def _changed(self, **fields: object) -> Recipe:
        """A size in pixels would stretch another crop."""
        return self.recipe.changed(**fields | ({"scale": self.scale} if self.recipe.size else {}))

    def _toward(self, start: ndarray, wanted: ndarray) -> ndarray:
        """As far from `start` to `wanted` as every corner stays inside the picture."""
        back = np.linalg.inv(self.overview.matrix)[:2]
        first, last = (back @ [[*each[:, 0]] * 2, each[:, 1].repeat(2), [1] * 4] for each in (start, wanted))
        travel = (last - first).round(9)
        room = np.where(travel > 0, np.c_[list(self.source)] - first, first)
        shares = np.divide(room.clip(0), abs(travel), out=np.ones(room.shape), where=travel != 0)
        return start + min(shares.min(), 1) * (wanted - start)
