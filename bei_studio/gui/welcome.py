"""What the window shows before a picture is open."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLabel, QWidget

from bei_studio.assets import RESOURCES, SAMPLE
from bei_studio.gui.controls import button, column, label, row
from bei_studio.gui.opening import Opening


class Welcome(QWidget):
    def __init__(self, opening: Opening) -> None:
        super().__init__()
        icon = QLabel(pixmap=QIcon(str(RESOURCES / "icon.svg")).pixmap(96))
        title = label("Drop or paste a picture here")
        title.setStyleSheet("font-size: 20pt; font-weight: 600")
        hint = label(
            "Enlarge, clean, repair, merge a burst or develop a raw. Nothing leaves this computer.", faint=True
        )
        self.open = button("Open a Picture…", "Choose a file (Ctrl+O)", opening.open, primary=True)
        self.sample = button("Try a Sample", "Open a small drawing", lambda: opening.open_paths([SAMPLE]))
        self.sample.setMinimumSize(self.open.sizeHint())
        self.broken = label("\n".join(opening.studio.methods.broken_plugins), faint=True, wraps=True)
        for text in (icon, title, hint, self.broken):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout = column(None, icon, title, hint, row(None, self.open, self.sample, None), self.broken, None)
        layout.setSpacing(16)
        self.setLayout(layout)
