"""The model of Toronto et al., "Super-Resolution via Recapture and Bayesian Effect Modeling" (2009).

Its solvers share this state: float32 (4 + 2C, H, W), holding cos θ, sin θ, d, σ, then (v⁺ + v⁻) / 2 and
(v⁺ - v⁻) / 2 for each channel.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.kernels import HALF, ONE, ZERO, erf, inlined, kernel
from bei_studio.scene.facets import Facets
from bei_studio.scene.observation import DECIMATION_BLUR

COS, SIN, OFFSET, SIGMA, SIDES = range(5)
MAX_OFFSET = float32(3)  # eq. 12
MARGINS = (0, 0), (1, 1), (1, 1)


@dataclass(frozen=True)
class EdgeModel:
    capture_blur: float = DECIMATION_BLUR
    gamma: float = 0.015  # eq. 13; infinite for no compatibility
    omega: float = 0.005  # eq. 14
    sigma_shape: float = 1.6  # σ ~ Beta(this, 1), eq. 12; 1 is uniform
    limits: tuple[float, float] = (0, 1)  # of v⁺ and v⁻


def spline_weights(side: int) -> ndarray:
    """(3, side): a facet's share of E (eq. 11) at the pixel before, at and after it. Shares at a pixel sum to 1."""
    spline = np.array([1, 6, 1]) / 8
    scaling = np.pad(1 / np.convolve(np.ones(side), spline)[1:-1], 1)
    return np.array([spline[i] * scaling[i : i + side] for i in range(3)], float32)


@kernel
def first_facets(picture: ndarray) -> ndarray:
    """Eq. 17."""
    count, height, width = picture.shape
    facets = np.zeros((SIDES + 2 * count, height, width), float32)
    for y in range(height):
        above, below = max(y - 1, 0), min(y + 1, height - 1)
        for x in range(width):
            gx = gy = ZERO
            for c in range(count):
                gx += picture[c, y, min(x + 1, width - 1)] - picture[c, y, max(x - 1, 0)]
                gy += picture[c, below, x] - picture[c, above, x]
                facets[SIDES + c, y, x] = picture[c, y, x]
            length = np.sqrt(gx * gx + gy * gy)
            facets[COS, y, x], facets[SIN, y, x] = (gx / length, gy / length) if length > 1e-12 else (ONE, ZERO)
            facets[SIGMA, y, x] = HALF
    return facets


def as_layer(state: ndarray) -> Facets:
    """The state as facets with one edge each. Their colours are a view of it."""
    geometry = state[:SIGMA] / np.maximum(state[SIGMA], 1e-3)
    geometry[OFFSET] *= -1
    return Facets(state[SIDES:].reshape(2, -1, *state.shape[1:]), geometry[None])


@inlined
def profile(cos: float32, sin: float32, offset: float32, sigma: float32, dx: int, dy: int, blur: float32) -> float32:
    """The step of eq. 7, from -1 to 1, at (dx, dy) from a facet's centre, captured with `blur` (eq. 15)."""
    return erf(
        (float32(dx) * cos + float32(dy) * sin - offset) * np.sqrt(HALF / (sigma * sigma + blur * blur + float32(1e-6)))
    )


@kernel
def profiles(state: ndarray, dx: int, dy: int, blur: float32) -> ndarray:
    out = np.empty_like(state[0])
    for y in range(len(out)):
        for x in range(out.shape[1]):
            out[y, x] = profile(
                state[COS, y, x], state[SIN, y, x], state[OFFSET, y, x], state[SIGMA, y, x], dx, dy, blur
            )
    return out


def contributions(state: ndarray, blur: float) -> Iterator[tuple[tuple[slice, ...], ndarray, ndarray]]:
    """For each of the nine pixels that a facet reaches: where those lie in planes with a margin of 1, the facets'
    shares there, and their values."""
    _, height, width = state.shape
    base, contrast = state[SIDES:].reshape(2, -1, height, width)
    wy, wx = spline_weights(height), spline_weights(width)
    for j, i in np.ndindex(3, 3):
        values = base + contrast * profiles(state, i - 1, j - 1, float32(blur))
        yield np.s_[:, j : j + height, i : i + width], wy[j, :, None] * wx[i], values


def expected_capture(state: ndarray, blur: float) -> ndarray:
    """E of eq. 11 at every pixel."""
    base = np.split(state[SIDES:], 2)[0]
    centre = np.pad(base, MARGINS)
    rise = np.zeros_like(centre)  # summed as differences, so that flat stays flat
    for near, shares, values in contributions(state, blur):
        rise[near] += shares * (values - centre[near])
    return base + rise[:, 1:-1, 1:-1]


def objective(model: EdgeModel, state: ndarray, picture: ndarray) -> float:
    """-log of the posterior, up to a constant: capture (eq. 14), compatibility (eq. 13) and σ's prior (eq. 12)."""
    expected = expected_capture(state, model.capture_blur).astype(float)
    padded, parts = np.pad(expected, MARGINS), contributions(state, model.capture_blur)
    spread = sum((shares * (values - padded[near]) ** 2).sum() for near, shares, values in parts)
    misfit = ((picture - expected) ** 2).sum()
    softness = np.log(state[SIGMA], dtype=float).sum()
    return misfit / (2 * model.omega**2) + spread / (2 * model.gamma**2) - (model.sigma_shape - 1) * softness
