"""Checking, before the work, the files that a command writes beside its pictures."""

from collections.abc import Sequence
from pathlib import Path

from bei_studio.files.atomic import identity


def check_outputs(targets: Sequence[Path], inputs: Sequence[Path | None], overwrite: bool) -> None:
    for target in targets:
        if identity(target) and identity(target) in map(identity, filter(None, inputs)):
            raise ValueError(f"Cannot write {target}: it is one of the inputs.")
        if target.exists() and not overwrite:
            raise FileExistsError(f"{target} exists already; pass --overwrite to replace it.")
        if not target.parent.is_dir():
            raise FileNotFoundError(f"Cannot write {target.name}: the folder {target.parent} does not exist.")
