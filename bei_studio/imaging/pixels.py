"""The conventions of dtype and channels. Outside, pixels are interleaved; inside, they are float32 planes."""

import numpy as np
from numpy import float32, ndarray, uint32
from numpy.typing import ArrayLike, DTypeLike

from bei_studio.imaging.boxes import Box
from bei_studio.imaging.kernels import HALF, ONE, ZERO, clamp, inlined, kernel


def checked(image: ArrayLike) -> ndarray:
    """`image` as an array of a shape and dtype that we take, or a ValueError that says why it is not one."""
    pixels = np.asarray(image)
    if pixels.ndim not in (2, 3) or not 1 <= np.atleast_3d(pixels).shape[2] <= 4:
        raise ValueError(
            f"A picture must have the shape (height, width) or (height, width, 1 to 4), not {pixels.shape}."
        )
    if not pixels.size:
        raise ValueError(f"The picture is empty: its shape is {pixels.shape}.")
    pixels = pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    if pixels.dtype.kind != "f" and (pixels.dtype.kind not in "iu" or pixels.itemsize > 4):
        raise ValueError(f"A picture's dtype must be an integer of 8 to 32 bits or a float, not {pixels.dtype}.")
    return pixels


def white(dtype: DTypeLike) -> int:
    return 1 if np.dtype(dtype).kind == "f" else int(np.iinfo(np.dtype(dtype).name).max)


def channels(pixels: ndarray) -> int:
    return np.atleast_3d(pixels).shape[2]


def has_alpha(pixels: ndarray) -> bool:
    return channels(pixels) in (2, 4)


def colour_channels(count: int) -> int:
    """How many of `count` channels are not alpha."""
    return 3 if count > 2 else 1


def bounds(pixels: ndarray) -> Box:
    return Box(0, 0, pixels.shape[1], pixels.shape[0])


def to_planes(pixels: ndarray) -> ndarray:
    return np.divide(np.moveaxis(np.atleast_3d(pixels), 2, 0), white(pixels.dtype), dtype=float32, order="C")


def converted(pixels: ndarray, dtype: DTypeLike) -> ndarray:
    """The same picture at another depth."""
    if pixels.dtype == dtype:
        return pixels
    scaled = np.multiply(pixels, white(dtype) / white(pixels.dtype), dtype=float32)
    if white(dtype) > 1:
        np.rint(np.clip(scaled, 0, white(dtype), out=scaled), out=scaled)
    return scaled.astype(dtype, copy=False)


def extent(mask: ndarray) -> Box:
    """The smallest box around all that is true in an (H, W) mask."""
    rows = np.flatnonzero(mask.any(1))
    if not len(rows):
        return Box(0, 0, 0, 0)
    columns = np.flatnonzero(mask[rows[0] : rows[-1] + 1].any(0))
    return Box(int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1)


def any_in_blocks(mask: ndarray, factor: int) -> ndarray:
    """A smaller mask in which even a hair-thin scratch still shows."""
    for _ in range(2):
        small = mask[::factor].copy("K")
        for start in range(1, factor):
            part = mask[start::factor]
            small[: len(part)] |= part
        mask = small.T
    return mask


def places(mask: ndarray) -> tuple[ndarray, ndarray]:
    """`np.nonzero` of an (H, W) mask, several times as fast."""
    return np.divmod(np.flatnonzero(mask), mask.shape[1])


@inlined
def grain_at(x: int, y: int) -> float32:
    """Nearly standard normal, and a function of the place alone, so that a region equals the crop of the whole."""
    bits = uint32(uint32(x) * uint32(0x9E3779B1) + uint32(y) * uint32(0x85EBCA77))
    bits = uint32(uint32(bits ^ (bits >> uint32(16))) * uint32(0x7FEB352D))
    bits = uint32(uint32(bits ^ (bits >> uint32(15))) * uint32(0x846CA68B))
    bits = uint32(bits ^ (bits >> uint32(16)))
    byte = uint32(255)
    total = (bits & byte) + (bits >> uint32(8) & byte) + (bits >> uint32(16) & byte) + (bits >> uint32(24))
    return (float32(np.int32(total)) - float32(510)) * float32(1 / 147.8)


@kernel
def add_grain(values: ndarray, runs: ndarray, grain: float32) -> None:
    """The recapture noise ω′ of eq. 14. All channels get the same, so grey stays grey."""
    for c in range(len(values)):
        done = 0
        for n in range(len(runs)):
            y, left, width = runs[n]
            row = values[c, done:]
            for x in range(width):
                row[x] += grain * grain_at(left + x, y)
            done += width


@kernel
def interleave(values: ndarray, out: ndarray, runs: ndarray, peak: float32, low: float32, high: float32) -> None:
    """Clip and round (C, N) `values`, which are used up, into the (H, W, C) array `out`.

    Each of `runs` is a row, its first column and its length.
    """
    count, done = len(values), 0
    rounding = HALF if peak > ONE else ZERO
    for n in range(len(runs)):
        y, left, width = runs[n]
        for c in range(count):
            row, is_alpha = values[c, done:], count % 2 == 0 and c == count - 1
            least, most = (ZERO, ONE) if is_alpha else (low, high)
            for x in range(width):
                row[x] = clamp(row[x], least, most) * peak + rounding
        line = out[y, left : left + width].reshape(-1)
        if count == 3:  # a constant stride lets the commonest case vectorise
            red, green, blue = values[0, done:], values[1, done:], values[2, done:]
            for x in range(width):
                line[3 * x], line[3 * x + 1], line[3 * x + 2] = red[x], green[x], blue[x]
        else:
            for c in range(count):
                row, channel = values[c, done:], line[c::count]
                for x in range(width):
                    channel[x] = row[x]
        done += width
