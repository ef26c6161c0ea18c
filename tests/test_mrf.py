from itertools import islice

import numpy as np
import pytest
from drawn import shapes
from scipy import sparse
from scipy.sparse.linalg import spsolve

import bei_studio as bei
from bei_studio.imaging.kernels import finish
from bei_studio.imaging.pixels import to_planes
from bei_studio.priors.mrf.noise import estimated_noise
from bei_studio.priors.mrf.operators import Capture, Gradients, Measurements, Neighbours, Tied, capture_kernel
from bei_studio.priors.mrf.solver import Problem

MRFS = ["gaussian", "huber", "pearson", "pearson-multivariate", "tv"]
RNG = np.random.default_rng(0)
OPERATORS = {
    "box": Capture((4, 6), 3, capture_kernel(3, 1 / 3)),
    "blurred": Capture((6, 9), 2, capture_kernel(2, 0.9), RNG.random((3, 6, 9)) < 0.7),
    "masked": Capture((12, 18), 1, np.ones(1), RNG.random((3, 12, 18)) < 0.7),
    "matrix": Measurements(sparse.linalg.aslinearoperator(RNG.normal(size=(30, 12 * 18))), (12, 18)),
    "neighbours": Neighbours(),
    "gradients": Gradients(),
    "tied": Tied(Gradients(), 4),
}


def problem_for(prior):
    picture = shapes(12, 14)
    return (
        bei.PRIORS[prior]
        .model_for(bei.Observation(picture, noise=0.02), {"fineness": 2})
        .enlargement(to_planes(picture))
    )


@pytest.mark.parametrize("name", OPERATORS)
def test_adjoints(name):
    operator = OPERATORS[name]
    rng = np.random.default_rng(1)
    x = rng.random((3, 12, 18), np.float32)
    y = rng.random(operator.forward(x).shape, np.float32)
    assert np.vdot(operator.forward(x), y) == pytest.approx(np.vdot(x, operator.adjoint(y)), rel=1e-4, abs=1e-3)


@pytest.mark.parametrize("prior", MRFS)
def test_the_gradient_matches_finite_differences(prior):
    problem, planes = problem_for(prior)
    features = problem.features.forward(planes)
    residual = problem.observer.forward(planes) - problem.observed
    gradient = problem.gradient(residual, features, problem.prior.weight(problem.energy(features)))
    step = np.float32(1e-4) * np.sign(gradient)
    change = (problem.objective(planes + step) - problem.objective(planes - step)) / 2
    assert change == pytest.approx(np.vdot(gradient, step), rel=0.01)


@pytest.mark.parametrize("prior", MRFS)
def test_the_objective_never_rises(prior):
    problem, start = problem_for(prior)
    values = np.array([problem.objective(start), *map(problem.objective, islice(problem.descend(start), 40))])
    assert (np.diff(values) <= 1e-5 * abs(values[0])).all() and values[-1] < values[0]


def test_the_gaussian_map_equals_a_direct_solve():
    observed = to_planes(shapes(8, 8)[..., 0])
    model = bei.PRIORS["gaussian"].model_for(bei.Observation(observed[0]), {"lambda_": 0.002})
    problem = Problem(observed, Capture((8, 8), 2, np.ones(2)), 0.01, Neighbours(), model)
    halving = sparse.kron(sparse.eye(8), [[0.5, 0.5]])
    line = sparse.diags([-1.0, 1], [0, 1], (15, 16))
    w = sparse.kron(halving, halving)
    d = sparse.kronsum(line.T @ line, line.T @ line) / 4
    direct = spsolve((w.T @ w / 0.01**2 + d.T @ d / 0.002).tocsc(), w.T @ observed.ravel() / 0.01**2)
    ours = finish(islice(problem.descend(np.zeros((1, 16, 16), np.float32)), 150))
    np.testing.assert_allclose(ours.ravel(), direct, atol=1e-4)


@pytest.mark.parametrize("prior", MRFS)
def test_compressive_measurements(prior):
    truth = shapes(24, 24)[..., 1] / 255
    matrix = np.random.default_rng(0).normal(0, 1 / 24, (290, 576))
    result = bei.recover(matrix @ truth.ravel(), matrix, (24, 24), prior=prior)
    assert np.square(result - truth).mean() < 0.1 * truth.var()


def test_noise_is_estimated_and_smoothed_away():
    clean = shapes(120, 120) / 255
    noisy = clean + np.random.default_rng(0).normal(0, 0.04, clean.shape)
    assert estimated_noise(bei.Observation(clean)) < 0.004
    assert estimated_noise(bei.Observation(noisy)) == pytest.approx(0.04, rel=0.2)
    wanted = bei.upscale(clean, 2, prior="tv")
    told_none, automatic = (bei.upscale(bei.Observation(noisy, noise=noise), 2, prior="tv") for noise in (0, None))
    assert np.square(automatic - wanted).mean() < 0.8 * np.square(told_none - wanted).mean()
