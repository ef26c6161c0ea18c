"""What every stage's panel is."""

from typing import Any

from PySide6.QtWidgets import QPushButton, QWidget

from bei_studio.gui.canvas.handlers import Handler
from bei_studio.gui.model.studio import Studio
from bei_studio.pipeline.recipe import Recipe


class Panel(QWidget):
    """Its controls show the recipe and propose a new one. They hold nothing themselves."""

    title = ""
    icon = ""  # a name in resources/icons
    shortcut = ""
    fields: tuple[str, ...] = ()  # of the recipe: those that the stage's switch puts aside, and brings back
    task = "upscale"  # what the canvas and Compare are for while it is unfolded
    go: QPushButton | None = None  # for the foot of the sidebar, in the place of Upscale

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.studio, self.document = studio, studio.document

    def summary(self) -> str:
        """What the stage does to this picture, in a few words. Called after any change, so it has to be quick."""
        raise NotImplementedError

    def off(self) -> dict[str, Any]:
        """The values of `fields` at which the stage does nothing."""
        return {name: getattr(Recipe, name) for name in self.fields}

    def is_on(self) -> bool:
        return any(getattr(self.document.recipe, name) != value for name, value in self.off().items())

    def is_needed(self) -> bool:
        """Whether it cannot be switched off."""
        return False

    def start(self) -> None:
        """It was switched on, and has nothing to bring back."""

    def refresh(self) -> None:
        """Called after any change, while the panel is unfolded."""

    def handler(self) -> Handler | None:
        """What it wants the left button to do on the canvas."""
        return None
