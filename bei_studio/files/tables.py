"""Tables as CSV that a spreadsheet opens safely."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from bei_studio.files import vips
from bei_studio.files.atomic import MayReplace, always, replacing

Row = Sequence[object]


def as_text(name: str) -> str:
    """A spreadsheet would run a name that starts like a formula."""
    return f"'{name}" if name.startswith(("=", "+", "-", "@", "\t", "\r")) else name


def as_cell(value: object) -> object:
    return as_text(value) if isinstance(value, str) else f"{value:.7g}" if isinstance(value, float) else value


def write_table(path: Path, rows: Iterable[Row], may_replace: MayReplace = always) -> None:
    """The first row is the heading. None is an empty cell."""
    try:
        with (
            replacing(path, may_replace) as scratch,
            scratch.open("w", newline="", encoding="utf-8-sig", errors="replace") as file,
        ):
            csv.writer(file).writerows(map(as_cell, row) for row in rows)
    except OSError as error:
        raise OSError(f"Cannot write {path}: {vips.reason(error)}.") from error
