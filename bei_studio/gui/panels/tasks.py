"""The pages of enlarging and demosaicing. Each has one button that does it."""

from bei_studio.gui.controls import Choice, button, column, label
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.panels.panel import Panel
from bei_studio.gui.saving import Saving
from bei_studio.pipeline.develop import demosaicing
from bei_studio.scene.bayer import likely_patterns, own_mosaic
from bei_studio.scene.choices import PATTERNS


class UpscalePage(Panel):
    title = "Enlarge"

    def __init__(self, studio: Studio, saving: Saving) -> None:
        super().__init__(studio)
        self.saving = saving
        self.go = button("Upscale", "", self._go, primary=True)
        self.hint = label(faint=True, wraps=True)
        self.setLayout(column(self.go, self.hint))

    @property
    def _is_done(self) -> bool:
        camera = self.studio.camera
        return camera.size != camera.framing.size

    def _go(self) -> None:
        (self.saving.export if self._is_done else self.studio.upscale)()

    def refresh(self) -> None:
        self.go.setText("Export…" if self._is_done else "Upscale")
        self.go.setToolTip("Write the result to a file" if self._is_done else "Find the picture's edges and enlarge it")
        self.hint.setText(
            "Drag Scale to choose any size." if self._is_done else "Larger and sharper, with nothing invented."
        )


class DemosaicPage(Panel):
    title = "Demosaic"

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._advice: tuple[str, str] | None = None
        tip = "Recover full colour from a Bayer mosaic"
        self.go = button("Demosaic", tip, lambda: self.choose(self.document.recipe.pattern), primary=True)
        self.patterns = Choice(dict.fromkeys(PATTERNS, "The colours of the top-left four pixels, in reading order"))
        self.hint = label(faint=True, wraps=True)
        self.setLayout(column(self.go, self.patterns, self.hint))
        self.patterns.chosen.connect(self.choose)
        self.document.opened.connect(lambda: setattr(self, "_advice", None))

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
