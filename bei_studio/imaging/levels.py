"""Which of a picture's values are its black and its white. The priors work between those."""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32, ndarray
from numpy.typing import DTypeLike

from bei_studio.imaging.pixels import converted, to_planes, white

SAMPLE_SIDE = 128


class Levels(NamedTuple):
    black: float
    white: float
    limits: tuple[float, float] = (0, 1)  # of any result, with black at 0 and white at 1
    is_measurement: bool = False  # its values are something other than light between black and white

    def are_usual(self, dtype: DTypeLike) -> bool:
        return (self.black, self.white) == (0, white(dtype)) and (np.dtype(dtype).kind == "f" or self.white < 65536)

    def to_planes(self, pixels: ndarray) -> ndarray:
        if self.are_usual(pixels.dtype):
            return to_planes(pixels)
        values = np.subtract(np.moveaxis(np.atleast_3d(pixels), 2, 0), self.black, dtype=float)
        return np.divide(values, self.white - self.black, dtype=float32, order="C")

    def to_values(self, planes: ndarray, dtype: DTypeLike) -> ndarray:
        """Back from `to_planes`, for an array of any shape that lies within the limits."""
        if self.are_usual(dtype):
            return converted(planes, dtype)
        values = np.multiply(planes, self.white - self.black, dtype=float) + self.black
        return (values if np.dtype(dtype).kind == "f" else np.rint(values)).astype(dtype)


def voids(pixels: ndarray, no_data: float | None) -> ndarray:
    """Where nothing was measured."""
    is_nan = np.isnan(pixels) if pixels.dtype.kind == "f" else np.zeros(pixels.shape, bool)
    return is_nan if no_data is None else is_nan | (pixels == no_data)


def observed_range(pixels: ndarray, missing: ndarray | None, no_data: float | None) -> tuple[float, float]:
    if missing is None and no_data is None and not math.isnan(low := float(pixels.min())):
        return low, float(pixels.max())
    unseen = voids(pixels, no_data)
    values = pixels[~(unseen if missing is None else unseen | missing)]
    return (float(values.min()), float(values.max())) if len(values) else (0, 0)


def levels_of(pixels: ndarray, missing: ndarray | None, no_data: float | None, has_alpha: bool) -> Levels:
    """`pixels` is (H, W, C). Data that fills little of its type's range gets levels of its own, unless it has alpha."""
    dtype, peak = pixels.dtype, float(white(pixels.dtype))
    if dtype == np.uint8:
        return Levels(0, peak)
    some = np.s_[:: len(pixels) // SAMPLE_SIDE | 1, :: pixels.shape[1] // SAMPLE_SIDE | 1]
    low, high = observed_range(pixels[some], None if missing is None else missing[some], no_data)
    if dtype == np.uint16 and (has_alpha or high - low > peak / 4):  # most pictures show that in a few pixels
        return Levels(0, peak)
    low, high = observed_range(pixels, missing, no_data)
    if math.isinf(low) or math.isinf(high):
        raise ValueError("The picture has infinite pixels.")
    is_light = dtype.kind == "f" or dtype == np.uint16
    usual = Levels(0, peak, (min(low / peak, 0), max(high / peak, 1)), not is_light or low < 0 or high > peak)
    if has_alpha:
        return usual
    if usual.is_measurement:
        if is_light and pixels.shape[2] % 2:
            dark, middle, bright = np.quantile(np.nan_to_num(pixels[some]), [0.1, 0.5, 0.9])
            if middle >= 0 and middle <= 1 and bright - dark > 1 / 16 and low > -1:  # a photograph with highlights
                return usual
        return Levels(low, high if high > low else low + 1, (0, float(high > low)), is_measurement=True)
    if 0 < high < peak / (16 if dtype.kind == "f" else 4):  # fewer bits than the type has
        peak = 2.0 ** math.ceil(math.log2(high)) if dtype.kind == "f" else 2 ** int(high).bit_length() - 1
    return Levels(low, high, is_measurement=True) if 0 < high - low < peak / 64 else Levels(0, peak)
