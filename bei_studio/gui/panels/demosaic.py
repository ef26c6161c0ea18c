"""Demosaic: the pattern of the mosaic and the advice on it, or the offer to redo a simple demosaicing."""

from functools import partial

from PySide6.QtWidgets import QPushButton

from bei_studio.gui.controls import Choice, button, column, label
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.panels.panel import Panel
from bei_studio.scene.choices import PATTERNS

OFFER = "This picture was demosaicked simply, and still holds the camera's samples. Demosaic can redo that better."
NO_SIGNS = "This picture shows no sign of a simple demosaicing that could be redone."


class DemosaicPanel(Panel):
    title, icon, shortcut, task = "Demosaic", "demosaic", "Alt+3", "demosaic"
    fields = "demosaic", "pattern", "simulate"
    go: QPushButton

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.samples = studio.samples
        self.go = button("Demosaic", "Recover full colour from a sensor's samples", self.start, primary=True)
        self.patterns = Choice(dict.fromkeys(PATTERNS, "The colours of the top-left four pixels, in reading order"))
        self.hint = label(faint=True, wraps=True)
        self.setLayout(column(self.hint, self.patterns))
        self.patterns.chosen.connect(self.choose)
        self.samples.found.connect(self._offer)

    def _offer(self) -> None:
        if self.samples.can_be_redone and not self.is_on():
            self.studio.said.emit(OFFER)

    def is_needed(self) -> bool:
        return self.document.source.sensor is not None

    def start(self) -> None:
        def start() -> None:
            if self.samples.patterns:
                self.choose(self.document.recipe.pattern)
            else:
                self.studio.said.emit(NO_SIGNS)

        self.samples.when_known(start)

    def summary(self) -> str:
        recipe, sensor = self.document.recipe, self.document.source.sensor
        if sensor:
            return f"Camera raw, {recipe.pattern or sensor.pattern}"
        if self.samples.can_be_redone and not recipe.simulate:
            return f"Redone from its {self.samples.patterns[0]} samples" if recipe.demosaic else "Can be redone better"
        if not self.is_on():
            return "For raws and Bayer mosaics"
        return f"{recipe.pattern or 'Pattern guessed'}{', simulated' * recipe.simulate}"

    def choose(self, pattern: str | None) -> None:
        if sensor := self.document.source.sensor:
            self.studio.change(pattern=None if pattern == sensor.pattern else pattern)
        else:
            self.samples.when_known(
                partial(self.studio.attempt, lambda: self.samples.demosaicing(self.document.recipe, pattern))
            )

    def _advice(self) -> str:
        samples = self.samples
        if not samples.is_known:
            return "Looking at the picture…"
        if self.document.source.sensor:
            return f"The camera says {samples.patterns[0]}."
        if samples.can_be_redone:
            return f"Its colours were interpolated simply, and the camera's {samples.patterns[0]} samples are intact."
        if not samples.is_mosaic:
            return f"{NO_SIGNS} To try the method on it, choose a simulated filter."
        if len(samples.patterns) == 1:
            return "The picture is too small to be a mosaic."
        return "The greens suggest {}. If red and blue are swapped, choose {}.".format(*samples.patterns)

    def refresh(self) -> None:
        samples, prepared = self.samples, self.studio.prepared
        score = prepared.picture.notes[-1:] if prepared.recipe.simulate else ()
        self.go.setText("Redo the Demosaicing" if samples.is_known and not samples.is_mosaic else "Demosaic")
        self.patterns.setVisible(not samples.can_be_redone)
        self.patterns.show_choice((self.document.recipe.pattern or (*samples.patterns, "")[0]).upper())
        self.hint.setText(" ".join([self._advice(), *score]))
