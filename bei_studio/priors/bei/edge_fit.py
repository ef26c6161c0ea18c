"""The fast solver for the model of Toronto et al.

Capture (eq. 14) and compatibility (eq. 13) couple each facet to its neighbours. A latent target picture T
uncouples them: each facet fits its own 3x3 of T, then T moves until the expected capture E (eq. 11) explains
the picture I.
"""

from collections.abc import Iterator

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.kernels import HALF, ONE, ZERO, clamp, erf, inlined, kernel
from bei_studio.priors.bei.edge_model import (
    COS,
    MAX_OFFSET,
    OFFSET,
    SIDES,
    SIGMA,
    SIN,
    EdgeModel,
    first_facets,
    spline_weights,
)

BLOCK = 144  # facets worked on at once: scratch rows stay in cache, and off each other's cache sets
WEIGHT, PROFILE, PULL, SLOPES = range(4)  # rows of `taps`, per pixel of a 3x3; the slopes are by θ, d and σ
NARROWING, PER_WEIGHT, MEAN, PER_VARIANCE, ENERGY, BASE, CONTRAST = range(7)  # rows of `fit`, per facet
MOMENTUM, RATE, DAMPING = np.array([0.2, 1.2, 0.4], float32)
RIDGE, FAINT = np.array([1e-2, 1e-6], float32)  # keep a facet still when it sees no edge, or no contrast
STEP_LIMITS = tuple(np.array([0.4, 0.4, 0.3], float32))  # θ, d, σ
MIN_SIGMA, MAX_SIGMA = np.array([0.15, 1], float32)


@inlined
def geometry_rows(facets: ndarray, y: int, start: int) -> tuple[ndarray, ...]:
    return facets[COS, y, start:], facets[SIN, y, start:], facets[OFFSET, y, start:], facets[SIGMA, y, start:]


@inlined
def sample_edges(
    facets: ndarray,
    y: int,
    start: int,
    count: int,
    wy: ndarray,
    wx: ndarray,
    blur: float32,
    taps: ndarray,
    fit: ndarray,
) -> None:
    """The profile t (eq. 7) and its slopes at the nine taps, and the weighted mean and variance of t."""
    cos, sin, offset, sigma = geometry_rows(facets, y, start)
    for x in range(count):
        fit[NARROWING, x] = np.sqrt(HALF / (sigma[x] * sigma[x] + blur * blur))  # eq. 15
    for j in range(3):
        for i in range(3):
            dx = float32(i - 1)
            dy = float32(j - 1)
            tap = taps[3 * j + i]
            across = wx[i, start:]
            down = wy[j, y]
            for x in range(count):
                narrowing = fit[NARROWING, x]
                z = (dx * cos[x] + dy * sin[x] - offset[x]) * narrowing
                # Roughly 2 exp(-z²) / √π: it only steers a damped step.
                slope = float32(1.128) * max(ONE - z * z * float32(1 / 16), ZERO) ** 16 * narrowing
                tap[WEIGHT, x] = across[x] * down
                tap[PROFILE, x] = erf(z)
                tap[PULL, x] = ZERO
                tap[SLOPES, x] = slope * (dy * cos[x] - dx * sin[x])
                tap[SLOPES + 1, x] = -slope
                tap[SLOPES + 2, x] = -slope * z * narrowing * (sigma[x] + sigma[x])
    for x in range(count):
        total = first = second = ZERO
        for n in range(9):
            w, t = taps[n, WEIGHT, x], taps[n, PROFILE, x]
            total, first, second = total + w, first + w * t, second + w * t * t
        mean = first / total
        fit[PER_WEIGHT, x], fit[MEAN, x], fit[ENERGY, x] = ONE / total, mean, ZERO
        fit[PER_VARIANCE, x] = ONE / (second / total - mean * mean + RIDGE)


@inlined
def fit_sides(
    facets: ndarray,
    y: int,
    start: int,
    count: int,
    target: ndarray,
    misfit: ndarray,
    low: float32,
    high: float32,
    taps: ndarray,
    fit: ndarray,
) -> None:
    """v+ and v- by least squares. What they leave unexplained goes to `misfit` and pulls on the geometry."""
    for c in range(len(target)):
        bases = facets[SIDES + c, y, start:]
        contrasts = facets[SIDES + len(target) + c, y, start:]
        rows = target[c, y, start:], target[c, y + 1, start:], target[c, y + 2, start:]
        for x in range(count):
            centre, level, covariance = rows[1][x + 1], ZERO, ZERO
            for j in range(3):
                for i in range(3):
                    rise = taps[3 * j + i, WEIGHT, x] * (rows[j][x + i] - centre)  # exactly zero where flat
                    level, covariance = level + rise, covariance + rise * taps[3 * j + i, PROFILE, x]
            contrast = (covariance - level * fit[MEAN, x]) * fit[PER_WEIGHT, x] * fit[PER_VARIANCE, x]
            base = centre + (level * fit[PER_WEIGHT, x] - contrast * fit[MEAN, x])
            plus = clamp(base + contrast, low, high)
            minus = clamp(base - contrast, low, high)
            fit[BASE, x], fit[CONTRAST, x] = HALF * (plus + minus), HALF * (plus - minus)
        for x in range(count):
            fit[ENERGY, x] += fit[CONTRAST, x] * fit[CONTRAST, x]
            bases[x], contrasts[x] = fit[BASE, x], fit[CONTRAST, x]
        for j in range(3):
            for i in range(3):
                tap, near, out = taps[3 * j + i], target[c, y + j, start + i :], misfit[c, y + j, start + i :]
                for x in range(count):
                    residual = tap[WEIGHT, x] * (near[x] - fit[BASE, x] - fit[CONTRAST, x] * tap[PROFILE, x])
                    out[x] += residual
                    tap[PULL, x] += fit[CONTRAST, x] * residual


@inlined
def step_geometry(facets: ndarray, y: int, start: int, count: int, taps: ndarray, fit: ndarray, steps: ndarray) -> None:
    """A diagonal damped Gauss-Newton step. The sides absorb any change along 1 and t, so curvature omits those."""
    for p in range(3):
        limit = STEP_LIMITS[p]
        for x in range(count):
            pull = mean = square = along = ZERO
            for n in range(9):
                slope = taps[n, SLOPES + p, x]
                weighted = slope * taps[n, WEIGHT, x]
                pull, mean = pull + slope * taps[n, PULL, x], mean + weighted
                square, along = square + weighted * slope, along + weighted * taps[n, PROFILE, x]
            along -= mean * fit[MEAN, x]
            curvature = square - (mean * mean + along * along * fit[PER_VARIANCE, x]) * fit[PER_WEIGHT, x]
            steps[p, x] = clamp(pull / (fit[ENERGY, x] * (curvature + DAMPING) + FAINT), -limit, limit)
    cos, sin, offset, sigma = geometry_rows(facets, y, start)
    for x in range(count):
        # Turn by moving along the tangent, since sin and cos do not vectorise.
        nx, ny = cos[x] - steps[0, x] * sin[x], sin[x] + steps[0, x] * cos[x]
        shrink = ONE / np.sqrt(nx * nx + ny * ny)
        cos[x], sin[x] = nx * shrink, ny * shrink
        offset[x] = clamp(offset[x] + steps[1, x], -MAX_OFFSET, MAX_OFFSET)
        sigma[x] = clamp(sigma[x] + steps[2, x], MIN_SIGMA, MAX_SIGMA)


@kernel
def fit_facets(
    facets: ndarray,
    target: ndarray,
    misfit: ndarray,
    wy: ndarray,
    wx: ndarray,
    blur: float32,
    low: float32,
    high: float32,
) -> None:
    """Refit every facet to `target`, and add its share of T - E to `misfit`. Both have a 1 px margin."""
    _, height, width = facets.shape
    taps = np.empty((9, 6, BLOCK), float32)
    fit = np.empty((7, BLOCK), float32)
    steps = np.empty((3, BLOCK), float32)
    for y in range(height):
        for start in range(0, width, BLOCK):
            count = min(BLOCK, width - start)
            sample_edges(facets, y, start, count, wy, wx, blur, taps, fit)
            fit_sides(facets, y, start, count, target, misfit, low, high, taps, fit)
            step_geometry(facets, y, start, count, taps, fit, steps)


@kernel
def move_target(
    picture: ndarray, known: ndarray, target: ndarray, velocity: ndarray, misfit: ndarray, compatibility: float32
) -> None:
    """Move T against the capture residual, or onto E where the picture is missing. Clears `misfit`."""
    rate = RATE / max(ONE, compatibility)
    for c in range(len(picture)):
        for y in range(picture.shape[1]):
            observed, seen, speeds = picture[c, y], known[c, y], velocity[c, y]
            targets, gaps = target[c, y + 1, 1:], misfit[c, y + 1, 1:]
            for x in range(len(observed)):
                t, gap = targets[x], gaps[x]
                speed = MOMENTUM * speeds[x] + rate * (observed[x] - t + gap - compatibility * gap)
                speeds[x] = speed
                gaps[x] = ZERO
                targets[x] = t + (speed if seen[x] else -gap)


def sweeps(model: EdgeModel, picture: ndarray, known: ndarray) -> Iterator[ndarray]:
    """The facets after each sweep, without end: one array, updated in place.

    Where `known` is false, `picture` holds a rough fill to start from.
    """
    _, height, width = picture.shape
    facets = first_facets(picture)
    target = np.pad(picture, ((0, 0), (1, 1), (1, 1)), "edge")
    velocity, misfit = np.zeros_like(picture), np.zeros_like(target)
    weights = spline_weights(height), spline_weights(width)
    while True:
        fit_facets(facets, target, misfit, *weights, *np.array([model.capture_blur, *model.limits], float32))
        move_target(picture, known, target, velocity, misfit, float32((model.omega / model.gamma) ** 2))
        yield facets
