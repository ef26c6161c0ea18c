"""The drawer under the picture that holds the instruments."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, Signal
from PySide6.QtGui import QPainter, QTransform
from PySide6.QtWidgets import QStackedWidget, QWidget

from bei_studio.gui.canvas.handlers import Handler
from bei_studio.gui.controls import Choice, column, label, row
from bei_studio.gui.instruments.convergence import ConvergenceInstrument
from bei_studio.gui.instruments.instrument import Instrument, Spot
from bei_studio.gui.instruments.probe import ProbeInstrument
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.model.viewport import View
from bei_studio.gui.saving import Saving

PROBE, CONVERGENCE = "Probe", "Convergence"
HINTS = {
    PROBE: "Click an edge. The other curves are the methods chosen in Compare.",
    CONVERGENCE: "Click where the solver should work, and drag the slider to go back.",
}
LEAST_DRAG = 4


class Pointer(Handler):
    """A click chooses the spot, and a drag still pans."""

    def __init__(self, drawer: Drawer) -> None:
        super().__init__(drawer.studio)
        self.drawer, self._last, self._has_moved = drawer, QPointF(), False

    def press(self, point: QPointF) -> None:
        self._last, self._has_moved = point, False

    def move(self, point: QPointF) -> None:
        if self._has_moved or (point - self._last).manhattanLength() > LEAST_DRAG:
            self.studio.viewport.pan(point - self._last)
            self._last, self._has_moved = point, True

    def release(self, point: QPointF) -> None:
        if not self._has_moved and (spot := self.pixel_at(point)):
            self.drawer.spot = spot
            self.drawer.refresh()

    def paint(self, painter: QPainter, area: QRectF, view: View, density: float) -> None:
        self.drawer.instrument.paint(painter, view.transform * QTransform.fromScale(1 / density, 1 / density))


class Drawer(QWidget):
    changed = Signal()  # of what is painted on the canvas

    def __init__(self, studio: Studio, saving: Saving, compared: Callable[[], tuple[str, ...]]) -> None:
        super().__init__()
        self.studio, self.name = studio, PROBE
        self.pointer = Pointer(self)
        self._makers: dict[str, Callable[[], Instrument]] = {
            PROBE: lambda: ProbeInstrument(studio, saving, compared),
            CONVERGENCE: lambda: ConvergenceInstrument(studio, saving),
        }
        self._made: dict[str, Instrument] = {}
        self.spot: Spot | None = None
        self._asked: object = None
        self.tabs, self.hint, self.pages = Choice(HINTS), label(faint=True, shrinks=True), QStackedWidget()
        self.tabs.setFixedWidth(16 * self.fontMetrics().height())
        layout = column(row(self.tabs, self.hint), self.pages)
        layout.setContentsMargins(8, 8, 0, 0)
        self.setLayout(layout)
        self.setFixedHeight(17 * self.fontMetrics().height())
        self.hide()
        self.tabs.chosen.connect(self._choose)
        studio.document.opened.connect(lambda: setattr(self, "spot", None))

    @property
    def instrument(self) -> Instrument:
        """Made when it is first wanted, since its plots load slowly."""
        if self.name not in self._made:
            made = self._made[self.name] = self._makers[self.name]()
            made.changed.connect(self.changed)
            self.pages.addWidget(made)
        return self._made[self.name]

    def _choose(self, name: str) -> None:
        self.name = name
        self.refresh()

    def handler(self) -> Handler | None:
        return None if self.isHidden() else self.pointer

    def refresh(self) -> None:
        studio, asked = self.studio, None
        if not self.isHidden():
            self.tabs.show_choice(self.name)
            is_partial = self.name == CONVERGENCE and studio.document.recipe.merge
            self.hint.setText(HINTS[self.name] + " It sees the reference frame alone." * is_partial)
            self.pages.setCurrentWidget(self.instrument)
            if studio.is_surveyed and studio.document.is_held:
                return
            asked = (self.name, studio.survey, self.spot, self.instrument.inputs()) if studio.is_surveyed else None
        if asked != self._asked:
            self._asked = asked
            studio.inspecting.cancel()
            self.instrument.forget()
            if asked:
                self.instrument.start(self.spot)
