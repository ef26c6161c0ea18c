"""One file in, one file out: the three tasks as the command and batches run them."""

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from numpy import ndarray

from bei_studio import __version__
from bei_studio.files.atomic import MayReplace, always
from bei_studio.files.developing import developed
from bei_studio.files.encoders import Report
from bei_studio.files.formats import RAW_SUFFIXES, Dump
from bei_studio.files.formats.dump import is_dump
from bei_studio.files.ledger import digest
from bei_studio.files.picture import Picture
from bei_studio.files.reading import decode, read_mask
from bei_studio.files.writing import check, write_sheets
from bei_studio.pipeline.recipe import Recipe
from bei_studio.saving import observation_for, sheets_for
from bei_studio.scene.bayer import as_mosaic, likely_patterns, mosaic_of, observe_mosaic
from bei_studio.tasks import completed


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    task: str = "upscale"
    mask: Path | None = None
    pattern: str | None = None  # None guesses it
    simulate: bool = False  # put a colour picture through the Bayer filter first
    dump: Dump | None = None  # how to read files that have no header

    def identity(self) -> str:
        """The same for two jobs only if they make the same result of a file."""
        choices = asdict(self) | {"mask": self.mask and digest(self.mask), "version": __version__}
        return hashlib.sha256(json.dumps(choices, sort_keys=True).encode()).hexdigest()

    def run(
        self, source: Path, target: Path, report: Report | None = None, may_replace: MayReplace = always
    ) -> tuple[str, ...]:
        """Returns what the user should be told."""
        report = report or (lambda share: None)
        picture, recipe = decode(source, self.dump), self.recipe
        picture = picture.frames[0] if recipe.first_frame else picture
        try:
            sheets = sheets_for(picture, recipe)
        except ValueError as error:
            raise ValueError(f"{source.name}: {error}") from error
        check(target, sheets, recipe.quality)
        filling = 0.0 if self.task == "upscale" and picture.sensor is None and not self.is_mosaic_dump(source) else 0.5
        notes: tuple[str, ...] = ()
        if filling:
            mask = read_mask(self.mask, picture) if self.mask else None
            if mask is not None and not mask.any():
                notes = ("The mask marks nothing, so nothing was repaired.",)
            elif mask is not None and mask.mean() > 0.5:
                notes = (f"The mask marks {mask.mean():.0%} of the picture as damage; if that is wrong, invert it.",)
            frames = [
                self.filled(source, frame, mask, lambda share: report(share * filling)) for frame in picture.frames
            ]
            picture = replace(frames[0], more=tuple(frames[1:]))
            sheets = sheets_for(picture, recipe)
        notes += write_sheets(
            target,
            sheets,
            recipe.quality,
            recipe.strip,
            lambda share: report(filling + share * (1 - filling)),
            may_replace,
        )
        return picture.notes + notes

    def is_mosaic_dump(self, source: Path) -> bool:
        return bool(self.dump and self.dump.pattern and is_dump(source, self.dump))

    def filled(self, source: Path, frame: Picture, mask: ndarray | None, report: Report) -> Picture:
        recipe = self.recipe
        try:
            if frame.sensor is not None:
                sensor = replace(frame.sensor, pattern=self.pattern or frame.sensor.pattern)
                frame = developed(replace(frame, sensor=sensor), recipe.prior, recipe.settings, report)
            elif self.dump and self.is_mosaic_dump(source):
                frame = replace(self, pattern=self.pattern or self.dump.pattern).demosaicked(frame, report)
            elif self.task == "demosaic" and (self.dump or source.suffix.lower() not in RAW_SUFFIXES):
                frame = self.demosaicked(frame, report)
            if mask is None:
                return frame
            observation = observation_for(frame.pixels, recipe, mask)
            return replace(frame, pixels=completed(observation, recipe.prior, recipe.settings, report))
        except ValueError as error:
            raise ValueError(f"{source.name}: {error}") from error

    def demosaicked(self, frame: Picture, report: Report) -> Picture:
        notes = frame.notes
        mosaic = mosaic_of(frame.pixels, self.pattern or "RGGB") if self.simulate else as_mosaic(frame.pixels)
        likely = ("RGGB", "BGGR") if self.simulate else likely_patterns(mosaic)
        pattern = self.pattern or likely[0]
        if not self.simulate and (self.pattern is None or pattern not in likely):
            notes += (f"The greens suggest {likely[0]} or {likely[1]}; {pattern} was used.",)
        pixels = completed(observe_mosaic(mosaic, pattern), self.recipe.prior, self.recipe.settings, report)
        if self.simulate:
            notes += (f"PSNR against the original: {psnr(pixels, frame.pixels[..., :3]):.2f} dB.",)
        return replace(frame, pixels=pixels, notes=notes)
