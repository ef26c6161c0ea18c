"""Flaws and recipes in plain words."""

import numpy as np

from bei_studio.files.picture import Picture
from bei_studio.pipeline.merge import names
from bei_studio.pipeline.recipe import Recipe
from bei_studio.priors import is_model_file, prior_named
from bei_studio.scene.burst import Burst
from bei_studio.scene.choices import PAPERS, PRINT_DPI
from bei_studio.scene.flaws import SLIGHT, Flaws
from bei_studio.scene.observation import Observation

GRADES = (  # for each flaw: where the second and the third of its words begin
    ((0.7, 1.2), ("a little softness", "softness", "strong softness")),
    ((0.015, 0.045), ("a little noise", "noise", "heavy noise")),
    ((0.45, 1.1), ("light compression", "compression marks", "heavy compression")),
)


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def findings(flaws: Flaws) -> str:
    graded = zip(flaws, SLIGHT, GRADES, strict=True)
    found = [words[np.searchsorted(ends, own)] for own, slight, (ends, words) in graded if own > slight]
    return ", ".join(found).capitalize() or "Sharp and clean already"


def channel_names(observation: Observation) -> list[str]:
    colours = ["R", "G", "B"] if observation.channels > 2 else ["Value" if observation.is_measurement else "Grey"]
    return [*colours, "Alpha" if observation.has_alpha else "Band"][: observation.channels]


def left_out(source: Picture, burst: Burst | None) -> dict[int, str]:
    """By the frame's number."""
    called = names(source) if burst and burst.left_out else []
    return {number: f"Left out {called[number]}: {cause}." for number, cause in (burst.left_out if burst else ())}


def paper_name(paper: tuple[float, float]) -> str:
    name = next((name for name, sides in PAPERS.items() if sides == paper and name[0].isalpha()), None)
    return name or f"{paper[0]:g} × {paper[1]:g} cm"


def size_of(recipe: Recipe) -> str:
    if recipe.paper:
        return f"to cover {paper_name(recipe.paper)} at {recipe.dpi or PRINT_DPI:g} dpi"
    if recipe.size:
        return listed([f"{side} pixels {way}" for side, way in zip(recipe.size, ("wide", "high"), strict=True) if side])
    return "at the same size" if recipe.scale in (None, 1) else f"at {recipe.scale:g}×"


def cleaning_of(recipe: Recipe) -> str:
    if recipe.clean is None:
        return "cleaned if enlarged"
    return f"cleaned {recipe.clean:.0%}" if recipe.clean else "not cleaned"


def described(recipe: Recipe) -> str:
    """Every choice that differs from the usual."""
    usual = Recipe()
    numbers = {
        "find_damage": "damage found and repaired",
        "softness": "softness {:g} px",
        "capture_noise": "noise {:.1%}",
        "compression": "compression {:g}",
        "capture_blur": "capture blur {:g} px",
        "blur": "sharpness {:g} px",
        "noise": "grain {:.1%}",
        "exposure": "exposure {:+g}",
        "balance": "a white balance",
        "black": "a black point",
        "white": "a white point",
        "wrap": "as tileable textures",
        "dpi": "stated as {:g} dpi",
        "quality": "quality {}",
        "strip": "without location and metadata",
    }
    mosaic = (
        f"demosaicked as {recipe.pattern or 'guessed'}"
        if recipe.demosaic
        else recipe.pattern and f"raws as {recipe.pattern}"
    )
    parts = [size_of(recipe), mosaic, "filtered first" * recipe.simulate]
    is_model = is_model_file(recipe.prior)
    if not is_model or recipe.detail < 1:
        parts += [f"detail {recipe.detail:.0%}" * is_model, cleaning_of(recipe)]
    parts.append("with its own colours" * (is_model and not recipe.pin))
    parts += [f"{name.rstrip('_')} {value:g}" for name, value in recipe.given_settings]
    parts += [
        form.format(value) for name, form in numbers.items() if (value := getattr(recipe, name)) != getattr(usual, name)
    ]
    return f"{prior_named(recipe.prior).title}, {', '.join(filter(None, parts))}."
