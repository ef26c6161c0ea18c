"""The stage of developing: from a mosaic to colours, and for a camera raw on to sRGB."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from bei_studio.files.picture import Picture
from bei_studio.imaging.progress import Step, Steps
from bei_studio.imaging.psnr import psnr
from bei_studio.pipeline import tone
from bei_studio.pipeline.recipe import Colour, Recipe
from bei_studio.pipeline.stage import Context, Stage
from bei_studio.priors import DEFAULT_PRIOR, prior_named
from bei_studio.priors.filling import fill
from bei_studio.scene.bayer import likely_patterns, mosaic_of, observe_mosaic, own_mosaic
from bei_studio.scene.interpolated import interpolated_from

NO_SAMPLES = (
    "This is a full-colour picture, not a Bayer mosaic with one sample a pixel, and it shows no sign of a simple "
    "demosaicing that could be redone."
)


class Development(NamedTuple):
    pattern: str | None
    simulate: bool
    prior: str
    settings: tuple[tuple[str, float], ...]
    noise: float | None
    wrap: bool
    gains: Colour


def development(picture: Picture, recipe: Recipe) -> Development | None:
    sensor = picture.sensor
    if sensor is None and not recipe.demosaic and not recipe.simulate:
        return None
    recipe = recipe if prior_named(recipe.prior).demosaics else recipe.under(DEFAULT_PRIOR)
    pattern = recipe.pattern or (sensor.pattern if sensor else None)
    gains = tone.applied_gains(picture, recipe)
    simulate = recipe.simulate and not sensor
    return Development(
        pattern, simulate, recipe.prior, recipe.given_settings, recipe.modelled_noise, recipe.wrap, gains
    )


def held_samples(picture: Picture) -> tuple[ndarray, tuple[str, ...]] | None:
    """The mosaic that a picture is, or that a simple demosaicing left in it; and the patterns that it suggests."""
    mosaic = own_mosaic(picture.pixels)
    if mosaic is not None:
        return mosaic, likely_patterns(mosaic) if min(mosaic.shape) > 1 else ("RGGB",)
    pattern = interpolated_from(picture.pixels)
    return (mosaic_of(picture.pixels, pattern), (pattern,)) if pattern else None


def suggested_patterns(picture: Picture) -> tuple[str, ...]:
    """The likeliest first; none if it holds no samples."""
    if picture.sensor:
        return (picture.sensor.pattern,)
    held = held_samples(picture)
    return held[1] if held else ()


def guessed_pattern(picture: Picture) -> str:
    if not (patterns := suggested_patterns(picture)):
        raise ValueError(NO_SAMPLES)
    return patterns[0]


def demosaicing(recipe: Recipe, suggested: tuple[str, ...], pattern: str | None) -> Recipe:
    """`recipe`, set to demosaic any picture. One that suggests no pattern goes through a simulated filter."""
    return recipe.changed(demosaic=True, simulate=not suggested, pattern=pattern or (*suggested, "RGGB")[0])


def is_passed_over(picture: Picture, how: Development, frame: int) -> bool:
    """A colour page in a stack of mosaics stays as it is."""
    return bool(frame) and not how.simulate and held_samples(picture) is None


def mosaic_under(picture: Picture, how: Development) -> tuple[ndarray, str, tuple[str, ...]]:
    """The samples, their pattern, and what the user should know."""
    if picture.sensor:
        mosaic = picture.pixels if how.gains == tone.NO_GAINS else picture.sensor.mosaic(how.gains)
        return mosaic, how.pattern or picture.sensor.pattern, ()
    if how.simulate:
        return mosaic_of(picture.pixels, how.pattern or "RGGB"), how.pattern or "RGGB", ()
    held = held_samples(picture)
    if held is None:
        raise ValueError(NO_SAMPLES)
    mosaic, likely = held
    if own_mosaic(picture.pixels) is None:  # any other pattern would keep guesses, and throw the samples away
        return mosaic, likely[0], (f"The camera's {likely[0]} samples were found, and demosaicked again.",)
    pattern = how.pattern or likely[0]
    is_plain = how.pattern in likely or len(likely) == 1
    return mosaic, pattern, () if is_plain else (f"The greens suggest {' or '.join(likely)}; {pattern} was used.",)


def kept_alpha(picture: Picture, how: Development) -> ndarray:
    """(H, W, 0 or 1): that of a colour picture whose demosaicing is redone."""
    pixels = np.atleast_3d(picture.pixels)
    return (
        pixels[..., 3:] if pixels.shape[2] > 3 and not how.simulate and own_mosaic(pixels) is None else pixels[..., :0]
    )


def undeveloped(picture: Picture, recipe: Recipe, frame: int) -> Picture:
    """A stand-in with the depth and the channels that developing will give, for what is checked before the work."""
    how = development(picture, recipe)
    if how is None or is_passed_over(picture, how, frame):
        return picture
    samples = np.atleast_3d(picture.pixels)[..., :1]
    count = 3 + kept_alpha(picture, how).shape[2]
    return replace(picture, pixels=np.broadcast_to(samples, (*samples.shape[:2], count)), sensor=None)


def develop(picture: Picture, recipe: Recipe, context: Context) -> Steps[Picture]:
    how, sensor = development(picture, recipe), picture.sensor
    assert how
    if is_passed_over(picture, how, context.frame):
        return picture
    mosaic, pattern, notes = mosaic_under(picture, how)
    observation = observe_mosaic(mosaic, pattern, noise=how.noise, wrap=how.wrap)
    pixels = np.array(observation.pixels, order="C")
    # Somebody who is looking gets rough colours first.
    draft = pixels.copy() if context.first and not context.within else None
    passes: list[tuple[str, dict[str, float], ndarray]] = [("bilinear", {}, draft)] if draft is not None else []
    for prior, settings, out in (*passes, (how.prior, dict(how.settings), pixels)):
        model = prior_named(prior).model_for(observation, settings)
        for box, share in fill(observation, model, out, context.first, context.within):
            if sensor:
                sensor.develop(out[box.slices])
            if draft is not None and out is pixels:
                draft[box.slices] = pixels[box.slices]
            yield Step(share if out is pixels else 0, draft)
    if how.simulate and not context.within:
        notes += (f"PSNR against the original: {psnr(pixels, picture.pixels[..., :3]):.2f} dB.",)
    alpha = kept_alpha(picture, how)
    pixels = np.dstack([pixels, alpha]) if alpha.size else pixels
    return replace(picture, pixels=pixels, sensor=None, notes=picture.notes + notes)


DEVELOP = Stage(development, develop)
