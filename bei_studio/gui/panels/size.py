"""The recapture's size: as a scale, in pixels or on paper. None of them infers again."""

import math

from PySide6.QtWidgets import QComboBox, QWidget

from bei_studio.gui.controls import (
    Dial,
    column,
    described,
    label,
    number_box,
    row,
    silently,
    switch,
)
from bei_studio.gui.model.studio import Studio
from bei_studio.scene.choices import MAX_SCALE, MIN_SCALE

PAPERS = {  # the short and the long side, in centimetres
    "10 × 15 cm": (10, 15),
    "A5": (14.8, 21),
    "A4": (21, 29.7),
    "A3": (29.7, 42),
    "A2": (42, 59.4),
    "A1": (59.4, 84.1),
    "Letter": (21.59, 27.94),
    "Tabloid": (27.94, 43.18),
}
INCH, PRINT_DPI = 2.54, 300
ROUND_SCALES = (0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16)


def scale_at(place: float) -> float:
    """Reducing gets a fifth of the slider, and round scales catch it."""
    scale = MIN_SCALE ** (1 - 5 * place) if place < 0.2 else MAX_SCALE ** ((place - 0.2) / 0.8)
    return next((round_one for round_one in ROUND_SCALES if abs(math.log(scale / round_one)) < 0.02), scale)


class SizePanel(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.studio, self.document = studio, studio.document
        self.scale = Dial("Scale", "How many times larger to make the picture", scale_at, 2, " ×")
        self.wide, self.high = (number_box(name, 1, 1e7, suffix=" px") for name in ("Width", "Height"))
        self.linked = switch("Linked", "Keep the picture's proportions", checked=True)
        self.paper = QComboBox()
        self.dpi = number_box("Print resolution", 2, 9600, suffix=" dpi")
        self.paper.addItems(["Size for print…", *PAPERS])
        described(self.paper, "Paper", "Make the picture as large as this paper, at the resolution beside it")
        self.print_size = label(faint=True)
        sides = row(self.wide, label("×"), self.high, self.linked)
        for box in (self.wide, self.high):
            sides.setStretchFactor(box, 1)
        printing = row(self.paper, self.dpi)
        self.setLayout(column(self.scale, sides, printing, self.print_size))
        self.scale.moved.connect(lambda scale: self._resize(scale=scale, size=None))
        self.wide.valueChanged.connect(lambda side: self._type_size(int(side), None))
        self.high.valueChanged.connect(lambda side: self._type_size(None, int(side)))
        self.paper.activated.connect(lambda: self._fit_paper(self.document.recipe.dpi or PRINT_DPI))
        self.dpi.valueChanged.connect(self._fit_paper)
        self.document.opened.connect(lambda: self.paper.setCurrentIndex(0))
        for signal in (self.document.opened, self.document.recipe_changed):
            signal.connect(self.refresh)

    def _resize(self, **fields: object) -> None:
        self.paper.setCurrentIndex(0)
        self._change(**fields)

    def _change(self, **fields: object) -> None:
        try:
            self.document.change(**fields)
        except ValueError as error:
            self.studio.said.emit(str(error))
            self.refresh()

    def _type_size(self, width: int | None, height: int | None) -> None:
        now = self.document.camera.size
        self._resize(
            scale=None, size=(width, height) if self.linked.isChecked() else (width or now[0], height or now[1])
        )

    def _fit_paper(self, dpi: float) -> None:
        """The picture covers the paper, turned whichever way suits it."""
        if not self.paper.currentIndex():
            self._change(dpi=dpi)
            return
        sides = zip(PAPERS[self.paper.currentText()], sorted(self.document.box.size), strict=True)
        self._change(scale=max(paper / INCH * dpi / side for paper, side in sides), size=None, dpi=dpi)

    def refresh(self) -> None:
        camera, recipe = self.document.camera, self.document.recipe
        self.scale.show_value(recipe.scale or camera.scales[0])
        resolution = (recipe.dpi, recipe.dpi) if recipe.dpi else self.document.picture.resolution_at(camera.size)
        with silently(self.wide, self.high, self.dpi):
            self.wide.setValue(camera.size[0])
            self.high.setValue(camera.size[1])
            self.dpi.setValue(resolution[0] if resolution else 72)
        width, height = (INCH * side / dpi for side, dpi in zip(camera.size, resolution or (72, 72), strict=True))
        self.print_size.setText(f"{camera.box.area / 1e6:,.1f} megapixels, {width:.1f} × {height:.1f} cm")
