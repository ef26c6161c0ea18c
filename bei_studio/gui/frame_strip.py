"""The strip under the picture that shows its frames: the reference of a merge, and those that were left out."""

import html
from functools import partial

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen
from PySide6.QtWidgets import QFrame, QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from bei_studio.gui import theme
from bei_studio.gui.canvas.thumbnails import thumbnails
from bei_studio.gui.controls import button, column, configured, label, row
from bei_studio.gui.model import wording
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.model.worker import Activity
from bei_studio.pipeline.merge import names, require_burst

WIDTH, HEIGHT, GAP = 84, 56, 4  # of a thumbnail, and around it
REFERENCE, LEFT_OUT = "Reference", "Left out"
OFFER = "The first of {} frames is shown. If they are of one view, merging them gives more detail."


class FrameDelegate(QStyledItemDelegate):
    """An item's text says what the frame is to the merge."""

    def __init__(self, frames: QListWidget, images: list[QImage]) -> None:
        super().__init__(frames)
        self.images, self.line = images, frames.fontMetrics().height()
        self.size = QSize(WIDTH + 2 * GAP, HEIGHT + 2 * GAP + self.line)

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return self.size

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        colours, text, cell = theme.colours(), index.data(), QRectF(option.rect).adjusted(1, 1, -1, -1)
        has_focus = bool(option.state & QStyle.StateFlag.State_HasFocus)
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.setPen(QColor(colours.accent if text == REFERENCE else colours.faint if has_focus else colours.card))
        painter.setBrush(QColor(colours.tint if text == REFERENCE else colours.card))
        painter.drawRoundedRect(cell, 5, 5)
        painter.setPen(colours.text if text == REFERENCE else colours.faint)
        painter.drawText(cell, Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom, text)
        if index.row() < len(self.images):
            image = self.images[index.row()]
            place = QRectF(QPointF(), image.size().toSizeF().scaled(WIDTH, HEIGHT, Qt.AspectRatioMode.KeepAspectRatio))
            place.moveCenter(QPointF(cell.center().x(), option.rect.top() + GAP + HEIGHT / 2))
            painter.setOpacity(0.35 if text == LEFT_OUT else 1)
            painter.drawImage(place, image)
            if text == LEFT_OUT:
                painter.setOpacity(1)
                painter.setPen(QPen(QColor(colours.text), 1.5))
                painter.drawLine(place.bottomLeft(), place.topRight())
        painter.restore()


class FrameStrip(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.studio, self.document = studio, studio.document
        self.images: list[QImage] = []
        self._shown: object = None
        self.caption = label(faint=True, shrinks=True)
        self.merge = button("Merge Them", "Make one picture of all the frames", partial(studio.change, merge=True))
        self.frames = configured(QListWidget(), accessibleName="Frames", objectName="frames", uniformItemSizes=True)
        self.frames.setFlow(QListWidget.Flow.LeftToRight)
        self.frames.setFrameShape(QFrame.Shape.NoFrame)
        self.frames.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.frames.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.frames.setHorizontalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.frames.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.frames.setItemDelegate(delegate := FrameDelegate(self.frames, self.images))
        self.frames.setFixedHeight(delegate.size.height() + 12)
        self.caption.setMinimumHeight(self.merge.sizeHint().height())  # or the picture would jump as the button goes
        top = row(self.caption, self.merge)
        top.setStretchFactor(self.caption, 1)
        layout = column(top, self.frames)
        layout.setContentsMargins(8, 4, 0, 0)
        layout.setSpacing(3)
        self.setLayout(layout)
        self.hide()
        for signal in (self.frames.clicked, self.frames.activated):
            signal.connect(lambda index: studio.change(merge=True, reference=index.row()))
        self.document.opened.connect(self._opened)

    @property
    def has_frames(self) -> bool:
        return self.frames.count() > 0

    def _opened(self) -> None:
        source, runner = self.document.source, self.studio.sketching
        runner.cancel()
        self.frames.clear()
        self.images.clear()
        self._shown = None
        try:
            require_burst(source)
        except ValueError:
            return
        self.frames.addItems([""] * len(source.frames))
        runner.start(Activity.GAUGING, partial(thumbnails, source, (2 * WIDTH, 2 * HEIGHT)), on_step=self._take)

    def _take(self, image: QImage) -> None:
        self.images.append(image)
        self.frames.viewport().update()

    def refresh(self) -> None:
        source, recipe, burst = self.document.source, self.document.recipe, self.studio.burst
        reference = recipe.reference if recipe.merge else None
        if not self.has_frames or self._shown == (reference, burst):
            return
        self._shown, causes = (reference, burst), wording.left_out(source, burst)
        for number, name in enumerate(names(source)):
            item = self.frames.item(number)
            item.setText(REFERENCE if number == reference else LEFT_OUT if number in causes else str(number + 1))
            item.setToolTip(f"<p>{html.escape(causes.get(number, name))}</p>")
        self.merge.setVisible(not recipe.merge)
        advice = " ".join(causes.values()) or "The result has the reference's view. Click another frame to change that."
        self.caption.setText(advice if recipe.merge else OFFER.format(self.frames.count()))
