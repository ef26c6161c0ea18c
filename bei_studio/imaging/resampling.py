"""Separable linear filters: interpolation, reduction and their adjoints."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.kernels import kernel


class Filter(NamedTuple):
    shape: Callable[[ndarray], ndarray]
    radius: float


NEAREST = Filter(lambda x: 1.0 * ((x > -0.5) & (x <= 0.5)), 1)
LINEAR = Filter(lambda x: np.maximum(1 - abs(x), 0), 1)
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


def pin_alpha(alpha: ndarray, source: ndarray, rows: ndarray, columns: ndarray, reach: tuple[float, float]) -> None:
    """Make `alpha` exactly 0 or 1 where all of the plane `source` within `reach` is, so that no ripple shows."""
    near = sampled(source[None], rows, columns, LINEAR, reach)[0]
    np.copyto(alpha, near, where=(near == 0) | (near == 1))
