"""MAP recovery under any pixel-MRF prior: the minimum of eq. 8 of Pitchay,

    |y - W z|² / 2σ²  +  penalty(D z)

by preconditioned conjugate gradients. Every penalty is concave in the squared features, so its tangent there
bounds it from above; each step goes to the minimum of that bound, and the objective cannot rise.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.kernels import kernel
from bei_studio.priors.mrf.operators import Observer, Operator


class Penalty(Protocol):
    """A function of `energy`: at each pixel, the squared features, averaged over the channels."""

    def penalty(self, energy: ndarray) -> float:
        """-log of the prior, for one channel and up to a constant."""

    def weight(self, energy: ndarray) -> ndarray:
        """Twice its derivative by each pixel's energy."""


@kernel
def squares(features: ndarray, scale: float32) -> ndarray:
    out = np.zeros(features.shape[1:], float32)
    total = out.reshape(-1)
    for plane in features.reshape(len(features), -1):
        for i in range(len(total)):
            total[i] += scale * plane[i] * plane[i]
    return out


@kernel
def mix(into: ndarray, keep: float32, other: ndarray, add: float32) -> None:
    """into = keep × into + add × other."""
    flat, added = into.reshape(-1), other.reshape(-1)
    for i in range(len(flat)):
        flat[i] = keep * flat[i] + add * added[i]


@kernel
def inner(a: ndarray, b: ndarray) -> float:
    """The dot product, summed in double precision and on the calling thread alone."""
    left = a.reshape(-1)
    right = b.reshape(-1)
    lanes = np.zeros(256)
    for start in range(0, len(left), 256):
        x, y = left[start : start + 256], right[start : start + 256]
        for i in range(len(x)):
            lanes[i] += x[i] * y[i]
    total = 0.0
    for lane in lanes:  # Numba's own sum would import SciPy whenever this kernel is loaded
        total += lane
    return total


@dataclass(frozen=True)
class Problem:
    observed: ndarray  # y; 0 where a sample is missing
    observer: Observer  # W
    noise: float  # σ
    features: Operator  # D
    prior: Penalty

    def energy(self, features: ndarray) -> ndarray:
        return squares(features, float32(1 / len(self.observed)))

    def objective(self, planes: ndarray) -> float:
        residual = self.observer.forward(planes) - self.observed
        penalty = self.prior.penalty(self.energy(self.features.forward(planes)).astype(float))
        return inner(residual, residual) / (2 * self.noise**2) + len(planes) * penalty

    def gradient(self, residual: ndarray, features: ndarray, weight: ndarray) -> ndarray:
        gradient = self.features.adjoint(features * weight)
        mix(gradient, float32(1), self.observer.adjoint(residual), float32(self.noise**-2))
        return gradient

    def descend(self, start: ndarray) -> Iterator[ndarray]:
        """The picture after each step, without end: one array, updated in place."""
        planes = start.copy()
        one = float32(1)
        observer = self.observer
        residual = observer.forward(planes) - self.observed
        features = self.features.forward(planes)
        direction = np.zeros_like(planes)
        last_gradient = planes
        last_size = 0.0
        damping = 0.0
        while True:
            weight = self.prior.weight(self.energy(features))
            gradient = self.gradient(residual, features, weight)
            # Roughly (WᵀW / σ² + weight)⁻¹, by Woodbury: what the observer sees is far stiffer than the rest.
            damping = damping or 1 / (observer.gain + float(weight.mean()) * self.noise**2)
            eased = observer.adjoint(observer.forward(gradient))
            mix(eased, float32(-damping), gradient, one)
            size = inner(gradient, eased)
            carried = max(size - inner(last_gradient, eased), 0) / last_size if last_size > 0 else 0  # Polak-Ribière
            mix(direction, float32(carried), eased, -one)
            last_gradient, last_size = gradient, size
            seen = observer.forward(direction)
            featured = self.features.forward(direction)
            curvature = inner(seen, seen) / self.noise**2 + inner(weight, squares(featured, one))
            step = float32(-inner(gradient, direction) / curvature if curvature > 0 else 0)
            for total, change in ((planes, direction), (residual, seen), (features, featured)):
                mix(total, one, change, step)
            yield planes
