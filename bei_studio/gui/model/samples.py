"""Whether the open picture is a Bayer mosaic, or still holds one. Telling takes a while, so a worker does it."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from bei_studio.files.picture import Picture
from bei_studio.gui.model.document import Document
from bei_studio.gui.model.worker import Activity, Runner, plain
from bei_studio.pipeline.develop import demosaicing, suggested_patterns
from bei_studio.pipeline.recipe import Recipe
from bei_studio.scene.bayer import own_mosaic


def examined(source: Picture) -> tuple[bool, tuple[str, ...]]:
    is_mosaic = bool(source.sensor) or own_mosaic(source.pixels) is not None
    return is_mosaic, suggested_patterns(source) if is_mosaic or source.lossless else ()


class Samples(QObject):
    found = Signal()

    def __init__(self, document: Document, runner: Runner) -> None:
        super().__init__(document)
        self.document, self.runner = document, runner
        self._waiting: Callable[[], object] | None
        self._forget()
        document.opened.connect(self._examine)

    @property
    def can_be_redone(self) -> bool:
        """Whether it has its colours from a simple demosaicing."""
        return bool(self.patterns) and not self.is_mosaic

    def when_known(self, action: Callable[[], object]) -> None:
        if self.is_known:
            action()
        else:
            self._waiting = action

    def demosaicing(self, recipe: Recipe, pattern: str | None) -> Recipe:
        return demosaicing(recipe, self.patterns, None if self.can_be_redone else pattern)

    def _forget(self) -> None:
        self.is_known = self.is_mosaic = False
        self.patterns: tuple[str, ...] = ()  # those that its samples suggest
        self._waiting = None

    def _examine(self) -> None:
        self._forget()
        self.runner.start(Activity.GAUGING, plain(examined, self.document.source), self._take)

    def _take(self, finding: tuple[bool, tuple[str, ...]]) -> None:
        self.is_known, (self.is_mosaic, self.patterns) = True, finding
        self.found.emit()
        if self._waiting:
            self._waiting()
