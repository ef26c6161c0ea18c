"""A stage in the sidebar: a heading with its summary and its switch, over its panel."""

from typing import Any

from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QCheckBox, QFrame, QSizePolicy

from bei_studio.gui import icons, theme
from bei_studio.gui.controls import column, described, plain_tip, row
from bei_studio.gui.panels.panel import Panel


def paint_focus(painter: QPainter, button: QAbstractButton, area: QRectF, radius: float) -> None:
    if button.hasFocus():
        painter.setPen(theme.colours().faint)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(area, radius, radius)


class Switch(QCheckBox):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedSize(36, 24)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def hitButton(self, point: QPoint) -> bool:
        return self.rect().contains(point)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, track = theme.colours(), QRectF(3, 4, 30, 16)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(1 if self.isEnabled() else 0.35)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.accent if self.isChecked() else colours.disabled))
            painter.drawRoundedRect(track, 8, 8)
            painter.setBrush(QColor("white"))
            painter.drawEllipse(track.center() + QPointF(7 if self.isChecked() else -7, 0), 6, 6)
            paint_focus(painter, self, track.adjusted(-2, -2, 2, 2), 10)


class Heading(QAbstractButton):
    """Down while its panel is unfolded. The summary is its accessible description."""

    def __init__(self, title: str, icon: str) -> None:
        super().__init__()
        self.drawing = icon
        self.setText(title)
        self.setCheckable(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(100, 2 * self.fontMetrics().height() + 12)

    def show_summary(self, summary: str) -> None:
        if summary != self.accessibleDescription():
            self.setAccessibleDescription(summary)
            self.setToolTip(plain_tip(summary))
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, line, density = theme.colours(), self.fontMetrics().height(), self.devicePixelRatioF()
        top, arrow = (self.height() - icons.SIDE) // 2, "unfolded" if self.isChecked() else "folded"
        words = QRect(icons.SIDE + 20, 6, self.width() - 2 * icons.SIDE - 20, line)
        summary = self.fontMetrics().elidedText(
            self.accessibleDescription(), Qt.TextElideMode.ElideRight, words.width()
        )
        bold = self.font()
        bold.setWeight(QFont.Weight.DemiBold)
        with QPainter(self) as painter:
            painter.drawPixmap(10, top, icons.drawn(self.drawing, colours.text, density))
            painter.drawPixmap(self.width() - icons.SIDE, top, icons.drawn(arrow, colours.faint, density))
            painter.setPen(colours.faint)
            painter.drawText(words.translated(0, line), summary)
            painter.setPen(colours.text)
            painter.setFont(bold)
            painter.drawText(words, self.text())
            paint_focus(painter, self, self.rect().toRectF().adjusted(2, 2, -1, -3), 5)


class Card(QFrame):
    wanted = Signal(bool)  # unfolded, or folded

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self.panel, self.heading, self.switch = panel, Heading(panel.title, panel.icon), Switch()
        self._put_aside: dict[str, Any] = {}
        self._is_awaited = False  # switched on, while the user has yet to say what it should do
        described(self.switch, panel.title, "Switch this stage on or off")
        top = row(self.heading, self.switch)
        top.setContentsMargins(0, 0, 7, 0)
        layout = column(top, panel)
        for each in (top, layout):
            each.setSpacing(0)
        self.setLayout(layout)
        if not panel.fields:  # nothing to switch off; the room stays, so that the arrows line up
            self.switch.hide()
            top.addSpacing(self.switch.width())
        panel.setContentsMargins(10, 3, 10, 10)
        panel.hide()
        self.heading.clicked.connect(self.wanted)
        self.switch.clicked.connect(self._switch)
        panel.document.opened.connect(self._put_aside.clear)

    def _switch(self, on: bool) -> None:
        panel = self.panel
        self._is_awaited = False
        if not on:
            if panel.is_on():
                self._put_aside.update({name: getattr(panel.document.recipe, name) for name in panel.fields})
            panel.studio.change(**panel.off())
        else:
            if self._put_aside:
                panel.studio.change(**self._put_aside)
            if not panel.is_on():
                self.wanted.emit(True)
                panel.start()
                self._is_awaited = not panel.is_on()
        self.refresh(self.heading.isChecked())

    def refresh(self, is_unfolded: bool) -> None:
        panel = self.panel
        is_on = panel.is_needed() or panel.is_on()
        self._is_awaited &= is_unfolded and not is_on
        self.heading.setChecked(is_unfolded)
        self.heading.show_summary(panel.summary())
        self.switch.setChecked(is_on or self._is_awaited)
        self.switch.setEnabled(not panel.is_needed())
        if is_unfolded:
            panel.refresh()
        panel.setVisible(is_unfolded)
