"""Repair: find or paint the damage, and fill it in."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QPushButton, QSizePolicy, QWidget

from bei_studio.gui.canvas.brush import Stroke, Tool, grown
from bei_studio.gui.controls import Choice, Dial, button, column, configured, described, label, row, switch, toggle
from bei_studio.gui.method_controls import MethodBox
from bei_studio.gui.model.choosing import choose_method
from bei_studio.gui.model.finding import Finding
from bei_studio.gui.model.methods import REPAIR
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.opening import Opening
from bei_studio.gui.panels.panel import Panel
from bei_studio.pipeline.repair import speck_under
from bei_studio.priors import Prior, is_model_file

MOST_BRUSH = 1000
OWN_METHOD = Prior("", "The picture's method", "What Method says. It continues edges and copies texture.", "")
TIPS = {
    Tool.BRUSH: "Paint over damage; click on a speck to take all of it; Shift-click for a straight line (B)",
    Tool.ERASER: "Unpaint (E)",
    Tool.LASSO: "Draw around damage (L)",
    Tool.RECTANGLE: "Drag over damage (R)",
    Tool.AVOID: "Paint what a wide hole must not get its texture from (A)",
}


class RepairPanel(Panel):
    title, icon, shortcut, task = "Repair", "repair", "Alt+2", "inpaint"
    fields = "repairs", "find_damage"
    tool_changed = Signal()

    def __init__(self, studio: Studio, opening: Opening) -> None:
        super().__init__(studio)
        self.finding, self._tool = Finding(studio), Tool.BRUSH
        self.go = button("Repair", "Fill in what is marked", studio.repair, primary=True)
        self.find_damage = button("Find Damage", "Mark dust, hairs, scratches and cracks", self.finding.start)
        self.limit = toggle("Limit to an Area", "Draw around where found damage should count", self.tool_changed.emit)
        self.sensitivity = Dial("Sensitivity", "More also marks what is in doubt", lambda at: 100 * at, 0, " %")
        self.tools = Choice(dict(TIPS.items()), shows_icons=True)
        self.brush = Dial(
            "Brush size", "In the picture's pixels; [ and ] change it", lambda at: MOST_BRUSH**at, 0, " px"
        )
        self.each_stroke = switch("Repair each stroke", "Repair as soon as a stroke ends")
        self.grain = switch("Keep the grain", "Give repairs the grain of what is around them")
        self.another = button("Try Another", "Make the last repair again, with other texture", self._try_another)
        self.mask_button = configured(QPushButton("Mask"), toolTip="Clear, invert, grow, load or save it", menu=True)
        self.menu = QMenu(self)
        methods, document = studio.methods, studio.document
        self.filler = MethodBox(methods, lambda: (OWN_METHOD, *(m for m in methods.models if methods.may(m, REPAIR))))
        described(self.filler, "Fill with", "What makes the next repair. A model invents what was there")
        self.filling = QWidget()
        self.filling.setLayout(row(label("Fill with"), self.filler))
        self.filler.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        edits: dict[str, Callable[[], object]] = {
            "&Clear": lambda: document.change(mask=None, avoided=None),
            "&Invert": lambda: document.paint(document.box, ~document.mask.cut()),
            "&Grow by 2 Pixels": lambda: document.paint(*grown(document.mask)),
            "&Load…": opening.load_mask,
            "&Save…": lambda: opening.saving.save_mask(),
        }
        for text, action in edits.items():
            self.menu.addAction(text, action)
        self.mask_button.setMenu(self.menu)
        finding = row(self.find_damage, self.limit), self.sensitivity
        lines = row(self.each_stroke, None, self.mask_button), row(self.grain, None, self.another)
        self.setLayout(column(*finding, self.tools, self.brush, self.filling, *lines))
        self.filler.activated.connect(self._choose_filler)
        self.tools.chosen.connect(self.choose)
        self.brush.moved.connect(self.tool_changed)
        self.sensitivity.moved.connect(lambda percent: self.finding.change(sensitivity=percent / 100))
        self.grain.clicked.connect(lambda on: studio.change(keeps_grain=on))
        self.tools.show_choice(self._tool)
        self.brush.show_value(12)

    def summary(self) -> str:
        recipe = self.document.recipe
        count = len(recipe.repairs)
        parts = ["found damage repaired"] * (recipe.find_damage is not None)
        parts += [f"{count} repair{'s' * (count > 1)}"] * bool(count) + ["marks to repair"] * bool(recipe.mask)
        return ", ".join(parts).capitalize() or "Find or paint what should go"

    @property
    def tool(self) -> Tool:
        return Tool.LASSO if self.limit.isChecked() else self._tool

    def choose(self, tool: str) -> None:
        self._tool = Tool(tool)
        self.limit.setChecked(False)
        self.tools.show_choice(tool)
        self.tool_changed.emit()

    def resize_brush(self, direction: int) -> None:
        width = self.brush.box.value()
        self.brush.box.setValue(width + direction * max(1, width / 6))

    def apply(self, stroke: Stroke) -> None:
        document = self.document
        covered, avoided = stroke.covered(document.box), document.recipe.avoided
        if self.limit.isChecked():
            self.limit.setChecked(False)
            self.finding.change(area=covered or None)
        elif stroke.tool is Tool.AVOID:
            document.change(avoided=(avoided | covered if avoided else covered) or None)
        elif stroke.tool is Tool.ERASER:
            document.hold(True)
            self.finding.correct(covered, erases=True)
            document.change(avoided=(avoided and avoided - covered) or None)
            document.hold(False)
        else:
            if stroke.is_click:
                point = stroke.points[0]
                covered |= speck_under(self.studio.prepared.observation, int(point.x()), int(point.y()), stroke.width)
            self.finding.correct(covered, erases=False)
            if self.each_stroke.isChecked() and document.mask and not self.finding.proposal:
                self.studio.repair()

    def _choose_filler(self) -> None:
        if name := self.filler.currentData():
            choose_method(self.studio, name)
        else:
            self.studio.choose(filler=None)

    def _try_another(self) -> None:
        self.studio.attempt(self.document.recipe.retried)

    def refresh(self) -> None:
        proposal, recipe = self.finding.proposal, self.document.recipe
        for widget in (self.limit, self.sensitivity):
            widget.setVisible(proposal is not None)
        if proposal:
            self.sensitivity.show_value(100 * proposal.sensitivity)
        else:
            self.limit.setChecked(False)
        self.grain.setChecked(recipe.keeps_grain)
        self.another.setEnabled(bool(recipe.repairs) and not is_model_file(recipe.repairs[-1].prior))
        if not self.studio.loading.busy:
            self.filler.show_prior(self.studio.filler or OWN_METHOD.name)
        self.filling.setVisible(self.filler.count() > 1)
