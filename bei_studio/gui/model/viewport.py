"""Which part of the result is on screen. Panes that share one move together."""

import time
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from numpy import ndarray
from PySide6.QtCore import QObject, QPointF, QRectF, Signal
from PySide6.QtGui import QTransform

from bei_studio.imaging.boxes import Box, Size
from bei_studio.scene.framing import Framing, around, shifting, stretching

MOST_ZOOM = 32  # screen pixels for one pixel of the result


def as_transform(matrix: ndarray) -> QTransform:
    return QTransform(*matrix[:2].T.ravel())


@dataclass(frozen=True)
class View:
    """All in device pixels: the crop's corner lies at (x, y), and an input pixel is `across` by `down`."""

    size: Size
    x: int
    y: int
    across: float
    down: float
    framing: Framing

    @cached_property
    def matrix(self) -> ndarray:
        """From the picture's coordinates to the screen's."""
        return self._placing(self.framing.size) @ self.framing.matrix

    @property
    def transform(self) -> QTransform:
        return as_transform(self.matrix)

    @property
    def outline(self) -> QRectF:
        return self.rectangle(Box(0, 0, *self.framing.size), self.framing.size)

    def part(self, box: Box) -> View:
        """The view of a box of the screen, which may reach beyond it."""
        return replace(self, size=box.size, x=self.x - box.left, y=self.y - box.top)

    def to_picture(self, point: QPointF) -> QPointF:
        return self.transform.inverted()[0].map(point)

    def rectangle(self, box: Box, size: Size) -> QRectF:
        """Where the part `box` of a result of `size` lies."""
        return as_transform(self._placing(size)).mapRect(QRectF(box.left, box.top, *box.size))

    def region(self, size: Size) -> Box:
        """The part of a result of `size` that is on screen."""
        return around(np.linalg.inv(self._placing(size)), Box(0, 0, *self.size)).clipped(Box(0, 0, *size))

    def visible(self, whole: Box) -> Box:
        """The pixels of the picture that are on screen."""
        seen = around(np.linalg.inv(self.framing.matrix), self.region(self.framing.size))
        return seen.clipped(whole)

    def _placing(self, size: Size) -> ndarray:
        width, height = self.framing.size
        return shifting(self.x, self.y) @ stretching(self.across * width / size[0], self.down * height / size[1])


@lru_cache(8)  # every frame asks many times, and a view keeps its matrix
def centred(size: Size, framing: Framing, steps: tuple[float, float], centre: tuple[float, float]) -> View:
    """With the picture's point `centre` as near the middle as leaves no needless margin."""
    corner = []
    for room, side, step, at in zip(size, framing.size, steps, framing.matrix[:2] @ (*centre, 1), strict=True):
        spare = room - side * step
        corner.append(round(spare / 2 if spare > 0 else min(max(room / 2 - at * step, spare), 0)))
    return View(size, corner[0], corner[1], *steps, framing)


class Viewport(QObject):
    """`zoom` is device pixels for one pixel of the result, so 1 shows the result exactly."""

    changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.framing = Framing.of((1, 1))
        self.result: Size = (1, 1)
        self.size: Size = (1, 1)
        self.centre, self.fixed_zoom = QPointF(), 0.0  # a point of the picture; a zoom of 0 follows the window's size
        self.least_magnification, self.moved_at = 0.0, 0.0

    @property
    def scales(self) -> tuple[float, float]:
        return self.result[0] / self.framing.size[0], self.result[1] / self.framing.size[1]

    @property
    def zoom(self) -> float:
        return max(self.fixed_zoom or self.fitting_zoom, self.least_magnification / min(self.scales))

    @property
    def fitting_zoom(self) -> float:
        return min(self.size[0] / self.result[0], self.size[1] / self.result[1], 8)

    def stillness(self) -> float:
        """Seconds since anything moved."""
        return time.monotonic() - self.moved_at

    @property
    def is_moving(self) -> bool:
        return self.stillness() < 0.15

    @property
    def view(self) -> View:
        steps = self.zoom * self.scales[0], self.zoom * self.scales[1]
        return centred(self.size, self.framing, steps, (self.centre.x(), self.centre.y()))

    def touch(self) -> None:
        self.moved_at = time.monotonic()
        self.changed.emit()

    def reset(self, framing: Framing, result: Size | None = None) -> None:
        """Show all of it. Nobody is told until the next `touch`."""
        self.framing, self.result = framing, result or framing.size
        self.centre, self.fixed_zoom = QPointF(*framing.centre), 0

    def fit(self) -> None:
        self.fixed_zoom = 0
        self.touch()

    def resize(self, size: Size) -> None:
        self.size = max(size[0], 1), max(size[1], 1)
        self.touch()

    def pan(self, shift: QPointF) -> None:
        self.centre = self.view.to_picture(QPointF(*self.size) / 2 - shift)
        self.touch()

    def zoom_to(self, zoom: float, at: QPointF | None = None) -> None:
        """What is under the point `at` stays there."""
        middle = QPointF(*self.size) / 2
        at = middle if at is None else at
        held = self.view.to_picture(at)
        self.fixed_zoom = min(max(zoom, min(self.fitting_zoom, 1) / 2), MOST_ZOOM)
        view = self.view
        self.centre = held + view.to_picture(middle) - view.to_picture(at)
        self.touch()
