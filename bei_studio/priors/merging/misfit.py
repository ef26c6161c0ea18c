"""What a merged scene leaves unexplained.

A real camera sharpens, compresses and shakes, and the observer knows nothing of that. Fitted closely, it all turns
into ripples, so where the misfit is more than noise it counts as noise.
"""

import math

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.resampling import smoothed

SPREAD = 1.5  # in pixels


class Misfit:
    """For samples at `places` in a picture of `shape`."""

    def __init__(self, shape: tuple[int, ...], places: ndarray, weights: ndarray) -> None:
        self.shape = shape
        self.pixels = np.ravel_multi_index(tuple(np.rint(places).astype(int)), shape, "clip")
        self.density = self.pooled((weights**2).sum(0)) + float32(1e-6)

    def pooled(self, values: ndarray) -> ndarray:
        sums = np.bincount(self.pixels, values, math.prod(self.shape)).astype(float32)
        return smoothed(sums.reshape(1, *self.shape), SPREAD)[0]

    def excess(self, residual: ndarray, noise: float) -> ndarray:
        """Around each pixel: the residual's standard deviation over the noise, and at least 1."""
        return np.sqrt(self.pooled((residual**2).sum(0)) / self.density / float32(noise**2)).clip(1)
