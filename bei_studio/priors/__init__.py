"""The table of priors. The window, the command and the docs all read it.

This module imports nothing heavy, so that listing the priors is instant.
"""

import os
from typing import Any

from bei_studio.priors import plugins
from bei_studio.priors.outside import MODEL_SUFFIXES, ModelFile, is_model_file
from bei_studio.priors.prior import Prior, Setting

GAMMA = Setting("gamma", "Compatibility (γ)", "Smaller makes neighbouring edges agree more", 0.003, 1)
OMEGA = Setting("omega", "Capture noise (ω)", "Larger trusts each pixel less", 0.0005, 0.1)
GIBBS = Setting("gibbs", "Gibbs iterations", "Use the paper's own, slower solver; it ran 100", 0, 2000, whole=True)
LAMBDA = Setting("lambda_", "Variance (λ)", "Smaller is smoother", 1e-9, 1e6)
NU = Setting("nu", "Tail (ν)", "Smaller keeps more edges", 1e-3, 1e6)
THRESHOLD = Setting("threshold", "Threshold (δ)", "Differences above it count as edges", 1e-5, 10)
FINENESS = Setting("fineness", "Grid", "How many times finer than the picture to solve", 1, 8, whole=True)

PLAIN: dict[str, Any] = {"cleans": False, "reads_capture": False, "merges": False, "copies_texture": False}
PRIORS = {
    prior.name: prior
    for prior in (
        Prior(
            "learned",
            "Learned edges",
            "The sharpest faithful result. Best for photographs, drawings and text.",
            ".learned:Learned",
            cleaner=".learned:Restoring",
            reads_capture=False,
        ),
        Prior(
            "pixel-art",
            "Pixel art",
            "For sprites and icons: pixels stay square.",
            ".pixel_art:PixelArt",
            **PLAIN,
            demosaics=False,
        ),
        Prior(
            "bei",
            "Bayesian edges",
            "Clean outlines, with less fine texture. The fastest.",
            ".bei:Bei",
            (GAMMA, OMEGA, GIBBS),
        ),
        Prior(
            "gaussian",
            "Gaussian MRF",
            "Soft and natural, with no hard edges. Slow.",
            ".mrf:Gaussian",
            (LAMBDA, FINENESS),
        ),
        Prior(
            "huber",
            "Huber MRF",
            "Soft, but keeps strong edges crisper. Slow.",
            ".mrf:Huber",
            (LAMBDA, THRESHOLD, FINENESS),
        ),
        Prior(
            "pearson",
            "Pearson MRF",
            "Calms flat areas and keeps small, sharp details. Slow.",
            ".mrf:Pearson",
            (LAMBDA, NU, FINENESS),
        ),
        Prior(
            "pearson-multivariate",
            "Multivariate Pearson MRF",
            "Soft, and sets its own smoothing to suit the picture. Slow.",
            ".mrf:MultivariatePearson",
            (LAMBDA, NU, FINENESS),
        ),
        Prior(
            "tv",
            "Total variation",
            "Flat areas and crisp outlines, like a poster. Suits logos. Slow.",
            ".mrf:TotalVariation",
            (LAMBDA, THRESHOLD, FINENESS),
        ),
    )
}
DEFAULT_PRIOR = "learned"
DEFAULT_COMPARISON = ("lanczos", "bei", "pearson", "learned")
SETTINGS = {setting.name: setting for prior in PRIORS.values() for setting in prior.settings}
# No priors, but they can stand beside them in a comparison.
BASELINES = {
    prior.name: prior
    for prior in (
        Prior(
            "lanczos",
            "Lanczos",
            "The usual sharp interpolation. Gaps are filled smoothly.",
            ".baselines:Lanczos",
            **PLAIN,
        ),
        Prior(
            "bilinear",
            "Bilinear",
            "The usual soft interpolation. Gaps are filled smoothly.",
            ".baselines:Bilinear",
            **PLAIN,
        ),
        Prior("original", "Original", "The pixels as they are.", ".baselines:Original", **PLAIN),
    )
}


def load_plugins() -> tuple[str, ...]:
    """Add the priors of installed packages to `PRIORS`, once. Returns a sentence for each that is broken."""
    return plugins.load(PRIORS, SETTINGS, BASELINES)


def prior_named(name: str | os.PathLike[str]) -> Prior:
    """A row of a table, or a model file. That is not opened until it is needed."""
    if is_model_file(name):
        return ModelFile.at(name)
    if isinstance(name, str):
        if name not in PRIORS and name not in BASELINES:
            load_plugins()
        if prior := BASELINES.get(name) or PRIORS.get(name):
            return prior
    raise ValueError(
        f"There is no prior named {str(name)!r}; choose from {', '.join(PRIORS)}, "
        f"or a model file ({', '.join(MODEL_SUFFIXES)})."
    )
