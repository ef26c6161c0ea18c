"""The third stage: the scene behind the picture, as it is and cleaned."""

import math
from collections.abc import Hashable
from dataclasses import replace

from bei_studio.pipeline.recipe import Recipe
from bei_studio.priors import prior_named
from bei_studio.scene.flaws import MOST_FLAWS, Flaws
from bei_studio.scene.inference import Inference
from bei_studio.scene.observation import DECIMATION_BLUR, Observation


def method(recipe: Recipe) -> Hashable:
    """All that the plain scene reads of a recipe."""
    return recipe.prior, recipe.given_settings, recipe.capture_blur, recipe.modelled_noise, recipe.wrap


def stated(recipe: Recipe) -> Hashable:
    """All that an observation reads of one."""
    return recipe.capture_blur, recipe.capture_noise, recipe.softness, recipe.compression, recipe.wrap


def gauged(observation: Observation) -> Flaws:
    from bei_studio.priors.learned import gauge  # it loads ONNX Runtime

    return gauge.gauged(observation)


def flaws_to_undo(observation: Observation, recipe: Recipe, found: Flaws) -> Flaws | None:
    """What is stated beats what was `found`, and only what the prior can undo counts. None if that is nothing."""
    undone = prior_named(recipe.prior).flaws
    given = {name: value for name, value in observation.stated_flaws.items() if name in undone}
    unstated = Flaws(**{name: getattr(found, name) for name in undone if name not in given})
    return unstated._replace(**given) if any(given.values()) or not unstated.are_slight else None


def plain(observation: Observation, recipe: Recipe) -> Inference:
    return Inference(observation, prior_named(recipe.prior).model_for(observation, recipe.settings))


def cleaning(inference: Inference, recipe: Recipe, flaws: Flaws) -> Inference:
    told = replace(
        inference.observation,
        capture_blur=math.hypot(DECIMATION_BLUR, flaws.softness),
        softness=min(flaws.softness, MOST_FLAWS.softness),
        noise=flaws.noise,
        compression=flaws.compression,
    )
    return replace(inference, cleaner=prior_named(recipe.prior).model_for(told, recipe.settings, cleans=True))
