"""Crop: the crop, its proportions, and which way up."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QComboBox, QGridLayout

from bei_studio.gui.canvas.handlers import CropHandles, Handler, Horizon
from bei_studio.gui.controls import Dial, button, column, described, label, number_box, row, show_number, toggle
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.panels.panel import Panel
from bei_studio.imaging.boxes import Box

RATIOS = {"Square": 1, "5 : 4": 5 / 4, "4 : 3": 4 / 3, "3 : 2": 3 / 2, "16 : 9": 16 / 9}  # the long side over the short
FREE, ORIGINAL, PAPER = "Free", "As the picture", "As the paper"
MOST_TILT = 44.99


class CropPanel(Panel):
    title, icon, shortcut, task = "Crop and straighten", "crop", "Alt+4", "crop"
    fields = "crop", "rotate", "flip"

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.go = button("Done", "See the result", partial(studio.choose, task="upscale"), primary=True)
        self.proportions = QComboBox()
        self.proportions.addItems([FREE, ORIGINAL, *RATIOS, PAPER])
        described(self.proportions, "Proportions", "Of the crop. The paper is the one chosen under Enlarge")
        self.swap = button("Swap Sides", "Between landscape and portrait", self._swap)
        self.left = button("Left", "A quarter turn", partial(self._turn, -90), icon="turn-left")
        self.right = button("Right", "A quarter turn", partial(self._turn, 90), icon="turn-right")
        self.flip = button(
            "Flip", "Mirror left and right", lambda: studio.attempt(studio.cropping.flipped), icon="flip"
        )
        self.tilt = Dial(
            "Straighten", "Degrees clockwise", lambda at: MOST_TILT * (2 * at - 1) * abs(2 * at - 1), 2, "°"
        )
        self.level = toggle("Draw the Horizon", "Drag a line along something level or upright", studio.changed.emit)
        self.reset = button("Reset", "The whole picture, as it was", self._reset)
        self.boxes = [
            number_box(name, least, 1e7, suffix=" px")
            for name, least in (("Left", 0), ("Top", 0), ("Width", 1), ("Height", 1))
        ]
        numbers = QGridLayout()
        for index, box in enumerate(self.boxes):
            box.setToolTip(f"{box.accessibleName()} of the crop, in the picture as it was opened")
            box.setMinimumWidth(70)
            box.valueChanged.connect(self._type)
            numbers.addWidget(label(box.accessibleName()), index // 2, 2 * (index % 2))
            numbers.addWidget(box, index // 2, 2 * (index % 2) + 1)
        turns = row(self.left, self.right, self.flip)
        self.setLayout(column(row(self.proportions, self.swap), turns, self.tilt, row(self.level, self.reset), numbers))
        self.handles, self.horizon = (
            CropHandles(studio, self._ratio),
            Horizon(studio, partial(self.level.setChecked, False)),
        )
        self.proportions.activated.connect(self._proportion)
        self.tilt.moved.connect(lambda tilt: self._turn(tilt - studio.cropping.tilt))
        self.document.opened.connect(partial(self.proportions.setCurrentIndex, 0))

    def off(self) -> dict[str, Any]:
        whole = self.studio.cropping.whole()  # it also keeps a size in pixels from stretching the picture
        return super().off() | ({"scale": whole.scale} if self.document.recipe.size else {})

    def is_on(self) -> bool:
        recipe = self.document.recipe
        return bool(recipe.crop or recipe.rotate or recipe.flip)

    def summary(self) -> str:
        recipe = self.document.recipe
        parts = [recipe.crop and "{} × {} px".format(*self.studio.camera.framing.size)]
        parts += [f"turned {recipe.rotate:g}°" if recipe.rotate else None, "flipped" * recipe.flip]
        return ", ".join(filter(None, parts)).capitalize() or "The whole picture"

    def _turn(self, degrees: float) -> None:
        self.studio.attempt(partial(self.studio.cropping.turned, degrees))

    def _ratio(self) -> float | None:
        """Width over height, landscape or portrait as the crop is."""
        name, (width, height) = self.proportions.currentText(), self.studio.cropping.framing.size
        sides = {ORIGINAL: self.document.box.size, PAPER: self.document.recipe.paper}.get(name)
        ratio = max(sides) / min(sides) if sides else RATIOS.get(name)
        return ratio and (ratio if width >= height else 1 / ratio)

    def _proportion(self) -> None:
        if ratio := self._ratio():
            self.studio.attempt(partial(self.studio.cropping.proportioned, ratio))
        elif self.proportions.currentText() == PAPER:
            self.studio.said.emit("Choose a paper under Enlarge first.")

    def _swap(self) -> None:
        width, height = self.studio.cropping.framing.size
        self.studio.attempt(partial(self.studio.cropping.proportioned, 1 / (self._ratio() or width / height)))

    def _reset(self) -> None:
        self.proportions.setCurrentIndex(0)
        self.studio.attempt(self.studio.cropping.whole)

    def _type(self) -> None:
        left, top, width, height = (int(box.value()) for box in self.boxes)
        self.proportions.setCurrentIndex(0)
        box = Box(left, top, left + width, top + height).clipped(self.document.box)
        self.studio.attempt(partial(self.studio.cropping.cropped, box))

    def handler(self) -> Handler:
        return self.horizon if self.level.isChecked() else self.handles

    def refresh(self) -> None:
        cropping = self.studio.cropping
        crop = cropping.box
        self.tilt.show_value(cropping.tilt)
        for box, value in zip(self.boxes, (crop.left, crop.top, *crop.size), strict=True):
            show_number(box, value)
