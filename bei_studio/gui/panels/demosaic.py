"""Demosaic: the pattern of the mosaic, and the advice on it."""

from bei_studio.gui.controls import Choice, button, column, label
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.panels.panel import Panel
from bei_studio.pipeline.develop import demosaicing
from bei_studio.scene.bayer import likely_patterns, own_mosaic
from bei_studio.scene.choices import PATTERNS


class DemosaicPanel(Panel):
    title, icon, shortcut, task = "Demosaic", "demosaic", "Alt+3", "demosaic"
    fields = "demosaic", "pattern", "simulate"

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._advice: tuple[str, str] | None = None
        tip = "Recover full colour from a Bayer mosaic"
        self.go = button("Demosaic", tip, self.start, primary=True)
        self.patterns = Choice(dict.fromkeys(PATTERNS, "The colours of the top-left four pixels, in reading order"))
        self.hint = label(faint=True, wraps=True)
        self.setLayout(column(self.patterns, self.hint))
        self.patterns.chosen.connect(self.choose)
        self.document.opened.connect(lambda: setattr(self, "_advice", None))

    def is_needed(self) -> bool:
        return self.document.source.sensor is not None

    def start(self) -> None:
        self.choose(self.document.recipe.pattern)

    def summary(self) -> str:
        recipe, sensor = self.document.recipe, self.document.source.sensor
        if sensor:
            return f"Camera raw, {recipe.pattern or sensor.pattern}"
        if not self.is_on():
            return "For raws and Bayer mosaics"
        return f"{recipe.pattern or 'Pattern guessed'}{', simulated' * recipe.simulate}"

    def choose(self, pattern: str | None) -> None:
        source = self.document.source
        if source.sensor:
            self.studio.change(pattern=None if pattern == source.sensor.pattern else pattern)
        else:
            self.studio.attempt(lambda: demosaicing(source, self.document.recipe, pattern))

    def _advise(self) -> tuple[str, str]:
        """The likeliest pattern, and why."""
        source = self.document.source
        if source.sensor:
            return source.sensor.pattern, f"The camera says {source.sensor.pattern}."
        if (mosaic := own_mosaic(source.pixels)) is None:
            return "RGGB", "This picture has its colours already, so it is put through a simulated filter first."
        if min(mosaic.shape) < 2:
            return "RGGB", "The picture is too small to be a mosaic."
        pattern, other = likely_patterns(mosaic)
        return pattern, f"The greens suggest {pattern}. If red and blue are swapped, choose {other}."

    def refresh(self) -> None:
        pattern, advice = self._advice = self._advice or self._advise()
        prepared = self.studio.prepared
        score = prepared.picture.notes[-1:] if prepared.recipe.simulate else ()
        self.patterns.show_choice((self.document.recipe.pattern or pattern).upper())
        self.hint.setText(" ".join([advice, *score]))
