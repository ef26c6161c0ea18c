"""Whether the open picture is a Bayer mosaic, or still holds one. Telling takes a while, so a worker does it."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from bei_studio.files.picture import Picture
from bei_studio.gui.model.document import Document
from bei_studio.gui.model.worker import Activity, Runner, plain
from bei_studio.pipeline.develop import held_samples
from bei_studio.pipeline.recipe import Recipe
from bei_studio.scene.bayer import own_mosaic


def examined(source: Picture) -> tuple[bool, tuple[str, ...]]:
    if source.sensor:
        return True, (source.sensor.pattern,)
    is_mosaic = own_mosaic(source.pixels) is not None
    held = held_samples(source) if is_mosaic or source.lossless else None
    return is_mosaic, held[1] if held else ()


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
        """`develop.demosaicing`, from what is known."""
        likeliest = (*self.patterns, "RGGB")[0]
        pattern = pattern if pattern and not self.can_be_redone else likeliest
        return recipe.changed(demosaic=True, simulate=not self.patterns, pattern=pattern)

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
