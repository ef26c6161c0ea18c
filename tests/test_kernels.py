"""Each fast kernel against a few plain lines."""

import numpy as np
import pytest
from drawn import edge
from PIL import Image
from scipy import ndimage
from scipy.special import erf

from bei_studio.imaging import pixels
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.diffusion import diffuse, halve
from bei_studio.imaging.resampling import LANCZOS, sampled, sampled_at, spread_maximum
from bei_studio.priors.bei import edge_fit
from bei_studio.priors.bei.edge_model import EdgeModel, expected_capture, first_facets, spline_weights
from bei_studio.priors.bei.gibbs import prior_state
from bei_studio.priors.learned import memory
from bei_studio.scene import bayer
from bei_studio.scene.facets import Facets, draw, draw_scattered
from bei_studio.scene.places import rows_of


def plain_facets(colour, geometry, rows, columns, blur):
    picture = 0
    for j, i in np.ndindex(2, 2):
        y, x = (np.floor(rows) + j).astype(int), (np.floor(columns) + i).astype(int)
        dy, dx = (rows - y)[:, None], columns - x
        y0, x0 = y.clip(0, colour.shape[2] - 1), x.clip(0, colour.shape[3] - 1)
        near = colour[:, :, y0][..., x0]
        gx, gy, offset = geometry[:, :, y0][..., x0].swapaxes(0, 1)
        z = (gx * (columns - x0) + gy * (rows - y0)[:, None] + offset) / np.sqrt(2 + 2 * blur**2 * (gx**2 + gy**2))
        picture += (1 - abs(dy)) * (1 - abs(dx)) * (near[0] + (near[1:] * erf(z)[:, None]).sum(0))
    return picture


@pytest.mark.parametrize(("edges", "channels", "scale"), [(1, 3, 1), (4, 3, 1.5), (4, 1, 4), (1, 1, 7.3)])
def test_recapture_of_facets(edges, channels, scale):
    rng = np.random.default_rng(0)
    colour = rng.uniform(-0.5, 0.5, (1 + edges, channels, 9, 170)).astype(np.float32)
    geometry = rng.normal(0, 2, (edges, 3, 9, 170)).astype(np.float32)
    rows, columns = ((np.arange(int(side * scale)) + 0.5) / scale - 0.5 for side in (9, 170))
    rimmed = Facets(colour, geometry).cut(Box(-1, -1, 171, 10))
    fast = draw(rimmed.colour, rimmed.geometry, rows + 1, columns + 1, np.float32(0.2), (0,) * channels)
    np.testing.assert_allclose(fast, plain_facets(colour, geometry, rows, columns, 0.2), atol=3e-4)
    y, x = (at.ravel() for at in np.meshgrid(np.float32(rows + 1), np.float32(columns + 1), indexing="ij"))
    order = rng.permutation(len(y))
    scattered = draw_scattered(rimmed.colour, rimmed.geometry, y[order], x[order], np.float32(0.2), (0,) * channels)
    np.testing.assert_allclose(scattered[:, 0], fast.reshape(channels, -1)[:, order], atol=1e-4)


def test_expected_capture_is_the_spline_blend_of_nine_facets():
    state = prior_state(EdgeModel(), (1, 3, 3), np.random.default_rng(0))
    cos, sin, offset, sigma, base, contrast = state
    y, x = 1 - np.mgrid[:3, :3]
    values = base + contrast * erf((x * cos + y * sin - offset) / np.sqrt(2 * (sigma**2 + 1 / 9)))
    weights = np.outer([1, 6, 1], [1, 6, 1]) / 64
    assert expected_capture(state, 1 / 3)[0, 1, 1] == pytest.approx((weights * values).sum(), abs=2e-4)


def test_a_sweep_fits_the_sides_by_least_squares():
    picture = edge(0.5, 0.4, side=9)[0][None].astype(np.float32)
    state = first_facets(picture)
    target = np.pad(picture, ((0, 0), (1, 1), (1, 1)), "edge")
    cos, sin, _, sigma = state[:4, 4, 4].copy()
    weights = spline_weights(9)
    edge_fit.fit_facets(state, target, np.zeros_like(target), weights, weights, *np.float32([1 / 3, 0, 1]))
    y, x = np.mgrid[-1:2, -1:2]
    step = erf((x * cos + y * sin) / np.sqrt(2 * (sigma**2 + 1 / 9))).ravel()
    patch = picture[0, 3:6, 3:6].ravel()
    covariance = np.cov(step, patch, aweights=np.outer([1, 6, 1], [1, 6, 1]).ravel(), bias=True)
    assert state[5, 4, 4] == pytest.approx(covariance[0, 1] / (covariance[0, 0] + edge_fit.RIDGE), abs=1e-3)


def test_the_target_moves_against_the_residual_or_onto_the_scene():
    rng = np.random.default_rng(0)
    picture, velocity = rng.random((2, 1, 4, 5), np.float32)
    target, misfit = rng.random((2, 1, 6, 7), np.float32)
    known = rng.random((1, 4, 5)) < 0.7
    t, gap = (a[:, 1:-1, 1:-1].copy() for a in (target, misfit))
    speed = edge_fit.MOMENTUM * velocity + edge_fit.RATE * (picture - (t - gap) - gap / 9)
    edge_fit.move_target(picture, known, target, velocity, misfit, np.float32(1 / 9))
    np.testing.assert_allclose(target[:, 1:-1, 1:-1], np.where(known, t + speed, t - gap), atol=1e-6)


@pytest.mark.parametrize("side", [15, 100])
def test_resampling_is_lanczos(side):
    plane = np.random.default_rng(0).random((40, 40), np.float32)
    places = (np.arange(side) + 0.5) * 40 / side - 0.5
    stretch = max(40 / side, 1)
    theirs = np.asarray(Image.fromarray(plane).resize((side, side), Image.LANCZOS))
    inner = np.s_[side // 4 : -side // 4, side // 4 : -side // 4]  # the two treat the rim differently
    np.testing.assert_allclose(
        sampled(plane[None], places, places, LANCZOS, (stretch,) * 2)[0][inner], theirs[inner], atol=1e-5
    )
    y, x = (at.ravel() for at in np.meshgrid(places, places, indexing="ij"))
    scattered = sampled_at(plane[None], y, x, LANCZOS, (stretch,) * 2).reshape(side, side)
    np.testing.assert_allclose(scattered[inner], theirs[inner], atol=1e-4)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_interleaving_clips_and_rounds(channels):
    planes = np.random.default_rng(0).uniform(-0.2, 1.2, (channels, 3, 5)).astype(np.float32)
    out = np.zeros((4, 7, channels), np.uint8)
    wanted = np.moveaxis(planes.clip(0, 1) * 255, 0, 2).round()
    pixels.interleave(planes.reshape(channels, -1), out, rows_of(Box(2, 1, 7, 4)), *np.float32([255, 0, 1]))
    assert (out[1:, 2:] == wanted).all() and not out[0].any() and not out[:, :2].any()


def test_grain_is_white_and_has_the_deviation_asked_for():
    planes = np.zeros((1, 200, 200), np.float32)
    pixels.add_grain(planes.reshape(1, -1), rows_of(Box(5, 9, 205, 209)), np.float32(0.1))
    assert planes.std() == pytest.approx(0.1, rel=0.03) and abs(planes.mean()) < 0.002
    assert abs(np.corrcoef(planes[0, 1:].ravel(), planes[0, :-1].ravel())[0, 1]) < 0.02


def test_bilinear_demosaicing():
    planes = np.random.default_rng(0).random((3, 7, 8), np.float32)
    known = np.moveaxis(bayer.sampled_channels("GBRG", 7, 8), 2, 0).copy()
    sums = [
        ndimage.convolve(a, np.outer([1, 2, 1], [1, 2, 1])[None], mode="mirror") for a in (planes * known, 1.0 * known)
    ]
    np.testing.assert_allclose(bayer.interpolate(planes, known), np.where(known, planes, sums[0] / sums[1]), atol=1e-6)


def test_diffusion_averages_known_samples_only():
    rng = np.random.default_rng(0)
    plane = rng.random((6, 8), np.float32)
    known = rng.random((6, 8)) < 0.5
    sums, counts = (a.reshape(3, 2, 4, 2).sum((1, 3)) for a in (plane * known, known))
    np.testing.assert_allclose(halve(plane, known)[0], sums / np.maximum(counts, 1), atol=1e-6)
    filled = diffuse(np.where(known, plane, 99)[None], known)[0]
    assert (filled[known] == plane[known]).all() and plane[known].min() <= filled.min() <= filled.max() <= plane[
        known
    ].max()


def test_spread_maximum():
    plane = np.random.default_rng(0).random((7, 9), np.float32)
    assert (spread_maximum(plane, 2) == ndimage.maximum_filter(plane, 5)).all()


def test_a_large_buffer_is_lent_again_only_when_no_view_of_it_is_left():
    view = memory.aligned(memory.LARGE + 1)[:16]
    address, other = view.ctypes.data, memory.aligned(memory.LARGE + 1)
    assert address % 64 == 0 and other.ctypes.data != address
    del view
    assert memory.aligned(memory.LARGE + 1).ctypes.data == address
