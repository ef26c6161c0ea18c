"""The peak signal-to-noise ratio."""

import math

import numpy as np
from numpy import ndarray

from bei_studio.imaging.pixels import channels, colour_channels, to_planes


def colours(pixels: ndarray) -> ndarray:
    """Colour planes, weighted by alpha if there is any."""
    planes = to_planes(pixels)
    count = colour_channels(channels(pixels))
    return planes[:count] * planes[-1] if len(planes) > count else planes


def psnr(result: ndarray, truth: ndarray, where: ndarray | None = None) -> float:
    error = colours(result) - colours(truth)
    mean = float(np.square(error if where is None else error[:, where]).mean(dtype=float))
    return -10 * math.log10(mean) if mean else math.inf
