"""The outside models in a recipe: which had a hand in a result, and how a project records them."""

from typing import Any

from bei_studio.pipeline.added import added_models
from bei_studio.pipeline.recipe import Recipe
from bei_studio.priors import BASELINES, DEFAULT_PRIOR, PRIORS, load_plugins, prior_named
from bei_studio.priors.outside import Credit, ModelFile, is_model_file
from bei_studio.priors.plugins import NAME


def models_in(recipe: Recipe) -> tuple[Credit, ...]:
    """Those whose work is in the result. Raises ValueError if the recipe's own cannot be used."""
    own, used = prior_named(recipe.prior), [prior_named(each.prior) for each in recipe.repairs]
    if recipe.detail if own.can("enlarge") else recipe.find_damage is not None:
        used.append(own)
    at_hand = [prior.credit for prior in used if isinstance(prior, ModelFile)]
    return tuple(dict.fromkeys([*filter(None, (each.absent_model for each in recipe.repairs)), *at_hand]))


def recorded(name: str) -> str | dict[str, str]:
    """A prior, as a project stores it."""
    prior = prior_named(name)
    return prior.credit._asdict() if isinstance(prior, ModelFile) else prior.name


def credit_in(record: Any) -> Credit | None:
    if record is None or isinstance(record, str):
        return None
    return Credit(*map(str, Credit(**record) if isinstance(record, dict) else record))


def prior_at_hand(record: str | dict[str, str], notes: list[str]) -> str | None:
    """The way back from `recorded`; None, with a note, if that prior is not here.

    A project may come from anyone, so it chooses among the models that the user has added, and never by a path.
    """
    if credit := credit_in(record):
        models = sorted(added_models(), key=lambda model: model.path.name != credit.name)  # to hash the fewest
        found = next((model.name for model in models if model.digest == credit.sha256), None)
        why = f"The model {credit.name} has not been added here, or has changed"
    else:
        load_plugins()
        is_absent = record not in PRIORS | BASELINES and (is_model_file(record) or NAME.fullmatch(str(record)))
        found = None if is_absent else prior_named(str(record)).name
        why = f"The prior {record} is not installed"
    if not found and (note := f"{why}, so the {DEFAULT_PRIOR} prior takes its place.") not in notes:
        notes.append(note)
    return found
