"""The edits that take time: repairing and demosaicing. While one runs, its draft is what the canvas shows."""

from functools import partial

from numpy import ndarray
from PySide6.QtCore import QObject, Signal

from bei_studio.gui import work
from bei_studio.gui.canvas.brush import Stroke, Tool
from bei_studio.gui.canvas.rendering import Still
from bei_studio.gui.canvas.viewport import Viewport
from bei_studio.gui.model.document import Document
from bei_studio.gui.model.worker import Activity, Lane


class Editor(QObject):
    changed = Signal()  # of the draft
    said = Signal(str)

    def __init__(self, document: Document, viewport: Viewport, filing: Lane, parent: QObject) -> None:
        super().__init__(parent)
        self.document, self.viewport, self.filing = document, viewport, filing
        self.lane = Lane(self)
        self.draft: Still | None = None
        self.repairs_each_stroke = False
        self.pattern = "RGGB"
        self.score: float | None = None  # of a simulated demosaicing

    def is_free(self, apart_from: Activity | None = None) -> bool:
        """Whether the pixels may be used now. If not, the user is told why."""
        if self.filing.busy or self.lane.activity not in (None, apart_from):
            self.said.emit("Wait for the work under way, or cancel it.")
            return False
        return True

    def start_over(self) -> None:
        self.lane.cancel()
        self.score = None
        if sensor := self.document.picture.sensor:
            self.demosaic(sensor.pattern)

    def apply(self, stroke: Stroke) -> None:
        was_repairing = self.lane.activity is Activity.REPAIRING
        if was_repairing:  # it read the mask as it was
            self.lane.cancel()
        self.document.paint(*stroke.applied_to(self.document.mask))
        if was_repairing or (self.repairs_each_stroke and stroke.tool is not Tool.ERASER):
            self.repair()

    def repair(self) -> None:
        document = self.document
        if not self.is_free(Activity.REPAIRING):
            return
        if not document.mask.any():
            self.said.emit("Paint over the damage first.")
            return

        def done(repair: work.Repair) -> None:
            self.draft = None
            document.repair(*repair)

        visible = self.viewport.view.visible(document.box)
        steps = partial(work.repairing, document.picture.pixels, document.mask, document.recipe, visible)
        self.lane.start(Activity.REPAIRING, steps, done, self._show, self._show)

    def demosaic(self, pattern: str) -> None:
        document = self.document
        if not self.is_free(Activity.DEMOSAICING):
            return
        self.pattern, self.score = pattern, None
        is_opening = document.picture.sensor is not None and not document.done

        def done(result: work.Demosaiced) -> None:
            self.draft, self.score = None, result.score
            if is_opening and not document.done:
                document.develop(result.picture, result.spare)
            else:
                document.substitute(result.picture)

        visible = self.viewport.view.visible(document.box)
        steps = partial(work.demosaicing, document.mosaic_source, pattern, document.recipe, visible)
        self.lane.start(Activity.DEMOSAICING, steps, done, self._show, self._show)

    def _show(self, pixels: ndarray | None = None) -> None:
        self.draft = None if pixels is None else Still(pixels, object(), self.document.picture.profile)
        self.changed.emit()
