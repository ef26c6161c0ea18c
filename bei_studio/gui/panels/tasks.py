"""The three tasks' pages. Each has one button that does it."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from bei_studio.gui.canvas.brush import Tool, grown
from bei_studio.gui.controls import Choice, Dial, button, column, configured, label, row, switch
from bei_studio.gui.filing import Filing
from bei_studio.gui.model.studio import Studio
from bei_studio.scene.bayer import likely_patterns, own_mosaic
from bei_studio.scene.choices import PATTERNS

MOST_BRUSH = 1000


class UpscalePage(QWidget):
    def __init__(self, studio: Studio, filing: Filing) -> None:
        super().__init__()
        self.studio, self.filing = studio, filing
        self.go = button("Upscale", "", self._go, primary=True)
        self.hint = label(faint=True, wraps=True)
        self.setLayout(column(self.go, self.hint))

    @property
    def _is_done(self) -> bool:
        camera = self.studio.document.camera
        return camera.size != camera.source

    def _go(self) -> None:
        (self.filing.save if self._is_done else self.studio.upscale)()

    def refresh(self) -> None:
        self.go.setText("Save…" if self._is_done else "Upscale")
        self.go.setToolTip("Write the result to a file" if self._is_done else "Find the picture's edges and enlarge it")
        self.hint.setText(
            "Drag Scale to choose any size." if self._is_done else "Larger and sharper, with nothing invented."
        )


class RepairPage(QWidget):
    tool_changed = Signal()

    def __init__(self, studio: Studio, filing: Filing) -> None:
        super().__init__()
        self.studio, self.tool = studio, Tool.BRUSH
        self.go = button("Repair", "Fill in what is painted over", studio.editor.repair, primary=True)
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
            "&Clear": lambda: document.paint(document.box, np.zeros_like(document.mask)),
            "&Invert": lambda: document.paint(document.box, ~document.mask),
            "&Grow by 2 Pixels": lambda: document.paint(*grown(document.mask)),
            "&Load…": filing.load_mask,
            "&Save…": lambda: filing.save_mask(),
        }
        for text, action in edits.items():
            self.menu.addAction(text, action)
        self.mask_button.setMenu(self.menu)
        hint = label("Paint over scratches, dust or lettering.", faint=True, wraps=True)
        self.setLayout(column(self.go, hint, self.tools, self.brush, row(self.each_stroke, None, self.mask_button)))
        self.tools.chosen.connect(self.choose)
        self.brush.moved.connect(self.tool_changed)
        self.each_stroke.toggled.connect(partial(setattr, studio.editor, "repairs_each_stroke"))
        self.tools.show_choice(self.tool)
        self.brush.show_value(12)

    def choose(self, tool: str) -> None:
        self.tool = Tool(tool)
        self.tools.show_choice(tool)
        self.tool_changed.emit()

    def resize_brush(self, direction: int) -> None:
        width = self.brush.box.value()
        self.brush.box.setValue(width + direction * max(1, width / 6))

    def refresh(self) -> None:
        self.menu.setEnabled(self.studio.can_edit)


class DemosaicPage(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.studio, self.advice = studio, ""
        self.go = button(
            "Demosaic",
            "Recover full colour from a Bayer mosaic",
            lambda: studio.editor.demosaic(studio.editor.pattern),
            primary=True,
        )
        self.patterns = Choice(dict.fromkeys(PATTERNS, "The colours of the top-left four pixels, in reading order"))
        self.hint = label(faint=True, wraps=True)
        self.setLayout(column(self.go, self.patterns, self.hint))
        self.patterns.chosen.connect(studio.editor.demosaic)
        studio.document.opened.connect(lambda: setattr(self, "advice", ""))

    def _advise(self) -> None:
        source = self.studio.document.mosaic_source
        if source.sensor:
            self.advice = f"The camera says {source.sensor.pattern}."
        elif (mosaic := own_mosaic(source.pixels)) is None:
            self.advice = "This picture has its colours already, so it is put through a simulated filter first."
        elif min(mosaic.shape) < 2:
            self.advice = "The picture is too small to be a mosaic."
        else:
            self.studio.editor.pattern, other = likely_patterns(mosaic)
            self.advice = (
                f"The greens suggest {self.studio.editor.pattern}. If red and blue are swapped, choose {other}."
            )

    def refresh(self) -> None:
        studio = self.studio
        if not self.advice and studio.task == "demosaic":
            self._advise()
        self.patterns.show_choice(studio.editor.pattern)
        self.hint.setText(
            self.advice + ("" if studio.editor.score is None else f" It scores {studio.editor.score:.2f} dB PSNR.")
        )
