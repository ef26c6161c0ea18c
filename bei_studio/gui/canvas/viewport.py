"""Which part of the picture is on screen. Panes that share one move together."""

import math
import time
from dataclasses import dataclass

from PySide6.QtCore import QObject, QPointF, QRectF, Signal

from bei_studio.imaging.boxes import Box, Size

MOST_ZOOM = 32  # screen pixels for one pixel of the result


@dataclass(frozen=True)
class View:
    """All in device pixels: the picture's corner lies at (x, y), and an input pixel is `across` by `down`."""

    size: Size
    x: int
    y: int
    across: float
    down: float

    def to_picture(self, point: QPointF) -> QPointF:
        return QPointF((point.x() - self.x) / self.across, (point.y() - self.y) / self.down)

    def rectangle(self, box: Box, scales: tuple[float, float] = (1, 1)) -> QRectF:
        """Where `box` lies, if it counts pixels that are `scales` times finer than the input's."""
        across, down = self.across / scales[0], self.down / scales[1]
        return QRectF(self.x + box.left * across, self.y + box.top * down, box.size[0] * across, box.size[1] * down)

    def visible(self, whole: Box, scales: tuple[float, float] = (1, 1)) -> Box:
        across, down = self.across / scales[0], self.down / scales[1]
        right, bottom = (self.size[0] - self.x) / across, (self.size[1] - self.y) / down
        return Box(
            math.floor(-self.x / across), math.floor(-self.y / down), math.ceil(right), math.ceil(bottom)
        ).clipped(whole)


class Viewport(QObject):
    """`zoom` is device pixels for one pixel of the result, so 1 shows the result exactly."""

    changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.source: Size = (1, 1)
        self.scales, self.size = (1.0, 1.0), (1, 1)
        self.centre, self.fixed_zoom = QPointF(), 0.0  # 0 follows the window's size
        self.least_magnification, self.moved_at = 0.0, 0.0

    @property
    def zoom(self) -> float:
        return max(self.fixed_zoom or self.fitting_zoom, self.least_magnification / min(self.scales))

    @property
    def fitting_zoom(self) -> float:
        return min(
            *(room / (side * scale) for room, side, scale in zip(self.size, self.source, self.scales, strict=True)), 8
        )

    @property
    def is_moving(self) -> bool:
        return time.monotonic() - self.moved_at < 0.15

    @property
    def view(self) -> View:
        steps = self.zoom * self.scales[0], self.zoom * self.scales[1]
        corner = []
        for room, side, step, middle in zip(
            self.size, self.source, steps, (self.centre.x(), self.centre.y()), strict=True
        ):
            spare = room - side * step
            corner.append(round(spare / 2 if spare > 0 else min(max(room / 2 - middle * step, spare), 0)))
        return View(self.size, corner[0], corner[1], *steps)

    def touch(self) -> None:
        self.moved_at = time.monotonic()
        self.changed.emit()

    def reset(self, source: Size) -> None:
        self.source = source
        self.scales = 1.0, 1.0
        self.centre = QPointF(*source) / 2
        self.fit()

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
        self.centre = held + QPointF((middle - at).x() / view.across, (middle - at).y() / view.down)
        self.touch()
