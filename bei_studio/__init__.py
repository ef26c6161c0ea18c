"""Enlarge, clean, repair and demosaic pictures by inferring the scene behind them."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bei_studio.api import (
        clean,
        demosaic,
        export,
        find_damage,
        gauge,
        infer,
        inpaint,
        merge,
        read,
        render,
        upscale,
    )
    from bei_studio.compare.trials import compare_priors
    from bei_studio.files.picture import Picture
    from bei_studio.files.writing import write
    from bei_studio.pipeline.recipe import Recipe
    from bei_studio.priors import PRIORS
    from bei_studio.priors.bei.posterior import sample
    from bei_studio.priors.mrf.recovery import recover
    from bei_studio.scene.observation import Observation
    from bei_studio.scene.scene import Scene

__version__ = "0.1.0"
__all__ = [
    "PRIORS",
    "Observation",
    "Picture",
    "Recipe",
    "Scene",
    "clean",
    "compare_priors",
    "demosaic",
    "export",
    "find_damage",
    "gauge",
    "infer",
    "inpaint",
    "merge",
    "read",
    "recover",
    "render",
    "sample",
    "upscale",
    "write",
]
_HOMES = {
    "api": [
        "clean",
        "demosaic",
        "export",
        "find_damage",
        "gauge",
        "infer",
        "inpaint",
        "merge",
        "read",
        "render",
        "upscale",
    ],
    "compare.trials": ["compare_priors"],
    "files.picture": ["Picture"],
    "files.writing": ["write"],
    "pipeline.recipe": ["Recipe"],
    "priors.bei.posterior": ["sample"],
    "priors": ["PRIORS"],
    "priors.mrf.recovery": ["recover"],
    "scene.observation": ["Observation"],
    "scene.scene": ["Scene"],
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command's help and the window do not wait for Numba."""
    if name == "PRIORS":
        importlib.import_module(f"{__name__}.priors").load_plugins()
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])
