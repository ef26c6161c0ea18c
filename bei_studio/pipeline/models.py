"""The outside models in a recipe: how a project records them, and which had a hand in a result."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from bei_studio.pipeline.added import added_models
from bei_studio.pipeline.recipe import Recipe
from bei_studio.priors import DEFAULT_PRIOR, prior_named
from bei_studio.priors.outside import Credit, ModelFile, is_model_file


def models_in(recipe: Recipe) -> tuple[Credit, ...]:
    """Those whose work is in the result. Raises ValueError if the recipe's own cannot be used."""
    own, used = prior_named(recipe.prior), [prior_named(each.prior) for each in recipe.repairs]
    if recipe.detail if own.can("enlarge") else recipe.find_damage is not None:
        used.append(own)
    at_hand = [prior.credit for prior in used if isinstance(prior, ModelFile)]
    return tuple(dict.fromkeys([*filter(None, (each.absent_model for each in recipe.repairs)), *at_hand]))
