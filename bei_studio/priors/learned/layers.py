"""The parts of the networks, made from weights under the names that `training/networks.py` gives them."""

from collections.abc import Sequence

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.vectors import LANES
from bei_studio.priors.learned.convolving import DEPTH, convolve, packed, project, run_block, transformed
from bei_studio.priors.learned.memory import aligned

Weights = dict[str, ndarray]
STEM_GAIN = 8.0  # pixels differ by far less than 1, and features should not
SHIFT_GAIN = 0.3


def under(weights: Weights, name: str) -> Weights:
    return {key.removeprefix(f"{name}."): value for key, value in weights.items() if key.startswith(f"{name}.")}


def listed(weights: Weights, name: str) -> list[Weights]:
    return [each for number in range(len(weights)) if (each := under(weights, f"{name}.{number}"))]


def widened(values: ndarray, *axes: int) -> ndarray:
    """With zeros, up to whole vectors along these axes."""
    return np.pad(values, [(0, -side % LANES * (axis in axes)) for axis, side in enumerate(values.shape)])


def pixel_major(planes: ndarray) -> ndarray:
    return np.stack(list(planes), 2, dtype=float32)


class Conv:
    """`weight` is (out, in, side, side). It reads features, unless it `reads_picture`: that has no spare channels."""

    def __init__(self, weight: ndarray, bias: ndarray | None = None, reads_picture: bool = False) -> None:
        self.count, self.side = len(weight), weight.shape[2]
        weight = widened(weight, 0) if reads_picture else widened(weight, 0, 1)
        self.filters = packed(weight.transpose(2, 3, 1, 0).reshape(-1, len(weight)))
        assert self.filters.shape[1] + LANES <= DEPTH
        self.bias = widened(np.zeros(self.count, float32) if bias is None else bias, 0)

    def __call__(self, x: ndarray, stride: int = 1, padding: str | None = None) -> ndarray:
        """`padding` is one pixel, in a mode of `np.pad`."""
        x = np.pad(x, ((1, 1), (1, 1), (0, 0)), padding) if padding else x  # type: ignore[call-overload]
        out = aligned(*((side - self.side) // stride + 1 for side in x.shape[:2]), len(self.bias))
        self.run(x, stride, out[:, None], adds=False)
        return out

    def run(self, x: ndarray, stride: int, out: ndarray, adds: bool) -> None:
        assert self.filters.shape[1] == self.side**2 * x.shape[2] and out[0, :, 0].size == len(self.bias)
        assert x.flags.c_contiguous and out.flags.c_contiguous and x.dtype == float32
        assert all((out.shape[2 * axis] - 1) * stride + self.side <= x.shape[axis] for axis in (0, 1))
        convolve(x, self.filters, self.bias, self.side, stride, out, adds)

    def planes(self, x: ndarray) -> ndarray:
        """Of a 1×1 convolution: its result as (C, H, W)."""
        if x.shape[1] < LANES:
            return np.moveaxis(self(x)[..., : self.count], 2, 0).copy()
        assert x.shape[2] == self.filters.shape[1]
        out = aligned(self.count, *x.shape[:2])
        project(x, self.filters, self.bias, out)
        return out


def balanced(weight: ndarray) -> ndarray:
    return STEM_GAIN * (weight - weight.mean((2, 3), keepdims=True))


class Block:
    def __init__(self, weights: Weights) -> None:
        self.first, self.second = (
            transformed(widened(weights[f"{name}.weight"], 0, 1).transpose(2, 3, 1, 0)) for name in ("first", "second")
        )
        self.bias, self.tune = widened(weights["first.bias"], 0), weights.get("tune.weight")

    def run(self, x: ndarray, guide: ndarray | None) -> None:
        """`guide` is the code of the flaws if the block is tuned, and otherwise a gate for each of its features."""
        bias, gate = self.bias, np.ones((1, 1, len(self.bias)), float32) if guide is None else guide
        if self.tune is not None:
            shift, gain = (self.tune @ gate).reshape(2, -1)
            bias, gate = bias + SHIFT_GAIN * shift, (1 + gain).reshape(1, 1, -1)
        run_block(x, self.first, self.second, abs(bias), gate)


class Level:
    """Of a U-Net, with all that are coarser."""

    def __init__(self, weights: Weights) -> None:
        self.before, self.after = (list(map(Block, listed(weights, name))) for name in ("before", "after"))
        self.inner = Level(under(weights, "inner")) if "down.weight" in weights else None
        if self.inner:
            self.down, up = Conv(weights["down.weight"]), weights["up.weight"]
            # Each of a place's four pixels in turn, so that the pixel shuffle is only where they are written.
            up = widened(up.reshape(-1, 4, up.shape[1]), 0).swapaxes(0, 1)
            self.up = Conv(up.reshape(-1, up.shape[2], 1, 1))

    def run(self, x: ndarray, guides: Sequence[ndarray] = (), looks: Sequence[ndarray] = ()) -> ndarray:
        """In place. `guides` go to the blocks, one a level; `looks` are added to the coarser levels' inputs."""
        guide = guides[0] if guides else None
        for block in self.before:
            block.run(x, guide)
        if self.inner:
            height, width = len(x) // 2, x.shape[1] // 2
            inner = looks[0] if looks else aligned(height, width, len(self.down.bias))
            self.down.run(x, 2, inner[:, None], adds=bool(looks))
            self.up.run(self.inner.run(inner, guides[1:], looks[1:]), 1, x.reshape(height, 2, width, -1), adds=True)
        for block in self.after:
            block.run(x, guide)
        return x
