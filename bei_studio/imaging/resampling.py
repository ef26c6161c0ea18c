"""Separable linear filters: interpolation, reduction and their adjoints; and a maximum filter."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.kernels import ZERO, inlined, kernel

PHASES = 256  # places between two samples at which a filter is tabulated


class Filter(NamedTuple):
    shape: Callable[[ndarray], ndarray]
    radius: float


NEAREST = Filter(lambda x: 1.0 * ((x > -0.5) & (x <= 0.5)), 1)
LINEAR = Filter(lambda x: np.maximum(1 - abs(x), 0), 1)
GAUSSIAN = Filter(lambda x: np.exp(-x * x / 2), 3)
CUBIC = Filter(
    lambda x: np.where((a := abs(x)) < 1, (1.5 * a - 2.5) * a * a + 1, (1 - a) * (2 - a).clip(0) ** 2 / 2), 2
)
LANCZOS = Filter(lambda x: np.sinc(x) * np.sinc(x / 3) * (abs(x) < 3), 3)


class Taps(NamedTuple):
    """Along one axis, output i is the sum of weight[i] × input[inputs[i]]."""

    inputs: ndarray
    weight: ndarray
    total: ndarray  # of each output's weights; exactly 1 for an average, so that flat stays flat


def taps(places: ndarray, side: int, filter: Filter, stretch: float = 1) -> Taps:
    """Averages around `places` of an axis of `side` samples, which repeats its ends."""
    reach = int(np.ceil(filter.radius * stretch))
    index = np.floor(places)[:, None] + np.arange(1 - reach, reach + 1)
    weight = filter.shape((index - places[:, None]) / stretch)
    weight /= weight.sum(1, keepdims=True)
    return Taps(index.clip(0, side - 1).astype(np.uint32), weight.astype(float32), np.ones(len(places), float32))


def transposed(forward: Taps, side: int) -> Taps:
    """The adjoint of `forward`, whose input has `side` samples."""
    outputs, slots = np.nonzero(forward.weight)
    inputs = forward.inputs[outputs, slots].astype(np.intp)
    order = np.argsort(inputs, kind="stable")
    outputs, slots, inputs = outputs[order], slots[order], inputs[order]
    rank = np.arange(len(inputs)) - np.searchsorted(inputs, inputs)
    index = np.zeros((side, rank.max() + 1), np.uint32)
    weight = np.zeros((side, rank.max() + 1), float32)
    index[inputs, rank], weight[inputs, rank] = outputs, forward.weight[outputs, slots]
    return Taps(index, weight, weight.sum(1))


@kernel
def mix_rows(planes: ndarray, index: ndarray, weight: ndarray, total: ndarray) -> ndarray:
    out = np.empty((len(planes), len(index), planes.shape[2]), float32)
    for c in range(len(planes)):
        for y in range(len(index)):
            line, first, whole = out[c, y], planes[c, index[y, 0]], total[y]
            for x in range(len(line)):
                line[x] = whole * first[x]
            for tap in range(1, index.shape[1]):
                row, share = planes[c, index[y, tap]], weight[y, tap]
                for x in range(len(line)):
                    line[x] += share * (row[x] - first[x])
    return out


@kernel
def mix_columns(planes: ndarray, top: int, bottom: int, index: ndarray, weight: ndarray, total: ndarray) -> ndarray:
    out = np.empty((len(planes), bottom - top, len(index)), float32)
    for c in range(len(planes)):
        for y in range(bottom - top):
            line, row = out[c, y], planes[c, top + y]
            for x in range(len(line)):
                first = row[index[x, 0]]
                value = total[x] * first
                for tap in range(1, index.shape[1]):
                    value += weight[x, tap] * (row[index[x, tap]] - first)
                line[x] = value
    return out


def resample(planes: ndarray, rows: Taps, columns: Taps) -> ndarray:
    """Filter contiguous float32 (C, H, W) `planes`. Columns do not vectorise, so they go where rows are fewest."""
    top = int(rows.inputs.min())
    bottom = int(rows.inputs.max()) + 1
    if len(rows.inputs) < bottom - top - 2 * rows.inputs.shape[1]:
        return mix_columns(mix_rows(planes, *rows), 0, len(rows.inputs), *columns)
    return mix_rows(mix_columns(planes, top, bottom, *columns), rows.inputs - top, rows.weight, rows.total)


def sampled(
    planes: ndarray, rows: ndarray, columns: ndarray, filter: Filter, stretch: tuple[float, float] = (1, 1)
) -> ndarray:
    """`planes` at the places `rows` × `columns`. `stretch` widens the filter across and down."""
    _, height, width = planes.shape
    return resample(planes, taps(rows, height, filter, stretch[1]), taps(columns, width, filter, stretch[0]))


def smoothed(planes: ndarray, spread: float) -> ndarray:
    _, height, width = planes.shape
    return sampled(planes, np.arange(height), np.arange(width), GAUSSIAN, (spread, spread))


def sampled_at(
    planes: ndarray, rows: ndarray, columns: ndarray, filter: Filter, stretch: tuple[float, float] = (1, 1)
) -> ndarray:
    """`sampled` at places that form no lattice: (C, 1, N), for N rows each with its own column."""
    phases = np.arange(PHASES + 2) / PHASES
    across, down = (taps(phases % 1, 1, filter, each).weight for each in stretch)
    for weights in (across, down):  # a whole phase is the next sample's first
        weights[PHASES:] = np.roll(weights[0], 1)
    return mix_places(planes, rows.astype(float32, copy=False), columns.astype(float32, copy=False), across, down)


@inlined
def weigh(table: ndarray, place: float32, side: int, weight: ndarray, index: ndarray) -> None:
    whole = int(np.floor(place))
    phase = (place - float32(whole)) * float32(PHASES)
    row = int(phase)
    for tap in range(len(weight)):
        weight[tap] = table[row, tap] + (phase - float32(row)) * (table[row + 1, tap] - table[row, tap])
        index[tap] = min(max(whole + 1 - len(weight) // 2 + tap, 0), side - 1)


@kernel
def mix_places(planes: ndarray, rows: ndarray, columns: ndarray, across: ndarray, down: ndarray) -> ndarray:
    """`across` and `down` hold the weights at each phase."""
    count, height, width = planes.shape
    out = np.empty((count, 1, len(rows)), float32)
    wx, wy = across[0].copy(), down[0].copy()
    xs, ys = np.empty(len(wx), np.uint32), np.empty(len(wy), np.uint32)
    for n in range(len(rows)):
        weigh(across, columns[n], width, wx, xs)
        weigh(down, rows[n], height, wy, ys)
        for c in range(count):
            first, rise = planes[c, ys[len(ys) // 2 - 1], xs[len(xs) // 2 - 1]], ZERO
            for j in range(len(ys)):
                line = ZERO
                for i in range(len(xs)):
                    line += wx[i] * (planes[c, ys[j], xs[i]] - first)
                rise += wy[j] * line
            out[c, 0, n] = first + rise
    return out


@kernel
def spread_maximum(plane: ndarray, reach: int) -> ndarray:
    """The largest value within `reach` of each place, of a plane that is nowhere negative."""
    height, width = plane.shape
    out = np.zeros_like(plane)
    line = np.zeros(width + 2 * reach, float32)
    for y in range(height):
        line[:] = 0
        middle, result = line[reach:], out[y]
        for j in range(max(y - reach, 0), min(y + reach + 1, height)):
            row = plane[j]
            for x in range(width):
                middle[x] = max(middle[x], row[x])
        for i in range(2 * reach + 1):
            shifted = line[i:]
            for x in range(width):
                result[x] = max(result[x], shifted[x])
    return out
