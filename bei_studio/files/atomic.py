"""Files that appear whole or not at all."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

SUFFIX = ".partial"


def mark(target: Path) -> str:
    """How the scratch files of one target start. It is short, since the target's name may be as long as names get."""
    return ".bei-" + hashlib.sha1(os.fsencode(target.name)).hexdigest()[:12]


@contextmanager
def scratch(target: Path) -> Iterator[Path]:
    """An empty, hidden file beside `target`, removed afterwards."""
    path = target.with_name(f"{mark(target)}-{secrets.token_hex(4)}{SUFFIX}")
    path.touch(exist_ok=False)
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A scratch file that takes `target`'s place if the block succeeds."""
    target = target.resolve()
    if target.is_dir():
        raise IsADirectoryError(21, "It is a folder")
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(13, "It is read-only")
    with scratch(target) as path:
        yield path
        with path.open("rb+") as file:
            os.fsync(file)
        if target.exists():
            shutil.copymode(target, path)
        path.replace(target)


def remove_leftovers(targets: Iterable[Path]) -> None:
    """Delete the scratch files that a killed run left for these targets."""
    marks = {(target.parent, mark(target)) for target in targets}
    for folder in {folder for folder, _ in marks}:
        for path in folder.glob(f".bei-*{SUFFIX}"):
            if (folder, path.name.rpartition("-")[0]) in marks:
                path.unlink(missing_ok=True)
