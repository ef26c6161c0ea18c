"""What is known about a scene: pixels, which of them are missing, and how they were captured."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from bei_studio.imaging.boxes import Box
from bei_studio.imaging.pixels import bounds, channels, checked, to_planes

DECIMATION_BLUR = 1 / 3  # eq. 16


@dataclass(frozen=True, eq=False)
class Observation:
    """A picture and what is known of its capture.

    pixels: (H, W) or (H, W, C) with C from 1 to 4 (2 and 4 end in straight alpha); uint8, uint16, or float
        with white at 1. The array is kept, not copied.
    missing: true where a sample was not observed; (H, W) or (H, W, C).
    capture_blur: Cσ, the camera's least blur, in pixels.
    noise: the standard deviation of the noise, with white at 1. Estimated if not given.
    wrap: the picture is a tile whose opposite sides meet.
    """

    pixels: ndarray
    missing: ndarray | None = None
    capture_blur: float = DECIMATION_BLUR
    noise: float | None = None
    wrap: bool = False
    limits: tuple[float, float] = field(init=False)  # of any result: 0 to 1, or a float picture's wider range

    def __post_init__(self) -> None:
        object.__setattr__(self, "pixels", checked(self.pixels))
        if self.missing is not None:
            object.__setattr__(self, "missing", self._checked_mask(self.missing))
        require_amount("capture blur", self.capture_blur)
        require_amount("noise", self.noise or 0)
        object.__setattr__(self, "limits", self._finite_limits())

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

    def _finite_limits(self) -> tuple[float, float]:
        if self.pixels.dtype.kind != "f":
            return 0, 1
        pixels = np.atleast_3d(self.pixels)
        observed = pixels if self.missing is None else np.where(self.missing, 0, pixels)
        low, high = float(observed.min()), float(observed.max())
        if not math.isfinite(low + high):
            raise ValueError("The picture has NaN or infinite pixels.")
        return min(low, 0), max(high, 1)

    @cached_property
    def box(self) -> Box:
        return bounds(self.pixels)

    @cached_property
    def channels(self) -> int:
        return channels(self.pixels)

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
        return to_planes(self.cut(self.pixels, box))

    def window(self, box: Box, halo: int, step: int) -> Box:
        """What a prior must see to infer `box`. It stops at the picture's sides, unless they wrap."""
        window = box.grown(halo)
        return (window if self.wrap else window.clipped(self.box)).aligned(step)


def require_amount(name: str, value: float) -> None:
    if not 0 <= value < math.inf:
        raise ValueError(f"The {name} must be a number from 0 up, not {value}.")
