"""Putting values into a format of another depth, and saying what is lost on the way."""

from pathlib import Path

import numpy as np
from numpy import ndarray

from bei_studio.files.formats import TIFF, Format
from bei_studio.files.picture import Picture
from bei_studio.imaging.pixels import channels, converted, white


def is_counted(dtype: np.dtype) -> bool:
    """Signed and 32-bit integers are measurements. They have no white to scale by, so they keep their values."""
    return dtype.kind in "iu" and dtype not in (np.uint8, np.uint16)


def stored_as(picture: Picture, format: Format) -> np.dtype:
    dtype = picture.pixels.dtype
    return dtype if dtype.name in format.dtypes else np.dtype(format.dtypes[-1])


def stored_channels(picture: Picture, format: Format) -> int:
    """Outside TIFF, an extra band would be taken for alpha."""
    count = channels(picture.pixels)
    return count - (picture.has_extra_band and count % 2 == 0 and format is not TIFF)


def check_values(target: Path, picture: Picture, format: Format) -> None:
    pixels, dtype = picture.pixels, stored_as(picture, format)
    if dtype != pixels.dtype and is_counted(pixels.dtype) and (pixels.min() < 0 or pixels.max() > white(dtype)):
        raise ValueError(
            f"Cannot write {target.name}: the values run from {pixels.min():,} to {pixels.max():,}, "
            f"and {format.name} holds 0 to {white(dtype):,}; use TIFF."
        )


def stored(pixels: ndarray, picture: Picture, format: Format, notes: list[str]) -> ndarray:
    """A piece of a result that is like `picture`, as the format stores it."""
    dtype, count = stored_as(picture, format), stored_channels(picture, format)
    if format is TIFF:
        return np.atleast_3d(pixels).astype(dtype, copy=False)
    if count < channels(pixels):
        notes.append(f"Its last band was left out, since {format.name} would take it for opacity; TIFF keeps it.")
    if picture.no_data is not None:
        notes.append(f"{format.name} cannot mark samples as no-data; TIFF can.")
    pixels = np.atleast_3d(pixels)[..., :count]
    if is_counted(pixels.dtype):
        return pixels.astype(np.int64).clip(0, white(dtype)).astype(dtype)
    if pixels.dtype.kind == "f":
        if np.isnan(pixels).any():
            notes.append(f"Samples that are NaN became black, since {format.name} has no such value; TIFF has.")
            pixels = np.where(np.isnan(pixels), 0, pixels)
        if pixels.min() < -1 / 510 or pixels.max() > 1 + 1 / 510:  # by more than rounding hides
            notes.append(f"Values outside 0 to 1 were clipped, since {format.name} cannot hold them; TIFF can.")
            pixels = pixels.clip(0, 1)
    return converted(pixels, dtype)
