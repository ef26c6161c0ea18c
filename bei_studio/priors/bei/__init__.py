"""The `bei` prior: Bayesian edge inference, by the fast solver or by the paper's own."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import numpy as np
from numpy import ndarray

from bei_studio.imaging.diffusion import diffuse
from bei_studio.imaging.kernels import finish
from bei_studio.priors.bei import edge_fit
from bei_studio.priors.bei.edge_model import EdgeModel, as_layer, expected_capture, first_facets, objective
from bei_studio.scene.observation import Observation
from bei_studio.scene.tile import Draft

SWEEPS, FILL_SWEEPS = 12, 30
MOST_OMEGA = 0.1


class Bei:
    halo, fill_halo, step, tile_side, takes_alpha = 16, 24, 8, 512, False

    def __init__(self, observation: Observation, gibbs: float = 0, **settings: float) -> None:
        omega = min(max(observation.noise or 0, EdgeModel.omega), MOST_OMEGA)
        self.model = EdgeModel(observation.blur, limits=observation.limits, **{"omega": omega, **settings})
        self.gibbs = int(gibbs)
        self.drafts = self.iterations = self.gibbs or SWEEPS
        if gibbs:
            self.tile_side = 96

    @property
    def used(self) -> dict[str, float]:
        model = self.model
        return {"capture_blur": model.capture_blur, "gamma": model.gamma, "omega": model.omega, "gibbs": self.gibbs}

    def solve(self, model: EdgeModel, planes: ndarray, known: ndarray, sweeps: int) -> Iterator[ndarray]:
        if not self.gibbs:
            return islice(edge_fit.sweeps(model, planes, known), sweeps)
        from bei_studio.priors.bei.gibbs import coordinate_search

        return coordinate_search(model, planes, known, self.gibbs)

    def infer(self, planes: ndarray) -> Iterator[Draft]:
        for state in self.solve(self.model, planes, np.ones(planes.shape, bool), SWEEPS):
            yield partial(as_layer, state)

    def trace(self, planes: ndarray) -> Iterator[tuple[float, Draft]]:
        for state in chain([first_facets(planes)], self.solve(self.model, planes, np.ones(planes.shape, bool), SWEEPS)):
            yield objective(self.model, state, planes), partial(as_layer, state)

    def fill(self, planes: ndarray, known: ndarray) -> ndarray:
        """Section 6: σ is uniform, there is no capture blur, and diffusion gives the start."""
        model = replace(self.model, capture_blur=0, sigma_shape=1)
        return expected_capture(finish(self.solve(model, diffuse(planes, known), known, FILL_SWEEPS)), 0)
