"""The long jobs behind the window. Each runs on a worker and knows no widgets."""

import time
from collections.abc import Generator
from dataclasses import replace
from typing import NamedTuple

from numpy import ndarray

from bei_studio.compare.scores import psnr
from bei_studio.files.developing import developing
from bei_studio.files.picture import Picture
from bei_studio.gui.canvas.overlays import Doubt, EdgeMaps
from bei_studio.gui.canvas.viewport import Viewport
from bei_studio.gui.model.worker import Pace, Worker
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.pixels import bounds, extent, places
from bei_studio.pipeline.recipe import Recipe
from bei_studio.priors import prior_named
from bei_studio.priors.bei.posterior import sample
from bei_studio.priors.filling import fill
from bei_studio.saving import observation_for
from bei_studio.scene.bayer import mosaic_of, own_mosaic
from bei_studio.scene.observation import Observation
from bei_studio.scene.scene import Scene

PREVIEW_SECONDS, DRAFT_SECONDS = 0.08, 0.25  # between pictures of work under way; drawing all would slow it
DOUBT_SIDE, DOUBT_FINENESS = 128, 4


class Repair(NamedTuple):
    box: Box
    hole: ndarray
    values: ndarray  # of the pixels in the hole, in reading order


class Demosaiced(NamedTuple):
    picture: Picture
    spare: ndarray  # the same pixels once more
    score: float | None


def inferring(
    scene: Scene, needed: Box, on_screen: Box, maps: EdgeMaps | None, ahead: Viewport | None, worker: Worker
) -> Generator[None, None, None]:
    """What is in view first; then, given a view to work `ahead` of, what lies around it. A yield is a preview."""
    first = max(needed.area / scene.observation.box.area, 0.1) if ahead else 1
    previews = Pace(PREVIEW_SECONDS)
    for steps in (scene.refine(needed), *([maps.measure(on_screen)] if maps else [])):
        for share in steps:
            worker.report(first * share)
            if previews.is_due() or share == 1:
                yield
    if not ahead:
        return
    for share in scene.fill_cache(on_screen):
        worker.report(first + (1 - first) * share)
        while ahead.is_moving:  # nobody is waiting for these tiles, so the slider gets the cores
            time.sleep(0.03)


def repairing(
    pixels: ndarray, mask: ndarray, recipe: Recipe, visible: Box, worker: Worker
) -> Generator[ndarray, None, Repair]:
    """Yields drafts of the whole picture, unless it is done before anyone would miss them."""
    whole, damaged = bounds(mask), extent(mask)
    # A wide hole takes its texture from further away than it is wide.
    box = whole if recipe.wrap else damaged.grown(128 + 2 * min(damaged.size)).aligned(16).clipped(whole)
    out = pixels[box.slices].copy()
    hole = mask[box.slices].copy()
    observation = observation_for(pixels[box.slices], recipe, hole)
    model = prior_named(recipe.prior).model_for(observation, recipe.settings)
    draft = out if box == whole else None
    drafts = Pace(DRAFT_SECONDS, patience=DRAFT_SECONDS)
    for _, share in fill(observation, model, out, visible.within(box)):
        worker.report(share)
        if share < 1 and drafts.is_due():
            draft = pixels.copy() if draft is None else draft
            if draft is not out:
                draft[box.slices] = out
            yield draft
    inner = damaged.within(box).slices
    return Repair(damaged, hole[inner], out[inner][places(hole[inner])])


def demosaicing(
    source: Picture, pattern: str, recipe: Recipe, visible: Box, worker: Worker
) -> Generator[ndarray, None, Demosaiced]:
    """Yields drafts: rough ones first, then proper. A colour picture is filtered, and scored.

    Of further frames, those that are mosaics are demosaicked too.
    """
    own = own_mosaic(source.pixels)
    mosaic = mosaic_of(source.pixels, pattern) if own is None else own
    drafts = Pace(DRAFT_SECONDS, patience=PREVIEW_SECONDS)
    for shown, *_ in developing(mosaic, pattern, source.sensor, "bilinear", {}, visible):
        worker.report(0)
        if drafts.is_due():
            yield shown
    count = len(source.frames)
    for pixels, box, share in developing(mosaic, pattern, source.sensor, recipe.prior, recipe.settings, visible):
        shown[box.slices] = pixels[box.slices]
        worker.report(share / count)
        if drafts.is_due():
            yield shown
    more = list(source.more)
    for index, frame in enumerate(source.more):
        if (samples := own_mosaic(frame.pixels)) is not None:
            for filled, _, share in developing(samples, pattern, None, recipe.prior, recipe.settings):
                worker.report((1 + index + share) / count)
                more[index] = replace(frame, pixels=filled)
    score = psnr(shown, source.pixels[..., :3]) if own is None else None
    return Demosaiced(replace(source, pixels=shown, sensor=None, more=tuple(more)), pixels, score)


def doubt(observation: Observation, visible: Box, recipe: Recipe) -> Doubt:
    box = observation.box.around(visible, (DOUBT_SIDE, DOUBT_SIDE))
    gamma, omega = (recipe.settings.get(name) for name in ("gamma", "omega"))
    samples = sample(observation, DOUBT_FINENESS, region=box, count=6, sweeps=8, gamma=gamma, omega=omega)
    return Doubt(box, samples.std(0).mean(2))
