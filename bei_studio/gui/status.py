"""The status bar: messages, the pixel under the pointer, the zoom, and the work under way."""

import time

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QStatusBar

from bei_studio.gui.controls import STEPS, button, label, progress_bar
from bei_studio.gui.model.maps import MOST_SIGMA
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.model.worker import Activity


def time_left(began: float, share: float) -> str:
    spent = time.monotonic() - began
    if spent < 1.5 or share < 0.02:
        return ""
    seconds = spent * (1 - share) / share
    return f", {seconds:.0f} s left" if seconds < 90 else f", {seconds / 60:.0f} min left"


class StatusBar(QStatusBar):
    def __init__(self, studio: Studio) -> None:
        super().__init__(sizeGripEnabled=False)
        self.studio = studio
        self.activity = label()
        self.pixel = label(faint=True)
        self.zoom = label()
        self.bar = progress_bar(maximumWidth=160)
        self.cancel = button("Cancel", "Stop this work (Esc)", studio.cancel)
        for widget in (self.activity, self.bar, self.cancel, self.pixel, self.zoom):
            self.addPermanentWidget(widget)
        self.zoom.setContentsMargins(14, 0, 0, 0)
        self.setContentsMargins(6, 0, 8, 0)
        self.setFixedHeight(self.cancel.sizeHint().height() + 6)  # or the picture would jump when work starts
        studio.said.connect(lambda text: self.showMessage(text, 12_000))
        studio.viewport.changed.connect(self.refresh)
        studio.document.opened.connect(self.pixel.clear)
        for runner in studio.runners:
            runner.changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        runner = next(
            (runner for runner in reversed(self.studio.runners) if runner.activity not in (None, Activity.GAUGING)),
            None,
        )
        for widget in (self.activity, self.bar, self.cancel):
            widget.setVisible(runner is not None)
        if runner and runner.activity:
            self.activity.setText(runner.activity + time_left(runner.began, runner.share))
            self.bar.setValue(round(STEPS * runner.share))
        self.zoom.setText(f"{self.studio.viewport.zoom:.0%}" if self.studio.document.is_open else "")

    def show_pixel(self, point: QPointF | None) -> None:
        pixels, maps = self.studio.prepared.picture.pixels, self.studio.maps
        if point is None or not (0 <= point.x() < pixels.shape[1] and 0 <= point.y() < len(pixels)):
            self.pixel.clear()
            return
        x, y = int(point.x()), int(point.y())
        text = f"x {x}, y {y}:  " + "  ".join(f"{value:.5g}" for value in np.atleast_1d(pixels[y, x]))
        if maps and self.studio.overlay and maps.planes[2, y, x]:
            text += f"   σ {maps.planes[0, y, x] / 255 * MOST_SIGMA:.2f} px   θ {maps.planes[1, y, x] / 255 * 180:.0f}°"
        self.pixel.setText(text)
