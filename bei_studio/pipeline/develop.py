"""The first stage: from a mosaic to colours, and for a camera raw on to sRGB."""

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
from bei_studio.scene.bayer import as_mosaic, likely_patterns, mosaic_of, observe_mosaic, own_mosaic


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


def guessed_pattern(picture: Picture) -> str:
    if picture.sensor:
        return picture.sensor.pattern
    mosaic = as_mosaic(picture.pixels)
    return likely_patterns(mosaic)[0] if min(mosaic.shape) > 1 else "RGGB"


def demosaicing(picture: Picture, recipe: Recipe, pattern: str | None) -> Recipe:
    """`recipe`, set to demosaic whatever `picture` is. One in full colour goes through a simulated filter first."""
    simulate = picture.sensor is None and own_mosaic(picture.pixels) is None
    pattern = pattern or ("RGGB" if simulate else guessed_pattern(picture))
    return replace(recipe, demosaic=True, simulate=simulate, pattern=pattern)


def is_passed_over(picture: Picture, how: Development, frame: int) -> bool:
    """A colour page in a stack of mosaics stays as it is."""
    return bool(frame) and not how.simulate and own_mosaic(picture.pixels) is None


def undeveloped(picture: Picture, recipe: Recipe, frame: int) -> Picture:
    """A stand-in with the depth and the channels that developing will give, for what is checked before the work."""
    how = development(picture, recipe)
    if how is None or is_passed_over(picture, how, frame):
        return picture
    samples = np.atleast_3d(picture.pixels)[..., :1]
    return replace(picture, pixels=np.broadcast_to(samples, (*samples.shape[:2], 3)), sensor=None)


def develop(picture: Picture, recipe: Recipe, context: Context) -> Steps[Picture]:
    how, sensor, notes = development(picture, recipe), picture.sensor, picture.notes
    assert how
    if sensor:
        mosaic = picture.pixels if how.gains == tone.NO_GAINS else sensor.mosaic(how.gains)
    elif how.simulate:
        mosaic = mosaic_of(picture.pixels, how.pattern or "RGGB")
    elif is_passed_over(picture, how, context.frame):
        return picture
    else:
        mosaic = as_mosaic(picture.pixels)
    pattern = how.pattern or "RGGB"
    if not sensor and not how.simulate and min(mosaic.shape) > 1:
        likely = likely_patterns(mosaic)
        pattern = how.pattern or likely[0]
        if how.pattern not in likely:
            notes += (f"The greens suggest {likely[0]} or {likely[1]}; {pattern} was used.",)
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
    return replace(picture, pixels=pixels, sensor=None, notes=notes)


DEVELOP = Stage(development, develop)
