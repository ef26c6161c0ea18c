"""The controls for methods and models that several parts of the window have."""

from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QMenu, QWidget

from bei_studio.gui.controls import Dial, described, plain_tip
from bei_studio.gui.model import choosing
from bei_studio.gui.model.methods import Methods
from bei_studio.gui.model.studio import Studio
from bei_studio.priors import ModelFile, Prior, prior_named

DETAIL_TIP = "From the faithful result to the model's, which may be invented"


def title_among(prior: Prior, others: Iterable[Prior]) -> str:
    """Many models are called "model", so such a one gets its folder's name too."""
    if isinstance(prior, ModelFile) and any(each.title == prior.title and each != prior for each in others):
        return f"{prior.path.parent.name}/{prior.path.name}"
    return prior.title


class MethodBox(QComboBox):
    """It lists what `offered` returns, and follows the list of models."""

    def __init__(self, methods: Methods, offered: Callable[[], Iterable[Prior]]) -> None:
        super().__init__()
        self._offered = offered
        described(self, "Method", "What the picture is assumed to be made of (the prior)")
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(18)
        self.setMinimumWidth(100)
        self.setMaxVisibleItems(24)
        self._fill()
        methods.changed.connect(self._fill)

    def _fill(self) -> None:
        chosen, priors = self.currentData(), list(self._offered())
        self.clear()
        for prior in priors:
            self._add(prior, title_among(prior, priors))
        self.setCurrentIndex(max(self.findData(chosen), 0))

    def _add(self, prior: Prior, title: str) -> None:
        self.addItem(title, prior.name)
        self.setItemData(self.count() - 1, plain_tip(prior.summary), Qt.ItemDataRole.ToolTipRole)

    def show_prior(self, name: str) -> None:
        if self.findData(name) < 0:  # Undo can bring back a model that was removed
            self._add(prior_named(name), prior_named(name).title)
        self.setCurrentIndex(self.findData(name))


class RemovalMenu(QMenu):
    def __init__(self, studio: Studio, parent: QWidget) -> None:
        super().__init__("Remove a Mo&del", parent)
        self.studio = studio
        self._fill()
        studio.methods.changed.connect(self._fill, Qt.ConnectionType.QueuedConnection)  # not under its own action

    def _fill(self) -> None:
        models = self.studio.methods.models
        self.clear()
        self.menuAction().setEnabled(bool(models))
        for model in models:
            title = title_among(model, models).replace("&", "&&")
            self.addAction(title, partial(choosing.remove_model, self.studio, model))


class DetailDial(Dial):
    """It shows only under a model that enlarges."""

    def __init__(self, studio: Studio) -> None:
        super().__init__("Detail", DETAIL_TIP, lambda at: 100 * at, 0, " %")
        self.studio = studio
        self.moved.connect(lambda percent: studio.change(detail=percent / 100))

    def refresh(self) -> None:
        self.setVisible(self.studio.model is not None)
        self.show_value(100 * self.studio.document.recipe.detail)
