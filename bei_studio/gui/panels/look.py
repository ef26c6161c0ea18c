"""The recapture's look: sharpness and grain. Neither infers again."""

from PySide6.QtWidgets import QWidget

from bei_studio.gui.controls import Dial, column
from bei_studio.gui.model.document import Document

MOST_BLUR, MOST_GRAIN = 0.6, 6  # input pixels; percent


class LookPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        tip = "The new picture's blur, in pixels of the old one: less is sharper"
        self.sharpness = Dial("Sharpness (Cσ′)", tip, lambda at: MOST_BLUR * (1 - at) ** 1.5, 3, " px")
        tip = "A little noise can make a smooth result look more natural"
        self.grain = Dial("Grain", tip, lambda at: MOST_GRAIN * at, 1, " %")
        self.setLayout(column(self.sharpness, self.grain))
        self.sharpness.moved.connect(lambda blur: document.change(blur=blur))
        self.grain.moved.connect(lambda percent: document.change(noise=percent / 100))
        for signal in (document.opened, document.recipe_changed):
            signal.connect(self.refresh)

    def refresh(self) -> None:
        self.sharpness.show_value(self.document.camera.blur)
        self.grain.show_value(100 * self.document.recipe.noise)
