"""The pixel-MRF priors of Pitchay, "Non-Linear Restoration from a Single Frame Super Resolution Using Pearson
Type VII Density", and total variation. Each is a penalty; the rest is shared.

Defaults were tuned on the validation split of the training pictures.
"""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import ClassVar

import numpy as np
from numpy import ndarray

from bei_studio.imaging.kernels import finish
from bei_studio.imaging.resampling import LANCZOS, sampled
from bei_studio.priors.baselines import rough_fill
from bei_studio.priors.mrf.noise import estimated_noise
from bei_studio.priors.mrf.operators import (
    Capture,
    Gradients,
    Neighbours,
    Observer,
    Operator,
    Tied,
    capture_kernel,
)
from bei_studio.priors.mrf.solver import Problem
from bei_studio.scene.bayer import red_corner
from bei_studio.scene.grid import Grid
from bei_studio.scene.observation import Observation
from bei_studio.scene.tile import Draft

LEAST_NOISE = 0.002  # the rounding of 8 bits, and what the model leaves out
STEPS_A_DRAFT, FILL_STEPS = 4, 30
COLOUR_TIE = 4


class Mrf:
    """A model that solves for the pixels of a finer grid. Subclasses give `penalty` and `weight`."""

    # The solver stops short of convergence, so results depend a little on the tiles.
    halo, fill_halo, step, tile_side, drafts, takes_alpha = 8, 12, 2, 112, 5, False
    iterations = drafts * STEPS_A_DRAFT
    features: Operator = Neighbours()
    keeps: ClassVar[dict[str, str]] = {}  # the attribute in which `choose` keeps each setting

    def __init__(self, observation: Observation, fineness: float = 4, **settings: float) -> None:
        self.fineness = int(fineness)
        self.capture_blur = observation.blur
        self.noise = max(estimated_noise(observation), LEAST_NOISE) if observation.noise is None else observation.noise
        self.noise = max(self.noise, 1e-4)
        self.pixels = observation.box.area * self.fineness**2
        self.choose(**settings)

    @property
    def used(self) -> dict[str, float]:
        own = {setting: getattr(self, attribute) for setting, attribute in self.keeps.items()}
        return {"capture_blur": self.capture_blur, "capture_noise": self.noise, "fineness": self.fineness, **own}

    def choose(self, **settings: float) -> None:
        raise NotImplementedError

    def penalty(self, energy: ndarray) -> float:
        raise NotImplementedError

    def weight(self, energy: ndarray) -> ndarray:
        raise NotImplementedError

    def enlargement(self, planes: ndarray) -> tuple[Problem, ndarray]:
        """The problem, and a Lanczos enlargement to start from."""
        fineness = self.fineness
        observer = Capture(planes.shape, fineness, capture_kernel(fineness, self.capture_blur))
        rows, columns = ((np.arange(side * fineness) + 0.5) / fineness - 0.5 for side in planes.shape[1:])
        return Problem(planes, observer, self.noise, self.features, self), sampled(planes, rows, columns, LANCZOS)

    def infer(self, planes: ndarray) -> Iterator[Draft]:
        problem, start = self.enlargement(planes)
        for fine in islice(problem.descend(start), STEPS_A_DRAFT - 1, self.iterations, STEPS_A_DRAFT):
            yield partial(Grid, fine, self.fineness)

    def trace(self, planes: ndarray) -> Iterator[tuple[float, Draft]]:
        problem, start = self.enlargement(planes)
        for fine in chain([start], islice(problem.descend(start), self.iterations)):
            yield problem.objective(fine), partial(Grid, fine, self.fineness)

    def fill(self, planes: ndarray, known: ndarray) -> ndarray:
        is_mosaic = red_corner(known) is not None
        observer = Capture(planes.shape, 1, np.ones(1), known)
        start = rough_fill(planes, known)
        # Observed samples come back untouched, so the fill must fit them, noise and all.
        return self.solve(planes, observer, LEAST_NOISE / 8, start, FILL_STEPS, COLOUR_TIE if is_mosaic else 1)

    def solve(
        self, observed: ndarray, observer: Observer, noise: float, planes: ndarray, steps: int, tie: float = 1
    ) -> ndarray:
        """From a poor start. As in the paper a Gaussian MRF goes first, since heavy tails have many local minima."""
        for stage in (Gaussian(Observation(planes[0, :1, :1], noise=noise)), self):
            features = stage.features if tie == 1 else Tied(stage.features, tie)
            planes = finish(islice(Problem(observed, observer, noise, features, stage).descend(planes), steps))
        return planes


class Gaussian(Mrf):
    """Eq. 18."""

    keeps: ClassVar = {"lambda_": "variance"}

    def choose(self, lambda_: float = 0, **_: float) -> None:
        self.variance = lambda_ or 7e-4 + self.noise**2 / 4

    def penalty(self, energy: ndarray) -> float:
        return energy.sum() / (2 * self.variance)

    def weight(self, energy: ndarray) -> ndarray:
        return np.full_like(energy, 1 / self.variance)


class Huber(Mrf):
    """Eq. 19 and 21."""

    keeps: ClassVar = {"lambda_": "variance", "threshold": "threshold"}

    def choose(self, lambda_: float = 0, threshold: float = 0, **_: float) -> None:
        self.variance, self.threshold = lambda_ or 4e-4, threshold or 0.002 + self.noise / 20

    def penalty(self, energy: ndarray) -> float:
        linear = 2 * self.threshold * np.sqrt(energy) - self.threshold**2
        return np.where(energy < self.threshold**2, energy, linear).sum() / (2 * self.variance)

    def weight(self, energy: ndarray) -> ndarray:
        return self.threshold / self.variance / np.sqrt(np.maximum(energy, self.threshold**2))


class Pearson(Mrf):
    """Eq. 22."""

    keeps: ClassVar = {"lambda_": "width", "nu": "nu"}

    def choose(self, lambda_: float = 0, nu: float = 0, **_: float) -> None:
        self.width, self.nu = lambda_ or 1.5e-3 + self.noise**2 / 4, nu or 2

    def penalty(self, energy: ndarray) -> float:
        return (1 + self.nu) / 2 * np.log1p(energy / self.width).sum()

    def weight(self, energy: ndarray) -> ndarray:
        return (1 + self.nu) / (energy + self.width)


class MultivariatePearson(Mrf):
    """Eq. 23, with λ given per pixel. A tile takes the energy of the rest of the picture to be λ a pixel too, so
    that all tiles are smoothed alike."""

    keeps = Pearson.keeps

    def choose(self, lambda_: float = 0, nu: float = 0, **_: float) -> None:
        self.width, self.nu = lambda_ or 7e-4 + self.noise**2 / 4, nu or 2

    def total(self, energy: ndarray) -> float:
        return float(energy.sum(dtype=float)) + self.width * max(self.pixels, energy.size)

    def penalty(self, energy: ndarray) -> float:
        return (self.nu + max(self.pixels, energy.size)) / 2 * np.log(self.total(energy))

    def weight(self, energy: ndarray) -> ndarray:
        return np.full_like(energy, (self.nu + max(self.pixels, energy.size)) / self.total(energy))


class TotalVariation(Mrf):
    """|∇z| / λ, rounded off below the threshold."""

    features = Gradients()
    keeps: ClassVar = {"lambda_": "scale", "threshold": "threshold"}

    def choose(self, lambda_: float = 0, threshold: float = 0, **_: float) -> None:
        self.scale, self.threshold = lambda_ or 0.4, threshold or 0.04 + self.noise / 4

    def penalty(self, energy: ndarray) -> float:
        return np.sqrt(energy + self.threshold**2).sum() / self.scale

    def weight(self, energy: ndarray) -> ndarray:
        return 1 / self.scale / np.sqrt(energy + self.threshold**2)
