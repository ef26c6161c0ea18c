"""The second stage: each repair fills its mask, in order, in every frame."""

from dataclasses import replace

import numpy as np

from bei_studio.files.picture import Picture
from bei_studio.imaging.progress import Step, Steps
from bei_studio.pipeline.recipe import Recipe
from bei_studio.pipeline.stage import Context, Stage, observed
from bei_studio.priors import prior_named
from bei_studio.priors.filling import fill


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
        prior = prior_named(each.prior)
        model = prior.model_for(known, dict(each.settings))
        for _, share in fill(known, model, pixels, context.first, context.within, prior.copies_texture):
            yield Step(share, pixels)
        if each.mask and not context.within:
            context.kept[key] = pixels[each.mask.places]
    return replace(picture, pixels=pixels)


REPAIR = Stage(lambda _, recipe: recipe.repairs or None, repair)
