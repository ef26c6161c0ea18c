"""The work behind the comparison's panes. Only what is in view is computed."""

import time
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from bei_studio.compare import Result, Trial, results, self_trial
from bei_studio.files.picture import Picture
from bei_studio.gui.work import own_mosaic
from bei_studio.recipe import Recipe
from bei_studio.saving import camera_for, observation_for
from bei_studio.scene.bayer import mosaic_of, observe_mosaic
from bei_studio.scene.boxes import Box
from bei_studio.scene.observation import Observation
from bei_studio.scene.pixels import bounds
from bei_studio.scene.scene import Scene
from bei_studio.tasks import completed, scene_of

TILE_SIDE, CACHE_BYTES, MARGIN = 96, 256 << 20, 32
PREVIEW_SECONDS = 0.2


@dataclass(frozen=True, eq=False)
class Question:
    """What the panes answer: a task on a picture."""

    task: str
    picture: Picture  # for demosaicing, the mosaic or the picture to filter
    mask: ndarray
    pattern: str
    recipe: Recipe

    def settings(self, prior: str) -> dict[str, float | None]:
        return dict(self.recipe.settings) if prior == self.recipe.prior else {}

    def observed(self, box: Box) -> Observation:
        """`box` starts on even pixels, which keeps a Bayer pattern."""
        pixels = self.picture.pixels[box.slices]
        if self.task == "demosaic":
            mosaic = own_mosaic(replace(self.picture, pixels=pixels)) if own_mosaic(self.picture) is not None else None
            return observe_mosaic(mosaic_of(pixels, self.pattern) if mosaic is None else mosaic, self.pattern)
        hole = self.mask[box.slices] if self.task == "inpaint" and self.mask[box.slices].any() else None
        return observation_for(pixels, replace(self.recipe, wrap=False), hole)

    def finished(self, pixels: ndarray) -> ndarray:
        if self.picture.sensor and self.task == "demosaic":
            self.picture.sensor.develop(pixels)
        return pixels


def pane_scene(question: Question, prior: str, visible: Box, shown: ndarray) -> Scene:
    """The scene under `prior`. Missing samples are filled around `visible`; further out it shows `shown`."""
    pixels = question.picture.pixels
    if question.task != "upscale":
        box = visible.grown(MARGIN).aligned(2).clipped(bounds(pixels))
        part = question.observed(box)
        if part.missing is not None:
            filled = question.finished(completed(part, prior, question.settings(prior)))
            pixels = (
                shown.copy() if shown.shape[2:] == filled.shape[2:] else np.zeros((*shown.shape[:2], 3), shown.dtype)
            )
            pixels[box.slices] = filled
    return scene_of(observation_for(pixels, question.recipe), prior, question.settings(prior), TILE_SIDE, CACHE_BYTES)


def filling(
    question: Question, priors: Sequence[str], scenes: Sequence[Scene | None], visible: Box, shown: ndarray
) -> Generator[tuple[int, Scene, bool], None, None]:
    """Yields a pane's number and scene whenever that has improved, and whether it is finished."""
    for number, (prior, known) in enumerate(zip(priors, scenes, strict=True)):
        scene, due = known or pane_scene(question, prior, visible, shown), time.monotonic() + PREVIEW_SECONDS
        if not camera_for(scene.observation, question.recipe).copies:
            for _ in scene.refine(visible):
                if time.monotonic() > due:  # drawing every draft would take longer than inferring it
                    due = time.monotonic() + PREVIEW_SECONDS
                    yield number, scene, False
        yield number, scene, True


def trial_of(question: Question, visible: Box, scored: bool) -> Trial:
    """The question for what is in view: as it stands, or spoilt first so that it can be scored."""
    box = visible.aligned(2).clipped(bounds(question.picture.pixels))
    scales = camera_for(Observation(question.picture.pixels), question.recipe).scales
    if scored:
        return self_trial(
            question.picture.pixels[box.slices],
            question.task,
            min(scales[0], 8) if scales[0] > 1 else 4,
            question.pattern,
        )
    size = max(round(box.size[0] * scales[0]), 1), max(round(box.size[1] * scales[1]), 1)
    return Trial(question.observed(box), size)


def solving(question: Question, trial: Trial, priors: Sequence[str]) -> Generator[Result, None, None]:
    for prior in priors:
        look = {} if trial.truth is not None else {"blur": question.recipe.blur, "noise": question.recipe.noise}
        for result in results(trial, [prior], **look, **question.settings(prior)):
            question.finished(result.pixels)
            yield result
