"""The pages of enlarging, repairing and demosaicing. Each has one button that does it."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QPushButton

from bei_studio.gui.canvas.brush import Stroke, Tool, grown
from bei_studio.gui.controls import Choice, Dial, button, column, configured, label, row, switch
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.opening import Opening
from bei_studio.gui.panels.panel import Panel
from bei_studio.gui.saving import Saving
from bei_studio.pipeline.develop import demosaicing
from bei_studio.scene.bayer import likely_patterns, own_mosaic
from bei_studio.scene.choices import PATTERNS

MOST_BRUSH = 1000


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


class RepairPage(Panel):
    title = "Repair"
    tool_changed = Signal()

    def __init__(self, studio: Studio, opening: Opening) -> None:
        super().__init__(studio)
        self.tool = Tool.BRUSH
        self.go = button("Repair", "Fill in what is painted over", studio.repair, primary=True)
        tips = ("Paint over damage (B)", "Unpaint (E)", "Draw around damage (L)", "Drag over damage (R)")
        self.tools = Choice(dict(zip(Tool, tips, strict=True)))
        self.brush = Dial(
            "Brush size", "In the picture's pixels; [ and ] change it", lambda at: MOST_BRUSH**at, 0, " px"
        )
        self.each_stroke = switch("Repair each stroke", "Repair as soon as a stroke ends")
        self.mask_button = configured(QPushButton("Mask"), toolTip="Clear, invert, grow, load or save it")
        self.menu = QMenu(self)
        document = studio.document
        edits: dict[str, Callable[[], object]] = {
            "&Clear": lambda: document.change(mask=None),
            "&Invert": lambda: document.paint(document.box, ~document.mask.cut()),
            "&Grow by 2 Pixels": lambda: document.paint(*grown(document.mask)),
            "&Load…": opening.load_mask,
            "&Save…": lambda: opening.saving.save_mask(),
        }
        for text, action in edits.items():
            self.menu.addAction(text, action)
        self.mask_button.setMenu(self.menu)
        hint = label("Paint over scratches, dust or lettering.", faint=True, wraps=True)
        self.setLayout(column(self.go, hint, self.tools, self.brush, row(self.each_stroke, None, self.mask_button)))
        self.tools.chosen.connect(self.choose)
        self.brush.moved.connect(self.tool_changed)
        self.tools.show_choice(self.tool)
        self.brush.show_value(12)

    def choose(self, tool: str) -> None:
        self.tool = Tool(tool)
        self.tools.show_choice(tool)
        self.tool_changed.emit()

    def resize_brush(self, direction: int) -> None:
        width = self.brush.box.value()
        self.brush.box.setValue(width + direction * max(1, width / 6))

    def apply(self, stroke: Stroke) -> None:
        self.document.paint(*stroke.applied_to(self.document.mask))
        if self.each_stroke.isChecked() and stroke.tool is not Tool.ERASER and self.document.mask:
            self.studio.repair()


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
