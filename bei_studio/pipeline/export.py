"""Following a recipe straight into a file: every frame, tile by tile."""

from collections.abc import Iterator
from pathlib import Path

from numpy import ndarray

from bei_studio.files.atomic import MayReplace, always
from bei_studio.files.picture import Picture
from bei_studio.files.writing import Output, write_outputs
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.progress import Report, ignore, outcome
from bei_studio.pipeline.develop import undeveloped
from bei_studio.pipeline.evaluator import Evaluator
from bei_studio.pipeline.merge import reference_of
from bei_studio.pipeline.models import models_in
from bei_studio.pipeline.recapture import resolution_for
from bei_studio.pipeline.recipe import Recipe


def export(
    target: Path, evaluator: Evaluator, recipe: Recipe, report: Report = ignore, may_replace: MayReplace = always
) -> tuple[str, ...]:
    """Returns what the user should be told. All that can be checked is, before the work."""
    evaluator.camera(recipe)
    frames = evaluator.source.frames[: 1 if recipe.first_frame else None]
    frames = (reference_of(evaluator.source, recipe),) if recipe.merge else frames
    notes, models = list(evaluator.source.notes), models_in(recipe)
    is_preparing = any(key is not None for key in evaluator.keys(recipe))
    lead = 0.5 if is_preparing and len(frames) == 1 else 0.0  # of the progress, before anything is written
    shown = 0.0

    def progress(share: float) -> None:
        nonlocal shown
        report(shown := max(shown, share))

    def output(number: int, frame: Picture) -> Output:
        def frame_evaluator() -> Evaluator:  # made anew, so that no frame's pixels outlive its turn
            return Evaluator(frame, number, evaluator.kept, cache_bytes=0) if number else evaluator

        def pieces() -> Iterator[tuple[Box, ndarray]]:
            own = frame_evaluator()
            within = own.needed(recipe)
            notes.extend(outcome(own.prepare(recipe, None, within), lambda share: progress(lead * share)).notes)
            # The frames of an animation share the first one's flaws, or they would flicker.
            gauged = None if frame.duration is None else lambda: evaluator.gauged(recipe)
            return own.scene(recipe, within, gauged).pieces(camera)

        camera = frame_evaluator().camera(recipe)
        resolution = resolution_for(frame, camera, recipe)
        return Output(undeveloped(frame, recipe, number), camera.size, resolution, pieces, camera.matrix[:2], models)

    outputs = [output(*each) for each in enumerate(frames)]
    written = write_outputs(
        target, outputs, recipe.quality, recipe.strip, lambda share: progress(lead + share * (1 - lead)), may_replace
    )
    return tuple(dict.fromkeys([*notes, *written]))
