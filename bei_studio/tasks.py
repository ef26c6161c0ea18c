"""The public tasks. Each is one path: observe, infer a scene, recapture."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from bei_studio.imaging.boxes import Size
from bei_studio.priors import DEFAULT_PRIOR, Settings, prior_named
from bei_studio.priors.filling import fill
from bei_studio.scene.bayer import observe_mosaic
from bei_studio.scene.camera import Wanted, output_size
from bei_studio.scene.observation import Observation
from bei_studio.scene.scene import CACHE_BYTES, Scene

OnProgress = Callable[[float], object] | None


def observed(image: ArrayLike | Observation, missing: ArrayLike | None = None) -> Observation:
    mask = None if missing is None else np.asarray(missing)
    if isinstance(image, Observation):
        return image if mask is None else replace(image, missing=mask)
    return Observation(np.asarray(image), mask)


def report(shares: Iterable[float], on_progress: OnProgress, start: float = 0, end: float = 1) -> None:
    for share in shares:
        if on_progress:
            on_progress(start + share * (end - start))


def completed(observation: Observation, prior: str, settings: Settings, on_progress: OnProgress = None) -> ndarray:
    """A copy of the observation's pixels, with the missing ones filled in."""
    model = prior_named(prior).model_for(observation, settings)
    pixels = np.array(observation.pixels, order="C")
    report((share for _, share in fill(observation, model, pixels)), on_progress)
    return pixels


def scene_of(
    observation: Observation,
    prior: str,
    settings: Settings,
    tile_side: int | None = None,
    cache_bytes: int = CACHE_BYTES,
) -> Scene:
    """The scene of a complete observation, with nothing inferred yet."""
    model = prior_named(prior).model_for(observation, settings)
    return Scene(observation, model, tile_side=tile_side, cache_bytes=cache_bytes)


def enlarged(
    observation: Observation, size: Size, prior: str, settings: Settings, blur: float | None = None, noise: float = 0
) -> ndarray:
    """One recapture, for which no tile is kept."""
    if observation.missing is not None:
        observation = replace(observation, pixels=completed(observation, prior, settings), missing=None)
    return scene_of(observation, prior, settings, cache_bytes=0).recapture(size=size, blur=blur, noise=noise)


def infer(
    image: ArrayLike | Observation,
    prior: str = DEFAULT_PRIOR,
    *,
    missing: ArrayLike | None = None,
    on_progress: OnProgress = None,
    **settings: float | None,
) -> Scene:
    """Infer the scene behind a picture, to recapture it any number of times.

    image: (H, W) or (H, W, 1 to 4); uint8, uint16, or float with white at 1. Pass an `Observation` to state
        its capture blur or noise, or that it wraps around.
    prior: a name in `PRIORS`; `settings` are that prior's.
    missing: true where a sample was not observed; (H, W) or (H, W, C).
    on_progress: called with the share done, from 0 to 1. Raise from it to cancel.

    Raises ValueError, with the cause, for any argument that cannot be used.

    >>> infer(np.zeros((8, 8)), "bei").recapture(2.5).shape
    (20, 20)
    """
    observation = observed(image, missing)
    start = 0.0
    if observation.missing is not None:
        start = 0.5
        halved = on_progress and (lambda share: on_progress(share / 2))
        observation = replace(observation, pixels=completed(observation, prior, settings, halved), missing=None)
    elif not isinstance(image, Observation):  # the scene outlives the call, and the caller's array may change
        observation = replace(observation, pixels=observation.pixels.copy())
    scene = scene_of(observation, prior, settings)
    report(scene.fill_cache(), on_progress, start)
    return scene


def upscale(
    image: ArrayLike | Observation,
    scale: float | None = None,
    *,
    size: Wanted | None = None,
    prior: str = DEFAULT_PRIOR,
    blur: float | None = None,
    noise: float = 0.0,
    **settings: float | None,
) -> ndarray:
    """Enlarge a picture by `scale` (0.1 to 32) or to `size` (width, height; None keeps the proportions).

    The result has the picture's dtype and channels. See `infer` and `Scene.recapture` for the arguments.

    >>> upscale(np.zeros((67, 101, 3), np.uint8), size=(250, None)).shape
    (166, 250, 3)
    """
    observation = observed(image)
    return enlarged(observation, output_size(observation.box.size, scale, size), prior, settings, blur, noise)


def inpaint(
    image: ArrayLike | Observation, mask: ArrayLike, *, prior: str = DEFAULT_PRIOR, **settings: float | None
) -> ndarray:
    """Repair a picture where the (H, W) `mask` is true. Every other pixel comes back bit for bit.

    >>> inpaint(np.full((8, 8), 9, np.uint8), np.eye(8)).min()
    np.uint8(9)
    """
    return completed(observed(image, np.asarray(mask)), prior, settings)


def demosaic(
    mosaic: ArrayLike,
    pattern: str = "RGGB",
    *,
    scale: float | None = None,
    size: Wanted | None = None,
    prior: str = DEFAULT_PRIOR,
    **settings: float | None,
) -> ndarray:
    """An RGB picture from an (H, W) Bayer mosaic, enlarged if `scale` or `size` is given.

    `pattern` names the top-left 2×2 block in reading order: RGGB, BGGR, GRBG or GBRG.

    >>> demosaic(np.zeros((5, 7), np.uint16), "GRBG", scale=2).shape
    (10, 14, 3)
    """
    observation = observe_mosaic(mosaic, pattern)
    size = output_size(observation.box.size, 1 if scale is None and size is None else scale, size)
    return enlarged(observation, size, prior, settings)
