"""The recapture process C′: the crop, size, blur and grain of the picture to take."""

import math
from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real

import numpy as np
from numpy import ndarray

from bei_studio.imaging.boxes import Box, Size
from bei_studio.scene.choices import MAX_SCALE, MIN_SCALE
from bei_studio.scene.framing import Framing, around, stretching
from bei_studio.scene.observation import DECIMATION_BLUR, Observation, require_amount
from bei_studio.scene.places import Places, places_over, rows_of

Wanted = tuple[int | None, int | None]  # a width and a height; one that is None keeps the proportions
Limits = tuple[float, float]
Response = Callable[[ndarray, Limits], Limits]  # changes (C, N) colours in place, and so their limits


def scaled_side(side: int, scale: float) -> int:
    """Halves round up, also where floating point puts them a hair below."""
    return max(math.floor(side * scale + 0.5 + 1e-9), 1)


def output_size(source: Size, scale: float | None = None, size: Wanted | None = None) -> Size:
    """The size of a result, from either a scale or a size."""
    if (scale is None) == (size is None):
        raise ValueError("Give either a scale or a size.")
    if size is not None:
        given = [side for side in size if side is not None] if isinstance(size, Sized) and len(size) == 2 else []
        if not given or not all(isinstance(side, Real) and side >= 1 and side % 1 == 0 for side in given):
            raise ValueError(f"The size must be a width and a height in whole pixels from 1 up, not {size}.")
        ratios = [wanted / side for wanted, side in zip(size, source, strict=True) if wanted is not None]
        result = scaled_side(source[0], ratios[0]), scaled_side(source[1], ratios[-1])
        for new, old in zip(result, source, strict=True):
            if not scaled_side(old, MIN_SCALE) <= new <= MAX_SCALE * old:
                raise ValueError(
                    f"The size {result[0]}×{result[1]} is not between {MIN_SCALE} and {MAX_SCALE} times "
                    f"the picture's {source[0]}×{source[1]}."
                )
        return result
    if not isinstance(scale, Real) or not MIN_SCALE <= float(scale) <= MAX_SCALE:
        raise ValueError(f"The scale must be a number from {MIN_SCALE} to {MAX_SCALE}, not {scale}.")
    return scaled_side(source[0], float(scale)), scaled_side(source[1], float(scale))


@dataclass(frozen=True)
class Camera:
    """`box`, `size` and `matrix` are of the result. All else counts before the framing's flip and quarter turns."""

    framing: Framing
    size: Size
    capture_blur: float  # Cσ
    stated_blur: float | None = None
    grain: float = 0.0
    clean: float = 0.0  # the cleaned scene's share
    response: Response | None = None
    is_merged: bool = False  # the scene is more than the observed pixels, even at their size
    anchored: bool = True  # see `Tile.render`; a hurried drawing does without
    detail: float | None = None  # an outside model's share; None leaves it to the scene

    @classmethod
    def of(
        cls,
        observation: Observation,
        size: Size,
        framing: Framing | None = None,
        blur: float | None = None,
        grain: float = 0,
        clean: float | None = None,
        detail: float | None = None,
    ) -> Camera:
        require_amount("blur", blur or 0)
        require_amount("noise", grain)
        require_amount("amount of cleaning", 0 if clean is None else clean, 1)
        require_amount("detail", 0 if detail is None else detail, 1)
        framing = framing or Framing.of(observation.box.size)
        camera = cls(framing, size, observation.blur, blur, float(grain), detail=detail)
        usual = max(camera.scales) > 1 and not observation.is_measurement
        return replace(camera, clean=float(usual if clean is None else clean), is_merged=bool(observation.burst))

    @property
    def box(self) -> Box:
        return Box(0, 0, *self.size)

    @property
    def sides(self) -> Size:
        return self.framing.swapped(self.size)

    @cached_property
    def scales(self) -> tuple[float, float]:
        return self.sides[0] / self.framing.sides[0], self.sides[1] / self.framing.sides[1]

    @property
    def natural_blur(self) -> float:
        """Cσ / scale (section 4.4)."""
        return self.capture_blur / math.sqrt(math.prod(max(scale, 1) for scale in self.scales))

    @property
    def blur(self) -> float:
        """Cσ′, in input pixels."""
        return self.natural_blur if self.stated_blur is None else self.stated_blur

    @property
    def reduces(self) -> bool:
        return min(self.scales) < 1

    @property
    def copies(self) -> bool:
        """Whether it takes the very pixels that were observed, its grain and response apart."""
        is_same = self.sides == self.framing.sides and self.blur == self.natural_blur
        return is_same and not self.framing.tilt and not self.clean and not self.is_merged and not self.detail

    @property
    def unreduced(self) -> Camera:
        width, height = map(max, self.size, self.framing.size, strict=True)
        return replace(self, size=(width, height))

    @property
    def sharp(self) -> Camera:
        """This camera without the blur of the capture, which is a flaw to clean."""
        return replace(self, capture_blur=min(self.capture_blur, DECIMATION_BLUR))

    @property
    def matrix(self) -> ndarray:
        """From the picture's coordinates to the result's."""
        return self.framing.reordering(self.sides) @ self._levelling

    @cached_property
    def _levelling(self) -> ndarray:
        return stretching(*self.scales) @ self.framing.levelling

    @cached_property
    def _looking(self) -> ndarray:
        return np.linalg.inv(self._levelling)

    def checked_region(self, region: Sequence[int] | None) -> Box:
        part = self.box if region is None else Box(*map(int, region))
        if not part.area or part.clipped(self.box) != part:
            raise ValueError(f"The region {tuple(part)} is empty or leaves the {self.size[0]}×{self.size[1]} result.")
        return part

    def turned(self, part: Box) -> Box:
        return around(self.framing.reordering(self.sides), part)

    def unturned(self, region: Box) -> Box:
        return around(np.linalg.inv(self.framing.reordering(self.sides)), region)

    def places(self, part: Box, origin: Sequence[int] = (0, 0), over: Box | None = None) -> tuple[Places, ndarray]:
        """Where the pixels of `part` lie from the input pixel `origin`, and their runs. Under a tilt, only those
        that lie `over` a box of input pixels."""
        if self.framing.tilt:
            assert over
            rows, columns, runs = places_over(self._looking, np.array(part), self._reaching(over), np.array(origin))
            return Places(rows, columns, is_lattice=False), runs
        (across, down), (left, top, *_) = self.scales, self.framing.box
        rows, columns = np.arange(part.top, part.bottom), np.arange(part.left, part.right)
        places = Places((rows + 0.5) / down - 0.5, (columns + 0.5) / across - 0.5)
        return places.moved(left - origin[0], top - origin[1]), rows_of(part)

    def _reaching(self, box: Box) -> ndarray:
        """`box`, a pixel wider where the picture ends, so that rounding leaves no pixel of the result over nothing."""
        crop = self.framing.box
        return np.array(box) + np.where(np.multiply(np.subtract(box, crop), (-1, -1, 1, 1)) >= 0, (-1, -1, 1, 1), 0)

    def covering(self, box: Box) -> Box:
        """The output pixels whose centres lie in the input pixels `box`; under a tilt, a box around those."""
        if self.framing.tilt:
            return around(self._levelling, box.grown(1)).clipped(Box(0, 0, *self.sides))
        crop = self.framing.box
        sides = zip(box.clipped(crop).within(crop), self.sides * 2, crop.size * 2, strict=True)
        return Box(*(-((old - 2 * at * new) // (2 * old)) for at, new, old in sides))  # integers, so none overlap

    def nearest(self, part: Box) -> tuple[ndarray, ndarray]:
        """The row and the column of the input pixel under each of the output pixels `part`."""
        y, x = np.ogrid[part.slices]
        columns, rows = (np.floor(a * (x + 0.5) + b * (y + 0.5) + c).astype(int) for a, b, c in self._looking[:2])
        return rows, columns

    def seeing(self, part: Box) -> Box:
        """The input pixels under the output pixels `part`."""
        return around(self._looking, part)
