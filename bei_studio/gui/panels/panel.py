"""What every panel is."""

from PySide6.QtWidgets import QWidget

from bei_studio.gui.canvas.handlers import Handler
from bei_studio.gui.model.studio import Studio


class Panel(QWidget):
    """Its controls show the recipe and propose a new one. They hold nothing themselves."""

    title = ""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.studio, self.document = studio, studio.document

    def refresh(self) -> None:
        """Called after any change, while the panel is in view."""

    def handler(self) -> Handler | None:
        """What it wants the left button to do on the canvas."""
        return None
