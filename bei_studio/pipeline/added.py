"""The model files that the user has added. Only their paths are remembered; the files stay where they are."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from bei_studio.files.atomic import replacing
from bei_studio.files.state import state_folder
from bei_studio.priors.outside import MODEL_SUFFIXES, ModelFile, is_model_file

LIST = "models.json"


def listed() -> list[str]:
    try:
        return list(filter(is_model_file, json.loads((state_folder() / LIST).read_bytes())))
    except OSError, ValueError, TypeError:  # none yet; or damaged, and then adding one starts it anew
        return []


def store(paths: Iterable[str]) -> None:
    try:
        with replacing(state_folder() / LIST) as path:
            path.write_text(json.dumps(list(dict.fromkeys(paths)), indent=1))
    except OSError as error:
        raise OSError(f"Cannot remember the models: {str(error.strerror).lower()}.") from error


def added_models() -> list[ModelFile]:
    """Those that are there now, in the order of adding. None is opened."""
    return [ModelFile.at(path) for path in listed() if os.path.isfile(path)]  # noqa: PTH113 (never raises)


def add_model(path: str | os.PathLike[str]) -> ModelFile:
    """Remember a model file, once it has been loaded and tried. Raises ValueError, with the cause, if that fails."""
    if not is_model_file(path):
        raise ValueError(f"Cannot use {Path(path).name} as a model: its name must end in {', '.join(MODEL_SUFFIXES)}.")
    model = ModelFile.at(os.path.abspath(path))  # noqa: PTH100 (it drops "..", and keeps a link's own name)
    _ = model.network
    store([*listed(), model.name])
    return model


def remove_model(path: str | os.PathLike[str]) -> None:
    """Forget a model, given its path or its file's name."""
    paths, names = listed(), (os.path.abspath(path), os.fspath(path))  # noqa: PTH100
    kept = [each for each in paths if each not in names and Path(each).name not in names]
    if kept == paths:
        raise ValueError(f"No model named {os.fspath(path)} has been added.")
    store(kept)
