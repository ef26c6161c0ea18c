"""The tools that paint the mask."""

from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
from numpy import ndarray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from bei_studio.imaging.boxes import Box
from bei_studio.imaging.masks import Mask


class Tool(StrEnum):
    BRUSH = "Brush"
    ERASER = "Eraser"
    LASSO = "Lasso"
    RECTANGLE = "Rectangle"
    AVOID = "Avoid"

    @property
    def is_round(self) -> bool:
        return self in (Tool.BRUSH, Tool.ERASER, Tool.AVOID)


@dataclass
class Stroke:
    """One drag of a tool, in input pixels. It stays geometry until it ends, so painting costs by the screen."""

    tool: Tool
    width: float
    points: list[QPointF] = field(default_factory=list)

    def paint(self, painter: QPainter, colour: QColor, start: int = 0) -> None:
        """`start` leaves out the points before it."""
        if self.tool.is_round:
            round_ends = Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin
            painter.setPen(QPen(colour, self.width, *round_ends))
            painter.drawPoint(self.points[start])
            for ends in zip(self.points[start:], self.points[start + 1 :], strict=False):
                painter.drawLine(*ends)
            return
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        if self.tool is Tool.LASSO:
            painter.drawPolygon(QPolygonF(self.points), Qt.FillRule.WindingFill)
        else:
            painter.drawRect(QRectF(self.points[0], self.points[-1]).normalized())

    @property
    def is_click(self) -> bool:
        return self.tool is Tool.BRUSH and all(point == self.points[0] for point in self.points)

    def covered(self, whole: Box) -> Mask:
        nothing = Mask(whole.size[::-1])
        around = QPolygonF(self.points).boundingRect().toAlignedRect()
        box = Box(around.left(), around.top(), around.right() + 1, around.bottom() + 1).grown(int(self.width / 2) + 2)
        box = box.clipped(whole)
        if not box.area:
            return nothing
        image = QImage(*box.size, QImage.Format.Format_Alpha8)
        image.fill(0)
        with QPainter(image) as painter:
            painter.translate(-box.left, -box.top)
            self.paint(painter, QColor("black"))
        covered = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1)[:, : image.width()] > 0
        return nothing.painted(box, covered)


def grown(mask: Mask, pixels: int = 2) -> tuple[Box, ndarray]:
    """The part of `mask` that growing it changes, grown."""
    box = mask.extent.grown(pixels).clipped(mask.box)
    part = mask.cut(box)
    for _ in range(pixels):
        last = part.copy()
        part[1:] |= last[:-1]
        part[:-1] |= last[1:]
        part[:, 1:] |= last[:, :-1]
        part[:, :-1] |= last[:, 1:]
    return box, part
