"""Tone: exposure, the black and white points, and white balance."""

from functools import partial

import numpy as np

from bei_studio.gui.canvas.handlers import GreyPicker, Handler
from bei_studio.gui.controls import Dial, button, column, row, toggle
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.panels.panel import Panel
from bei_studio.pipeline import tone
from bei_studio.scene.choices import MOST_EXPOSURE


class TonePanel(Panel):
    title, icon, fields = "Tone", "tone", ("exposure", "balance", "black", "white")

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.auto = button("Auto", "Bring back the contrast and the colours of a faded print", self.start)
        self.pick = toggle(
            "Pick Grey", "Set the white balance: click on something that should be grey", studio.changed.emit
        )
        self.reset = button("Reset", "Back to the picture's own tone", partial(studio.change, **self.off()))
        self.picker = GreyPicker(studio, partial(self.pick.setChecked, False))
        tip = "In stops. Of a raw, less brings back what the sensor did not clip"
        self.exposure = Dial("Exposure", tip, lambda at: MOST_EXPOSURE * (2 * at - 1), 2, "")
        self.points = {
            end: Dial(f"{end.title()} point", f"The value that becomes {end}", lambda at: 100 * at, 1, " %")
            for end in ("black", "white")
        }
        self.setLayout(column(row(self.auto, self.pick, self.reset), self.exposure, *self.points.values()))
        self.exposure.moved.connect(lambda stops: studio.change(exposure=stops))
        for end, dial in self.points.items():
            dial.moved.connect(partial(self._move, end))

    def is_on(self) -> bool:
        return super().is_on() and tone.Tone.of(self.document.recipe) is not None

    def summary(self) -> str:
        recipe = self.document.recipe
        parts = [f"exposure {recipe.exposure:+g}"] * bool(recipe.exposure)
        parts += ["white balance"] * (recipe.balance != tone.NO_GAINS)
        parts += ["levels"] * bool(np.max(recipe.black) > 0 or np.min(recipe.white) < 1)
        return ", ".join(parts).capitalize() or "The picture's own"

    def _move(self, end: str, percent: float) -> None:
        self.studio.attempt(partial(tone.with_point, self.document.recipe, end, percent / 100))

    def start(self) -> None:
        studio, document = self.studio, self.document
        if studio.is_free():
            box = studio.camera.framing.box.clipped(document.box)
            studio.attempt(partial(tone.unfaded, document.source, studio.prepared.observation, document.recipe, box))

    def handler(self) -> Handler | None:
        return self.picker if self.pick.isChecked() else None

    def refresh(self) -> None:
        recipe = self.document.recipe
        self.exposure.show_value(recipe.exposure)
        for end, dial in self.points.items():
            dial.show_value(100 * float(np.mean(getattr(recipe, end))))
        self.reset.setEnabled(self.is_on())
