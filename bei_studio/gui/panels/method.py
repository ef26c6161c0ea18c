"""Method: the prior, and the papers' parameters."""

from functools import partial

from PySide6.QtWidgets import QFormLayout, QLineEdit

from bei_studio.compare.conditions import settings_used
from bei_studio.gui.controls import described, label, prior_box, silently, switch
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.panels.panel import Panel
from bei_studio.priors import PRIORS, SETTINGS, Setting, prior_named

CAPTURE_BLUR = Setting(
    "capture_blur", "Capture blur (Cσ)", "The camera's least blur, in pixels; ⅓ suits a reduced picture", 0, 4
)


class MethodPanel(Panel):
    title, icon = "Method", "method"

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.prior, self.form = prior_box(PRIORS), QFormLayout(self)
        self.wrap = switch("Tileable texture", "Opposite sides meet, and still will afterwards")
        self.prior.setMinimumWidth(100)
        self.form.setContentsMargins(0, 0, 0, 0)
        self.form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.caption = label(faint=True, wraps=True)
        self.form.addRow(self.prior)
        self.form.addRow(self.caption)
        self.boxes: dict[Setting, QLineEdit] = {}
        for setting in (CAPTURE_BLUR, *SETTINGS.values()):
            field = self.boxes[setting] = QLineEdit()
            described(field, setting.label, f"{setting.help} ({setting.low:g} to {setting.high:g})")
            field.editingFinished.connect(partial(self._typed, setting))
            self.form.addRow(setting.label, field)
        self.form.addRow(self.wrap)
        self.prior.activated.connect(lambda: studio.change(prior=self.prior.currentData()))
        self.wrap.toggled.connect(lambda on: self.studio.change(wrap=on))

    def _typed(self, setting: Setting) -> None:
        text = self.boxes[setting].text().strip().replace(",", ".")
        self.boxes[setting].setModified(False)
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

    def is_needed(self) -> bool:
        return True

    def summary(self) -> str:
        recipe = self.document.recipe
        is_set = bool(recipe.given_settings) or recipe.capture_blur is not None
        return f"{prior_named(recipe.prior).title}{', adjusted' * is_set}{', tileable' * recipe.wrap}"

    def refresh(self) -> None:
        recipe = self.document.recipe
        with silently(self.wrap):
            self.wrap.setChecked(recipe.wrap)
        self.prior.setCurrentIndex(self.prior.findData(recipe.prior))
        prior, scene = prior_named(recipe.prior), self.studio.scene
        used = settings_used(scene, self.studio.camera) if scene and self.studio.is_surveyed else {}
        self.caption.setText(prior.summary)
        for setting, field in self.boxes.items():
            value = recipe.capture_blur if setting is CAPTURE_BLUR else recipe.settings.get(setting.name)
            field.setPlaceholderText(f"automatic: {used[setting.name]:.3g}" if setting.name in used else "automatic")
            if not field.isModified():
                field.setText("" if value is None else f"{value:g}")
            is_read = prior.reads_capture or value is not None if setting is CAPTURE_BLUR else setting in prior.settings
            self.form.setRowVisible(field, is_read)
