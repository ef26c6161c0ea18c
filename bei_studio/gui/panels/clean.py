"""Clean up: what was found in the picture, and how much of it to undo."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from bei_studio.gui.controls import Dial, button, column
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.model.wording import findings
from bei_studio.gui.panels.panel import Panel
from bei_studio.priors import prior_named
from bei_studio.scene.choices import FLAW_LIMITS


class Level(NamedTuple):
    flaw: str
    field: str  # of the recipe
    tip: str
    curve: Callable[[float], float]
    suffix: str
    factor: float = 1  # from the recipe's unit to the dial's


LEVELS = (
    Level("noise", "capture_noise", "How much noise to take out", lambda at: 25 * at**2, " %", 100),
    Level("softness", "softness", "How much blur to undo", lambda at: FLAW_LIMITS["softness"] * at, " px"),
    Level("compression", "compression", "How strongly JPEG blocks and ringing show", lambda at: 4 * at**2, ""),
)


class CleanPanel(Panel):
    title, icon, fields = "Clean up", "clean", ("clean",)

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._finding = ""
        self.pixel_art = button(
            "Keep Its Pixels Square", "Use the Pixel art method", partial(studio.change, prior="pixel-art")
        )
        self.same_size = button("Clean at This Size", "Clean the picture without enlarging it", self.start)
        self.amount = Dial("Amount", "Less gives back the picture's own grain", lambda at: 100 * at, 0, " %")
        self.amount.moved.connect(lambda percent: studio.change(clean=percent / 100))
        self.amount.offer_reset(partial(studio.change, clean=None))
        self.dials = {level.flaw: Dial(level.flaw.title(), level.tip, level.curve, 2, level.suffix) for level in LEVELS}
        for level in LEVELS:
            self.dials[level.flaw].moved.connect(partial(self._state, level))
            self.dials[level.flaw].offer_reset(partial(studio.change, **{level.field: None}))
        self.setLayout(column(self.pixel_art, self.same_size, self.amount, *self.dials.values()))

    def _state(self, level: Level, value: float) -> None:
        """A level does nothing while the amount is 0, so moving one turns cleaning on."""
        self.studio.change(
            **{level.field: value / level.factor}, **({} if self.studio.camera.clean else {"clean": 1.0})
        )

    def off(self) -> dict[str, Any]:
        return {"clean": 0.0}

    def is_on(self) -> bool:
        return bool(self.studio.camera.clean) and prior_named(self.document.recipe.prior).cleans

    def start(self) -> None:
        self.studio.look_closely(clean=1.0)

    def summary(self) -> str:
        prior, survey = prior_named(self.document.recipe.prior), self.studio.survey
        if not prior.cleans:
            self._finding = f"{prior.title} cleans nothing"
        elif self.studio.model and self.studio.camera.detail == 1:
            self._finding = "Left to the model, at full Detail"
        elif survey:
            self._finding = "Looks like pixel art" if survey.is_pixel_art else findings(survey.flaws)
        elif not self.document.recipe.repairs:  # a stroke would make the words flicker
            self._finding = "Looking at the picture…"
        return self._finding

    def refresh(self) -> None:
        recipe, survey, amount = self.document.recipe, self.studio.survey, self.studio.camera.clean
        cleans = prior_named(recipe.prior).cleans
        is_pixel_art = bool(survey and survey.is_pixel_art)
        self.pixel_art.setVisible(is_pixel_art and cleans)
        if survey and not self.document.is_held:
            self.same_size.setVisible(not amount and survey.scene.cleaned is not None and self.studio.camera.copies)
        self.amount.setVisible(cleans)
        self.amount.show_value(100 * amount, is_stated=recipe.clean is not None)
        stated = self.document.evaluator.stated_flaws(recipe)
        for level in LEVELS:
            dial = self.dials[level.flaw]
            dial.setVisible(cleans)
            if survey or level.flaw in stated:
                value = stated[level.flaw] if level.flaw in stated else getattr(survey and survey.flaws, level.flaw)
                dial.show_value(level.factor * value, is_stated=getattr(recipe, level.field) is not None)
