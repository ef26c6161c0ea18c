"""The value that each setting had, also where it was left automatic."""

from bei_studio.pipeline.develop import guessed_pattern
from bei_studio.pipeline.evaluator import Evaluator
from bei_studio.pipeline.recipe import Recipe
from bei_studio.pipeline.stage import observed
from bei_studio.priors import SETTINGS, prior_named
from bei_studio.scene.bayer import observe_mosaic
from bei_studio.scene.camera import Camera
from bei_studio.scene.scene import Scene
from bei_studio.scene.tile import Model

Conditions = dict[str, object]


def model_in_use(scene: Scene, camera: Camera) -> Model:
    """Of a merge, the one that it starts from."""
    model = (*scene.sides(camera), scene.plain)[0].inference.main
    return getattr(model, "single", model)


def used_by(model: Model) -> dict[str, float]:
    """Nothing, for a model that has no settings."""
    return getattr(model, "used", {})


def settings_used(scene: Scene, camera: Camera) -> dict[str, float]:
    return used_by(model_in_use(scene, camera))


def working_model(evaluator: Evaluator, recipe: Recipe) -> Model:
    """The one that demosaics or repairs, if the recipe does; or else the one that enlarges."""
    source = evaluator.source
    if recipe.demosaic and not recipe.simulate:
        known = observe_mosaic(source.pixels, recipe.pattern or guessed_pattern(source), noise=recipe.modelled_noise)
    elif recipe.repairs:
        known = observed(source, Recipe(capture_noise=recipe.modelled_noise), recipe.repairs[-1].mask.cut())
    else:
        return model_in_use(evaluator.scene(recipe), evaluator.camera(recipe))
    return prior_named(recipe.prior).model_for(known, recipe.settings)


def conditions_of(evaluator: Evaluator, recipe: Recipe) -> Conditions:
    """The same names for any recipe. What played no part is None."""
    camera = evaluator.scene(recipe).settled(evaluator.camera(recipe))
    used = used_by(working_model(evaluator, recipe))
    undone = evaluator.gauged(recipe)._asdict() | evaluator.stated_flaws(recipe) if camera.clean else {}
    return {
        "clean": camera.clean,
        "softness": undone.get("softness"),
        "capture_noise": used.get("capture_noise", undone.get("noise")),
        "compression": undone.get("compression"),
        "capture_blur": used.get("capture_blur"),
        "detail": camera.detail,
        "pin": recipe.pin if camera.detail else None,
        "blur": camera.blur,
        "grain": camera.grain,
        "wrap": recipe.wrap,
        "pattern": recipe.pattern if recipe.demosaic else None,
        "keeps_grain": recipe.keeps_grain if recipe.repairs else None,
        **{name: used.get(name, recipe.settings.get(name)) for name in SETTINGS},
    }
