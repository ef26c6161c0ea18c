"""One file in, one file out: the three tasks as the command and batches run them."""

from dataclasses import dataclass, replace
from pathlib import Path

from numpy import ndarray

from bei_studio.compare.scores import psnr
from bei_studio.files.developing import developed
from bei_studio.files.encoders import Report
from bei_studio.files.formats import RAW_SUFFIXES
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

    def run(self, source: Path, target: Path, report: Report | None = None) -> tuple[str, ...]:
        """Returns what the user should be told."""
        report = report or (lambda share: None)
        picture, recipe = decode(source), self.recipe
        picture = picture.frames[0] if recipe.first_frame else picture
        try:
            sheets = sheets_for(picture, recipe)
        except ValueError as error:
            raise ValueError(f"{source.name}: {error}") from error
        check(target, sheets, recipe.quality)
        filling = 0.0 if self.task == "upscale" and picture.sensor is None else 0.5
        if filling:
            mask = read_mask(self.mask) if self.mask else None
            frames = [
                self.filled(source, frame, mask, lambda share: report(share * filling)) for frame in picture.frames
            ]
            picture = replace(frames[0], more=tuple(frames[1:]))
            sheets = sheets_for(picture, recipe)
        write_sheets(
            target, sheets, recipe.quality, recipe.strip, lambda share: report(filling + share * (1 - filling))
        )
        return picture.notes

    def filled(self, source: Path, frame: Picture, mask: ndarray | None, report: Report) -> Picture:
        recipe = self.recipe
        try:
            if frame.sensor is not None:
                sensor = replace(frame.sensor, pattern=self.pattern or frame.sensor.pattern)
                frame = developed(replace(frame, sensor=sensor), recipe.prior, recipe.settings, report)
            elif self.task == "demosaic" and source.suffix.lower() not in RAW_SUFFIXES:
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
