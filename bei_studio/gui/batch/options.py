"""The batch's own recipe: where it starts from, the choices that are made most, and all of it in words."""

from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QComboBox, QGridLayout, QWidget

from bei_studio.gui import dialogs
from bei_studio.gui.controls import described, label, number_box, row, show_number, silently, switch
from bei_studio.gui.method_controls import DETAIL_TIP, MethodBox
from bei_studio.gui.model import wording
from bei_studio.gui.model.document import Document
from bei_studio.gui.model.methods import ENLARGE, Methods
from bei_studio.pipeline.project import read_recipe
from bei_studio.pipeline.recipe import Recipe
from bei_studio.priors import is_model_file, prior_named
from bei_studio.scene.choices import MAX_SCALE, MIN_SCALE, PAPERS, PATTERNS, PRINT_DPI, USUAL_SENSITIVITY

LOOK, EVERYTHING, PROJECT = (
    "The window's method, sharpness and grain",
    "All of the open picture's settings",
    "A project's…",
)
ONLY_REPAIRS = " That model only repairs found damage; Learned edges does the rest."
SCALE, WIDTH, HEIGHT = "Scale", "Width", "Height"
CLEANING = {"If enlarged": None, "Always": 1.0, "Never": 0.0}
MOSAICS = {"Raws only": None, "Yes, pattern guessed": "", **{f"Yes, {pattern}": pattern for pattern in PATTERNS}}


def choice(name: str, items: dict[str, Any]) -> QComboBox:
    box = QComboBox()
    described(box, name)
    for text, value in items.items():
        box.addItem(text, value)
    return box


class Options(QWidget):
    def __init__(self, document: Document, methods: Methods) -> None:
        super().__init__()
        self.document, self.methods = document, methods
        self._borrowed: Recipe | None = None  # without one, it follows the window
        self._own: dict[str, Any] = {"scale": 2.0}
        self.origin = choice("Start from", dict.fromkeys((LOOK, EVERYTHING, PROJECT)))
        self.method = MethodBox(methods, lambda: methods.priors.values())
        self.detail, self.detail_name = number_box("Detail", 0, 100, suffix=" %"), label("  Detail")
        self.detail.setToolTip(DETAIL_TIP)
        self.papers = {wording.paper_name(sides): sides for sides in PAPERS.values()}
        self.way = choice("Size", dict.fromkeys((SCALE, WIDTH, HEIGHT, *self.papers)))
        self.amount = number_box("Scale, pixels or resolution", 0, 0)
        self.amount.setMinimumWidth(90)
        self.clean, self.mosaic = choice("Clean up", CLEANING), choice("Demosaic", MOSAICS)
        self.wrap = switch("Tileable textures", "Opposite sides meet, and still will afterwards")
        self.find_damage = switch(
            "Find and repair damage", "Dust, hairs, scratches and cracks, with nobody to check them"
        )
        self.summary = label(faint=True, wraps=True)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.addWidget(label("Start from"), 0, 0)
        grid.addLayout(row(self.origin, label("  Method"), self.method, self.detail_name, self.detail, None), 0, 1)
        grid.addWidget(label("Size"), 1, 0)
        others = label("  Clean up"), self.clean, label("  Demosaic"), self.mosaic
        grid.addLayout(row(self.way, self.amount, *others, None), 1, 1)
        grid.addLayout(row(self.find_damage, self.wrap, None), 2, 1)
        grid.addWidget(self.summary, 3, 1)
        grid.setColumnStretch(1, 1)
        self.origin.activated.connect(self._borrow)
        self.method.activated.connect(lambda: self._change(prior=self.method.currentData(), detail=1.0))
        self.detail.valueChanged.connect(lambda percent: self._change(detail=percent / 100))
        methods.changed.connect(self._forget_removed)
        self.way.activated.connect(lambda: self._resize(None))
        self.amount.valueChanged.connect(self._resize)
        self.clean.activated.connect(lambda: self._change(clean=self.clean.currentData()))
        self.mosaic.activated.connect(self._demosaic)
        self.find_damage.clicked.connect(lambda on: self._change(find_damage=USUAL_SENSITIVITY if on else None))
        self.wrap.clicked.connect(lambda on: self._change(wrap=on))
        document.changed.connect(lambda: self.refresh() if self.isVisible() and self.isEnabled() else None)
        self.refresh()

    @property
    def recipe(self) -> Recipe:
        window = self.document.with_changes(scale=2.0)  # which wakes a resting model
        names = "prior", "settings", "detail", "pin", "blur", "noise", "quality"
        look = {name: getattr(window, name) for name in names}
        start = self._borrowed or Recipe(**look)
        return start.changed(**self._own, strip=start.strip or window.strip)

    def _forget_removed(self) -> None:
        if self._own.get("prior") not in self.methods.priors:
            self._own.pop("prior", None)
        self.refresh()

    def _borrow(self) -> None:
        origin, borrowed = self.origin.currentText(), None
        if origin == EVERYTHING:  # that one picture is a texture says nothing of the others
            borrowed = replace(self.document.recipe.borrowed(), wrap=False)
        elif origin == PROJECT:
            notes: list[str] = []
            try:
                for path in dialogs.choose_sources(self, "Choose a Project")[:1]:
                    borrowed = read_recipe(path, notes).borrowed()
            except (ValueError, OSError) as error:
                dialogs.show_error(self, error)
            if borrowed and notes:
                dialogs.tell(self, "\n\n".join(notes))
        if borrowed is None:
            self.origin.setCurrentText(LOOK)
        self._borrowed, self._own = borrowed, {} if borrowed else {"scale": 2.0}
        self.refresh()

    def _resize(self, amount: float | None) -> None:
        way, pixels = self.way.currentText(), int(amount or 4000)
        sizes: dict[str, dict[str, Any]] = {
            SCALE: {"scale": amount or 2.0},
            WIDTH: {"size": (pixels, None)},
            HEIGHT: {"size": (None, pixels)},
        }
        size = sizes.get(way) or {"paper": self.papers[way], "dpi": amount or PRINT_DPI}
        self._change(**{"scale": None, "size": None, "paper": None, "dpi": None} | size)

    def _demosaic(self) -> None:
        pattern = self.mosaic.currentData()
        self._change(demosaic=pattern is not None, pattern=pattern or None, simulate=False)

    def _change(self, **fields: Any) -> None:
        self._own |= fields
        self.refresh()

    def refresh(self) -> None:
        recipe = self.recipe
        form: tuple[float, float, float, int, str]
        if recipe.paper:
            way, form = wording.paper_name(recipe.paper), (recipe.dpi or PRINT_DPI, 2, 9600, 0, " dpi")
        elif recipe.size:
            way, form = WIDTH if recipe.size[0] else HEIGHT, (recipe.size[0] or recipe.size[1] or 1, 1, 10**7, 0, " px")
        else:
            way, form = SCALE, (recipe.scale or 1, MIN_SCALE, MAX_SCALE, 2, " ×")
        value, low, high, decimals, suffix = form
        with silently(self.amount):
            self.amount.setDecimals(decimals)
            self.amount.setRange(low, high)
            self.amount.setSuffix(suffix)
            self.amount.setValue(value)
        self.way.setCurrentText(way)
        self.clean.setCurrentIndex(0 if recipe.clean is None else 1 if recipe.clean else 2)
        self.mosaic.setCurrentIndex(list(MOSAICS.values()).index((recipe.pattern or "") if recipe.demosaic else None))
        self.wrap.setChecked(recipe.wrap)
        self.find_damage.setChecked(recipe.find_damage is not None)
        self.method.show_prior(recipe.prior)
        enlarges = self.methods.may(prior_named(recipe.prior), ENLARGE)
        show_number(self.detail, 100 * recipe.detail)
        for widget in (self.detail_name, self.detail):
            widget.setVisible(is_model_file(recipe.prior) and enlarges)
        self.summary.setText(wording.described(recipe) + ("" if enlarges else ONLY_REPAIRS))
