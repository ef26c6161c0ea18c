"""The recapture process C′: the size, blur and noise of the picture to take."""

import math
from collections.abc import Sized
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy import ndarray

from bei_studio.imaging.boxes import Box, Size
from bei_studio.scene.choices import MAX_SCALE, MIN_SCALE
from bei_studio.scene.observation import Observation, require_amount

Wanted = tuple[int | None, int | None]  # a width and a height; one that is None keeps the proportions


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
    source: Size
    size: Size
    natural_blur: float  # Cσ / scale (section 4.4)
    blur: float  # Cσ′, in input pixels
    noise: float
    anchored: bool = True  # see `Tile.render`; a hurried frame does without

    @classmethod
    def of(cls, observation: Observation, size: Size, blur: float | None = None, noise: float = 0) -> "Camera":
        require_amount("blur", blur or 0)
        require_amount("noise", noise)
        source = observation.box.size
        scale = math.sqrt(max(size[0] / source[0], 1) * max(size[1] / source[1], 1))
        natural = observation.capture_blur / scale
        return cls(source, size, natural, natural if blur is None else float(blur), float(noise))

    @property
    def box(self) -> Box:
        return Box(0, 0, *self.size)

    @property
    def scales(self) -> tuple[float, float]:
        return self.size[0] / self.source[0], self.size[1] / self.source[1]

    @property
    def reduces(self) -> bool:
        return min(self.scales) < 1

    @property
    def copies(self) -> bool:
        """Whether it takes the very picture that was observed, grain apart."""
        return self.size == self.source and self.blur == self.natural_blur

    def places(self, region: Box) -> tuple[ndarray, ndarray]:
        """Where the rows and the columns of `region` lie, in units that put input pixel i at i."""
        across, down = self.scales
        rows, columns = np.arange(region.top, region.bottom), np.arange(region.left, region.right)
        return (rows + 0.5) / down - 0.5, (columns + 0.5) / across - 0.5

    def covering(self, box: Box) -> Box:
        """The output pixels whose centres lie in the input pixels `box`. Integers keep tiles from overlapping."""
        sides = zip(box, self.size * 2, self.source * 2, strict=True)
        return Box(*(-((old - 2 * at * new) // (2 * old)) for at, new, old in sides))

    def seeing(self, region: Box) -> Box:
        """The input pixels under the output pixels `region`."""
        (width, height), (across, down) = self.source, self.size
        left, top, right, bottom = region
        return Box(
            left * width // across, top * height // down, -(-right * width // across), -(-bottom * height // down)
        )
