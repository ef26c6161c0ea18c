"""How fast the kernels and solvers are, and how soon the command answers."""

import time
from collections.abc import Callable
from functools import partial
from itertools import islice

import numpy as np
from numpy import ndarray
from PIL import Image
from scipy import optimize

import bei_studio as bei
from bei_studio.imaging.kernels import finish
from bei_studio.imaging.pixels import to_planes
from bei_studio.priors.mrf import STEPS_A_DRAFT
from bei_studio.priors.mrf.operators import Gradients
from bei_studio.priors.mrf.solver import Problem
from benchmarks.common import MRFS, Bench, best, command, show


def recapture(bench: Bench) -> None:
    """Recapture at 4× of one megapixel"""
    picture = bench.photograph(1024, 1024)
    lanczos = best(lambda: Image.fromarray(picture).resize((4096, 4096), Image.Resampling.LANCZOS))
    show("Pillow's Lanczos", f"{1e3 * lanczos:.0f} ms")
    for prior in ("bei", "learned"):
        show(prior, f"{1e3 * best(partial(bei.infer(picture, prior).recapture, 4)):.0f} ms")


def finding(bench: Bench) -> None:
    """Finding damage, beside enlarging 4×"""
    for size in ((1024, 1024), (4000, 3000)):
        picture = bench.photograph(*size)
        found = best(partial(bei.find_damage, picture))
        times = [best(partial(bei.upscale, picture, 4, clean=clean), 1) for clean in (0, 1)]
        show("{}×{}".format(*size), f"{found:.2f} s; enlarging {times[0]:.2f} s, and with cleaning {times[1]:.2f} s")


def plain_objective(problem: Problem, shape: tuple[int, ...]) -> Callable[[ndarray], tuple[float, ndarray]]:
    """The objective and its gradient in plain NumPy, for a box capture by 4."""
    count, height, width = problem.observed.shape

    def neighbours(z: ndarray) -> ndarray:
        p = np.pad(z, ((0, 0), (1, 1), (1, 1)), "edge")
        return z - (p[:, :-2, 1:-1] + p[:, 2:, 1:-1] + p[:, 1:-1, :-2] + p[:, 1:-1, 2:]) / 4

    def objective(flat: ndarray) -> tuple[float, ndarray]:
        z = flat.reshape(shape)
        uses_gradients = isinstance(problem.features, Gradients)
        residual = z.reshape(count, height, 4, width, 4).mean((2, 4)) - problem.observed
        features = [np.diff(z, axis=a, append=z.take([-1], a)) for a in (1, 2)] if uses_gradients else [neighbours(z)]
        energy = sum((feature**2).mean(0) for feature in features)
        pulls = [feature * problem.prior.weight(energy) for feature in features]
        if uses_gradients:
            gradient = -np.diff(pulls[0], axis=1, prepend=0) - np.diff(pulls[1], axis=2, prepend=0)
        else:
            gradient = neighbours(pulls[0])
        gradient += (residual / 16 / problem.noise**2).repeat(4, 1).repeat(4, 2)
        return (residual**2).sum() / (2 * problem.noise**2) + count * problem.prior.penalty(energy), gradient.ravel()

    return objective


def scipy_seconds(problem: Problem, start: ndarray, goal: float) -> float:
    def stop_at_goal(intermediate_result: optimize.OptimizeResult) -> None:
        if intermediate_result.fun <= goal:
            raise StopIteration

    began = time.perf_counter()
    optimize.minimize(
        plain_objective(problem, start.shape), start.ravel().astype(float), jac=True, method="CG", callback=stop_at_goal
    )
    return time.perf_counter() - began


def mrf_solver(bench: Bench) -> None:
    """MRF priors, 256×256 colour to 1024×1024, beside SciPy's CG from the same start to the same objective"""
    picture = bei.upscale(bench.photograph(1024, 1024), 0.25)
    for prior in MRFS:
        ours = best(partial(bei.upscale, picture, 4, prior=prior, clean=0))
        model = bei.PRIORS[prior].model_for(bei.Observation(picture), {})
        problem, start = model.enlargement(to_planes(picture))
        reached = finish(islice(problem.descend(start), STEPS_A_DRAFT * model.drafts))
        theirs = scipy_seconds(problem, start, plain_objective(problem, start.shape)(reached.astype(float))[0])
        show(prior, f"{ours:.2f} s; SciPy {theirs:.1f} s; {theirs / ours:.0f}× as fast")


def gibbs(bench: Bench) -> None:
    """Deterministic Gibbs, 128×128, 100 iterations"""
    picture = bei.upscale(bench.photograph(512, 512), 0.25)
    seconds = best(lambda: bei.upscale(picture, 4, prior="bei", gibbs=100, clean=0), 1)
    show("upscale(…, 4, prior='bei', gibbs=100)", f"{seconds:.2f} s")


def start_up(bench: Bench) -> None:
    """The command, from start to exit"""
    words = "upscale", bench.file(256, 256, ".png"), "-o", bench.folder / "out.png", "--scale", 4, "--overwrite"
    for title, line in (
        ("--help", ["--help"]),
        ("upscale 256×256 at 4×", words),
        ("the same under bei", [*words, "--prior", "bei"]),
    ):
        show(title, f"{np.median([command(*line).seconds for _ in range(6)][1:]):.2f} s")


FIGURES = recapture, finding, mrf_solver, gibbs, start_up
