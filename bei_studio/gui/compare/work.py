"""The work behind the comparison's panes. Only what is in view is computed."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bei_studio.compare.scores import error_map
from bei_studio.compare.sheets import export_comparison
from bei_studio.compare.spot import at_spot
from bei_studio.compare.trials import Result, Trial, look_of, results, self_trial, tried
from bei_studio.files.picture import Picture
from bei_studio.gui.model.methods import ENLARGE, REPAIR
from bei_studio.gui.model.shot import PlainPicture
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.model.worker import Worker
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.progress import Pace, Report
from bei_studio.pipeline.develop import demosaicing, suggested_patterns
from bei_studio.pipeline.evaluator import Evaluator
from bei_studio.pipeline.merge import reference_of
from bei_studio.pipeline.recipe import Recipe
from bei_studio.priors import prior_named
from bei_studio.scene.camera import Camera
from bei_studio.scene.flaws import Flaws
from bei_studio.scene.observation import Observation
from bei_studio.scene.scene import Scene

MARGIN = 32
TASKS = {"upscale": ENLARGE, "crop": ENLARGE, "inpaint": REPAIR, "demosaic": "demosaic"}  # as the priors name them
PREVIEW_SECONDS = 0.2  # drawing every draft would take longer than inferring it


@dataclass(frozen=True, eq=False)
class Scored:
    result: Result
    shown: Observation
    errors: PlainPicture


@dataclass(frozen=True, eq=False)
class Comparison:
    """A task on the window's picture, to be done under each prior."""

    task: str
    priors: tuple[str, ...]
    source: Picture
    prepared: Picture
    recipe: Recipe
    camera: Camera
    flaws: Flaws

    @classmethod
    def of(cls, studio: Studio, priors: tuple[str, ...]) -> Comparison:
        assert studio.survey
        document, task = studio.document, "upscale" if studio.task == "crop" else studio.task
        pictures = reference_of(document.source, document.recipe), studio.prepared.picture
        recipe = document.recipe if studio.model else replace(document.recipe, detail=1.0)  # no slider shows it
        return cls(task, priors, *pictures, recipe, studio.camera, studio.survey.flaws)

    @property
    def trial(self) -> Trial:
        """What is left to each prior, for the whole picture."""
        recipe = self.recipe
        own = replace(look_of(recipe), wrap=recipe.wrap, noise=recipe.noise, scale=self.camera.scales[0])
        own = replace(own, keeps_grain=recipe.keeps_grain, avoided=recipe.avoided)
        if self.task == "demosaic":
            gains = {"exposure": recipe.exposure, "balance": recipe.balance} if self.source.sensor else {}
            suggested = suggested_patterns(self.source)
            return Trial(self.source, demosaicing(own.changed(**gains), suggested, recipe.pattern))
        return Trial(self.prepared, replace(own, mask=recipe.mask if self.task == "inpaint" else None))


def filling(
    comparison: Comparison, scenes: Sequence[Scene | None], visible: Box, worker: Worker
) -> Generator[tuple[int, Scene | str, bool]]:
    """Yields a pane's number and scene whenever that has improved, and whether it is finished. For a method that
    fails it yields the cause, and goes on to the next."""
    trial = comparison.trial
    for number, (prior, known) in enumerate(zip(comparison.priors, scenes, strict=True)):
        try:
            prior_named(prior).require(TASKS[comparison.task])
            recipe, within = tried(trial.recipe, prior), visible.grown(MARGIN)
            scene = known or at_spot(Evaluator(trial.picture).scene(recipe, within, lambda: comparison.flaws), visible)
            previews = Pace(PREVIEW_SECONDS, patience=PREVIEW_SECONDS)
            for side in scene.sides(comparison.camera):
                for share in side.draft(visible):
                    worker.report((number + share) / len(scenes))
                    if previews.is_due():
                        yield number, scene, False
            yield number, scene, True
        except ValueError as error:
            yield number, str(error), True


def solving(comparison: Comparison, trial: Trial, report: Report) -> Iterator[Result]:
    for prior in comparison.priors:
        prior_named(prior).require(TASKS[comparison.task])
    for count, result in enumerate(results(trial, comparison.priors), 1):
        report(count / len(comparison.priors))
        yield result


def scoring(comparison: Comparison, spot: Box, worker: Worker) -> Generator[Trial | Scored]:
    """Spoil the spot and yield that trial; then yield what each prior makes of it."""
    scale = comparison.camera.scales[0]
    alone = replace(comparison.prepared, burst=None)  # only one frame can be spoilt and be its own truth
    part = Trial(alone, replace(look_of(comparison.recipe), mask=comparison.recipe.mask)).cropped(spot)
    recipe = replace(part.recipe, pattern=comparison.recipe.pattern)
    trial = self_trial(part.picture.pixels, comparison.task, min(scale, 8) if scale > 1 else 4, recipe)
    assert trial.truth is not None
    yield trial
    for result in solving(comparison, trial, worker.report):
        yield Scored(
            result, Observation(result.pixels), PlainPicture(Observation(error_map(result.pixels, trial.truth)))
        )


def export_sheet(sheet: Path, picture_name: str, comparison: Comparison, of: Trial | Box, report: Report) -> None:
    """Of a scored trial, or of the comparison as it stands in a box."""
    trial = comparison.trial.cropped(of, comparison.flaws) if isinstance(of, Box) else of
    found = list(solving(comparison, trial, report))
    export_comparison(sheet, sheet.with_suffix(".csv"), picture_name, found, trial.truth, comparison.prepared.profile)
