"""What stays folded away until it is wanted: the overlays, and the papers' parameters."""

from functools import partial

from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from bei_studio.gui.canvas.overlays import KINDS
from bei_studio.gui.controls import Dial, column, described, prior_box, silently, switch
from bei_studio.gui.model.studio import Studio
from bei_studio.priors import PRIORS, SETTINGS, Setting

CAPTURE = (
    Setting("capture_blur", "Capture blur (Cσ)", "The camera's least blur, in pixels; ⅓ suits a reduced picture", 0, 4),
    Setting("capture_noise", "Noise (σ)", "The picture's noise, with white at 1, for the MRF methods", 0, 1),
)


class OverlayPanel(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.studio, self.kind = studio, QComboBox()
        self.kind.addItems(["None", *(kind.title for kind in KINDS)])
        described(
            self.kind, "Overlay", "Show how blurred each edge is, which way it runs, or where the model is unsure"
        )
        self.opacity = Dial("Opacity", "How strongly the overlay shows", lambda at: 100 * at, 0, " %")
        self.opacity.show_value(100 * studio.opacity)
        self.setLayout(column(self.kind, self.opacity))
        self.kind.currentIndexChanged.connect(lambda index: studio.choose(overlay=(None, *KINDS)[index]))
        self.opacity.moved.connect(lambda percent: studio.choose(opacity=percent / 100))

    def refresh(self) -> None:
        with silently(self.kind):
            self.kind.setCurrentIndex((None, *KINDS).index(self.studio.overlay))


class AdvancedPanel(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.studio, self.document = studio, studio.document
        self.prior, self.form = prior_box(PRIORS), QFormLayout(self)
        self.wrap = switch("Tileable texture", "Opposite sides meet, and still will afterwards")
        self.form.setContentsMargins(0, 0, 0, 0)
        self.form.addRow("Method", self.prior)
        self.fields: dict[Setting, QLineEdit] = {}
        for setting in (*CAPTURE, *SETTINGS.values()):
            field = self.fields[setting] = QLineEdit(placeholderText="automatic")
            described(field, setting.label, f"{setting.help} ({setting.low:g} to {setting.high:g})")
            field.editingFinished.connect(partial(self._typed, setting))
            self.form.addRow(setting.label, field)
        self.form.addRow(self.wrap)
        self.prior.activated.connect(lambda: self.document.change(prior=self.prior.currentData(), settings={}))
        self.wrap.toggled.connect(lambda on: self.document.change(wrap=on))
        self.document.opened.connect(self.refresh)
        self.document.recipe_changed.connect(lambda infers: self.refresh() if infers else None)

    def _typed(self, setting: Setting) -> None:
        text = self.fields[setting].text().strip().replace(",", ".")
        try:
            value = float(text) if text else None
            if value is not None:
                setting.check(value)
        except ValueError:
            self.studio.said.emit(f"{setting.label} must be from {setting.low:g} to {setting.high:g}, or empty.")
            self.refresh()
            return
        if setting in CAPTURE:
            self.document.change(**{setting.name: value})
        else:
            settings = {**self.document.recipe.settings, setting.name: value}
            self.document.change(settings={name: given for name, given in settings.items() if given is not None})

    def refresh(self) -> None:
        recipe = self.document.recipe
        with silently(self.wrap):
            self.wrap.setChecked(recipe.wrap)
        self.prior.setCurrentIndex(self.prior.findData(recipe.prior))
        own = PRIORS[recipe.prior].settings
        for setting, field in self.fields.items():
            value = getattr(recipe, setting.name) if setting in CAPTURE else recipe.settings.get(setting.name)
            field.setText("" if value is None else f"{value:g}")
            self.form.setRowVisible(field, setting in own or (setting in CAPTURE and bool(own)))
