"""The networks' convolutions. Features are (H, W, C), and C is a multiple of `LANES` wherever it is written.

A residual block runs as two Winograd F(4×4, 3×3) convolutions, which take a quarter of the multiplications (Lavin and
Gray, "Fast Algorithms for Convolutional Neural Networks": Y = Aᵀ [(G g Gᵀ) ⊙ (Bᵀ d B)] A). It goes down the picture
four rows at a time, so that nothing between the two leaves the cache.
"""

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.kernels import kernel, part
from bei_studio.imaging.vectors import LANES, ROWS, Vector, accumulated, load, splat, store, sums_from, transposed
from bei_studio.priors.learned.memory import aligned

G = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
POINTS = 36  # of a transformed patch
DEPTH = 37 * LANES  # room for one place's inputs to a plain convolution, and a vector more
CHUNK = 24  # patches that are transformed at once; a multiple of ROWS
RING = 12  # rows of hidden features: a strip, and one on either side


def packed(filters: ndarray) -> ndarray:
    """(…, K, N) as (…, N / LANES, K, LANES), the order in which they are read."""
    *outer, depth, count = filters.shape
    out = aligned(*outer, count // LANES, depth, LANES)
    out[:] = filters.reshape(*outer, depth, -1, LANES).swapaxes(-2, -3)
    return out


def transformed(filters: ndarray) -> ndarray:
    """(3, 3, C, C) for `run_block`."""
    points = np.einsum("pk,kn->pn", np.kron(G, G).astype(float32), filters.reshape(9, -1))
    return packed(points.reshape(POINTS, *filters.shape[2:]))


@kernel
def convolve(x: ndarray, filters: ndarray, bias: ndarray, side: int, stride: int, out: ndarray, adds: bool) -> None:
    """With no padding. `out` is (H, P, W, N): the P × N results of a place go to P rows."""
    height, phases, width, count = out.shape
    run, groups, flat = side * x.shape[2], count // LANES, x.reshape(-1)
    # Each place's inputs are copied to a row of a constant length, since any other would take a register for each.
    inputs = np.zeros(ROWS * DEPTH, float32)
    for y in range(height):
        for start in range(0, width, ROWS):
            places = min(ROWS, width - start)
            for row in range(side):
                for r in range(places):
                    at, to = (
                        ((y * stride + row) * x.shape[1] + (start + r) * stride) * x.shape[2],
                        r * DEPTH + row * run,
                    )
                    if at + run + LANES <= len(flat):
                        for k in range(0, run, LANES):
                            store(inputs, to + k, load(flat, at + k))
                    else:
                        for k in range(run):
                            inputs[to + k] = flat[at + k]
            for group in range(phases * groups):
                sums = sums_from(load(bias, group * LANES))
                for k in range(side * run):
                    sums = accumulated(sums, inputs, k, DEPTH, load(filters, (group * side * run + k) * LANES))
                to = ((y * phases + group // groups) * width + start) * count + group % groups * LANES
                for r in range(ROWS):
                    if r < places:
                        store(out, to + r * count, sums[r] + load(out, to + r * count) if adds else sums[r])


@part
def spread(a: Vector, b: Vector, c: Vector, d: Vector, e: Vector, f: Vector, out: ndarray, at: int, step: int) -> None:
    """Bᵀ, on six vectors."""
    even, odd, near, far = e - 4 * c, d - 4 * b, e - c, d - b
    store(out, at, 4 * a + (e - 5 * c))
    store(out, at + step, even + odd)
    store(out, at + 2 * step, even - odd)
    store(out, at + 3 * step, near + 2 * far)
    store(out, at + 4 * step, near - 2 * far)
    store(out, at + 5 * step, 4 * b + (f - 5 * d))


@part
def gathered(x: ndarray, at: int, step: int) -> tuple[Vector, Vector, Vector, Vector]:
    """Aᵀ, on six vectors."""
    b, c, d, e = load(x, at + step), load(x, at + 2 * step), load(x, at + 3 * step), load(x, at + 4 * step)
    even, odd, far_even, far_odd = b + c, b - c, d + e, d - e
    last = odd + 8 * far_odd + load(x, at + 5 * step)
    return load(x, at) + even + far_even, odd + 2 * far_odd, even + 4 * far_even, last


@part
def enter(x: ndarray, top: int, height: int, start: int, count: int, points: ndarray, halfway: ndarray) -> None:
    """Transform `count` patches of the strip at `top`. The rows of `x` may be a ring. Beyond the picture are zeros."""
    rows, width, channels = x.shape
    line, step = width * channels, points.shape[1]
    above, own, below = max(top - 1, 0) % rows * line, top % rows * line, min(top + 4, height - 1) % rows * line
    has_above, has_below = splat(top > 0), splat(top + 4 < height)
    for patch in range(count):
        left = 4 * (start + patch)
        for group in range(0, channels, LANES):
            for i in range(6):
                at = min(max(left + i - 1, 0), width - 1) * channels + group
                a, b, c = load(x, above + at) * has_above, load(x, own + at), load(x, own + line + at)
                d, e, f = load(x, own + 2 * line + at), load(x, own + 3 * line + at), load(x, below + at) * has_below
                spread(a, b, c, d, e, f, halfway, i * LANES, 6 * LANES)
            for j in range(6):
                at = 6 * j * LANES
                a, b, c = load(halfway, at) * splat(left > 0), load(halfway, at + LANES), load(halfway, at + 2 * LANES)
                d, e, f = load(halfway, at + 3 * LANES), load(halfway, at + 4 * LANES), load(halfway, at + 5 * LANES)
                to = 6 * j * step + group * CHUNK + patch * LANES
                spread(a, b, c, d, e, f * splat(left + 4 < width), points, to, step)


@part
def multiply(points: ndarray, filters: ndarray, count: int, products: ndarray) -> None:
    channels, step = filters.shape[2], points.shape[1]
    for point in range(POINTS):
        for group in range(0, channels, LANES):
            for patch in range(0, count, ROWS):
                sums = sums_from(splat(0))
                for source in range(0, channels, LANES):
                    at = point * step + source * CHUNK + patch * LANES
                    first = (point * channels + group) * channels + source * LANES
                    for k in range(LANES):
                        sums = accumulated(sums, points, at + k, LANES, load(filters, first + k * LANES))
                for r in range(ROWS):
                    store(products, point * step + group * CHUNK + (patch + r) * LANES, sums[r])


@part
def leave(
    products: ndarray,
    top: int,
    start: int,
    count: int,
    out: ndarray,
    halfway: ndarray,
    threshold: ndarray,
    gate: ndarray,
) -> None:
    """Transform back. With a `threshold`, `out` gets what lies above it, times the `gate`; without, it is added to."""
    rows, width, channels = out.shape
    step, gate_step = products.shape[1], channels * (len(gate) > 1)
    for patch in range(count):
        for group in range(0, channels, LANES):
            for i in range(6):
                column = gathered(products, i * step + group * CHUNK + patch * LANES, 6 * step)
                for j in range(4):
                    store(halfway, (6 * j + i) * LANES, column[j])
            for j in range(4):
                row, left = gathered(halfway, 6 * j * LANES, LANES), 4 * (start + patch)
                to = ((top % rows + j) * width + left) * channels + group
                gate_at = ((top + j) * width + left) * gate_step + group
                for i in range(4):
                    if len(threshold):
                        value = max(row[i] - load(threshold, group), 0) * load(gate, gate_at + i * gate_step)
                    else:
                        value = row[i] + load(out, to + i * channels)
                    store(out, to + i * channels, value)


@kernel
def block_in(x: ndarray, first: ndarray, second: ndarray, threshold: ndarray, gate: ndarray, scratch: tuple) -> None:
    hidden, points, products, halfway = scratch
    height, patches = len(x), x.shape[1] // 4
    for strip in range(0, height + 4, 4):
        # The second convolution follows a strip behind, where the first needs `x` no more.
        for top, source, filters, out, least in (
            (strip, x, first, hidden, threshold),
            (strip - 4, hidden, second, x, threshold[:0]),
        ):
            for start in range(0, patches if 0 <= top < height else 0, CHUNK):
                count = min(CHUNK, patches - start)
                enter(source, top, height, start, count, points, halfway)
                multiply(points, filters, count, products)
                leave(products, top, start, count, out, halfway, least, gate)


def run_block(x: ndarray, first: ndarray, second: ndarray, threshold: ndarray, gate: ndarray) -> None:
    """x += second(max(first(x) - threshold, 0) × gate). The gate is (1, 1, C) or has the shape of x."""
    height, width, channels = x.shape
    assert not height % 4 and not width % 4 and first.shape[2] == channels and gate.shape in (x.shape, (1, 1, channels))
    # One vector more, so that the points do not all fall into the same few sets of the cache.
    points, products = aligned(2, POINTS, channels * CHUNK + LANES)
    points.fill(0)  # what lies past the last patch is multiplied too, and denormal numbers are slow
    block_in(
        x, first, second, threshold, gate, (aligned(RING, width, channels), points, products, aligned(POINTS, LANES))
    )


@kernel
def project(x: ndarray, filters: ndarray, bias: ndarray, out: ndarray) -> None:
    """A 1×1 convolution into the planes `out`. `x` is at least a vector wide."""
    count, height, width = out.shape
    line = np.empty((1, 1, width, len(bias)), float32)
    one = line.shape[0]  # a literal would have `convolve` compiled once more
    for y in range(height):
        convolve(x[y : y + 1], filters, bias, one, one, line, one < 0)
        for first in range(0, count, LANES):
            for wanted in range(0, width, LANES):
                left = min(wanted, width - LANES)
                columns = transposed(line, left * len(bias) + first, len(bias))
                for c in range(LANES):
                    if first + c < count:
                        store(out, ((first + c) * height + y) * width + left, columns[c])
