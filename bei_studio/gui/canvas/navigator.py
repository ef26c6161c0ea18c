"""The whole picture in a corner of the canvas, while only a part of it is in view."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from bei_studio.gui.canvas import marks
from bei_studio.gui.canvas.renderer import Renderer
from bei_studio.gui.canvas.rendering import Drawing
from bei_studio.gui.model.shot import Shot
from bei_studio.gui.model.viewport import View, Viewport
from bei_studio.scene.camera import Camera, scaled_side

SIDE, MARGIN = 150, 12
FINENESS = 2  # it is drawn in a hurry but larger, and then smoothed


class Navigator(QWidget):
    def __init__(self, viewport: Viewport, canvas: QWidget) -> None:
        super().__init__(canvas)
        self.viewport, self.canvas, self.renderer = viewport, canvas, Renderer(self)
        self._image: QImage | None = None
        self._seen = QRectF()
        self.setAccessibleName("Navigator")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.renderer.drawn.connect(self._take)
        self.hide()

    def follow(self, drawing: Drawing) -> None:
        view, shot = drawing.view, drawing.shot
        framing, outline = view.framing, view.outline
        if outline.width() <= view.size[0] + 1 and outline.height() <= view.size[1] + 1:
            self.hide()
            return
        width, height = (scaled_side(side, SIDE / max(framing.size)) for side in framing.size)
        self.setGeometry(MARGIN, self.canvas.height() - height - MARGIN, width, height)
        across, down = width / outline.width(), height / outline.height()
        self._seen = QRectF(-view.x * across, -view.y * down, view.size[0] * across, view.size[1] * down)
        size = width * FINENESS, height * FINENESS
        whole = View(size, 0, 0, size[0] / framing.size[0], size[1] / framing.size[1], framing)
        camera = Camera(framing, framing.size, 0, response=shot.camera.response if shot.camera else None)
        if self._image is None or drawing.is_full:  # a drag needs the cores
            self.renderer.request(Shot(shot.picture, camera, is_draft=True), whole, moving=False)
        self.setVisible(self._image is not None)
        self.update()

    def _take(self, drawing: Drawing) -> None:
        is_first, self._image = self._image is None, drawing.after
        if is_first:
            self.show()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.rect().toRectF()
        seen, unseen = self._seen.intersected(area.adjusted(1, 1, -1, -1)), QPainterPath()
        unseen.addRect(area)
        unseen.addRect(seen)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(area, QColor("black"))
            if self._image:
                painter.drawImage(area, self._image)
            painter.fillPath(unseen, QColor(0, 0, 0, 90))
            painter.setPen(QPen(marks.SHADE, 2))
            painter.drawRect(area)
            painter.setPen(QPen(marks.WHITE, 1.5))
            painter.drawRect(seen)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """The canvas is not to hear of it."""

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons():
            outline, at = self.viewport.view.outline, event.position()
            wanted = QPointF(at.x() / self.width() * outline.width(), at.y() / self.height() * outline.height())
            self.viewport.pan(QPointF(*self.viewport.size) / 2 - outline.topLeft() - wanted)
