"""The status bar: messages, the pixel under the pointer, the zoom, and the work under way."""

import time

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QStatusBar

from bei_studio.gui.controls import STEPS, button, label, progress_bar
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.model.wording import channel_names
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
        self.pixel = label()
        self.zoom = label()
        self.bar = progress_bar(maximumWidth=160)
        self.cancel = button("Cancel", "Stop this work (Esc)", studio.cancel)
        for widget in (self.activity, self.bar, self.cancel, self.pixel, self.zoom):
            self.addPermanentWidget(widget)
        self.zoom.setIndent(20)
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
        if runner and runner.activity:
            self.activity.setText(runner.activity + time_left(runner.began, runner.share))
            self.bar.setValue(round(STEPS * runner.share))  # before it shows, since this paints at once
        for widget in (self.activity, self.bar, self.cancel):
            widget.setVisible(runner is not None)
        self.zoom.setText(f"Zoom {self.studio.viewport.zoom:.0%}" if self.studio.document.is_open else "")

    def show_pixel(self, point: QPointF | None) -> None:
        pixels, maps = self.studio.prepared.picture.pixels, self.studio.scene_map
        if point is None or not (0 <= point.x() < pixels.shape[1] and 0 <= point.y() < len(pixels)):
            self.pixel.clear()
            return
        x, y = int(point.x()), int(point.y())
        values = zip(channel_names(self.studio.prepared.observation), np.atleast_1d(pixels[y, x]), strict=False)
        groups = [[f"x {x}", f"y {y}"], [f"{name} {value:.5g}" for name, value in values]]
        kind = self.studio.overlay
        if kind and (patch := self.studio.patches.get(kind)):
            groups += [[f"{kind.title} {kind.form.format(value)}"]] if (value := patch.at(x, y)) is not None else []
        elif maps:
            groups.append(maps.readings(x, y))
        self.pixel.setText("   │   ".join("   ".join(group) for group in groups if group))
