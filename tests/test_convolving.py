"""The networks' kernels against a few plain lines."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from bei_studio.priors.learned.layers import Block, Conv, Level, widened

SEEDED = settings(max_examples=25, deadline=None, derandomize=True)


def plain(x, weight, stride=1, padding=0):
    windows = sliding_window_view(np.pad(x, [(padding,) * 2] * 2 + [(0, 0)]), weight.shape[2:], (0, 1))
    return np.tensordot(windows[::stride, ::stride], weight, ((2, 3, 4), (1, 2, 3)))


def random(rng, *shape):
    return rng.normal(0, 0.1, shape).astype(np.float32)


@SEEDED
@given(
    st.integers(4, 9), st.integers(4, 40), st.integers(1, 7), st.integers(1, 40), st.integers(1, 4), st.integers(1, 2)
)
def test_a_convolution_of_any_shape(height, width, channels, count, side, stride):
    rng = np.random.default_rng(width)
    x, weight, bias = random(rng, height, width, channels), random(rng, count, channels, side, side), random(rng, count)
    conv = Conv(weight, bias, reads_picture=True)
    assert conv(x, stride) == pytest.approx(widened(plain(x, weight, stride) + bias, 2), abs=1e-5)
    if side == 1:
        assert conv.planes(x) == pytest.approx(np.moveaxis(plain(x, weight) + bias, 2, 0), abs=1e-5)


@SEEDED
@given(st.integers(1, 5), st.integers(1, 55), st.sampled_from([16, 40, 64]), st.booleans())
def test_a_winograd_block(down, across, width, is_gated):
    rng = np.random.default_rng(across)
    x, gate = (random(rng, 4 * down, 4 * across, width) for _ in range(2))
    first, second, bias = random(rng, width, width, 3, 3), random(rng, width, width, 3, 3), random(rng, width)
    hidden = np.maximum(plain(x, first, padding=1) - abs(bias), 0) * (gate if is_gated else 1)
    own = widened(x, 2)
    Block({"first.weight": first, "second.weight": second, "first.bias": bias}).run(
        own, widened(gate, 2) if is_gated else None
    )
    assert abs(own - widened(x + plain(hidden, second, padding=1), 2)).max() < 1e-4


def test_a_level_goes_down_and_shuffles_its_pixels_back_up():
    rng = np.random.default_rng(0)
    x, down, up = random(rng, 8, 28, 16), random(rng, 40, 16, 2, 2), random(rng, 64, 40, 1, 1)
    shuffled = plain(plain(x, down, 2), up).reshape(4, 14, 16, 2, 2).transpose(0, 3, 1, 4, 2).reshape(x.shape)
    assert Level({"down.weight": down, "up.weight": up}).run(x.copy()) == pytest.approx(x + shuffled, abs=1e-5)
