"""The last stage that changes the picture itself: each repair fills its mask, in order, in every frame."""

from dataclasses import replace

import numpy as np

from bei_studio.files.picture import Picture
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.masks import Mask
from bei_studio.imaging.progress import Step, Steps
from bei_studio.imaging.specks import speck_at
from bei_studio.pipeline.recipe import Recipe
from bei_studio.pipeline.stage import Context, Stage, observed
from bei_studio.priors import prior_named
from bei_studio.priors.filling import Texture, fill
from bei_studio.priors.grain import restore_grain
from bei_studio.scene.observation import Observation


def repair(picture: Picture, recipe: Recipe, context: Context) -> Steps[Picture]:
    """A repair's pixels are kept, so undoing and adding others never makes it again."""
    repairs = recipe.repairs
    if context.frame and any(each.mask.box.size != picture.size for each in repairs):
        note = f"Page {context.frame + 1} is not the mask's size, so it was not repaired."
        return replace(picture, notes=(*picture.notes, note))
    pixels = np.array(picture.pixels, order="C")
    for count, each in enumerate(repairs, 1):
        key = context.frame, context.upstream, repairs[:count]
        if key in context.kept:
            pixels[each.mask.places] = context.kept[key]
            continue
        known = observed(
            replace(picture, pixels=pixels), Recipe(capture_noise=each.noise, wrap=each.wrap), each.mask.cut()
        )
        if each.avoided is not None:
            each.avoided.require_size(picture.size)
        prior = prior_named(each.prior)
        model = prior.filler_for(known, dict(each.settings))
        texture = Texture(each.seed, each.avoided) if prior.copies_texture else None
        for _, share in fill(known, model, pixels, context.first, context.within, texture):
            yield Step(share, pixels)
        if each.keeps_grain and each.mask and len(each.mask.shape) == 2 and prior.copies_texture:
            restore_grain(known, pixels, each.seed, context.within)
        if each.mask and not context.within:
            context.kept[key] = pixels[each.mask.places]
    return replace(picture, pixels=pixels)


def speck_under(observation: Observation, x: int, y: int, brush_width: float) -> Mask:
    """The speck at a pixel, if there is one of up to a few times the brush's width."""
    nothing, box = Mask(observation.pixels.shape[:2]), Box(x, y, x + 1, y + 1)
    if not box.clipped(observation.box).area:
        return nothing
    window = box.grown(int(min(24 + 2 * brush_width, 200))).clipped(observation.box)
    return nothing.painted(window, speck_at(observation.planes(window), x - window.left, y - window.top))


REPAIR = Stage(lambda _, recipe: recipe.repairs or None, repair)
