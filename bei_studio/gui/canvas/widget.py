"""The widget that shows a picture, and reports what the user does on it."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractButton, QWidget

from bei_studio.gui import theme
from bei_studio.gui.canvas import marks
from bei_studio.gui.canvas.brush import Stroke, Tool
from bei_studio.gui.canvas.handlers import Handler
from bei_studio.gui.canvas.images import blank, copied
from bei_studio.gui.canvas.layers import AVOIDED_COLOUR, MASK_COLOUR
from bei_studio.gui.canvas.renderer import Renderer
from bei_studio.gui.canvas.rendering import Drawing
from bei_studio.gui.model.maps import Patch
from bei_studio.gui.model.shot import Shot
from bei_studio.gui.model.viewport import Viewport

GRIP = 10  # how near the split's line a press takes hold of it
TABBING = (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
ARROWS = {Qt.Key.Key_Left: (1, 0), Qt.Key.Key_Right: (-1, 0), Qt.Key.Key_Up: (0, 1), Qt.Key.Key_Down: (0, -1)}


class Canvas(QWidget):
    stroked = Signal(object)
    shown = Signal(object)  # a drawing
    hovered = Signal(object)  # a point of the picture, or None

    def __init__(self, viewport: Viewport, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.viewport = viewport
        self.renderer = Renderer(self)
        self.shot: Shot | None = None
        self.drawing: Drawing | None = None
        self.tool: Tool | None = None
        self.handler: Handler | None = None  # takes the left button, in the place of a tool
        self.stroke: Stroke | None = None
        self.split: float | None = None  # the share of the width that shows "before"
        self.brush_width, self.shows_before = 16.0, False
        self._mask: QImage | None = None
        self._pointer: QPointF | None = None
        self._last_point: QPointF | None = None  # of the last stroke, where a Shift-click's line starts
        self._dragging = ""
        self._space_held = self._fresh = self._was_tabbed_to = False
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(120, 120)
        self.setAccessibleName("Picture")
        self.setAccessibleDescription("Arrows pan. With a tool, arrows move it, and Shift with arrows paints.")
        self.renderer.drawn.connect(self._take)
        viewport.changed.connect(self._request)

    def show_shot(self, shot: Shot) -> None:
        if shot != self.shot:
            self.shot = shot
            self._request()

    def _request(self) -> None:
        if self.shot and self.isVisible():
            self.renderer.request(self.shot, self.viewport.view, self.viewport.is_moving)
            if self.drawing is None or self._dragging == "view":
                self.update()

    def _take(self, drawing: Drawing) -> None:
        self.drawing, self._fresh = drawing, True
        self._redraw_stroke(0)
        self.update()
        self.shown.emit(drawing)

    @property
    def awaits_drawing(self) -> bool:
        return self.drawing is None or (self.drawing.shot, self.drawing.view) != (self.shot, self.viewport.view)

    @property
    def is_current(self) -> bool:
        """Whether the screen shows the current shot and view."""
        return not self.awaits_drawing and not self._fresh

    @property
    def is_settled(self) -> bool:
        """Whether it does so at full quality."""
        return self.is_current and self.drawing is not None and self.drawing.is_full

    def _redraw_stroke(self, start: int) -> None:
        """The mask's layer with the stroke so far on it. From a `start` above 0, only its newest part is added."""
        if self.drawing is None or self.stroke is None:
            self._mask = self.drawing.mask if self.drawing else None
            return
        if not start or not self.stroke.tool.is_round or self._mask is None:
            self._mask = copied(self.drawing.mask) if self.drawing.mask else blank(self.drawing.view.size)
            start = 0
        with QPainter(self._mask) as painter:
            painter.setTransform(self.drawing.view.transform)
            if self.stroke.tool is Tool.ERASER:
                painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Clear)
            self.stroke.paint(
                painter, QColor(*AVOIDED_COLOUR if self.stroke.tool is Tool.AVOID else MASK_COLOUR), start
            )

    def snapshot(self) -> QImage:
        """What is on screen, with its marks but without the navigator."""
        image = QImage(*self.viewport.size, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(self.devicePixelRatioF())
        self.render(image, renderFlags=QWidget.RenderFlag.DrawWindowBackground)
        return image

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), theme.colours().ground)
            if self.drawing:
                self._paint_drawing(painter, self.drawing)
                self._paint_marks(painter, self.drawing)
            focus = self.palette().highlight().color() if self._was_tabbed_to else None
            marks.paint_rim(painter, self.rect().toRectF(), focus)
        self._fresh = False

    def _paint_drawing(self, painter: QPainter, drawing: Drawing) -> None:
        painter.save()
        painter.scale(1 / self.devicePixelRatioF(), 1 / self.devicePixelRatioF())
        view = self.viewport.view if self._dragging == "view" else drawing.view  # a pan need not wait for its drawing
        painter.translate(view.x - drawing.view.x, view.y - drawing.view.y)
        painter.drawImage(0, 0, drawing.after)
        if self._mask and not self.shows_before:
            painter.setOpacity(0.55)
            painter.drawImage(0, 0, self._mask)
            painter.setOpacity(1)
        if drawing.before and (self.shows_before or self.split is not None):
            width = view.size[0] * (1 if self.shows_before else self.split or 0) - view.x + drawing.view.x
            painter.drawImage(QPointF(), drawing.before, QRectF(0, 0, max(round(width), 1), view.size[1]))
        painter.restore()

    def _paint_marks(self, painter: QPainter, drawing: Drawing) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        area = self.rect().toRectF()
        if self.handler:
            self.handler.paint(painter, area, drawing.view, self.devicePixelRatioF())
        if self.shows_before:
            marks.paint_label(painter, QPointF(12, 12), "Before")
        elif self.split is not None:
            marks.paint_split(painter, area, self.split)
        if (kind := drawing.shot.overlay) and (maps := drawing.shot.maps):
            marks.paint_colour_bar(painter, area, kind, maps.limits if isinstance(maps, Patch) else kind.limits)
        if self.tool and self._pointer is not None and not self._space_held:
            width = self.brush_width * self.viewport.view.across / self.devicePixelRatioF()
            marks.paint_ring(painter, self._pointer, width / 2 if self.tool.is_round else 2)

    def event(self, event: QEvent) -> bool:
        if (
            event.type() in (QEvent.Type.Resize, QEvent.Type.Show, QEvent.Type.DevicePixelRatioChange)
            and self.isVisible()
        ):
            size = self.size().toSizeF() * self.devicePixelRatioF()
            self.viewport.resize((round(size.width()), round(size.height())))
        elif event.type() == QEvent.Type.Enter and isinstance(self.window().focusWidget(), QAbstractButton):
            self.setFocus()  # so that Space pans, and does not press that button again
        elif event.type() == QEvent.Type.Leave:
            self._point_at(None)
        elif isinstance(event, QFocusEvent):
            self._space_held = False
            self._was_tabbed_to = event.gotFocus() and event.reason() in TABBING
        elif isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.viewport.zoom_to(self.viewport.zoom * (1 + event.value()), event.position() * self.devicePixelRatioF())
        return super().event(event)

    def _in_picture(self, position: QPointF) -> QPointF:
        return self.viewport.view.to_picture(position * self.devicePixelRatioF())

    def _on_split(self, position: QPointF) -> bool:
        return self.split is not None and abs(position.x() - self.split * self.width()) <= GRIP

    def _move_split(self, share: float) -> None:
        self.split = min(max(share, 0), 1)
        self.update()

    def _point_at(self, position: QPointF | None) -> None:
        self._pointer = position
        self.hovered.emit(None if position is None else self._in_picture(position))
        if position is not None:
            shapes = Qt.CursorShape
            hand = shapes.ClosedHandCursor if self._dragging else shapes.OpenHandCursor
            usual = shapes.CrossCursor if self.tool and not self._space_held and not self._dragging else hand
            if self.handler and not self._space_held and self._dragging != "view":
                usual = self.handler.cursor(position * self.devicePixelRatioF())
            self.setCursor(shapes.SplitHCursor if self._on_split(position) else usual)
            if self.stroke:
                self.stroke.points.append(self._in_picture(position))
                self._redraw_stroke(max(len(self.stroke.points) - 2, 0))
        if self.tool or self._dragging == "handler":
            self.update()

    def _end_stroke(self) -> None:
        stroke, self.stroke = self.stroke, None
        if stroke:
            shot, self._last_point = self.shot, stroke.points[-1]
            self.stroked.emit(stroke)
            if self.shot == shot:  # it changed nothing, so no drawing is coming to wipe it away
                self._redraw_stroke(0)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        is_left = event.button() == Qt.MouseButton.LeftButton
        if is_left and self._on_split(event.position()):
            self._dragging = "split"
        elif is_left and self.handler and not self._space_held:
            self._dragging = "handler"
            self.handler.press(event.position() * self.devicePixelRatioF())
        elif is_left and self.tool and not self._space_held:
            is_line = event.modifiers() & Qt.KeyboardModifier.ShiftModifier and self.tool.is_round
            start = [self._last_point] if is_line and self._last_point is not None else []
            self.stroke = Stroke(self.tool, self.brush_width, start)
        else:
            self._dragging = "view"
        self._point_at(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragging == "split":
            self._move_split(event.position().x() / self.width())
        elif self._dragging == "handler" and self.handler:
            self.handler.move(event.position() * self.devicePixelRatioF())
        elif self._dragging and self._pointer is not None:
            self.viewport.pan((event.position() - self._pointer) * self.devicePixelRatioF())
        self._point_at(event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        dragged, self._dragging = self._dragging, ""
        if dragged == "handler" and self.handler:
            self.handler.release(event.position() * self.devicePixelRatioF())
            self.update()
        self._point_at(event.position())
        self._end_stroke()

    def wheelEvent(self, event: QWheelEvent) -> None:
        factor = 2 ** (event.angleDelta().y() / 480)
        self.viewport.zoom_to(self.viewport.zoom * factor, event.position() * self.devicePixelRatioF())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self._space_held = True
            self._point_at(self._pointer)
        elif event.key() in ARROWS:
            with_shift = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._step(QPointF(*ARROWS[Qt.Key(event.key())]), with_shift)
        else:
            super().keyPressEvent(event)

    def _step(self, direction: QPointF, with_shift: bool) -> None:
        if not self.tool and with_shift and self.split is not None:
            self._move_split(self.split - direction.x() / 40)
            return
        if not self.tool or self._space_held:
            self.viewport.pan(direction * 80)
            return
        start = self.rect().toRectF().center() if self._pointer is None else self._pointer
        if with_shift and not self.stroke:
            self.stroke = Stroke(self.tool, self.brush_width, [self._in_picture(start)])
        self._point_at(start - direction * 6)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._space_held = False
            self._point_at(self._pointer)
        elif event.key() == Qt.Key.Key_Shift:
            self._end_stroke()
        else:
            super().keyReleaseEvent(event)
