"""Plots in the theme's colours."""

import math
from collections.abc import Iterable
from typing import Any

from PySide6.QtWidgets import QWidget

from bei_studio.files.tables import Row
from bei_studio.gui import theme
from bei_studio.gui.controls import button, column, label, row
from bei_studio.gui.saving import Saving

# Okabe and Ito's, which the colour-blind can tell apart. The first curve has the theme's accent.
CURVES = ("#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#999933", "#999999")


def curve_colour(number: int) -> str:
    return CURVES[(number - 1) % len(CURVES)] if number else theme.colours().accent


class Plot(QWidget):
    """Under a caption, and a button that exports its `rows`."""

    def __init__(self, name: str, across: str, up: str, saving: Saving) -> None:
        import pyqtgraph  # it would slow every start

        super().__init__()
        self.axes = {"bottom": across, "left": up}
        self.rows: tuple[Row, ...] = ()
        self.caption = label(shrinks=True)
        self.export = button("CSV…", "Export this plot's numbers", lambda: saving.export_table(name, self.rows))
        self.view: Any = pyqtgraph.PlotWidget(enableMenu=False)
        self.view.setAccessibleName(f"Plot of the {name}")
        self.view.setAntialiasing(True)
        self.view.setMouseEnabled(False, False)
        self.view.hideButtons()
        for axis in map(self.view.getAxis, self.axes):
            axis.enableAutoSIPrefix(False)
            axis.setStyle(maxTickLevel=1, tickLength=4)
        self.view.getPlotItem().setContentsMargins(2, 8, 12, 2)
        self.top = row(self.caption, self.export)
        self.top.setStretchFactor(self.caption, 1)
        self.setLayout(column(self.top, self.view))

    def begin(self, caption: str, rows: Iterable[Row]) -> None:
        """Wipe it. `rows` are the numbers of what is then drawn."""
        colours, self.rows = theme.colours(), tuple(rows)
        self.caption.setText(caption)
        self.export.setEnabled(len(self.rows) > 1)
        self.view.clear()
        self.view.setBackground(colours.card)
        for side, name in self.axes.items():
            axis = self.view.getAxis(side)
            axis.setPen(colours.disabled)
            axis.setTextPen(colours.faint)
            axis.setLabel(name, color=colours.faint)

    def use_log_scale(self, low: float, high: float) -> None:
        """Upward, if the values need one. pyqtgraph's own ticks would overlap in a plot this low."""
        is_log = 0 < 10 * low < high
        steps = (1, 3) if high < 1000 * low else (1,)
        ticks = [(math.log10(step) + power, f"{step * 10**power:g}") for power in range(-6, 12) for step in steps]
        self.view.setLogMode(y=is_log)
        self.view.getAxis("left").setTicks([ticks] if is_log else None)

    def curve(self, across: Any, up: Any, colour: str, width: float = 2) -> None:
        self.view.plot(across, up, pen={"color": colour, "width": width}, antialias=True)

    def dots(self, across: Any, up: Any, size: int = 6) -> None:
        colours = theme.colours()
        self.view.plot(
            across, up, pen=None, symbol="o", symbolSize=size, symbolBrush=colours.text, symbolPen=colours.card
        )

    def bars(self, ends: Any, heights: Any) -> None:
        self.view.plot(ends, heights, stepMode="center", fillLevel=0, brush=curve_colour(0), pen=None)
