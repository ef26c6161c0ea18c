"""Merging: a prior's scene of the reference alone, corrected until it explains the samples of every frame."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.boxes import Box
from bei_studio.imaging.kernels import finish
from bei_studio.imaging.resampling import smoothed
from bei_studio.priors.merging.misfit import Misfit
from bei_studio.priors.merging.observer import Sampling, footprint
from bei_studio.priors.merging.steering import Steered
from bei_studio.priors.mrf import Mrf
from bei_studio.priors.mrf.operators import Tied
from bei_studio.priors.mrf.solver import Problem
from bei_studio.scene.burst import Burst
from bei_studio.scene.camera import Camera
from bei_studio.scene.grid import Grid
from bei_studio.scene.observation import DECIMATION_BLUR, Observation
from bei_studio.scene.places import Places
from bei_studio.scene.tile import RIM, Draft, Layer, Model

ROUNDS, STEPS = 3, 6
FINENESS = 3  # of the correction. A grid of 2 loses 2 dB, and one of 4 gains nothing
LEAST_NOISE = 0.005  # what the alignment and the footprint get wrong
TIE = 2  # how many times a colour difference counts
CALM, CALM_FROM, CALM_TO = 0.27, 1.5, 3.5  # a blur against ripples, in pixels; and the misfits over which it sets in
LOYALTY = 0.4  # the share of the single frame's scene that the prior expects, at least


@dataclass(frozen=True, eq=False)
class Corrected:
    layer: Layer
    correction: Grid
    corner: tuple[int, int] = (0, 0)  # of the correction, in the layer

    @property
    def nbytes(self) -> int:
        return self.layer.nbytes + self.correction.nbytes

    def cut(self, box: Box) -> Corrected:
        return Corrected(self.layer.cut(box), self.correction.cut(box.moved(-self.corner[0], -self.corner[1])))

    def render(self, places: Places, camera: Camera) -> ndarray:
        return self.layer.render(places, camera) + self.correction.render(places, camera)


class Merging:
    """The model `single`, and the burst of `observation`. `softness` is the blur to undo."""

    tile_side, drafts, takes_alpha = 128, 1 + ROUNDS, False

    def __init__(self, single: Model, observation: Observation, softness: float = 0) -> None:
        assert isinstance(observation.burst, Burst)
        self.single, self.observation, self.burst, self.softness = single, observation, observation.burst, softness
        self.reach = RIM + 1 + round(3 * softness)
        self.halo, self.step = max(single.halo, self.reach), single.step
        self.fineness = single.fineness if isinstance(single, Mrf) else FINENESS
        # Frames that sample the same places, as from a tripod, cannot give back what a weaker loyalty gives up.
        self.loyalty = 0 if isinstance(single, Mrf) else LOYALTY + (1 - LOYALTY) * self.burst.sameness**2

    def infer(self, planes: ndarray) -> Iterator[Draft]:
        """Without a place, as for alpha, there is only the reference."""
        return self.single.infer(planes)

    def infer_at(self, planes: ndarray, window: Box, box: Box) -> Iterator[Draft]:
        layer, fineness = finish(self.single.infer(planes))(), self.fineness
        yield lambda: layer
        part = box.grown(self.reach).clipped(window)
        own, back = self.burst.conversions or (np.asarray, np.asarray)
        single = own(self.rendered(layer, part.within(window)))
        sampling, samples, share, misfit = self.sampled(part, single.shape)
        expected, fine = float32(self.loyalty) * single, single
        samples = samples - sampling.forward(expected)
        noise = math.hypot(self.burst.noise, LEAST_NOISE)

        def corrected(fine: ndarray, excess: ndarray) -> Layer:
            doubt = ((excess - CALM_FROM) / (CALM_TO - CALM_FROM)).clip(0, 1).repeat(fineness, 0).repeat(fineness, 1)
            fine = fine + doubt * (smoothed(fine, CALM * fineness) - fine)
            return Corrected(layer, Grid(share * (back(fine) - back(single)), fineness), part.within(window)[:2])

        excess = np.ones(misfit.shape, float32)
        for _ in range(ROUNDS):
            factors = 1 / excess.ravel()[misfit.pixels]
            observer, observed = sampling.weighted(factors), samples * factors
            if isinstance(self.single, Mrf):
                problem = Problem(observed, observer, noise, Tied(self.single.features, TIE), self.single)
            else:
                prior = Steered.by(fine)
                problem = Problem(observed, observer, noise, Tied(prior, TIE), prior)
            fine = expected + finish(islice(problem.descend(fine - expected), STEPS))
            excess = misfit.excess(samples - sampling.forward(fine - expected), noise)
            yield partial(corrected, fine, excess)

    def rendered(self, layer: Layer, part: Box) -> ndarray:
        width, height = self.observation.box.size
        camera = Camera.of(self.observation, (width * self.fineness, height * self.fineness))
        places = camera.places(Box(0, 0, *part.size).scaled(self.fineness), (-2, -2))[0]
        return layer.cut(part.grown(2)).render(places, replace(camera, capture_blur=DECIMATION_BLUR))

    def sampled(self, part: Box, shape: tuple[int, ...]) -> tuple[Sampling, ndarray, ndarray, Misfit]:
        """W and y; and on the fine grid, from 0 to 1, whether any frame counts but the reference."""
        burst, found = self.burst, []
        for number, view in enumerate(burst.views):
            if samples := burst.samples(view, part):
                trust = samples.trust(burst.noise) if number else samples.is_inside.astype(float32)
                layers = samples.places, samples.values, np.sqrt(trust) * samples.known, trust[None] * (number > 0)
                found.append([each[:, trust > 0] for each in layers])
        places, values, weights, others = (np.ascontiguousarray(np.hstack(each)) for each in zip(*found, strict=True))
        places = places - [[part.top], [part.left]]
        misfit = Misfit(part.size[::-1], places, weights)
        places = (places + 0.5) * self.fineness - 0.5
        observer = Sampling(shape, footprint(self.fineness, self.softness), places, weights)
        counter = Sampling((1, *shape[1:]), footprint(self.fineness, 0.5), places, others)
        share = counter.adjoint(np.full_like(others, 1.5 * self.fineness**2)).clip(0, 1)
        return observer, values * weights, share, misfit
