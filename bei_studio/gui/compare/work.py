"""The work behind the comparison's panes. Only what is in view is computed."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy import ndarray

from bei_studio.compare.scores import error_map
from bei_studio.compare.sheets import export_comparison
from bei_studio.compare.trials import Result, Trial, results, self_trial
from bei_studio.files.encoders import Report
from bei_studio.files.picture import Picture
from bei_studio.gui.model.worker import Pace, Worker
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.pixels import bounds
from bei_studio.pipeline.recipe import Recipe
from bei_studio.saving import camera_for, observation_for
from bei_studio.scene.bayer import mosaic_of, observe_mosaic, own_mosaic
from bei_studio.scene.camera import scaled_side
from bei_studio.scene.observation import Observation
from bei_studio.scene.scene import Scene
from bei_studio.tasks import completed, scene_of

TILE_SIDE, CACHE_BYTES, MARGIN = 96, 256 << 20, 32
PREVIEW_SECONDS = 0.2  # drawing every draft would take longer than inferring it


@dataclass(frozen=True, eq=False)
class Scored:
    result: Result
    errors: ndarray


@dataclass(frozen=True, eq=False)
class Question:
    """What the panes answer: a task on a picture, under each prior."""

    task: str
    priors: tuple[str, ...]
    picture: Picture  # for demosaicing, the mosaic or the picture to filter
    mask: ndarray
    pattern: str
    recipe: Recipe

    def settings(self, prior: str) -> dict[str, float | None]:
        return dict(self.recipe.settings) if prior == self.recipe.prior else {}

    @cached_property
    def mosaic(self) -> ndarray | None:
        return own_mosaic(self.picture.pixels)

    @property
    def scales(self) -> tuple[float, float]:
        return camera_for(Observation(self.picture.pixels), self.recipe).scales

    def even(self, box: Box) -> Box:
        """`box`, started on even pixels, which keeps a Bayer pattern."""
        return box.aligned(2).clipped(bounds(self.picture.pixels))

    def observed(self, box: Box) -> Observation:
        pixels = self.picture.pixels[box.slices]
        if self.task == "demosaic":
            mosaic = mosaic_of(pixels, self.pattern) if self.mosaic is None else self.mosaic[box.slices]
            return observe_mosaic(mosaic, self.pattern)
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
        box = question.even(visible.grown(MARGIN))
        part = question.observed(box)
        if part.missing is not None:
            filled = question.finished(completed(part, prior, question.settings(prior)))
            pixels = (
                shown.copy() if shown.shape[2:] == filled.shape[2:] else np.zeros((*shown.shape[:2], 3), shown.dtype)
            )
            pixels[box.slices] = filled
    return scene_of(observation_for(pixels, question.recipe), prior, question.settings(prior), TILE_SIDE, CACHE_BYTES)


def filling(
    question: Question, scenes: Sequence[Scene | None], visible: Box, shown: ndarray, worker: Worker
) -> Generator[tuple[int, Scene, bool], None, None]:
    """Yields a pane's number and scene whenever that has improved, and whether it is finished."""
    for number, (prior, known) in enumerate(zip(question.priors, scenes, strict=True)):
        scene = known or pane_scene(question, prior, visible, shown)
        previews = Pace(PREVIEW_SECONDS, patience=PREVIEW_SECONDS)
        if not camera_for(scene.observation, question.recipe).copies:
            for share in scene.refine(visible):
                worker.report((number + share) / len(scenes))
                if previews.is_due():
                    yield number, scene, False
        yield number, scene, True


def solving(question: Question, trial: Trial, report: Report) -> Iterator[Result]:
    look = {} if trial.truth is not None else {"blur": question.recipe.blur, "noise": question.recipe.noise}
    for count, prior in enumerate(question.priors, 1):
        (result,) = results(trial, [prior], **look, **question.settings(prior))
        question.finished(result.pixels)
        report(count / len(question.priors))
        yield result


def scoring(question: Question, spot: Box, worker: Worker) -> Generator[Trial | Scored, None, None]:
    """Spoil the spot and yield that trial; then yield what each prior makes of it."""
    scale = question.scales[0]
    truth = question.picture.pixels[question.even(spot).slices]
    trial = self_trial(truth, question.task, min(scale, 8) if scale > 1 else 4, question.pattern)
    assert trial.truth is not None
    yield trial
    for result in solving(question, trial, worker.report):
        yield Scored(result, error_map(result.pixels, trial.truth))


def export_sheet(sheet: Path, picture_name: str, question: Question, of: Trial | Box, report: Report) -> None:
    """Of a scored trial, or of the question as it stands in a box."""
    if isinstance(of, Box):
        box = question.even(of)
        width, height = map(scaled_side, box.size, question.scales)
        of = Trial(question.observed(box), (width, height))
    found = list(solving(question, of, report))
    export_comparison(sheet, sheet.with_suffix(".csv"), picture_name, found, of.truth, question.picture.profile)
