"""The recapture's look: sharpness and grain. Neither infers again."""

from functools import partial

from bei_studio.gui.controls import Dial, column
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.panels.panel import Panel

MOST_BLUR, MOST_GRAIN = 0.6, 6  # input pixels; percent


class LookPanel(Panel):
    title = "Sharpness and grain"

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        tip = "The new picture's blur, in pixels of the old one: less is sharper"
        self.sharpness = Dial("Sharpness (Cσ′)", tip, lambda at: MOST_BLUR * (1 - at) ** 1.5, 3, " px")
        tip = "A little noise can make a smooth result look more natural"
        self.grain = Dial("Grain", tip, lambda at: MOST_GRAIN * at, 1, " %")
        self.setLayout(column(self.sharpness, self.grain))
        self.sharpness.moved.connect(lambda blur: studio.change(blur=blur))
        self.sharpness.offer_reset(partial(studio.change, blur=None))
        self.grain.moved.connect(lambda percent: studio.change(noise=percent / 100))

    def refresh(self) -> None:
        self.sharpness.show_value(self.studio.camera.blur, is_stated=self.document.recipe.blur is not None)
        self.grain.show_value(100 * self.document.recipe.noise)
