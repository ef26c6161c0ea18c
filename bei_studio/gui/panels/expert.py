"""What stays folded away until it is wanted: the overlays, and the papers' parameters."""

from functools import partial

from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit

from bei_studio.gui.controls import Dial, column, described, prior_box, silently, switch
from bei_studio.gui.model.maps import KINDS
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.panels.panel import Panel
from bei_studio.priors import PRIORS, SETTINGS, Setting

CAPTURE_BLUR = Setting(
    "capture_blur", "Capture blur (Cσ)", "The camera's least blur, in pixels; ⅓ suits a reduced picture", 0, 4
)


class OverlayPanel(Panel):
    title = "Overlays"

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.kind = QComboBox()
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


class AdvancedPanel(Panel):
    title = "Advanced"

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.prior, self.form = prior_box(PRIORS), QFormLayout(self)
        self.wrap = switch("Tileable texture", "Opposite sides meet, and still will afterwards")
        self.prior.setMinimumWidth(100)
        self.form.setContentsMargins(0, 0, 0, 0)
        self.form.addRow("Method", self.prior)
        self.fields: dict[Setting, QLineEdit] = {}
        for setting in (CAPTURE_BLUR, *SETTINGS.values()):
            field = self.fields[setting] = QLineEdit(placeholderText="automatic")
            described(field, setting.label, f"{setting.help} ({setting.low:g} to {setting.high:g})")
            field.editingFinished.connect(partial(self._typed, setting))
            self.form.addRow(setting.label, field)
        self.form.addRow(self.wrap)
        self.prior.activated.connect(lambda: studio.change(prior=self.prior.currentData()))
        self.wrap.toggled.connect(lambda on: self.studio.change(wrap=on))

    def _typed(self, setting: Setting) -> None:
        text = self.fields[setting].text().strip().replace(",", ".")
        self.fields[setting].setModified(False)
        try:
            value = float(text) if text else None
            if value is not None:
                setting.check(value)
        except ValueError:
            self.studio.said.emit(f"{setting.label} must be from {setting.low:g} to {setting.high:g}, or empty.")
            self.refresh()
            return
        if setting is CAPTURE_BLUR:
            self.studio.change(capture_blur=value)
        else:
            settings = {**self.document.recipe.settings, setting.name: value}
            self.studio.change(settings={name: given for name, given in settings.items() if given is not None})

    def refresh(self) -> None:
        recipe = self.document.recipe
        with silently(self.wrap):
            self.wrap.setChecked(recipe.wrap)
        self.prior.setCurrentIndex(self.prior.findData(recipe.prior))
        prior = PRIORS[recipe.prior]
        for setting, field in self.fields.items():
            value = recipe.capture_blur if setting is CAPTURE_BLUR else recipe.settings.get(setting.name)
            if not field.isModified():
                field.setText("" if value is None else f"{value:g}")
            is_read = prior.reads_capture or value is not None if setting is CAPTURE_BLUR else setting in prior.settings
            self.form.setRowVisible(field, is_read)
