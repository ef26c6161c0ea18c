"""What the stages that change a picture's pixels have in common."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, NamedTuple

from numpy import ndarray
from numpy.typing import ArrayLike

from bei_studio.files.picture import Picture
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.masks import Mask
from bei_studio.imaging.pixels import checked
from bei_studio.imaging.progress import Steps
from bei_studio.pipeline.recipe import Recipe, Repair
from bei_studio.scene.observation import Observation

# The pixels of repairs: by the frame, the keys of the stages before, and the repairs up to that one.
Kept = dict[tuple[int, Hashable, tuple[Repair, ...]], ndarray]


class Context(NamedTuple):
    frame: int
    upstream: tuple[Hashable, ...]  # the keys of the stages before
    kept: Kept  # small results that outlive the cache, and go into a project
    first: Box | None = None  # what somebody is looking at; a stage then yields drafts, and starts there
    within: Box | None = None  # all that is needed; the rest may be left undone


class Stage(NamedTuple):
    key: Callable[[Picture, Recipe], Hashable]  # all that it reads of a recipe; None if it has nothing to do
    run: Callable[[Picture, Recipe, Context], Steps[Picture]]


def observed(picture: Picture, recipe: Recipe, missing: ndarray | None = None) -> Observation:
    return Observation(
        picture.pixels,
        missing,
        capture_blur=recipe.capture_blur,
        noise=recipe.capture_noise,
        wrap=recipe.wrap,
        softness=recipe.softness,
        compression=recipe.compression,
        no_data=picture.no_data,
        has_extra_band=picture.has_extra_band,
        burst=picture.burst and picture.burst.without(*(each.mask for each in recipe.repairs)),
    )


def stated(image: ArrayLike | Observation, missing: ArrayLike | None = None, **choices: Any) -> tuple[Picture, Recipe]:
    """The way back from `observed`: what a caller gave, as a picture and a recipe whose mask is what is missing."""
    choices.setdefault("keeps_grain", False)
    if not isinstance(image, Observation):
        return Picture(checked(image)), Recipe(mask=None if missing is None else Mask.of(missing), **choices)
    known = {"capture_blur": image.capture_blur, "capture_noise": image.noise, "wrap": image.wrap}
    known |= {"softness": image.softness, "compression": image.compression}
    picture, recipe = stated(image.pixels, image.missing if missing is None else missing, **known | choices)
    return replace(picture, no_data=image.no_data, has_extra_band=image.has_extra_band), recipe
