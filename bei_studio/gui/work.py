"""The long jobs behind the window. Each runs on a worker and knows no widgets."""

import time
from collections.abc import Generator
from dataclasses import replace

import numpy as np
from numpy import ndarray

from bei_studio.files.picture import Picture
from bei_studio.gui.overlays import Doubt, EdgeMaps
from bei_studio.gui.viewport import Viewport
from bei_studio.gui.worker import Worker
from bei_studio.posterior import sample
from bei_studio.priors import prior_named
from bei_studio.priors.filling import fill
from bei_studio.recipe import Recipe
from bei_studio.saving import observation_for
from bei_studio.scene.bayer import as_mosaic, mosaic_of, observe_mosaic
from bei_studio.scene.boxes import Box
from bei_studio.scene.observation import Observation
from bei_studio.scene.pixels import bounds, extent
from bei_studio.scene.scene import Scene
from bei_studio.scores import psnr

PREVIEW_SECONDS = 0.08  # between previews; drawing every one would slow the inference
DOUBT_SIDE, DOUBT_FINENESS = 128, 4


def inference(
    worker: Worker, scene: Scene, visible: Box, maps: EdgeMaps | None, on_screen: Box, viewport: Viewport, ahead: bool
) -> Generator[None, None, None]:
    """What is in view first; then, if `ahead`, what lies around it. Yields whenever there is more to show."""
    first = max(visible.area / scene.observation.box.area, 0.1) if ahead else 1
    due = 0.0
    for steps in (scene.refine(visible), *([maps.measure(on_screen)] if maps else [])):
        for share in steps:
            worker.report(first * share)
            if time.monotonic() > due or share == 1:
                due = time.monotonic() + PREVIEW_SECONDS
                yield
    for share in scene.fill_cache(on_screen) if ahead else ():
        worker.report(first + (1 - first) * share)
        while viewport.is_moving:  # nobody is waiting for these tiles, so the slider gets the cores
            time.sleep(0.03)


def repair(
    worker: Worker, pixels: ndarray, mask: ndarray, recipe: Recipe, visible: Box
) -> Generator[tuple[Box, ndarray], None, tuple[Box, ndarray, ndarray]]:
    """Yields boxes with their new pixels, and returns the arguments of `Document.repair`."""
    damaged = extent(mask)
    # A wide hole takes its texture from further away than it is wide.
    box = bounds(mask) if recipe.wrap else damaged.grown(128 + 2 * min(damaged.size)).aligned(16).clipped(bounds(mask))
    out, hole = pixels[box.slices].copy(), mask[box.slices].copy()
    observation = observation_for(pixels[box.slices], recipe, hole)
    model = prior_named(recipe.prior).model_for(observation, recipe.settings)
    for part, share in fill(observation, model, out, visible.within(box)):
        worker.report(share)
        yield part.moved(box.left, box.top), out[part.slices]
    inner = damaged.within(box).slices
    return damaged, hole[inner], out[inner][np.divmod(np.flatnonzero(hole[inner]), damaged.size[0])]


def own_mosaic(picture: Picture) -> ndarray | None:
    """The picture as one sample a pixel, unless it is in full colour."""
    try:
        return as_mosaic(picture.pixels)
    except ValueError:
        return None


def demosaicing(
    worker: Worker, source: Picture, pattern: str, recipe: Recipe, visible: Box
) -> Generator[ndarray, None, tuple[Picture, float | None]]:
    """Yields the one array that it fills: roughly first, then properly. A colour picture is filtered, and scored."""
    mosaic = own_mosaic(source)
    observation = observe_mosaic(mosaic_of(source.pixels, pattern) if mosaic is None else mosaic, pattern)
    shown, out = np.zeros(observation.pixels.shape, source.pixels.dtype), np.array(observation.pixels, order="C")
    for prior, settings in (("bilinear", {}), (recipe.prior, recipe.settings)):
        for box, share in fill(observation, prior_named(prior).model_for(observation, settings), out, visible):
            part = out[box.slices].copy()
            if source.sensor:
                source.sensor.develop(part)
            shown[box.slices] = part
            worker.report(share * (prior != "bilinear"))
            yield shown
    score = psnr(shown, source.pixels[..., :3]) if mosaic is None else None
    return replace(source, pixels=shown, sensor=None, more=()), score


def doubt(observation: Observation, visible: Box, recipe: Recipe) -> Doubt:
    box = observation.box.around(visible, (DOUBT_SIDE, DOUBT_SIDE))
    gamma, omega = (recipe.settings.get(name) for name in ("gamma", "omega"))
    samples = sample(observation, DOUBT_FINENESS, region=box, count=6, sweeps=8, gamma=gamma, omega=omega)
    return Doubt(box, samples.std(0).mean(2))
