"""Putting a method to work on the picture. A model is loaded first, and goes where its task is."""

from collections.abc import Sequence
from pathlib import Path

from bei_studio.gui.model.methods import REPAIR
from bei_studio.gui.model.studio import Studio
from bei_studio.priors import DEFAULT_PRIOR, ModelFile, is_model_file


def choose_method(studio: Studio, name: str) -> None:
    if is_model_file(name):
        add_models(studio, [Path(name)])
    else:
        studio.change(prior=name)


def add_models(studio: Studio, paths: Sequence[Path]) -> None:
    if paths:
        studio.methods.load(paths, lambda model: use_model(studio, model))


def use_model(studio: Studio, model: ModelFile) -> None:
    document, network = studio.document, model.network
    studio.said.emit(f"{model.path.name}: {network}.")
    if model.can(REPAIR):
        studio.choose(filler=model.name, task="inpaint" if document.is_open else studio.task)
    elif not document.is_open:
        document.prefer(prior=model.name, settings={})
    else:
        is_small = studio.camera.size == studio.camera.framing.size
        size = {"scale": min(network.scale, studio.usual_scale)} if is_small and network.scale > 1 else {}
        studio.choose(task="upscale")
        studio.look_closely(prior=model.name, detail=document.recipe.detail or 1.0, **size)


def remove_model(studio: Studio, model: ModelFile) -> None:
    studio.methods.remove(model)
    if model not in studio.methods.models:
        studio.said.emit(f"{model.path.name} is off the list. Its file stays where it is.")
        if studio.filler == model.name:
            studio.choose(filler=None)
        if studio.document.recipe.prior == model.name:
            studio.change(prior=DEFAULT_PRIOR)
