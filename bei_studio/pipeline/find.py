"""A stage between developing and the repairs that were painted: each frame's own damage is found, and repaired."""

from collections.abc import Hashable
from dataclasses import replace

from bei_studio.files.picture import Picture
from bei_studio.imaging.progress import Steps, spanning
from bei_studio.pipeline.recipe import Recipe
from bei_studio.pipeline.repair import repair
from bei_studio.pipeline.stage import Context, Stage, observed
from bei_studio.priors.learned.damage import damage_in
from bei_studio.scene.observation import require_amount

NOTHING_FOUND = "No damage was found."


def finding(_: Picture, recipe: Recipe) -> Hashable:
    if recipe.find_damage is None:
        return None
    require_amount("sensitivity", recipe.find_damage, 1)
    return (
        recipe.find_damage,
        recipe.prior,
        recipe.given_settings,
        recipe.modelled_noise,
        recipe.wrap,
        recipe.keeps_grain,
    )


def find(picture: Picture, recipe: Recipe, context: Context) -> Steps[Picture]:
    damage = yield from spanning(damage_in(observed(picture, Recipe())), 0, 0.5)
    mask = damage.mask(recipe.find_damage or 0)
    if not mask:
        return replace(picture, notes=(*picture.notes, NOTHING_FOUND))
    picture = replace(picture, burst=picture.burst and picture.burst.without(mask))
    own = replace(recipe, repairs=(), avoided=None).repairing(mask)
    return (yield from spanning(repair(picture, own, context._replace(kept={})), 0.5, 1))


FIND = Stage(finding, find)
