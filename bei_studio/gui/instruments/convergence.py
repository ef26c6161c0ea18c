"""Convergence: a solver's objective as it works, and a slider back through what it showed."""

from collections.abc import Hashable
from functools import partial

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage, QPainter, QPolygonF, QTransform
from PySide6.QtWidgets import QComboBox, QSlider

from bei_studio.compare.convergence import Iteration, iteration_rows
from bei_studio.gui.canvas import marks
from bei_studio.gui.canvas.layers import area
from bei_studio.gui.controls import column, described, silently
from bei_studio.gui.instruments.instrument import Instrument, Spot
from bei_studio.gui.instruments.plots import Plot, curve_colour
from bei_studio.gui.instruments.work import Subject, watched
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.model.worker import Activity
from bei_studio.gui.saving import Saving
from bei_studio.imaging.boxes import Box
from bei_studio.pipeline.recipe import Recipe
from bei_studio.priors import FINENESS, PRIORS

SIDE, GIBBS_ITERATIONS = 64, 100  # of the part that is solved; as in the paper
SOLVERS = {  # by title: a prior, and whether it takes the Gibbs search
    PRIORS["bei"].title: ("bei", False),
    f"{PRIORS['bei'].title}, Gibbs search": ("bei", True),
    **{prior.title: (prior.name, False) for prior in PRIORS.values() if FINENESS in prior.settings},
}


class ConvergenceInstrument(Instrument):
    def __init__(self, studio: Studio, saving: Saving) -> None:
        super().__init__(studio)
        self.solver, self.slider = QComboBox(), QSlider(Qt.Orientation.Horizontal)
        self.solver.addItems(list(SOLVERS))
        described(self.solver, "Solver", "Whose work to watch. It does not change the result")
        described(self.slider, "Iteration", "Go back through what the solver showed")
        self.plot = Plot("objective", "Iteration", "Objective", saving)
        self.plot.top.insertWidget(0, self.solver)
        self.plot.top.insertWidget(1, self.slider, 1)
        self.setLayout(column(self.plot))
        self._followed: object = None
        self.solver.activated.connect(studio.changed)
        self.slider.valueChanged.connect(self.draw_soon)
        self.slider.valueChanged.connect(self.changed)
        self.forget()

    def inputs(self) -> Hashable:
        recipe, camera = self.studio.document.recipe, self.studio.camera
        own = recipe.prior, bool(recipe.settings.get("gibbs"))
        if own != self._followed and own in SOLVERS.values():  # the picture's own method comes first
            self.solver.setCurrentIndex(list(SOLVERS.values()).index(own))
        self._followed = own
        return self.solver.currentText(), bool(camera.clean), camera.response

    def forget(self) -> None:
        self.iterations: list[Iteration] = []
        self.previews: list[tuple[Iteration, QImage]] = []
        with silently(self.slider):
            self.slider.setMaximum(0)
        self.draw_soon()

    def _recipe(self, subject: Subject) -> Recipe:
        prior, is_gibbs = SOLVERS[self.solver.currentText()]
        recipe = subject.recipe.under(prior)
        if prior != "bei":
            return recipe
        gibbs = (recipe.settings.get("gibbs") or GIBBS_ITERATIONS) if is_gibbs else None
        return recipe.changed(settings={**recipe.settings, "gibbs": gibbs})

    def start(self, spot: Spot | None) -> None:
        subject = Subject.of(self.studio)
        self.box = self.studio.document.box.around(Box(*spot, *spot) if spot else self.studio.visible, (SIDE, SIDE))
        steps = partial(watched, subject, self._recipe(subject), self.box)
        self.runner.start(Activity.WATCHING, steps, on_step=self._take)

    def _take(self, step: tuple[Iteration, QImage | None]) -> None:
        iteration, image = step
        self.iterations.append(iteration)
        if image:
            is_at_end = self.slider.value() == self.slider.maximum() and not self.slider.isSliderDown()
            self.previews.append((iteration, image))
            with silently(self.slider):
                self.slider.setMaximum(len(self.previews) - 1)
                self.slider.setValue(self.slider.maximum() if is_at_end else self.slider.value())
        self.draw_soon()

    def draw(self) -> None:
        if not self.previews:
            self.plot.begin("", ())
            return
        shown, objectives = self.previews[self.slider.value()][0], [each.objective for each in self.iterations]
        caption = f"Iteration {shown.number} of {shown.count}: {shown.objective:.4g} a pixel"
        self.plot.begin(caption, iteration_rows(self.iterations))
        self.plot.use_log_scale(min(objectives), max(objectives))
        self.plot.view.setXRange(0, shown.count)
        self.plot.curve(range(len(objectives)), objectives, curve_colour(0))
        self.plot.dots([shown.number], [shown.objective], 10)

    def paint(self, painter: QPainter, transform: QTransform) -> None:
        if self.previews:
            iteration, image = self.previews[self.slider.value()]
            painter.save()
            painter.setTransform(transform, True)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(area(self.box), image)
            painter.restore()
            outline = transform.map(QPolygonF(area(self.box)))
            marks.paint_outline(painter, outline)
            marks.paint_label(
                painter, outline.boundingRect().bottomLeft() + QPointF(0, 4), f"Iteration {iteration.number}"
            )
