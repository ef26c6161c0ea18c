"""The blur, orientation and contrast of edges, measured on the recaptured scene.

A facet's own σ is no measure of blur: neighbouring facets, and the edges within one, share the work of
drawing an edge. What they draw together is.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.kernels import ZERO, inlined, kernel
from bei_studio.imaging.resampling import GAUSSIAN, LANCZOS, resample, taps
from bei_studio.scene.tile import RIM, Tile

FINENESS = 3
MARGIN = (RIM - 1) * FINENESS
REACH = MARGIN - 1  # samples walked to each side
FAINT = 1e-4


class Edges(NamedTuple):
    """One value per input pixel, about the edge that it lies on or beside."""

    sigma: ndarray  # the blur, in input pixels; 0 where the scene is flat
    orientation: ndarray  # θ of eq. 6: the angle of the normal, from +x toward +y (down), 0 to π
    contrast: ndarray  # the height of the step, with white at 1
    slope: ndarray  # the change over one pixel, right here; it falls off beside the edge


@inlined
def between(plane: ndarray, x: float32, y: float32) -> float32:
    i, j = int(x), int(y)
    u, v = x - float32(i), y - float32(j)
    upper = plane[j, i] + u * (plane[j, i + 1] - plane[j, i])
    return upper + v * (plane[j + 1, i] + u * (plane[j + 1, i + 1] - plane[j + 1, i]) - upper)


@inlined
def structure(plane: ndarray, x: int, y: int) -> tuple[float32, float32, float32]:
    """The structure tensor of the 3x3 input pixels around a sample, from Sobel-like gradients."""
    xx = xy = yy = ZERO
    for j in range(y - 2, y + 3, 2):
        for i in range(x - 2, x + 3, 2):
            falling, rising = plane[j + 1, i + 1] - plane[j - 1, i - 1], plane[j - 1, i + 1] - plane[j + 1, i - 1]
            gx = falling + rising + float32(3.3) * (plane[j, i + 1] - plane[j, i - 1])
            gy = falling - rising + float32(3.3) * (plane[j + 1, i] - plane[j - 1, i])
            xx, xy, yy = xx + gx * gx, xy + gx * gy, yy + gy * gy
    return xx, xy, yy


@inlined
def step_moments(rises: ndarray) -> tuple[float, float]:
    """The height and variance of the step nearest the middle of `rises`.

    The slope across a blurred step is its blur kernel. It is followed both ways from where it is steepest.
    """
    peak = REACH
    for n in range(REACH - FINENESS, REACH + FINENESS):
        peak = n if abs(rises[n]) > abs(rises[peak]) else peak
    total = first = second = 0.0
    for side, n in ((1, peak), (-1, peak - 1)):
        while 0 <= n < len(rises):
            rise = rises[n] if rises[peak] > 0 else -rises[n]
            if rise <= (-0.15 if abs(n - peak) <= FINENESS + 1 else 0.02) * abs(rises[peak]):  # a ripple is no end
                break
            total, first, second = total + rise, first + rise * (n - peak), second + rise * (n - peak) ** 2
            n += side
    return total, second / total - (first / total) ** 2 if total > 0 else 0.0


@kernel
def walk(fine: ndarray) -> ndarray:
    """Sample the scene along the normal through each pixel, and measure the step there."""
    height, width = (fine.shape[1] - 2 * MARGIN) // FINENESS, (fine.shape[2] - 2 * MARGIN) // FINENESS
    out = np.zeros((4, height, width), float32)
    rises = np.empty(2 * REACH + 1, float32)
    for y in range(height):
        for x in range(width):
            i, j = MARGIN + FINENESS * x + 1, MARGIN + FINENESS * y + 1
            best, strongest = 0, ZERO
            for c in range(len(fine)):
                change = abs(fine[c, j, i + 2] - fine[c, j, i - 2]) + abs(fine[c, j + 2, i] - fine[c, j - 2, i])
                if change > strongest:
                    best, strongest = c, change
            if strongest < FAINT:
                continue
            plane = fine[best]
            xx, xy, yy = structure(plane, i, j)
            angle = float32(0.5) * np.arctan2(xy + xy, xx - yy)
            cos = np.cos(angle)
            sin = np.sin(angle)
            last = ZERO
            for n in range(-REACH, REACH + 1):
                value = between(plane, float32(i) + float32(n) * cos, float32(j) + float32(n) * sin)
                rises[n + REACH], last = value - last, value
            out[2, y, x], variance = step_moments(rises[1:])
            # Interpolating and differencing the samples widen a step by a quarter of a sample squared.
            out[0, y, x] = np.sqrt(max(variance - 0.25, 0.0)) / FINENESS
            out[1, y, x] = angle + np.pi if angle < 0 else angle
            out[3, y, x] = abs(rises[REACH] + rises[REACH + 1]) * FINENESS / 2
    return out


def measure(tile: Tile) -> Edges:
    """A prior may assume another capture than the observation states. What σ is depends on it, so the scene is
    first brought to agree with the picture under the stated one. A cleaned scene is not meant to agree."""
    fine = tile.bare(FINENESS)
    if tile.is_cleaned:
        return Edges(*walk(fine))
    picture = tile.picture[:, 1:-1, 1:-1]
    spread = max(tile.observation.blur * FINENESS, 0.3)
    capture = [taps(np.arange(side) * FINENESS + 1.0, side * FINENESS, GAUSSIAN, spread) for side in picture.shape[1:]]
    back = [taps((np.arange(side * FINENESS) - 1) / FINENESS, side, LANCZOS) for side in picture.shape[1:]]
    for _ in range(4):
        fine += resample(picture - resample(fine, *capture), *back)
    return Edges(*walk(fine))
