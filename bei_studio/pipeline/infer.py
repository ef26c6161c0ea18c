"""The stage of inference: the scene behind the picture, as it is, cleaned, and as an outside model has it."""

import math
from collections.abc import Callable, Hashable
from dataclasses import replace

from bei_studio.pipeline.recipe import Recipe
from bei_studio.priors import prior_named
from bei_studio.priors.outside import ModelFile
from bei_studio.scene.burst import Burst
from bei_studio.scene.flaws import MOST_FLAWS, SLIGHT, Flaws
from bei_studio.scene.inference import Inference
from bei_studio.scene.observation import DECIMATION_BLUR, Observation
from bei_studio.scene.tile import Model

# The plain network has learnt sharp pictures with faint noise, or a JPEG quality from 70 up, and enlarges them better.
LIGHT, LIGHT_SCALE = SLIGHT._replace(noise=0.012, compression=0.65), 2


def method(recipe: Recipe) -> Hashable:
    """All that the plain scene reads of a recipe."""
    return recipe.prior, recipe.given_settings, recipe.capture_blur, recipe.modelled_noise, recipe.wrap


def outside_method(recipe: Recipe) -> Hashable:
    """What more an outside model's side reads. A file may change under its name."""
    prior = prior_named(recipe.prior)
    return (prior.digest, recipe.pin) if isinstance(prior, ModelFile) else None


def stated(recipe: Recipe) -> Hashable:
    """All that an observation reads of one."""
    return recipe.capture_blur, recipe.capture_noise, recipe.softness, recipe.compression, recipe.wrap


def flaws_to_undo(observation: Observation, found: Callable[[], Flaws]) -> Flaws | None:
    """What is stated beats what is `found`. None if that leaves nothing worth undoing."""
    given = observation.stated_flaws
    unstated = Flaws() if len(given) == len(Flaws._fields) else found()._replace(**dict.fromkeys(given, 0.0))
    return unstated._replace(**given) if any(given.values()) or not unstated.are_slight else None


def merged(model: Model, observation: Observation, recipe: Recipe, softness: float) -> Model:
    burst = observation.burst
    if not isinstance(burst, Burst) or len(burst.views) == 1 or not prior_named(recipe.prior).merges:
        return model
    from bei_studio.priors.merging import Merging

    return Merging(model, observation, softness)


def plain(observation: Observation, recipe: Recipe) -> Inference:
    prior = prior_named(recipe.prior)
    model = prior.model_for(observation, recipe.settings)
    softness = observation.stated_flaws.get("softness", 0) if prior.reads_capture and recipe.capture_blur else 0
    return Inference(observation, merged(model, observation, recipe, softness))


def cleaning(inference: Inference, observation: Observation, recipe: Recipe, flaws: Flaws) -> Inference:
    prior = prior_named(recipe.prior)
    told = replace(
        observation,
        capture_blur=math.hypot(DECIMATION_BLUR, flaws.softness),
        softness=min(flaws.softness, MOST_FLAWS.softness),
        noise=flaws.noise if prior.cleaner else min(flaws.as_noise, MOST_FLAWS.noise),
        compression=flaws.compression,
    )
    is_light = flaws.are_within(LIGHT)
    most_scale = LIGHT_SCALE if is_light and prior.cleaner and not any(observation.stated_flaws.values()) else math.inf
    cleaner = merged(prior.model_for(told, recipe.settings, cleans=True), observation, recipe, told.softness or 0)
    return replace(inference, most_scale=most_scale, cleaner=cleaner)
