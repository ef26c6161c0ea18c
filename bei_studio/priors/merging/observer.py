"""W for a burst: the capture's blur, then samples wherever each frame's pixels fell."""

import copy

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.kernels import ONE, inlined, kernel

PHASES = 20


def footprint(fineness: int, softness: float) -> ndarray:
    """A pixel's own width and any more blur, on the fine grid."""
    spread = max(fineness * softness, 1e-3)
    reach = int(fineness / 2 + 2.5 * spread)
    within = (np.arange(PHASES) + 0.5) / PHASES - 0.5
    steps = np.linspace(-2.5, 2.5, 21)
    places = np.arange(-reach, reach + 1)[:, None, None] + within[:, None] + spread * steps
    weights = (abs(places) < fineness / 2).mean(1) @ np.exp(-(steps**2) / 2)
    return (weights / weights.sum()).astype(float32)


@kernel
def convolved(planes: ndarray, weights: ndarray) -> ndarray:
    """Along both axes, with zeros past the sides, so that it is its own adjoint."""
    count, height, width = planes.shape
    reach = len(weights) // 2
    out = np.zeros_like(planes)
    line = np.zeros(width + 2 * reach, float32)
    middle = line[reach:]
    for c in range(count):
        for y in range(height):
            line[:] = 0
            for j in range(max(y - reach, 0), min(y + reach + 1, height)):
                row, share = planes[c, j], weights[j - y + reach]
                for x in range(width):
                    middle[x] += share * row[x]
            result = out[c, y]
            for i in range(len(weights)):
                shifted, share = line[i:], weights[i]
                for x in range(width):
                    result[x] += share * shifted[x]
    return out


@inlined
def corners(down: float32, across: float32) -> tuple[float32, float32, float32, float32]:
    upper, lower = ONE - down, down
    return upper * (ONE - across), upper * across, lower * (ONE - across), lower * across


@kernel
def gathered(
    planes: ndarray, index: ndarray, down: ndarray, across: ndarray, weights: ndarray, channels: tuple
) -> ndarray:
    out, flat = np.empty_like(weights), planes.reshape(len(channels), -1)
    width, one = np.uint32(planes.shape[2]), np.uint32(1)
    for n in range(len(index)):
        i, (a, b, d, e) = index[n], corners(down[n], across[n])
        for c in range(len(channels)):
            value = a * flat[c, i] + b * flat[c, i + one] + d * flat[c, i + width] + e * flat[c, i + width + one]
            out[c, n] = weights[c, n] * value
    return out


@kernel
def scatter(
    values: ndarray, index: ndarray, down: ndarray, across: ndarray, weights: ndarray, out: ndarray, channels: tuple
) -> None:
    flat, width, one = out.reshape(len(channels), -1), np.uint32(out.shape[2]), np.uint32(1)
    for n in range(len(index)):
        i, (a, b, d, e) = index[n], corners(down[n], across[n])
        for c in range(len(channels)):
            value = weights[c, n] * values[c, n]
            flat[c, i] += a * value
            flat[c, i + one] += b * value
            flat[c, i + width] += d * value
            flat[c, i + width + one] += e * value


class Sampling:
    """`places` is (2, N), on the fine grid. Each sample of each channel is multiplied by its `weights`."""

    def __init__(self, shape: tuple[int, ...], blur: ndarray, places: ndarray, weights: ndarray) -> None:
        self.shape, self.blur = shape, blur
        self.channels = (0,) * shape[0]  # a tuple's length is known when compiling
        whole = np.floor(places).clip(0, np.c_[list(shape[1:])] - 2)
        self.index = (whole[0] * shape[2] + whole[1]).astype(np.uint32)
        self.down, self.across = (places - whole).clip(0, 1).astype(float32)
        self.weights = np.ones_like(weights)
        self.weights = weights / self.forward(np.ones(shape, float32))  # at the side, part of a footprint is missing
        self.gain = 0.0

    def weighted(self, factors: ndarray) -> Sampling:
        """With its `gain`, for the solver."""
        other = copy.copy(self)
        other.weights = self.weights * factors
        other.gain = float(other.adjoint(other.forward(np.ones(self.shape, float32))).max())  # Schur's bound
        return other

    def forward(self, planes: ndarray) -> ndarray:
        return gathered(convolved(planes, self.blur), self.index, self.down, self.across, self.weights, self.channels)

    def adjoint(self, planes: ndarray) -> ndarray:
        out = np.zeros(self.shape, float32)
        scatter(planes, self.index, self.down, self.across, self.weights, out, self.channels)
        return convolved(out, self.blur)
