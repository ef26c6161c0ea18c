"""The paper's own inference (section 4.6): Gibbs sampling, with relaxation, and its deterministic variant.

Both visit each variable of each facet in turn. Given all other facets, capture (eq. 14) and compatibility
(eq. 13) are quadratic in the nine values that a facet takes, so its Markov blanket is two small tables.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.kernels import inlined, kernel
from bei_studio.priors.bei import edge_model
from bei_studio.priors.bei.edge_model import (
    MAX_OFFSET,
    EdgeModel,
    expected_capture,
    first_facets,
    profile,
    spline_weights,
)

THETA, OFFSET, SIGMA, SIDES = range(4)  # a facet's variables; then v⁺ and v⁻ for each channel
FIRST_STEP, MEMORY = 0.05, 0.5  # σ_X₀ and α of eq. 18


def to_variables(state: ndarray) -> ndarray:
    """(H, W, 3 + 2C), the form of eq. 9."""
    cos, sin, offset, sigma = state[: edge_model.SIDES]
    base, contrast = np.split(state[edge_model.SIDES :], 2)
    return np.stack([np.arctan2(sin, cos), offset, sigma, *(base + contrast), *(base - contrast)], -1, dtype=float)


def to_state(variables: ndarray) -> ndarray:
    theta, offset, sigma, *sides = np.moveaxis(variables, -1, 0)
    plus, minus = np.split(np.array(sides), 2)
    return np.array([np.cos(theta), np.sin(theta), offset, sigma, *(plus + minus) / 2, *(plus - minus) / 2], float32)


def prior_state(model: EdgeModel, shape: tuple[int, ...], rng: np.random.Generator) -> ndarray:
    """Independent draws from eq. 12, for planes of `shape`."""
    ranges = variable_ranges(model, shape[0])
    variables = rng.uniform(ranges[:, 0], ranges[:, 1], (*shape[1:], len(ranges)))
    variables[..., SIGMA] = rng.beta(model.sigma_shape, 1, shape[1:])
    return to_state(variables)


def variable_ranges(model: EdgeModel, channels: int) -> ndarray:
    return np.array([(-np.pi, np.pi), (-MAX_OFFSET, MAX_OFFSET), (1e-3, 1), *[model.limits] * (2 * channels)], float)


@inlined
def sample_profile(facet: ndarray, blur: float32, steps: ndarray) -> None:
    cos, sin = float32(np.cos(facet[THETA])), float32(np.sin(facet[THETA]))
    for n in range(9):
        steps[n] = profile(cos, sin, float32(facet[OFFSET]), float32(facet[SIGMA]), n % 3 - 1, n // 3 - 1, blur)


@inlined
def value_at(facet: ndarray, steps: ndarray, c: int, channels: int, n: int) -> float:
    plus, minus = facet[SIDES + c], facet[SIDES + channels + c]
    return 0.5 * (plus + minus + (plus - minus) * steps[n])


@kernel
def energy(facet: ndarray, v: int, blanket: ndarray, steps: ndarray, blur: float32, sigma_shape: float) -> float:
    """-log of variable v's conditional (eq. 3), up to a constant. Brings `steps` up to date."""
    channels, total = blanket.shape[1], 0.0
    if v < SIDES:
        sample_profile(facet, blur, steps)
    first = 0 if v < SIDES else (v - SIDES) % channels
    for c in range(first, channels if v < SIDES else first + 1):
        for n in range(9):
            value = value_at(facet, steps, c, channels, n)
            total += value * (blanket[0, c, n] * value - 2 * blanket[1, c, n])
    return total - (sigma_shape - 1) * np.log(facet[SIGMA]) if v == SIGMA else total


@kernel
def sweep(
    variables: ndarray,
    expected: ndarray,
    picture: ndarray,
    trust: ndarray,
    weights: tuple[ndarray, ndarray],
    ranges: ndarray,
    constants: tuple[float, float, float],
    moments: ndarray,
    temperature: float,
    seed: int,
) -> None:
    """Update every variable once, and `expected` (E) with them. `trust` is 1 / 2ω², or 0 where a sample is missing.

    At a temperature above 0 each is drawn from its conditional, by slice sampling. At 0 it takes the best of
    three values, a step apart that follows its moving `moments` (eq. 18).
    """
    np.random.seed(seed)
    channels, height, width = picture.shape
    blur = float32(constants[0])
    compatibility = constants[1]
    sigma_shape = constants[2]
    blanket = np.zeros((2, channels, 9))
    shares = np.empty(9)
    steps = np.empty(9, float32)
    for y in range(height):
        for x in range(width):
            facet = variables[y, x]
            sample_profile(facet, blur, steps)
            for n in range(9):
                w = shares[n] = weights[0][n // 3, y] * weights[1][n % 3, x]  # 0 outside the picture
                j, i = min(max(y + n // 3 - 1, 0), height - 1), min(max(x + n % 3 - 1, 0), width - 1)
                for c in range(channels):
                    expected[c, j, i] -= w * value_at(facet, steps, c, channels, n)
                    others = expected[c, j, i]
                    blanket[0, c, n] = w * (trust[c, j, i] * w + compatibility * (1 - w))
                    blanket[1, c, n] = w * (trust[c, j, i] * (picture[c, j, i] - others) + compatibility * others)
            for v in range(len(facet)):
                old, low, high = facet[v], ranges[v, 0], ranges[v, 1]
                if v == THETA:  # a circle has no ends, so any full turn around the old value will do
                    low = old - 2 * np.pi * (np.random.random() if temperature else 0.5)
                    high = low + 2 * np.pi
                if v == SIDES:
                    sample_profile(facet, blur, steps)
                level = energy(facet, v, blanket, steps, blur, sigma_shape)
                if temperature:
                    level += temperature * np.random.exponential()
                    while high - low > 1e-9:
                        facet[v] = np.random.uniform(low, high)
                        if energy(facet, v, blanket, steps, blur, sigma_shape) <= level:
                            break
                        low, high = (facet[v], high) if facet[v] < old else (low, facet[v])
                else:
                    mean, square, best = moments[0, y, x, v], moments[1, y, x, v], old
                    step = np.sqrt(max(square - mean * mean, 0))
                    for candidate in (min(old + step, high), max(old - step, low)):
                        facet[v] = candidate
                        cost = energy(facet, v, blanket, steps, blur, sigma_shape)
                        best, level = (candidate, cost) if cost < level else (best, level)
                    facet[v] = best
                    moments[0, y, x, v] = MEMORY * mean + (1 - MEMORY) * best
                    moments[1, y, x, v] = MEMORY * square + (1 - MEMORY) * best * best
            for n in range(9):
                j, i = min(max(y + n // 3 - 1, 0), height - 1), min(max(x + n % 3 - 1, 0), width - 1)
                for c in range(channels):
                    expected[c, j, i] += shares[n] * value_at(facet, steps, c, channels, n)


def chain(
    model: EdgeModel, picture: ndarray, known: ndarray, start: ndarray, temperatures: Iterable[float], seed: int = 0
) -> Iterator[ndarray]:
    """The state after each sweep. Temperatures of 1 sample the posterior, and falling ones relax to a mode."""
    variables = to_variables(start)
    expected = expected_capture(start, model.capture_blur).astype(float)
    ranges = variable_ranges(model, len(picture))
    variables[..., OFFSET:] = variables[..., OFFSET:].clip(*ranges[OFFSET:].T)
    moments = np.array([variables, variables**2 + FIRST_STEP**2])
    rng = np.random.default_rng(seed)
    trust = known / (2 * model.omega**2)
    weights = spline_weights(picture.shape[1]), spline_weights(picture.shape[2])
    constants = float(model.capture_blur), 1 / (2 * model.gamma**2), float(model.sigma_shape)
    for temperature in temperatures:
        turn = int(rng.integers(1 << 31))
        sweep(variables, expected, picture, trust, weights, ranges, constants, moments, float(temperature), turn)
        yield to_state(variables)


def coordinate_search(model: EdgeModel, picture: ndarray, known: ndarray, iterations: int) -> Iterator[ndarray]:
    """The deterministic variant, from the start of eq. 17."""
    return chain(model, picture, known, first_facets(picture), [0] * iterations)
