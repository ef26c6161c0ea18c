"""The probe: the profiles across one edge, and the histogram of σ."""

import math
from collections.abc import Callable, Hashable
from functools import partial

from PySide6.QtCore import QLineF, QPointF
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap, QResizeEvent, QTransform
from PySide6.QtWidgets import QFrame, QHeaderView, QTreeWidget, QTreeWidgetItem

from bei_studio.compare.probing import REACH, Edge, Histogram, Probe, Profile, profile_rows
from bei_studio.gui.canvas import marks
from bei_studio.gui.controls import configured, row
from bei_studio.gui.instruments.instrument import Instrument, Spot
from bei_studio.gui.instruments.plots import Plot, curve_colour
from bei_studio.gui.instruments.work import Finding, Subject, findings
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.model.wording import channel_names
from bei_studio.gui.model.worker import Activity
from bei_studio.gui.saving import Saving
from bei_studio.imaging.boxes import Box

COUNTED_SIDE = 512


def figures(edge: Edge) -> list[str]:
    return [f"{edge.sigma:.2f}", f"{math.degrees(edge.angle):.0f}°", f"{edge.contrast:.2f}"]


def swatch(colour: str) -> QIcon:
    pixmap = QPixmap(12, 4)
    pixmap.fill(QColor(colour))
    return QIcon(pixmap)


class ProbeInstrument(Instrument):
    def __init__(self, studio: Studio, saving: Saving, compared: Callable[[], tuple[str, ...]]) -> None:
        super().__init__(studio)
        self.compared = compared
        self.plot = Plot("profile", "Across the edge (px)", "Value", saving)
        self.counts = Plot("histogram", "Blur σ (px)", "Pixels", saving)
        self.legend = configured(QTreeWidget(), rootIsDecorated=False, accessibleName="The edge in each scene")
        self.legend.setFrameShape(QFrame.Shape.NoFrame)
        self.legend.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.legend.setHeaderLabels(["Scene", "σ (px)", "θ", "Contrast"])
        header = self.legend.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setMinimumSectionSize(3 * self.fontMetrics().height())
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.legend.setMinimumWidth(23 * self.fontMetrics().height())
        layout = row(self.plot, self.legend, self.counts)
        for index, share in enumerate((9, 9, 7)):
            layout.setStretch(index, share)
        self.setLayout(layout)
        self.forget()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.counts.setVisible(self.width() > 2 * self.legend.minimumWidth())  # or both plots would be slivers

    def inputs(self) -> Hashable:
        return self.compared(), bool(self.studio.camera.clean)

    def forget(self) -> None:
        self.probe: Probe | None = None
        self.profiles: list[Profile] = []
        self.histogram: Histogram | None = None
        self.draw_soon()

    def start(self, spot: Spot | None) -> None:
        middle = Box(*spot, *spot) if spot else self.studio.visible
        self._counted = self.studio.document.box.around(middle, (COUNTED_SIDE, COUNTED_SIDE))
        steps = partial(findings, Subject.of(self.studio), spot, self.compared(), self._counted)
        self.runner.start(Activity.PROBING, steps, on_step=self._take)

    def _take(self, found: Finding) -> None:
        if isinstance(found, Probe):
            self.probe = found
        elif isinstance(found, Profile):
            self.profiles.append(found)
        else:
            self.histogram = found
        self.draw_soon()

    def draw(self) -> None:
        self.legend.clear()
        if probe := self.probe:
            channel = channel_names(self.studio.prepared.observation)[probe.channel]
            caption = f"Samples of {channel} at {probe.edge.x}, {probe.edge.y}"
            self.plot.begin(caption, profile_rows([probe.samples, *self.profiles]))
            for number, each in reversed(list(enumerate(self.profiles))):
                assert each.edge
                self.plot.curve(each.distances, each.values, curve_colour(number), 1.5 if number else 2.5)
                item = QTreeWidgetItem([each.name, *figures(each.edge)])
                item.setIcon(0, swatch(curve_colour(number)))
                self.legend.insertTopLevelItem(0, item)
            self.plot.dots(probe.samples.distances, probe.samples.values)
        else:
            self.plot.begin("Click an edge in the picture", ())
        if self.histogram:
            self.counts.begin("Edges in {} × {} px".format(*self._counted.size), self.histogram.rows)
            self.counts.bars(*self.histogram)
        else:
            self.counts.begin("Edges nearby", ())

    def paint(self, painter: QPainter, transform: QTransform) -> None:
        if self.probe:
            x, y, _, angle, _ = self.probe.edge
            middle, reach = QPointF(x + 0.5, y + 0.5), QPointF(math.cos(angle), math.sin(angle)) * REACH
            line = transform.map(QLineF(middle - reach, middle + reach))
            marks.paint_line(painter, line)
            marks.paint_ring(painter, line.center(), max(line.length() / 2, 8))
