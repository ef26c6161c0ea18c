"""What each result of a batch was made from, so that a later run can tell what is done, stale, or not ours.

The ledger lies in the user's folder for state, which leaves nothing but results in theirs.
"""

import hashlib
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from bei_studio.files.atomic import real
from bei_studio.files.state import state_folder


class Record(NamedTuple):
    source: bytes  # its path
    source_digest: str
    job: str
    result_digest: str


def digest(path: Path) -> str:
    """Of a file's content. It is empty for a file that cannot be read, whose reader will say why."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def has_digest(expected: str, path: Path) -> bool:
    return digest(path) == expected


def key(path: Path) -> bytes:
    return os.fsencode(real(path))


@contextmanager
def opened() -> Iterator[sqlite3.Connection]:
    path = state_folder() / "results.sqlite"
    with closing(sqlite3.connect(path)) as ledger, ledger:
        ledger.execute("PRAGMA synchronous = OFF")
        ledger.execute(f"CREATE TABLE IF NOT EXISTS results (target PRIMARY KEY, {', '.join(Record._fields)})")
        yield ledger


# A ledger that cannot be used fails no run: results that it does not know are kept, and named.


def enter(target: Path, record: Record) -> None:
    with suppress(OSError, sqlite3.Error), opened() as ledger:
        ledger.execute("REPLACE INTO results VALUES (?, ?, ?, ?, ?)", (key(target), *record))


def look_up(target: Path) -> Record | None:
    with suppress(OSError, sqlite3.Error), opened() as ledger:
        if row := ledger.execute("SELECT * FROM results WHERE target = ?", (key(target),)).fetchone():
            return Record(*row[1:])
    return None
