"""The work behind the instruments. Each infers only a small part of the picture, and keeps it to itself."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace

from PySide6.QtGui import QImage

from bei_studio.compare import probing
from bei_studio.compare.convergence import Iteration, iterations
from bei_studio.compare.trials import look_of
from bei_studio.gui.canvas.images import displayable, to_image
from bei_studio.gui.model.methods import ENLARGE
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.model.work import Prepared, Survey
from bei_studio.gui.model.worker import Worker
from bei_studio.imaging.boxes import Box
from bei_studio.pipeline.evaluator import Evaluator
from bei_studio.pipeline.recipe import Recipe
from bei_studio.priors import prior_named
from bei_studio.scene.camera import Camera
from bei_studio.scene.recapture import responded
from bei_studio.scene.scene import Scene

Finding = probing.Probe | probing.Profile | probing.Histogram


@dataclass(frozen=True, eq=False)
class Subject:
    """The window's picture, as an instrument takes it."""

    prepared: Prepared
    survey: Survey
    recipe: Recipe
    camera: Camera

    @classmethod
    def of(cls, studio: Studio) -> Subject:
        assert studio.survey
        recipe = studio.document.recipe
        return cls(studio.prepared, studio.survey, replace(look_of(recipe), wrap=recipe.wrap), studio.camera)

    def scene_under(self, recipe: Recipe) -> Scene:
        return Evaluator(self.prepared.picture, cache_bytes=0).scene(recipe, None, lambda: self.survey.flaws)


def probed(subject: Subject, spot: tuple[int, int], priors: tuple[str, ...]) -> Iterator[Finding]:
    """The probe, then the profiles: the picture's own scene first."""
    scene, own = subject.survey.scene, subject.recipe.prior
    yield (probe := probing.probe(scene.plain.inference, *spot))
    yield probe.profile(prior_named(own).title, (scene.outside or scene.plain).inference)
    if scene.cleaned and scene.cleaned in scene.sides(subject.camera):
        yield probe.profile("Faithful, cleaned" if scene.outside else "The same, cleaned", scene.cleaned.inference)
    for prior in dict.fromkeys(priors):
        if prior != own and prior_named(prior).can(ENLARGE):
            other = subject.scene_under(subject.recipe.under(prior))
            yield probe.profile(prior_named(prior).title, (other.outside or other.plain).inference)


def findings(
    subject: Subject, spot: tuple[int, int] | None, priors: tuple[str, ...], counted: Box, _: Worker
) -> Generator[Finding]:
    yield from probed(subject, spot, priors) if spot else ()
    yield probing.sigma_histogram(subject.survey.scene, counted)


def watched(subject: Subject, recipe: Recipe, box: Box, worker: Worker) -> Generator[tuple[Iteration, QImage | None]]:
    observation, response = subject.prepared.observation, subject.camera.response
    for iteration in iterations(subject.scene_under(recipe), subject.camera, box):
        image, pixels = None, iteration.preview
        if pixels is not None:
            pixels = responded(observation.with_pixels(pixels), response) if response else pixels
            image = to_image(displayable(pixels, observation), subject.prepared.picture.profile)
        worker.report(iteration.number / iteration.count)
        yield replace(iteration, preview=None), image
