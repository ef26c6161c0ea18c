"""The long jobs behind the window. Each runs on a worker, and leaves the picture work to the evaluator."""

import time
from collections.abc import Callable, Generator, Hashable
from dataclasses import dataclass, replace

from numpy import ndarray

from bei_studio.files.picture import Picture
from bei_studio.gui.model.maps import SceneMap
from bei_studio.gui.model.worker import Worker
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.progress import Pace, outcome
from bei_studio.pipeline.evaluator import Evaluator
from bei_studio.pipeline.recipe import Recipe
from bei_studio.priors.pixel_art import looks_like_pixel_art
from bei_studio.scene.burst import Burst
from bei_studio.scene.camera import Camera
from bei_studio.scene.flaws import Flaws
from bei_studio.scene.observation import Observation
from bei_studio.scene.scene import Scene

STILL_SECONDS = 0.35  # a drag with a longer pause than this is over
PREVIEW_SECONDS, DRAFT_SECONDS = 0.08, 0.25  # between pictures of work under way; drawing all would slow it


@dataclass(frozen=True, eq=False)
class Prepared:
    """The picture as `recipe` develops and repairs it."""

    recipe: Recipe
    picture: Picture
    observation: Observation


@dataclass(frozen=True, eq=False)
class Survey:
    """A prepared picture's scene, with nothing inferred yet, and what was found in the picture."""

    key: Hashable
    scene: Scene
    flaws: Flaws
    is_pixel_art: bool


def prepared(evaluator: Evaluator, recipe: Recipe) -> Prepared:
    picture, observation = outcome(evaluator.prepare(recipe)), evaluator.observation(recipe)
    # The observation's burst knows what was repaired, so no other frame brings that back into a comparison.
    burst = observation.burst if isinstance(observation.burst, Burst) else None
    return Prepared(recipe, replace(picture, burst=burst), observation)


def preparing(evaluator: Evaluator, recipe: Recipe, visible: Box, worker: Worker) -> Generator[ndarray, None, Prepared]:
    """Yields drafts, unless it is done before anyone would miss them."""
    drafts = Pace(DRAFT_SECONDS, patience=PREVIEW_SECONDS)
    for share, draft in evaluator.prepare(recipe, visible):
        worker.report(share)
        if draft is not None and share < 1 and drafts.is_due():
            yield draft
    return prepared(evaluator, recipe)


def survey(evaluator: Evaluator, recipe: Recipe) -> Survey:
    flaws, scene = evaluator.gauged(recipe), evaluator.scene(recipe)
    _ = scene.cleaned  # built here, so that no other thread waits for it
    return Survey(evaluator.scene_key(recipe), scene, flaws, looks_like_pixel_art(scene.observation))


def inferring(
    scene: Scene,
    camera: Camera,
    needed: Box,
    maps: tuple[SceneMap, Box] | None,
    works_ahead: bool,
    stillness: Callable[[], float],
    worker: Worker,
) -> Generator[None]:
    """What is in view first: drafts, also of what another Amount or Detail would show, and then the tiles that an
    export takes. If it `works_ahead`, it goes on to the rest of the crop. A yield is a preview."""

    def wait() -> None:
        """With drafts on screen nobody is waiting for a tile, so a slider gets the cores."""
        while stillness() < STILL_SECONDS:
            worker.check()
            time.sleep(0.02)

    sides, crop = scene.sides(camera), camera.framing.box
    spare = [side for side in scene.sides(replace(camera, clean=0.5, detail=0.5)) if side not in sides]
    # Beside a model the faithful tiles cost little, and with them at hand a drag of Detail has the cores to itself.
    filled = scene.sides(replace(camera, detail=0.5)) if scene.outside and camera.detail else sides
    stages = [side.draft(needed) for side in sides + spare] + [side.fill(needed, needed, wait) for side in filled]
    unseen = range(len(sides), len(stages))
    stages += [maps[0].measure(maps[1])] if maps else []
    first = max(needed.area / crop.area, 0.1) if works_ahead else 1
    previews = Pace(PREVIEW_SECONDS)
    for count, shares in enumerate(stages):
        for share in shares:
            worker.report(first * (count + share) / len(stages))
            if share == 1 or (count not in unseen and previews.is_due()):
                yield
    if works_ahead and sides:
        for share in sides[0].fill(crop, needed, wait):
            worker.report(first + (1 - first) * share)
