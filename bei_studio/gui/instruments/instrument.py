"""What every instrument is: a page of plots about the spot that was clicked on the canvas."""

from collections.abc import Hashable

from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QPainter, QTransform
from PySide6.QtWidgets import QWidget

from bei_studio.gui.model.studio import Studio

Spot = tuple[int, int]  # an input pixel
DRAWING_MILLISECONDS = 50  # results come faster than plots can be drawn


class Instrument(QWidget):
    changed = Signal()  # of what it paints on the canvas

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.studio, self.runner = studio, studio.inspecting
        self._drawing = QTimer(self, singleShot=True, interval=DRAWING_MILLISECONDS)
        self._drawing.timeout.connect(self.draw)
        self._drawing.timeout.connect(self.changed)

    def inputs(self) -> Hashable:
        """What it has to start again for, besides another scene or spot."""
        raise NotImplementedError

    def start(self, spot: Spot | None) -> None:
        raise NotImplementedError

    def forget(self) -> None:
        raise NotImplementedError

    def draw(self) -> None:
        """The plots, from what has been found so far."""
        raise NotImplementedError

    def paint(self, painter: QPainter, transform: QTransform) -> None:
        """On the canvas. `transform` leads there from the picture."""
        raise NotImplementedError

    def draw_soon(self) -> None:
        if not self._drawing.isActive():
            self._drawing.start()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange):
            self.draw_soon()
        super().changeEvent(event)
