"""The linear operators of Pitchay's model: W, which observes a picture, and D, which takes its features.

All work on float32 planes, and none is ever a matrix.
"""

import math
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.kernels import ZERO, kernel
from bei_studio.imaging.resampling import Taps, resample, transposed


class Operator(Protocol):
    def forward(self, planes: ndarray) -> ndarray: ...
    def adjoint(self, planes: ndarray) -> ndarray: ...


class Observer(Operator, Protocol):
    gain: float  # the largest eigenvalue of W Wᵀ, or a little more


def decimation(side: int, fineness: int, blur: ndarray) -> Taps:
    """Along one axis: the kernel `blur` at the middle of every `fineness` samples, with the ends repeated."""
    index = fineness * np.arange(side)[:, None] + np.arange(len(blur)) + (fineness - len(blur) + 1) // 2
    weight = np.tile((blur / blur.sum()).astype(float32), (side, 1))
    return Taps(index.clip(0, side * fineness - 1).astype(np.uint32), weight, np.ones(side, float32))


def capture_kernel(fineness: int, capture_blur: float) -> ndarray:
    """A pixel's own width accounts for a Cσ of ⅓ (eq. 16 of Toronto et al.). Any more is Gaussian."""
    spread = fineness * math.sqrt(max(capture_blur**2 - 1 / 9, 0))
    reach = round(3 * spread)
    return np.convolve(np.ones(fineness), np.exp(-0.5 * (np.arange(-reach, reach + 1) / max(spread, 1e-6)) ** 2))


class Capture:
    """W of eq. 1: a separable blur, then decimation, then the samples that are `known` (all, if None)."""

    def __init__(self, shape: tuple[int, ...], fineness: int, blur: ndarray, known: ndarray | None = None) -> None:
        self.known = known
        self.resamples = fineness > 1 or len(blur) > 1
        self.down = [decimation(side, fineness, blur) for side in shape[-2:]]
        self.up = [transposed(taps, len(taps.inputs) * fineness) for taps in self.down]
        # Schur's bound on each axis: the largest row sum times the largest column sum of W Wᵀ's factors.
        self.gain = math.prod(
            float((d.weight * u.total[d.inputs]).sum(1).max()) for d, u in zip(self.down, self.up, strict=True)
        )

    def forward(self, planes: ndarray) -> ndarray:
        return self.masked(resample(planes, *self.down) if self.resamples else planes)

    def adjoint(self, planes: ndarray) -> ndarray:
        return resample(self.masked(planes), *self.up) if self.resamples else self.masked(planes)

    def masked(self, planes: ndarray) -> ndarray:
        return planes.copy() if self.known is None else planes * self.known


class Measurements:
    """Any SciPy linear operator on a flattened picture, applied to each channel."""

    def __init__(self, operator: Any, shape: tuple[int, int]) -> None:
        self.operator, self.shape = operator, shape
        vector = np.random.default_rng(0).normal(size=operator.shape[0])
        for _ in range(20):  # power iteration
            vector = operator.matvec(operator.rmatvec(vector / np.linalg.norm(vector)))
        self.gain = 1.1 * float(np.linalg.norm(vector))

    def forward(self, planes: ndarray) -> ndarray:
        return np.array([self.operator.matvec(plane.ravel()) for plane in planes], float32)

    def adjoint(self, planes: ndarray) -> ndarray:
        return np.array([self.operator.rmatvec(values).reshape(self.shape) for values in planes], float32)


@kernel
def neighbour_differences(planes: ndarray) -> ndarray:
    out = np.empty_like(planes)
    count, height, width = planes.shape
    for c in range(count):
        for y in range(height):
            above = planes[c, max(y - 1, 0)]
            row = planes[c, y]
            below = planes[c, min(y + 1, height - 1)]
            line = out[c, y]
            for x in range(width - 2):
                centre = row[x + 1]
                line[x + 1] = (
                    (centre - above[x + 1]) + (centre - below[x + 1]) + (centre - row[x]) + (centre - row[x + 2])
                )
            for x, inner in ((0, min(1, width - 1)), (width - 1, max(width - 2, 0))):
                line[x] = (row[x] - above[x]) + (row[x] - below[x]) + (row[x] - row[inner])
            for x in range(width):
                line[x] *= float32(0.25)
    return out


@kernel
def gradients(planes: ndarray) -> ndarray:
    count, height, width = planes.shape
    out = np.empty((2 * count, height, width), float32)
    for c in range(count):
        for y in range(height):
            row = planes[c, y]
            below = planes[c, min(y + 1, height - 1)]
            across = out[c, y]
            down = out[count + c, y]
            for x in range(width - 1):
                across[x] = row[x + 1] - row[x]
            across[width - 1] = ZERO
            for x in range(width):
                down[x] = below[x] - row[x]
    return out


@kernel
def gradients_adjoint(features: ndarray) -> ndarray:
    count = len(features) // 2
    height = features.shape[1]
    width = features.shape[2]
    out = np.empty((count, height, width), float32)
    for c in range(count):
        for y in range(height):
            across = features[c, y]
            above = features[count + c, max(y - 1, 0)]
            down = features[count + c, y]
            line = out[c, y]
            has_above = float32(y > 0)
            has_below = float32(y < height - 1)
            for x in range(width):
                line[x] = has_above * above[x] - has_below * down[x]
            for x in range(width - 1):
                line[x] -= across[x]
            for x in range(width - 1):
                line[x + 1] += across[x]
    return out


class Neighbours:
    """D of eq. 15: each pixel less the mean of its four neighbours. It is symmetric."""

    def forward(self, planes: ndarray) -> ndarray:
        return neighbour_differences(planes)

    adjoint = forward


class Gradients:
    """Forward differences: all channels across, then all channels down."""

    def forward(self, planes: ndarray) -> ndarray:
        return gradients(planes)

    def adjoint(self, planes: ndarray) -> ndarray:
        return gradients_adjoint(planes)


@dataclass(frozen=True)
class Tied:
    """`features` with colour differences counted `weight` times, so that one channel's detail informs the others."""

    features: Operator
    weight: float

    def forward(self, planes: ndarray) -> ndarray:
        return self.features.forward(stressed(planes, float32(self.weight - 1)))

    def adjoint(self, planes: ndarray) -> ndarray:
        return stressed(self.features.adjoint(planes), float32(self.weight - 1))


@kernel
def stressed(planes: ndarray, excess: float32) -> ndarray:
    """With `excess` times more of each channel's difference from their mean."""
    count, height, width = planes.shape
    out, mean = np.empty((count, height, width), float32), np.empty(width, float32)
    for y in range(height):
        mean[:] = 0
        for c in range(count):
            row = planes[c, y]
            for x in range(width):
                mean[x] += row[x]
        for c in range(count):
            row, line = planes[c, y], out[c, y]
            for x in range(width):
                line[x] = row[x] + excess * (row[x] - mean[x] / float32(count))
    return out
