"""The pictures and projects that were used last."""

from pathlib import Path

from PySide6.QtCore import QSettings

MOST_RECENT = 8


def files() -> list[Path]:
    return [Path(name) for name in QSettings().value("recent", [], list)]  # type: ignore[attr-defined]


def remember(path: Path) -> None:
    names = [str(path), *(str(other) for other in files() if other != path)]
    QSettings().setValue("recent", names[:MOST_RECENT])
    QSettings().setValue("folder", str(path.parent))
