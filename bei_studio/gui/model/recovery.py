"""Keeping unsaved work as a project in the folder for state, so that a crash loses nothing."""

import secrets
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal

from bei_studio.files.formats import PROJECT_SUFFIX
from bei_studio.files.state import state_folder
from bei_studio.gui.model.document import Document
from bei_studio.gui.model.worker import Activity, Runner, plain
from bei_studio.pipeline.project import write_project

REST_MILLISECONDS = 1000


def recovery_folder() -> Path:
    folder = state_folder() / "recovery"
    folder.mkdir(0o700, exist_ok=True)
    return folder


def claim(folder: Path) -> QLockFile | None:
    """A window holds its folder's lock for as long as it lives."""
    lock = QLockFile(f"{folder}.lock")
    lock.setStaleLockTime(0)
    return lock if lock.tryLock(0) else None


def discard(folder: Path) -> None:
    with suppress(OSError):
        for path in folder.iterdir():
            path.unlink()
        folder.rmdir()


def abandoned() -> Iterator[Path]:
    """The projects that windows which are gone left behind, newest first."""
    with suppress(OSError):
        for folder in sorted(filter(Path.is_dir, recovery_folder().iterdir()), key=lambda path: -path.stat().st_mtime):
            if lock := claim(folder):
                lock.unlock()
                if (project := folder / f"work{PROJECT_SUFFIX}").exists():
                    yield project
                else:
                    discard(folder)


class Recovery(QObject):
    said = Signal(str)

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self.document, self.runner = document, Runner(self)
        self._held: tuple[Path, QLockFile | None] | None = None
        self._rest = QTimer(self, singleShot=True, interval=REST_MILLISECONDS)
        self._rest.timeout.connect(self.keep)
        self.runner.failed.connect(lambda error: self.said.emit(f"Your work is not safe from a crash. {error}"))
        document.changed.connect(self.keep_soon)

    def keep_soon(self) -> None:
        self._rest.start()

    def adopt(self, project: Path) -> None:
        """Go on with work that was left behind. Its file stays until that is saved or discarded."""
        self.forget()
        self._held = project.parent, claim(project.parent)

    def keep(self) -> None:
        document = self.document
        if self.runner.busy or document.is_held:
            self.keep_soon()
        elif not (document.has_unsaved_result or document.has_unused_mask):
            self.forget()
        else:
            project = document.project
            self.runner.start(Activity.SAVING, plain(lambda: write_project(self._path(), project)))

    def forget(self) -> None:
        self._rest.stop()
        self.runner.shut_down()
        if self._held:
            discard(self._held[0])
            self._held = None

    def _path(self) -> Path:
        if self._held is None:
            folder = recovery_folder() / secrets.token_hex(8)
            self._held = folder, claim(folder)
            folder.mkdir()
        return self._held[0] / f"work{PROJECT_SUFFIX}"
