"""The toolbar's choice of an overlay, and of its opacity."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QSlider, QWidget

from bei_studio.gui.controls import configured, described, offer, row, silently
from bei_studio.gui.model.maps import KINDS
from bei_studio.gui.model.studio import Studio


class OverlayBar(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.studio = studio
        self.kind = QComboBox()
        self.kind.addItems(["No overlay", *(kind.title for kind in KINDS)])
        described(self.kind, "Overlay", "Lay a map of what was inferred over the picture")
        self.opacity = configured(QSlider(Qt.Orientation.Horizontal), maximum=100, value=round(100 * studio.opacity))
        self.opacity.setFixedWidth(80)
        described(self.opacity, "Opacity", "How strongly the overlay shows")
        self.setLayout(row(self.kind, self.opacity, None))
        self.setContentsMargins(4, 0, 4, 0)
        self.kind.currentIndexChanged.connect(lambda index: studio.choose(overlay=(None, *KINDS)[index]))
        self.opacity.valueChanged.connect(lambda percent: studio.choose(opacity=percent / 100))

    def refresh(self) -> None:
        with silently(self.kind):
            self.kind.setCurrentIndex((None, *KINDS).index(self.studio.overlay))
        for index, kind in enumerate(KINDS, 1):
            offer(self.kind, index, self.studio.has_overlay(kind))
        self.opacity.setVisible(self.studio.overlay is not None)
        self.setEnabled(not self.studio.is_comparing and self.studio.task != "crop")
