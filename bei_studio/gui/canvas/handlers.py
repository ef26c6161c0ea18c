"""What the left button does on the canvas when it neither pans nor paints. Points are in device pixels."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy import ndarray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from bei_studio.gui.canvas import marks
from bei_studio.gui.model.cropping import Grip
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.model.viewport import View
from bei_studio.pipeline import tone

Shape = Qt.CursorShape
REACH, LEAST_LINE = 14, 12
CURSORS = {
    (1, 0): Shape.SizeHorCursor,
    (0, 1): Shape.SizeVerCursor,
    (1, 1): Shape.SizeFDiagCursor,
    (1, -1): Shape.SizeBDiagCursor,
}


def on_screen(view: View, rectangle: ndarray) -> ndarray:
    return rectangle * (view.across, view.down) + (view.x, view.y)


class Handler:
    def __init__(self, studio: Studio) -> None:
        self.studio = studio

    def press(self, point: QPointF) -> None:
        pass

    def move(self, point: QPointF) -> None:
        pass

    def release(self, point: QPointF) -> None:
        pass

    def cursor(self, point: QPointF) -> Shape:
        return Shape.CrossCursor

    def paint(self, painter: QPainter, area: QRectF, view: View, density: float) -> None:
        pass

    def pixel_at(self, point: QPointF) -> tuple[int, int] | None:
        """None beside the picture."""
        at, (width, height) = self.studio.viewport.view.to_picture(point), self.studio.document.box.size
        return (int(at.x()), int(at.y())) if 0 <= at.x() < width and 0 <= at.y() < height else None


class GreyPicker(Handler):
    def __init__(self, studio: Studio, on_done: Callable[[], object]) -> None:
        super().__init__(studio)
        self.on_done = on_done

    def release(self, point: QPointF) -> None:
        studio, document = self.studio, self.studio.document
        if (spot := self.pixel_at(point)) and studio.is_free():
            studio.attempt(partial(tone.balanced, document.source, studio.prepared.observation, document.recipe, *spot))
            self.on_done()


class CropHandles(Handler):
    def __init__(self, studio: Studio, ratio: Callable[[], float | None]) -> None:
        super().__init__(studio)
        self.ratio = ratio  # width over height, if it is fixed
        self._drag: tuple[QPointF, Grip, ndarray] | None = None

    def grip(self, point: QPointF) -> Grip | None:
        low, high = on_screen(self.studio.viewport.view, self.studio.cropping.rectangle)
        at = np.array([point.x(), point.y()])
        if (at < low - REACH).any() or (at > high + REACH).any():
            return None
        nearer = np.where(at - low < high - at, -1, 1)
        across, down = (nearer * (np.minimum(abs(at - low), abs(at - high)) <= REACH)).tolist()
        return across, down

    def cursor(self, point: QPointF) -> Shape:
        grip = self._drag[1] if self._drag else self.grip(point)
        if grip is None:
            return Shape.ArrowCursor
        return CURSORS.get(grip) or CURSORS.get((-grip[0], -grip[1])) or Shape.SizeAllCursor

    def press(self, point: QPointF) -> None:
        if (grip := self.grip(point)) is not None:
            self._drag = point, grip, self.studio.cropping.rectangle
            self.studio.document.hold(True)

    def move(self, point: QPointF) -> None:
        if self._drag:
            (origin, grip, start), cropping = self._drag, self.studio.cropping
            shift = np.array([point.x() - origin.x(), point.y() - origin.y()]) / self.studio.viewport.view.across
            self.studio.attempt(lambda: cropping.framed(cropping.dragged(start, grip, shift, self.ratio())))

    def release(self, point: QPointF) -> None:
        self._drag = None
        self.studio.document.hold(False)

    def paint(self, painter: QPainter, area: QRectF, view: View, density: float) -> None:
        cropping = self.studio.cropping
        corners = (
            on_screen(view, cropping.rectangle + np.subtract(view.framing.size, cropping.overview.size) / 2) / density
        )
        marks.paint_crop(painter, area, QRectF(QPointF(*corners[0]), QPointF(*corners[1])))


class Horizon(Handler):
    """A line dragged along something that should be level or plumb."""

    def __init__(self, studio: Studio, on_done: Callable[[], object]) -> None:
        super().__init__(studio)
        self.on_done = on_done
        self._line: QLineF | None = None

    def press(self, point: QPointF) -> None:
        self._line = QLineF(point, point)

    def move(self, point: QPointF) -> None:
        if self._line is not None:
            self._line.setP2(point)

    def release(self, point: QPointF) -> None:
        self.move(point)
        line, self._line = self._line, None
        if line is not None and line.length() >= LEAST_LINE:
            self.studio.attempt(partial(self.studio.cropping.levelled, line.dx(), line.dy()))
            self.on_done()

    def paint(self, painter: QPainter, area: QRectF, view: View, density: float) -> None:
        if self._line is not None:
            marks.paint_line(painter, QLineF(self._line.p1() / density, self._line.p2() / density))
