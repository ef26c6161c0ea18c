"""Priors that installed packages add through an entry point."""

import importlib.util
import logging
import re
import threading
from collections.abc import Container

from bei_studio.priors.prior import Prior, Setting, cause

GROUP = "bei_studio.priors"
NAME = re.compile(r"\w[\w-]*")
LOADING = threading.RLock()
_broken: list[str] | None = None  # None until the first look


def load(priors: dict[str, Prior], settings: dict[str, Setting], reserved: Container[str]) -> tuple[str, ...]:
    """Enter each plug-in in the tables, once. A broken one is logged, and skipped."""
    global _broken
    with LOADING:
        if _broken is None:
            from importlib.metadata import entry_points  # it takes longer than all else that lists the priors

            _broken = []  # now, since a plug-in may ask for the priors as it is imported
            for entry in sorted(entry_points(group=GROUP), key=lambda entry: entry.name):
                try:
                    prior = checked(entry.load(), priors, reserved)
                except (Exception, SystemExit) as error:
                    _broken.append(f"The plug-in {entry.name} ({entry.module}) is skipped: {cause(error)}.")
                    logging.getLogger(__name__).warning(_broken[-1])
                    continue
                priors[prior.name] = prior
                for setting in prior.settings:
                    settings.setdefault(setting.name, setting)
        return tuple(_broken)


def checked(prior: object, priors: dict[str, Prior], reserved: Container[str]) -> Prior:
    """All that can be told without importing its model, which would slow every start."""
    if not isinstance(prior, Prior):
        raise TypeError(f"its entry point must be a Prior, not a {type(prior).__name__}")
    if not NAME.fullmatch(prior.name):
        raise ValueError(f"the name {prior.name!r} is not made of letters, digits and hyphens")
    if priors.get(prior.name, prior) != prior or prior.name in reserved:
        raise ValueError(f"the name {prior.name} is taken")
    if not all(isinstance(each, Setting) and each.name.isidentifier() for each in prior.settings):
        raise TypeError("each of its settings must be a Setting whose name could be a keyword argument's")
    for model in filter(None, (prior.model, prior.cleaner)) if prior.model else [""]:
        module, _, kind = model.partition(":")
        if not kind or not importlib.util.find_spec(module, __package__):
            raise ImportError(f"there is no model {model!r}")
    return prior
