"""One file in, one file out, as the command and batches do it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bei_studio import __version__
from bei_studio.files.atomic import MayReplace, always
from bei_studio.files.formats import RAW_SUFFIXES, Dump
from bei_studio.files.formats.dump import is_dump
from bei_studio.files.ledger import digest
from bei_studio.files.picture import Picture
from bei_studio.files.reading import decode, read_mask
from bei_studio.imaging.masks import Mask
from bei_studio.imaging.progress import Report, ignore
from bei_studio.pipeline.evaluator import Evaluator
from bei_studio.pipeline.export import export
from bei_studio.pipeline.maps import write_maps
from bei_studio.pipeline.merge import require_burst
from bei_studio.pipeline.original import Original, opened_burst
from bei_studio.pipeline.project import Project, read_project, write_project
from bei_studio.pipeline.recipe import Recipe
from bei_studio.priors import prior_named
from bei_studio.priors.outside import ModelFile


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    mask: Path | None = None  # of one more repair
    dump: Dump | None = None  # how to read files that have no header
    project: Path | None = None  # to save too
    maps: Path | None = None  # likewise

    @property
    def other_inputs(self) -> tuple[Path, ...]:
        return (self.mask,) if self.mask else ()

    def identity(self) -> str:
        """The same for two jobs only if they make the same result of a file."""
        masks = [sorted(each.mask.blocks) for each in self.recipe.repairs], self.mask and digest(self.mask)
        priors = map(prior_named, (self.recipe.prior, *(each.prior for each in self.recipe.repairs)))
        models = [prior.digest for prior in priors if isinstance(prior, ModelFile)]
        return hashlib.sha256(repr((self.recipe, masks, models, self.dump, __version__)).encode()).hexdigest()

    def run(
        self, source: Path, target: Path, report: Report | None = None, may_replace: MayReplace = always
    ) -> tuple[str, ...]:
        """Returns what the user should be told."""
        project = self.opened(source)
        notes = project.notes
        mask = read_mask(self.mask, project.evaluator.source) if self.mask else None
        try:
            if mask is not None:
                project = project.followed_by(project.recipe.repairing(Mask.of(mask)))
                notes += notes_on(float(mask.mean()))
            notes += export(target, project.evaluator, project.recipe, report or ignore, may_replace)
        except ValueError as error:
            raise ValueError(f"{source.name}: {error}") from error
        if self.maps:
            write_maps(self.maps, project.evaluator, project.recipe, may_replace=may_replace)
        if self.project:
            write_project(self.project, project, may_replace)
            notes += (f"{self.project.name} holds the whole original, with its metadata and all that was removed.",)
        return notes

    def opened(self, source: Path) -> Project:
        picture = decode(source, self.dump)
        original = Original.of(source, self.dump) if self.project else Original(source.name, b"")
        return self.begun(source, original, picture)

    def begun(self, source: Path, original: Original, picture: Picture) -> Project:
        recipe, dump = self.recipe, self.dump if self.dump and is_dump(source, self.dump) else None
        if dump and dump.pattern:
            recipe = replace(recipe, demosaic=True, pattern=recipe.pattern or dump.pattern)
        elif not dump and source.suffix.lower() in RAW_SUFFIXES:  # it has a sensor, or LibRaw has developed it
            recipe = replace(recipe, demosaic=False, simulate=False)
        return Project(original, Evaluator(picture, cache_bytes=0), (recipe,))


@dataclass(frozen=True)
class MergeJob(Job):
    """Its source is the first file of a burst."""

    others: tuple[Path, ...] = ()
    start: float = 0.0  # and count: the stretch of a video
    count: int | None = None

    @property
    def other_inputs(self) -> tuple[Path, ...]:
        return self.others

    def opened(self, source: Path) -> Project:
        original, picture = opened_burst((source, *self.others), self.dump, self.start, self.count, bool(self.project))
        require_burst(picture)
        return self.begun(source, original, picture)


@dataclass(frozen=True)
class ProjectJob(Job):
    """Its source is a project, whose own recipe it follows."""

    changes: Mapping[str, Any] = field(default_factory=dict)

    def opened(self, source: Path) -> Project:
        project = read_project(source)
        project.evaluator.cache_bytes = 0
        project = replace(project, notes=()) if "prior" in self.changes else project  # nothing takes its place then
        return project.followed_by(project.recipe.changed(**self.changes))


def notes_on(masked_share: float) -> tuple[str, ...]:
    if masked_share > 0.5:
        return (f"The mask marks {masked_share:.0%} of the picture as damage; if that is wrong, invert it.",)
    return () if masked_share else ("The mask marks nothing, so nothing was repaired.",)
