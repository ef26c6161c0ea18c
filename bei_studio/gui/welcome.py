"""What the window shows before a picture is open."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLabel, QWidget

from bei_studio.assets import RESOURCES
from bei_studio.gui.controls import button, column, label, row
from bei_studio.gui.filing import SAMPLE, Filing


class Welcome(QWidget):
    def __init__(self, filing: Filing) -> None:
        super().__init__()
        icon = QLabel(pixmap=QIcon(str(RESOURCES / "icon.svg")).pixmap(96))
        title = label("Drop or paste a picture here")
        title.setStyleSheet("font-size: 20pt; font-weight: 600")
        hint = label(
            "Enlarge it, repair it or develop a raw. Nothing is invented, and nothing leaves this computer.", faint=True
        )
        self.open = button("Open a Picture…", "Choose a file (Ctrl+O)", filing.open, primary=True)
        self.sample = button("Try a Sample", "Open a small drawing", lambda: filing.open_paths([SAMPLE]))
        self.sample.setMinimumSize(self.open.sizeHint())
        for text in (icon, title, hint):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout = column(None, icon, title, hint, row(None, self.open, self.sample, None), None)
        layout.setSpacing(16)
        self.setLayout(layout)
