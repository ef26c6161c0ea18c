"""The experiments of Pitchay, as Markdown and plots."""

import itertools
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from numpy import float32, ndarray
from PIL import Image
from scipy import fft
from scipy.sparse.linalg import LinearOperator

import bei_studio as bei
from bei_studio.priors.mrf.operators import Capture
from benchmarks.common import Bench, table

SIDE, NOISES, TRIALS = 100, (1e-3, 1e-2), 10
DECADES = [10.0**power for power in np.arange(-4, 2.1, 0.5)]
GRIDS = {
    "gaussian": {"lambda_": DECADES[:9]},
    "huber": {"lambda_": DECADES[:7:2], "threshold": [0.003, 0.01, 0.03, 0.1]},
    "pearson": {"lambda_": DECADES, "nu": [0.05, 1, 10]},
    "pearson-multivariate": {"lambda_": DECADES[:9], "nu": [1]},
    "tv": {"lambda_": DECADES[3:9], "threshold": [0.001, 0.01]},
}


def blurring() -> LinearOperator:
    """A uniform 3×3 blur, then every second row and column."""
    capture = Capture((SIDE // 2, SIDE // 2), 2, np.ones(3))
    half = SIDE // 2
    return LinearOperator(
        (half**2, SIDE**2),
        lambda z: capture.forward(z.reshape(1, SIDE, SIDE).astype(float32)).ravel(),
        lambda y: capture.adjoint(y.reshape(1, half, half).astype(float32)).ravel(),
        dtype=float32,
    )


def compressive() -> LinearOperator:
    """As many random projections: some rows of a cosine transform, after random changes of sign."""
    rng = np.random.default_rng(0)
    signs = rng.choice(float32([-1, 1]), SIDE**2)
    rows = rng.permutation(SIDE**2)[: SIDE**2 // 4]

    def adjoint(y: ndarray) -> ndarray:
        spectrum = np.zeros(SIDE**2, float32)
        spectrum[rows] = y
        return signs * fft.idct(spectrum, norm="ortho")

    return LinearOperator(
        (len(rows), SIDE**2), lambda z: fft.dct(signs * z, norm="ortho")[rows], adjoint, dtype=float32
    )


def error(
    truth: ndarray, operator: LinearOperator, noise: float, seed: int, prior: str, settings: dict[str, float]
) -> float:
    measured = operator @ truth.ravel() + np.random.default_rng(seed).normal(0, noise, operator.shape[0])
    return 1e3 * float(
        np.mean((bei.recover(measured, operator, truth.shape, prior=prior, noise=noise, **settings) - truth) ** 2)
    )


def experiments(bench: Bench, plot: Path) -> str:
    (picture,) = bench.pictures("pitchay").values()
    truth = (
        np.asarray(Image.fromarray(picture[..., 0]).resize((SIDE, SIDE), Image.Resampling.BICUBIC)) / float32(255) - 0.5
    )
    rows = {prior: [prior] for prior in GRIDS}
    figure, axes = plt.subplots(1, 2, figsize=(10, 3.4), sharey=True, layout="constrained")
    for make, noise, (prior, grid) in itertools.product((blurring, compressive), NOISES, GRIDS.items()):
        operator = make()
        choices = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
        sweep = np.array([error(truth, operator, noise, TRIALS, prior, settings) for settings in choices])
        errors = [error(truth, operator, noise, seed, prior, choices[sweep.argmin()]) for seed in range(TRIALS)]
        rows[prior].append(f"{np.mean(errors):.2f} ± {np.std(errors):.2f}")
        if prior == "pearson" and make is blurring:
            axis = axes[NOISES.index(noise)]
            axis.semilogx(
                grid["lambda_"], sweep.reshape(-1, len(grid["nu"])), ".-", label=[f"ν = {nu}" for nu in grid["nu"]]
            )
            axis.set(title=f"Pearson MRF, noise {noise}", xlabel="λ", ylabel="mean squared error × 1000", ylim=(1.5, 6))
            axis.legend()
    figure.savefig(plot, dpi=100)
    heads = [f"{kind}, noise {noise}" for kind in ("blur", "compressive") for noise in NOISES]
    return table(["MSE × 1000", *heads], list(rows.values()))
