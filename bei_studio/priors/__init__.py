"""The table of priors. The window, the command and the docs all read it.

This module imports nothing heavy, so that listing the priors is instant.
"""

import importlib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bei_studio.scene.observation import Observation
    from bei_studio.scene.tile import FillingModel

Settings = Mapping[str, float | None]


@dataclass(frozen=True)
class Setting:
    """A number that a prior chooses by itself unless it is given."""

    name: str
    label: str
    help: str
    low: float
    high: float
    whole: bool = False

    def check(self, value: object) -> None:
        number = float(value) if isinstance(value, Real) else math.nan
        if not self.low <= number <= self.high or (self.whole and number % 1):
            kind = "a whole number" if self.whole else "a number"
            raise ValueError(f"The setting {self.name} must be {kind} from {self.low:g} to {self.high:g}, not {value}.")


@dataclass(frozen=True)
class Prior:
    name: str
    title: str
    summary: str
    model: str  # "module:Class", with a dot first for this package; it is called with the observation and the settings
    settings: tuple[Setting, ...] = ()
    cleans: bool = True  # it can undo softness, noise and compression
    cleaner: str = ""  # the model that does; without one, its own is told a capture blur and a noise
    reads_capture: bool = True  # a stated capture blur and noise, also when it does not clean
    demosaics: bool = True
    merges: bool = True
    copies_texture: bool = True  # into wide holes

    def check(self, settings: Settings) -> dict[str, float]:
        """The settings that were given a value, or a ValueError if one is not this prior's or is out of range."""
        known = {setting.name: setting for setting in self.settings}
        given = {name: value for name, value in settings.items() if value is not None}
        for name, value in given.items():
            if name not in known:
                raise ValueError(f"The {self.name} prior has no setting {name}; it has {', '.join(known) or 'none'}.")
            known[name].check(value)
        return given

    def model_for(self, observation: "Observation", settings: Settings, cleans: bool = False) -> "FillingModel":
        module, name = (self.cleaner if cleans and self.cleaner else self.model).split(":")
        given = self.check(settings)
        return getattr(importlib.import_module(module, __name__), name)(observation, **given)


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
            "Best for photographs, drawings and text.",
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
            "One blurred edge a pixel. The fastest.",
            ".bei:Bei",
            (GAMMA, OMEGA, GIBBS),
        ),
        Prior("gaussian", "Gaussian MRF", "Smooth everywhere.", ".mrf:Gaussian", (LAMBDA, FINENESS)),
        Prior("huber", "Huber MRF", "Smooth, but lets edges be.", ".mrf:Huber", (LAMBDA, THRESHOLD, FINENESS)),
        Prior("pearson", "Pearson MRF", "Heavy tails at each pixel.", ".mrf:Pearson", (LAMBDA, NU, FINENESS)),
        Prior(
            "pearson-multivariate",
            "Multivariate Pearson MRF",
            "One heavy tail for the whole picture.",
            ".mrf:MultivariatePearson",
            (LAMBDA, NU, FINENESS),
        ),
        Prior(
            "tv",
            "Total variation",
            "Flat areas and crisp outlines.",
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


def prior_named(name: str) -> Prior:
    if name in BASELINES:
        return BASELINES[name]
    if not isinstance(name, str) or name not in PRIORS:
        raise ValueError(f"There is no prior named {name!r}; choose from {', '.join(PRIORS)}.")
    return PRIORS[name]
