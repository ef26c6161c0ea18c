"""The recapture's look: sharpness and grain. Neither infers again."""

from functools import partial

from bei_studio.gui.controls import Dial, column, label, number_box, row, show_number
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.panels.panel import Panel

MOST_BLUR, MOST_GRAIN = 0.6, 6  # input pixels, at a sharpness of 0; percent


def sharpness_of(blur: float) -> float:
    return 100 * max(1 - blur / MOST_BLUR, 0)


class LookPanel(Panel):
    title, icon, fields = "Sharpness and grain", "sharpness", ("blur", "noise")

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.sharpness = Dial("Sharpness", "It follows the scale until you move it", lambda at: 100 * at, 1, " %")
        self.blur = number_box("Recapture blur (Cσ′)", 0, 4, 3, " px")
        self.blur.setToolTip("The same setting as the paper has it: the new picture's blur, in pixels of the old one")
        self.blur.setFixedWidth(self.sharpness.box.width())
        self.blur.setSingleStep(0.01)
        tip = "A little noise can make a smooth result look more natural"
        self.grain = Dial("Grain", tip, lambda at: MOST_GRAIN * at, 1, " %")
        blur = row(label(self.blur.accessibleName(), faint=True), None, self.blur)
        self.setLayout(column(self.sharpness, blur, self.grain))
        self.sharpness.moved.connect(lambda percent: studio.change(blur=round(MOST_BLUR * (1 - percent / 100), 4)))
        self.sharpness.offer_reset(partial(studio.change, blur=None))
        self.blur.valueChanged.connect(lambda blur: studio.change(blur=blur))
        self.grain.moved.connect(lambda percent: studio.change(noise=percent / 100))

    def summary(self) -> str:
        recipe = self.document.recipe
        sharpness = "Natural sharpness" if recipe.blur is None else f"Sharpness {sharpness_of(recipe.blur):.0f}%"
        return f"{sharpness}, grain {recipe.noise:.1%}" if recipe.noise else f"{sharpness}, no grain"

    def start(self) -> None:
        self.studio.change(blur=round(self.studio.camera.natural_blur / 2, 4))

    def refresh(self) -> None:
        blur = self.studio.camera.blur
        self.sharpness.show_value(sharpness_of(blur), is_stated=self.document.recipe.blur is not None)
        show_number(self.blur, blur)
        self.grain.show_value(100 * self.document.recipe.noise)
