"""Drawing pictures from the model of Toronto et al.: what the scene may be, and where that is in doubt."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from bei_studio.imaging.boxes import Box
from bei_studio.imaging.diffusion import diffuse
from bei_studio.imaging.kernels import finish, in_parallel
from bei_studio.imaging.pixels import colour_channels
from bei_studio.priors import PRIORS
from bei_studio.priors.bei import SWEEPS, edge_fit
from bei_studio.priors.bei.edge_model import EdgeModel, as_layer
from bei_studio.priors.bei.gibbs import chain, prior_state
from bei_studio.scene.camera import Camera, output_size
from bei_studio.scene.observation import Observation

HALO = 4
MAX_AREA = 512 * 512


def draws(
    observation: Observation,
    box: Box,
    scale: float,
    count: int,
    seed: int,
    temperatures: ndarray,
    data: bool,
    model: EdgeModel,
) -> Iterator[ndarray]:
    """Planes of `box`, each recaptured from the end of its own Gibbs chain."""
    window = box.grown(HALO).clipped(observation.box)
    planes = observation.planes(window)
    known = observation.known(window) & data
    if observation.has_alpha:
        known &= planes[-1] > 0
    colours = colour_channels(len(planes))
    picture = diffuse(planes[:colours], known[:colours])
    known = known[:colours]
    camera = Camera.of(
        Observation(picture[0, *box.within(window).slices], None, model.capture_blur), output_size(box.size, scale)
    )
    places, _ = camera.places(camera.box, (-1, -1))
    # Starting at a mode saves most of the burn-in.
    mode = finish(islice(edge_fit.sweeps(model, picture, known), SWEEPS)) if data else None

    def draw(rng: np.random.Generator) -> ndarray:
        start = prior_state(model, picture.shape, rng) if mode is None else mode
        state = finish(chain(model, picture, known, start, temperatures, int(rng.integers(1 << 31))))
        return as_layer(state).cut(box.grown(1).within(window)).render(places, camera)

    return in_parallel(draw, np.random.default_rng(seed).spawn(count))


def sample(
    image: ArrayLike | Observation,
    scale: float = 4,
    *,
    region: tuple[int, int, int, int] | None = None,
    count: int = 8,
    seed: int = 0,
    sweeps: int = 12,
    data: bool = True,
    compatibility: bool = True,
    relax: bool = False,
    gamma: float | None = None,
    omega: float | None = None,
) -> ndarray:
    """Draw enlargements from the posterior predictive of the `bei` model. Where they disagree, it is unsure.

    region: (left, top, right, bottom) in input pixels, at most 512×512 of them.
    sweeps: the length of each sample's Gibbs chain.
    relax: cool each chain, so that it ends at a mode (stochastic relaxation, section 4.6).
    data: False draws from the prior predictive, using only the picture's shape.
    compatibility: False leaves out eq. 13, as on the left of the paper's Figure 7.

    Returns float32 (count, H, W, 1 or 3), with white at 1 and no alpha.

    >>> sample(np.eye(8), 2, count=3).std(axis=0).shape
    (16, 16, 1)
    """
    observation = Observation.of(image)
    box = observation.box if region is None else Box(*region)
    if not 0 < box.area <= MAX_AREA or box.clipped(observation.box) != box:
        raise ValueError(f"The region {tuple(box)} must lie in the picture and have 1 to {MAX_AREA:,} pixels.")
    if min(count, sweeps) < 1:
        raise ValueError(f"The count and the sweeps must be at least 1, not {count} and {sweeps}.")
    settings = PRIORS["bei"].check({"gamma": gamma, "omega": omega}) | ({} if compatibility else {"gamma": math.inf})
    model = EdgeModel(observation.blur, limits=observation.limits, **settings)
    temperatures = np.geomspace(3, 0.003, sweeps) if relax else np.ones(sweeps)
    return np.moveaxis(np.array(list(draws(observation, box, scale, count, seed, temperatures, data, model))), 1, -1)
