"""Enlarge: the recapture's size as a scale, in pixels or on paper. None of them infers again."""

import math
from functools import partial

from PySide6.QtWidgets import QComboBox, QPushButton

from bei_studio.gui.controls import (
    Choice,
    Dial,
    button,
    column,
    described,
    label,
    number_box,
    row,
    show_number,
    switch,
)
from bei_studio.gui.method_controls import DetailDial
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.model.wording import paper_name
from bei_studio.gui.panels.panel import Panel
from bei_studio.gui.saving import Saving
from bei_studio.pipeline.recapture import resolution_for
from bei_studio.pipeline.recipe import SIZES
from bei_studio.scene.choices import INCH, MAX_SCALE, MIN_SCALE, PAPERS

ROUND_SCALES = (0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16)
USUAL_SCALES = (2, 4, 8)


def scale_at(place: float) -> float:
    """Reducing gets a fifth of the slider, and round scales catch it."""
    scale = MIN_SCALE ** (1 - 5 * place) if place < 0.2 else MAX_SCALE ** ((place - 0.2) / 0.8)
    return next((round_one for round_one in ROUND_SCALES if abs(math.log(scale / round_one)) < 0.02), scale)


class UpscalePanel(Panel):
    title, icon, shortcut, fields = "Enlarge", "enlarge", "Alt+1", SIZES
    go: QPushButton

    def __init__(self, studio: Studio, saving: Saving) -> None:
        super().__init__(studio)
        self.go = button("Upscale", "", lambda: (saving.export if self.is_on() else studio.upscale)(), primary=True)
        self.usual = Choice({f"{scale}×": f"{scale} times as wide and as high" for scale in USUAL_SCALES})
        self.scale = Dial("Scale", "How many times larger to make the picture", scale_at, 2, " ×")
        self.detail = DetailDial(studio)
        self.wide, self.high = (number_box(name, 1, 1e7, suffix=" px") for name in ("Width", "Height"))
        self.linked = switch("Linked", "Keep the picture's proportions", checked=True)
        self.paper = QComboBox()
        self.dpi = number_box("Print resolution", 2, 9600, suffix=" dpi")
        self.paper.addItems(["Size for print…", *map(paper_name, PAPERS.values())])
        described(self.paper, "Paper", "Make the picture as large as this paper, at the resolution beside it")
        self.print_size = label(faint=True)
        sides = row(self.wide, label("×"), self.high, self.linked)
        for box in (self.wide, self.high):
            sides.setStretchFactor(box, 1)
        printing = row(self.paper, self.dpi)
        self.exact = button("Crop to the Paper", "Give the picture the paper's proportions", self._crop_to_paper)
        self.setLayout(column(self.usual, self.scale, self.detail, sides, printing, self.print_size, self.exact))
        self.usual.chosen.connect(lambda name: studio.look_closely(scale=int(name.rstrip("×"))))
        self.scale.moved.connect(lambda scale: studio.change(scale=scale))
        self.wide.valueChanged.connect(lambda side: self._type_size(int(side), None))
        self.high.valueChanged.connect(lambda side: self._type_size(None, int(side)))
        self.paper.activated.connect(self._choose_paper)
        self.dpi.valueChanged.connect(lambda dpi: studio.change(dpi=dpi))

    def _type_size(self, width: int | None, height: int | None) -> None:
        now = self.studio.camera.size
        self.studio.change(size=(width, height) if self.linked.isChecked() else (width or now[0], height or now[1]))

    def _choose_paper(self, index: int) -> None:
        if index:
            self.studio.change(paper=list(PAPERS.values())[index - 1])
        elif self.document.recipe.paper:
            self.studio.change(scale=self.studio.camera.scales[0])

    def _paper_ratio(self) -> float | None:
        """Width over height, unless the result has that already."""
        paper, (width, height) = self.document.recipe.paper, self.studio.camera.size
        ratio = paper and (max(paper) / min(paper)) ** (1 if width > height else -1)
        return ratio if ratio and abs(width - ratio * height) > 2 else None

    def _crop_to_paper(self) -> None:
        if ratio := self._paper_ratio():
            self.studio.attempt(partial(self.studio.cropping.proportioned, ratio))

    def is_on(self) -> bool:
        camera = self.studio.camera
        return camera.size != camera.framing.size

    def start(self) -> None:
        self.studio.upscale()

    def summary(self) -> str:
        camera = self.studio.camera
        size = "{} × {} px".format(*camera.size)
        return f"{round(camera.scales[0], 2):g}×, to {size}" if self.is_on() else f"Stays at {size}"

    def refresh_button(self) -> None:
        is_on = self.is_on()
        self.go.setText("Export…" if is_on else f"Upscale {self.studio.usual_scale}×")
        how = "by your model, which may invent detail" if self.studio.model else "with nothing invented"
        self.go.setToolTip("Write the result to a file" if is_on else f"Larger and sharper, {how}")

    def refresh(self) -> None:
        camera, recipe = self.studio.camera, self.document.recipe
        self.scale.show_value(recipe.scale or camera.scales[0])
        self.detail.refresh()
        self.usual.show_choice(f"{self.scale.box.value():g}×")
        self.paper.setCurrentIndex(max(self.paper.findText(paper_name(recipe.paper)), 0) if recipe.paper else 0)
        self.exact.setVisible(self._paper_ratio() is not None)
        resolution = resolution_for(self.document.source, camera, recipe) or (72, 72)
        for box, value in ((self.wide, camera.size[0]), (self.high, camera.size[1]), (self.dpi, resolution[0])):
            show_number(box, value)
        width, height = (INCH * side / dpi for side, dpi in zip(camera.size, resolution, strict=True))
        area = camera.box.area
        amount = f"{area / 1e6:,.1f} megapixels" if area >= 100_000 else f"{area:,} pixels"
        self.print_size.setText(f"{amount}, {width:.1f} × {height:.1f} cm")
