"""What a prior declares: its model, its settings and what it can do."""

from __future__ import annotations  # or `inspect.signature` would look for names that only mypy imports

import importlib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING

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

    def can(self, task: str) -> bool:
        """`task` is "enlarge", "repair", "demosaic" or "merge"."""
        return {"demosaic": self.demosaics, "merge": self.merges}.get(task, True)

    def require(self, task: str) -> None:
        if not self.can(task):
            raise ValueError(f"The {self.name} prior cannot {task}.")

    def check(self, settings: Settings) -> dict[str, float]:
        """The settings that were given a value, or a ValueError if one is not this prior's or is out of range."""
        known = {setting.name: setting for setting in self.settings}
        given = {name: value for name, value in settings.items() if value is not None}
        for name, value in given.items():
            if name not in known:
                raise ValueError(f"The {self.name} prior has no setting {name}; it has {', '.join(known) or 'none'}.")
            known[name].check(value)
        return given

    def model_for(self, observation: Observation, settings: Settings, cleans: bool = False) -> FillingModel:
        module, name = (self.cleaner if cleans and self.cleaner else self.model).split(":")
        given = self.check(settings)
        try:
            kind = getattr(importlib.import_module(module, __package__), name)
        except Exception as error:  # a plug-in's code, which is imported only now
            raise ValueError(f"The {self.name} prior is broken ({cause(error)}).") from error
        return kind(observation, **given)

    def filler_for(self, observation: Observation, settings: Settings) -> FillingModel:
        """The model that makes a repair."""
        return self.model_for(observation, settings)


def cause(error: BaseException) -> str:
    """What other people's code raised, to go inside a sentence."""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}".rstrip(".: ")
