"""What is known about a scene: pixels, which of them are missing, and how they were captured."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from bei_studio.imaging.boxes import Box
from bei_studio.imaging.diffusion import diffuse
from bei_studio.imaging.levels import Levels, levels_of, voids
from bei_studio.imaging.pixels import bounds, channels, checked, has_alpha
from bei_studio.scene.flaws import MOST_FLAWS

DECIMATION_BLUR = 1 / 3  # eq. 16


@dataclass(frozen=True, eq=False)
class Observation:
    """A picture and what is known of its capture.

    pixels: (H, W) or (H, W, C) with C from 1 to 4 (2 and 4 end in straight alpha); integers of 8 to 32 bits,
        or floats with white at 1. The array is kept, not copied.
    missing: true where a sample was not observed; (H, W) or (H, W, C).
    capture_blur: Cσ, the camera's least blur, in pixels; ⅓ if not given. Any more than that is softness.
    noise: the standard deviation of the noise, with white at 1.
    wrap: the picture is a tile whose opposite sides meet.
    softness, compression: as `gauge` gives them. Like the noise, they are gauged if not given.
    no_data: the value that stands for a sample that was not measured, as NaN does. Such samples stay so.
    has_extra_band: a second or fourth channel is data like the others, and not alpha.
    """

    pixels: ndarray
    missing: ndarray | None = None
    capture_blur: float | None = None
    noise: float | None = None
    wrap: bool = False
    softness: float | None = None
    compression: float | None = None
    no_data: float | None = None
    has_extra_band: bool = False
    burst: object = None  # a `Burst` with other frames of the same view, each an observation itself
    levels: Levels = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "pixels", checked(self.pixels))
        if self.missing is not None:
            object.__setattr__(self, "missing", self._checked_mask(self.missing))
        require_amount("capture blur", self.blur)
        for name, most in MOST_FLAWS._asdict().items():
            require_amount(name, getattr(self, name) or 0, most)
        object.__setattr__(
            self, "levels", levels_of(np.atleast_3d(self.pixels), self.missing, self.no_data, self.has_alpha)
        )

    @classmethod
    def of(cls, image: ArrayLike | Observation) -> Observation:
        return image if isinstance(image, Observation) else cls(np.asarray(image))

    def with_pixels(self, pixels: ndarray) -> Observation:
        """Another picture of the same thing, with nothing missing and the same levels."""
        other = replace(self, pixels=pixels, missing=None)
        object.__setattr__(other, "levels", self.levels)
        return other

    def _checked_mask(self, missing: ArrayLike) -> ndarray:
        mask = np.asarray(missing)
        width, height = self.box.size
        if mask.ndim not in (2, 3) or channels(mask) not in (1, self.channels):
            raise ValueError(f"A mask must have the shape {(height, width)} or the picture's, not {mask.shape}.")
        if mask.shape[:2] != (height, width):
            raise ValueError(f"The mask is {mask.shape[1]}×{mask.shape[0]} but the picture is {width}×{height}.")
        mask = np.atleast_3d(mask.astype(bool, copy=False))
        if mask[0].all() and mask.all():
            raise ValueError("The mask covers the whole picture, which leaves nothing to repair it from.")
        return mask

    @property
    def limits(self) -> tuple[float, float]:
        return self.levels.limits

    @property
    def is_measurement(self) -> bool:
        return self.levels.is_measurement or self.has_extra_band or self.no_data is not None

    @property
    def has_alpha(self) -> bool:
        return has_alpha(self.pixels) and not self.has_extra_band

    @cached_property
    def has_voids(self) -> bool:
        """Whether any sample may be NaN or no-data."""
        return self.no_data is not None or (self.pixels.dtype.kind == "f" and math.isnan(self.pixels.min()))

    @cached_property
    def box(self) -> Box:
        return bounds(self.pixels)

    @cached_property
    def channels(self) -> int:
        return channels(self.pixels)

    @property
    def blur(self) -> float:
        """Cσ."""
        return DECIMATION_BLUR if self.capture_blur is None else self.capture_blur

    @property
    def stated_flaws(self) -> dict[str, float]:
        softness = self.softness
        if softness is None and self.capture_blur is not None:
            softness = math.sqrt(max(self.capture_blur**2 - DECIMATION_BLUR**2, 0))
        flaws = {"softness": softness, "noise": self.noise, "compression": self.compression}
        return {name: float(value) for name, value in flaws.items() if value is not None}

    @property
    def holes(self) -> ndarray:
        """`missing` as (H, W, 1 or C), also when nothing is."""
        return np.broadcast_to(False, (*self.pixels.shape[:2], 1)) if self.missing is None else self.missing

    def cut(self, array: ndarray, box: Box) -> ndarray:
        """The part `box` of an array of the picture's size. Past its sides the picture wraps, or repeats its rim."""
        if box.clipped(self.box) == box:
            return array[box.slices]
        rows, columns = (
            np.arange(span.start, span.stop) % side if self.wrap else np.arange(span.start, span.stop).clip(0, side - 1)
            for span, side in zip(box.slices, array.shape, strict=False)
        )
        first = columns.min()
        return array[rows, first : columns.max() + 1].take(columns - first, 1)

    def planes(self, box: Box) -> ndarray:
        """The part `box`, with black at 0 and white at 1. Voids are smoothed over, so that they cannot bleed."""
        pixels = self.cut(self.pixels, box)
        if not self.has_voids:
            return self.levels.to_planes(pixels)
        is_void = self.voids(box)
        planes = self.levels.to_planes(np.where(np.moveaxis(is_void, 0, 2), 0, np.atleast_3d(pixels)))
        return diffuse(planes * ~is_void, ~is_void)

    def voids(self, box: Box) -> ndarray:
        """(C, H, W)."""
        return np.moveaxis(voids(np.atleast_3d(self.cut(self.pixels, box)), self.no_data), 2, 0)

    def known(self, box: Box) -> ndarray:
        """(C, H, W): the samples of `box` that are neither missing nor void."""
        known = ~self.voids(box) if self.has_voids else np.ones((self.channels, *box.size[::-1]), bool)
        return known if self.missing is None else known & ~np.moveaxis(self.cut(self.missing, box), 2, 0)

    def window(self, box: Box, halo: int, step: int) -> Box:
        """What a prior must see to infer `box`. It stops at the picture's sides, unless they wrap."""
        window = box.grown(halo)
        return (window if self.wrap else window.clipped(self.box)).aligned(step)


def require_amount(name: str, value: object, most: float = math.inf) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) <= most or math.isinf(value):
        reach = "up" if most == math.inf else f"to {most:g}"
        raise ValueError(f"The {name} must be a number from 0 {reach}, not {value}.")
