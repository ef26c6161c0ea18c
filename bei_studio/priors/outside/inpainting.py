"""Repairs by an outside model that takes a picture and a mask."""

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.diffusion import diffuse
from bei_studio.imaging.resampling import LANCZOS, LINEAR, Filter, sampled
from bei_studio.priors.outside.network import Network
from bei_studio.scene.inference import Interpolation

MOST_SIDE = 768  # of a window; such models are trained on less, and lose their way in more


class Inpainting(Interpolation):
    def __init__(self, network: Network) -> None:
        self.network, self.size = network, [side or MOST_SIDE for side in network.size]
        # A tile with its halo fits, so thin damage is never reduced.
        self.fill_halo = min(self.size) // 8
        self.tile_side = max((min(self.size) - 2 * self.fill_halo) // 16 * 16, 16)

    def fill(self, planes: ndarray, known: ndarray) -> ndarray:
        rough, is_whole = diffuse(planes, known), known.min(0)
        is_flat = len(planes) == 1 and np.ptp(rough) == 0  # as an opaque picture's alpha is, and has to stay
        return rough if is_flat or not is_whole.any() else self.fill_wide(rough, is_whole)

    def fill_wide(self, planes: ndarray, known: ndarray) -> ndarray:
        """A window that is too large is filled at a smaller size, since pieces of one hole would not agree."""
        _, height, width = planes.shape
        share = min(self.size[0] / width, self.size[1] / height, 1)
        size = max(round(width * share), 1), max(round(height * share), 1)
        hole = resized((~known)[None].astype(float32), *size, LINEAR)[0] > 0
        return resized(self.network(resized(planes, *size, LINEAR), hole), width, height, LANCZOS)


def resized(planes: ndarray, width: int, height: int, filter: Filter) -> ndarray:
    if planes.shape[1:] == (height, width):
        return planes
    down, across = planes.shape[1] / height, planes.shape[2] / width
    rows, columns = (np.arange(height) + 0.5) * down - 0.5, (np.arange(width) + 0.5) * across - 0.5
    return sampled(np.ascontiguousarray(planes), rows, columns, filter, (max(across, 1), max(down, 1)))
