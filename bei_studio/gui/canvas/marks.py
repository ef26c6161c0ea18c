"""What is drawn over a picture: labels, the split's handle, a colour bar, the brush's outline, the crop."""

import itertools

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF, QRegion

from bei_studio.gui.canvas.images import to_image
from bei_studio.gui.canvas.overlays import colours
from bei_studio.gui.model.maps import Kind

SHADE = QColor(0, 0, 0, 170)
WHITE = QColor("white")


def paint_plate(painter: QPainter, area: QRectF) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(SHADE)
    painter.drawRoundedRect(area, 5, 5)
    painter.setPen(WHITE)


def paint_label(painter: QPainter, corner: QPointF, text: str, leftward: bool = False) -> None:
    width, height = painter.fontMetrics().horizontalAdvance(text) + 16, painter.fontMetrics().height() + 8
    area = QRectF(corner.x() - width * leftward, corner.y(), width, height)
    paint_plate(painter, area)
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)


def paint_split(painter: QPainter, area: QRectF, share: float) -> None:
    x = area.width() * share
    for pen in (QPen(QColor(0, 0, 0, 90), 4), QPen(WHITE, 2)):
        painter.setPen(pen)
        painter.drawLine(QLineF(x, 0, x, area.height()))
    middle = QPointF(x, area.center().y())
    painter.setBrush(SHADE)
    painter.drawEllipse(middle, 14, 14)
    for side in (-1, 1):
        painter.drawPolyline([middle + QPointF(side * dx, dy) for dx, dy in ((4, -4), (8, 0), (4, 4))])
    paint_label(painter, QPointF(x - 10, 12), "Before", leftward=True)
    paint_label(painter, QPointF(x + 10, 12), "After")


def paint_colour_bar(painter: QPainter, area: QRectF, kind: Kind, limits: tuple[float, float]) -> None:
    line = painter.fontMetrics().height()
    plate = QRectF(area.right() - 232, area.bottom() - 2 * line - 44, 220, 2 * line + 32)
    inner = plate.adjusted(10, 6, -10, -6)
    paint_plate(painter, plate)
    painter.drawText(inner, Qt.AlignmentFlag.AlignTop, kind.title)
    painter.drawImage(QRectF(inner.left(), inner.top() + line + 4, inner.width(), 12), to_image(colours(kind)[None]))
    for end, side in zip(limits, (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight), strict=True):
        painter.drawText(inner, Qt.AlignmentFlag.AlignBottom | side, kind.form.format(end))


def paint_ring(painter: QPainter, centre: QPointF, radius: float) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(SHADE, 3), QPen(WHITE, 1)):
        painter.setPen(pen)
        painter.drawEllipse(centre, radius, radius)


def paint_line(painter: QPainter, line: QLineF) -> None:
    for pen in (QPen(SHADE, 3), QPen(WHITE, 1.5)):
        painter.setPen(pen)
        painter.drawLine(line)


def paint_outline(painter: QPainter, outline: QPolygonF) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(SHADE, 3), QPen(WHITE, 1)):
        painter.setPen(pen)
        painter.drawPolygon(outline)


def paint_crop(painter: QPainter, area: QRectF, crop: QRectF) -> None:
    """Shade outside the crop; inside, its thirds, which also tell what is level."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.setClipRegion(QRegion(area.toRect()).subtracted(QRegion(crop.toRect())))
    painter.fillRect(area, QColor(0, 0, 0, 130))
    painter.setClipping(False)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QPen(QColor(255, 255, 255, 110)))
    painter.drawRect(crop.adjusted(crop.width() / 3, 0, -crop.width() / 3, 0))
    painter.drawRect(crop.adjusted(0, crop.height() / 3, 0, -crop.height() / 3))
    painter.setPen(QPen(WHITE))
    painter.drawRect(crop)
    painter.setPen(QPen(SHADE))
    painter.setBrush(WHITE)
    for across, down in set(itertools.product((0, 0.5, 1), repeat=2)) - {(0.5, 0.5)}:
        painter.drawRect(QRectF(crop.left() + across * crop.width() - 4, crop.top() + down * crop.height() - 4, 8, 8))


def paint_rim(painter: QPainter, area: QRectF, focus: QColor | None) -> None:
    """Keeps a picture of the window's own colour from running into the controls, and shows the keyboard's focus."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)  # it would cost every crop a millisecond or two
    painter.setPen(QPen(focus, 3) if focus else QPen(QColor(128, 128, 128, 110)))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(area.adjusted(0.5, 0.5, -0.5, -0.5))
