"""Asking how to read a file that has no header."""

from pathlib import Path

from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QFormLayout, QWidget

from bei_studio.files.formats import Dump
from bei_studio.gui.controls import configured, described, label, number_box
from bei_studio.scene.choices import PATTERNS

Button = QDialogButtonBox.StandardButton


class DumpDialog(QDialog):
    def __init__(self, parent: QWidget, path: Path) -> None:
        super().__init__(parent)
        configured(self, windowTitle="Open a File with No Header")
        self.length = path.stat().st_size
        self.wide, self.high = (number_box(name, 1, 1e6, suffix=" px") for name in ("Width", "Height"))
        self.bits, self.pattern = number_box("Depth", 8, 16, suffix=" bits"), QComboBox()
        self.pattern.addItems(["None (grey)", *PATTERNS])
        described(self.pattern, "Bayer pattern")
        self.fit, self.buttons = label(faint=True), QDialogButtonBox(Button.Open | Button.Cancel)
        form = QFormLayout(self)
        form.addRow(label(f"{path.name} does not say what it holds."))
        for widget in (self.wide, self.high, self.bits, self.pattern):
            form.addRow(widget.accessibleName(), widget)
        form.addRow(self.fit)
        form.addRow(self.buttons)
        for box in (self.wide, self.high, self.bits):
            box.setKeyboardTracking(True)
            box.valueChanged.connect(self._check)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self._check()

    @property
    def dump(self) -> Dump:
        pattern = self.pattern.currentText() if self.pattern.currentIndex() else None
        return Dump((int(self.wide.value()), int(self.high.value())), int(self.bits.value()), pattern)

    def _check(self) -> None:
        self.fit.setText(f"That takes {self.dump.byte_count:,} bytes, and the file has {self.length:,}.")
        self.buttons.button(Button.Open).setEnabled(self.dump.byte_count == self.length)


def ask_for_dump(parent: QWidget, path: Path) -> Dump | None:
    dialog = DumpDialog(parent, path)
    dump = dialog.dump if dialog.exec() else None
    dialog.deleteLater()
    return dump
