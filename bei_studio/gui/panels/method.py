"""Method: the prior or the model, and its settings."""

from functools import partial

from PySide6.QtWidgets import QFormLayout, QLineEdit, QPushButton

from bei_studio.compare.conditions import settings_used
from bei_studio.gui.controls import button, configured, described, label, row, silently, switch
from bei_studio.gui.method_controls import DetailDial, MethodBox, RemovalMenu
from bei_studio.gui.model.choosing import choose_method
from bei_studio.gui.model.methods import ENLARGE
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.opening import Opening
from bei_studio.gui.panels.panel import Panel
from bei_studio.priors import PRIORS, Setting, prior_named

CAPTURE_BLUR = Setting(
    "capture_blur", "Capture blur (Cσ)", "The camera's least blur, in pixels; ⅓ suits a reduced picture", 0, 4
)


class MethodPanel(Panel):
    title, icon = "Method", "method"

    def __init__(self, studio: Studio, opening: Opening) -> None:
        super().__init__(studio)
        methods, self.form = studio.methods, QFormLayout(self)
        self.prior = MethodBox(
            methods, lambda: (each for each in methods.priors.values() if methods.may(each, ENLARGE))
        )
        self.detail = DetailDial(studio)
        self.pin = switch("Keep colour and tone", "Hold them to the picture's, since models drift")
        self.add = button("Add a Model…", "Use a network of your own; or drop its file here", opening.add_models)
        self.remove = configured(QPushButton("Remove"), toolTip="Take a model off the list", menu=True)
        self.remove.setMenu(RemovalMenu(studio, self))
        self.broken = label("\n".join(methods.broken_plugins), faint=True, wraps=True)
        self.wrap = switch("Tileable texture", "Opposite sides meet, and still will afterwards")
        self.form.setContentsMargins(0, 0, 0, 0)
        self.form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.caption = label(faint=True, wraps=True)
        for widget in (self.prior, self.caption, self.detail, self.pin):
            self.form.addRow(widget)
        self.boxes: dict[Setting, QLineEdit] = {}
        for setting in dict.fromkeys((CAPTURE_BLUR, *(each for prior in PRIORS.values() for each in prior.settings))):
            field = self.boxes[setting] = QLineEdit()
            described(field, setting.label, f"{setting.help} ({setting.low:g} to {setting.high:g})")
            field.editingFinished.connect(partial(self._typed, setting))
            self.form.addRow(label(setting.label), field)
        self.form.addRow(self.wrap)
        self.form.addRow(row(self.add, self.remove))
        self.form.addRow(self.broken)
        self.form.setRowVisible(self.broken, bool(methods.broken_plugins))
        self.prior.activated.connect(lambda: choose_method(studio, self.prior.currentData()))
        self.pin.clicked.connect(lambda on: studio.change(pin=on))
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
        if model := self.studio.model:
            detail = "once enlarged" if self.document.is_model_resting else f"detail {recipe.detail:.0%}"
            return f"{model.title}, {detail}{', tileable' * recipe.wrap}"
        is_set = bool(recipe.given_settings) or recipe.capture_blur is not None
        return f"{prior_named(recipe.prior).title}{', adjusted' * is_set}{', tileable' * recipe.wrap}"

    def refresh(self) -> None:
        recipe = self.document.recipe
        with silently(self.wrap):
            self.wrap.setChecked(recipe.wrap)
        if not self.studio.loading.busy:
            self.prior.show_prior(recipe.prior)
        self.detail.refresh()
        self.pin.setChecked(recipe.pin)
        for widget in (self.detail, self.pin):
            self.form.setRowVisible(widget, self.studio.model is not None)
        self.remove.setVisible(bool(self.studio.methods.models))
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
