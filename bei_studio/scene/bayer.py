"""Bayer filters: which sample each pixel has, and plain interpolation of the others."""

from typing import Any

import numpy as np
from numpy import float32, ndarray
from numpy.typing import ArrayLike

from bei_studio.imaging.kernels import kernel
from bei_studio.imaging.pixels import channels, checked
from bei_studio.scene.choices import PATTERNS
from bei_studio.scene.observation import Observation


def sampled_channels(pattern: str, height: int, width: int) -> ndarray:
    """(H, W, 3): true for the one channel that each pixel has."""
    if not isinstance(pattern, str) or pattern.upper() not in PATTERNS:
        raise ValueError(f"There is no Bayer pattern {pattern!r}; choose from {', '.join(PATTERNS)}.")
    block = np.array([[letter == channel for channel in "RGB"] for letter in pattern.upper()]).reshape(2, 2, 3)
    return np.tile(np.tile(block, (1, (width + 1) // 2, 1))[:, :width], ((height + 1) // 2, 1, 1))[:height]


def mosaic_of(pixels: ndarray, pattern: str) -> ndarray:
    """What a sensor behind the filter would see of an RGB picture."""
    if channels(pixels) < 3:
        raise ValueError("Only a colour picture can be put through a simulated Bayer filter.")
    mosaic = np.empty(pixels.shape[:2], pixels.dtype)
    block = sampled_channels(pattern, 2, 2)
    for y, x, channel in np.argwhere(block):
        mosaic[y::2, x::2] = pixels[y::2, x::2, channel]
    return mosaic


def as_mosaic(image: ArrayLike) -> ndarray:
    """(H, W) samples, from one channel or from a mosaic saved as RGB: grey, or one colour a pixel."""
    pixels = np.atleast_3d(checked(image))
    if pixels.shape[2] < 3:
        return pixels[..., 0]
    for part in (pixels[::31], pixels):  # a few rows refute most pictures at once
        red, green, blue = np.moveaxis(part[..., :3], 2, 0)
        mosaic = np.maximum(np.maximum(red, green), blue)
        is_grey = (red == green).all() and (red == blue).all()
        if not is_grey and np.count_nonzero(part[..., :3]) > np.count_nonzero(mosaic):
            raise ValueError("This is a full-colour picture, not a Bayer mosaic with one sample a pixel.")
    return mosaic


def own_mosaic(pixels: ndarray) -> ndarray | None:
    """The picture as one sample a pixel, unless it is in full colour."""
    try:
        return as_mosaic(pixels)
    except ValueError:
        return None


def observe_mosaic(image: ArrayLike, pattern: str, **known: Any) -> Observation:
    """`known` is what else an `Observation` can state."""
    mosaic = as_mosaic(image)
    if min(mosaic.shape) < 2:
        raise ValueError(
            f"A mosaic needs at least 2×2 pixels to hold every colour, not {mosaic.shape[1]}×{len(mosaic)}."
        )
    if known.get("wrap") and (len(mosaic) % 2 or mosaic.shape[1] % 2):
        raise ValueError(f"A mosaic's sides can meet only if they are even, not {mosaic.shape[1]}×{len(mosaic)}.")
    missing = sampled_channels(pattern, *mosaic.shape)
    np.invert(missing, out=missing)
    return Observation(np.broadcast_to(mosaic[..., None], missing.shape), missing, **known)


def likely_patterns(mosaic: ndarray) -> tuple[str, str]:
    """The two patterns whose greens lie on the diagonal that matches best. Nothing tells red from blue."""
    step = 2 * max(1, len(mosaic) // 512)
    upper, lower = (mosaic[y : len(mosaic) - 1 + y : step, : mosaic.shape[1] // 2 * 2].astype(float32) for y in (0, 1))
    falling, rising = (np.nanmean(abs(upper[:, x::2] - lower[:, 1 - x :: 2])) for x in (0, 1))
    return ("RGGB", "BGGR") if rising <= falling else ("GRBG", "GBRG")


def red_corner(known: ndarray) -> tuple[int, int] | None:
    """The column and row of the first red sample, if the (C, H, W) mask `known` is a Bayer filter."""
    if len(known) != 3 or min(known.shape) < 2:
        return None
    for pattern in PATTERNS:
        if (np.moveaxis(sampled_channels(pattern, 2, 2), 2, 0) == known[:, :2, :2]).all():
            periodic = (known[:, 2:] == known[:, :-2]).all() and (known[..., 2:] == known[..., :-2]).all()
            return (pattern.index("R") % 2, pattern.index("R") // 2) if periodic else None
    return None


@kernel
def interpolate(planes: ndarray, known: ndarray) -> ndarray:
    """Bilinear demosaicing, with the sides mirrored."""
    _, height, width = planes.shape
    out = np.empty(planes.shape, float32)
    half = float32(0.5)
    for c in range(3):
        for y in range(height):
            above, below = abs(y - 1), y + 1 if y + 1 < height else y - 1
            row, upper, lower, seen = planes[c, y], planes[c, above], planes[c, below], known[c, y]
            for x in range(width):
                left, right = abs(x - 1), x + 1 if x + 1 < width else x - 1
                if seen[x]:
                    value = row[x]
                elif c == 1:
                    value = half * (half * (row[left] + row[right]) + half * (upper[x] + lower[x]))
                elif seen[left]:
                    value = half * (row[left] + row[right])
                elif known[c, above, x]:
                    value = half * (upper[x] + lower[x])
                else:
                    value = half * (half * (upper[left] + upper[right]) + half * (lower[left] + lower[right]))
                out[c, y, x] = value
    return out
