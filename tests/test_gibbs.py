import numpy as np
import pytest
from drawn import edge, psnr, shapes
from PIL import Image
from scipy.special import erf

import bei_studio as bei
from bei_studio.priors.bei.edge_model import EdgeModel, first_facets
from bei_studio.priors.bei.gibbs import chain, to_variables


def test_the_samplers_moments_match_numerical_integration():
    """Two facets, so that compatibility counts. The integral is taken over a million draws from the prior."""
    model = EdgeModel(gamma=0.2, omega=0.15)
    picture = np.float32([[[0.85, 0.3]]])
    rng = np.random.default_rng(0)
    shape = 2, 1_000_000
    theta = rng.uniform(-np.pi, np.pi, shape)
    offset = rng.uniform(-3, 3, shape)
    sigma = rng.beta(1.6, 1, shape)
    plus, minus = rng.random((2, *shape))
    log_weight = 0
    for pixel in (0, 1):
        shares = np.c_[[6, 1] if pixel == 0 else [1, 6]] / 7
        dx = pixel - np.c_[[0, 1]]
        values = (
            plus + minus + (plus - minus) * erf((dx * np.cos(theta) - offset) / np.sqrt(2 * (sigma**2 + 1 / 9)))
        ) / 2
        mean = (shares * values).sum(0)
        variance = (shares * values**2).sum(0) - mean**2
        log_weight += -((picture[0, 0, pixel] - mean) ** 2) / (2 * 0.15**2) - variance / (2 * 0.2**2)
    states = chain(model, picture, np.ones((1, 1, 2), bool), first_facets(picture), [1] * 20_000)
    drawn = np.array([to_variables(state)[0] for state in states])[500:]
    for column, variable in ((2, sigma), (3, plus), (4, minus)):
        for power in (1, 2):
            wanted = np.average(variable**power, 1, np.exp(log_weight))
            np.testing.assert_allclose((drawn[..., column] ** power).mean(0), wanted, atol=0.02)


def test_the_fast_solver_is_as_good_as_the_papers():
    truth = shapes(128, 128)
    small = np.asarray(Image.fromarray(truth).reduce(4))
    fast, slow = (psnr(bei.upscale(small, 4, prior="bei", gibbs=iterations), truth) for iterations in (0, 100))
    assert slow > psnr(bei.upscale(small, 4, prior="lanczos"), truth) + 0.8 and fast > slow - 0.2


def test_relaxation_cools_the_samples_toward_a_mode():
    picture = edge(0.5, 0.3, side=12)[0]
    warm, cool = (bei.sample(picture, 4, count=4, sweeps=60, relax=relax) for relax in (False, True))
    assert cool.std(0).mean() < warm.std(0).mean() / 2 and abs(cool - warm).mean() < 0.01


def test_samples_are_seeded_and_disagree_at_edges():
    picture, on_edge = edge(0.5, 0.1, side=20)
    samples = bei.sample(picture, 4, seed=1)
    assert (samples == bei.sample(picture, 4, seed=1)).all() and (samples != bei.sample(picture, 4, seed=2)).any()
    doubt = samples.std(0).reshape(20, 4, 20, 4).mean((1, 3))
    assert doubt[on_edge].mean() > 1.5 * doubt[:4, :4].mean()


def test_compatibility_makes_the_prior_smoother():
    rough, smooth = (bei.sample(np.zeros((16, 16)), 2, data=False, count=2, compatibility=on) for on in (False, True))
    assert abs(np.diff(smooth, axis=2)).mean() < abs(np.diff(rough, axis=2)).mean() / 2


def test_too_large_a_region_is_refused():
    with pytest.raises(ValueError, match="region"):
        bei.sample(np.zeros((600, 600), np.uint8))
