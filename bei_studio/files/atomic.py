"""Files that appear whole or not at all, and never in the place of one that has to stay."""

import errno
import filecmp
import hashlib
import os
import platform
import secrets
import shutil
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

SUFFIX = ".partial"
ABANDONED_AFTER = 7 * 24 * 3600  # seconds; all that can be told of another machine's scratch file is its age
MayReplace = Callable[[Path], bool]


def always(path: Path) -> bool:
    return True


def never(path: Path) -> bool:
    return False


def real(path: Path) -> Path:
    """Without links and `..`, also where folders on the way are missing."""
    return Path(os.path.realpath(path))


def folded(path: Path) -> str:
    """Many disks tell names apart by neither case nor Unicode form."""
    return unicodedata.normalize("NFC", str(path.absolute())).casefold()


def identity(path: Path) -> tuple[int, int] | None:
    """The same for every name and link of one file."""
    try:
        status = real(path).stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def mark(name: str) -> str:
    """It is short, since a target's name may be as long as names get."""
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:12]


@contextmanager
def replacing(target: Path, may_replace: MayReplace = always) -> Iterator[Path]:
    """A hidden scratch file that becomes `target` if the block succeeds.

    `may_replace` is asked at the end, about whatever is there by then.
    """
    target = real(target)
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, "It is a folder")
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, "It is read-only")
    path = target.with_name(
        f".bei-{mark(target.name)}-{mark(platform.node())}-{os.getpid()}-{secrets.token_hex(4)}{SUFFIX}"
    )
    path.touch(exist_ok=False)
    try:
        yield path
        with path.open("rb+") as file:
            os.fsync(file)
        publish(path, target, may_replace)
    finally:
        with suppress(OSError):  # a later run removes it
            path.unlink()


def publish(path: Path, target: Path, may_replace: MayReplace) -> None:
    try:
        target.touch(exist_ok=False)  # of two runs, only one can claim the name
    except FileExistsError:
        if may_replace(target):
            with suppress(OSError):  # not every disk has permissions
                shutil.copymode(target, path)
            path.replace(target)
        elif not filecmp.cmp(path, target, shallow=False):  # a cluster may do the same work twice
            raise FileExistsError(errno.EEXIST, "A file was saved there in the meantime, and is kept") from None
        return
    try:
        path.replace(target)
    except BaseException:
        if path.exists():
            target.unlink()
        raise


def is_abandoned(path: Path) -> bool:
    import psutil

    match path.stem.split("-"):
        case [_, _, machine, process, _] if process.isdecimal():
            has_ended = machine == mark(platform.node()) and not psutil.pid_exists(int(process))
            return has_ended or time.time() - path.stat().st_mtime > ABANDONED_AFTER
    return True


def remove_leftovers(targets: Iterable[Path]) -> None:
    """Delete the scratch files that killed runs left for these targets. Those of runs that still go on stay."""
    marks = {(target.parent, mark(target.name)) for target in map(real, targets)}
    for folder in {folder for folder, _ in marks}:
        for path in folder.glob(f".bei-*{SUFFIX}"):
            with suppress(OSError):
                if (folder, path.name.split("-")[1]) in marks and is_abandoned(path):
                    path.unlink()
