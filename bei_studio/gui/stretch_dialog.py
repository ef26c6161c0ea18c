"""Asking which stretch of a video to merge."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QWidget

from bei_studio.files.video import read_stretch
from bei_studio.gui.canvas.thumbnails import thumbnail
from bei_studio.gui.controls import configured, label, number_box
from bei_studio.gui.model.worker import Activity, Runner, plain
from bei_studio.scene.choices import MOST_FRAMES, USUAL_STRETCH

Button = QDialogButtonBox.StandardButton
Stretch = tuple[float, int]  # its first second, and how many frames
PREVIEW = 400, 225


def first_frame(path: Path, start: float) -> QImage:
    return thumbnail(read_stretch(path, start, 2), PREVIEW)


class StretchDialog(QDialog):
    def __init__(self, parent: QWidget, path: Path) -> None:
        super().__init__(parent)
        configured(self, windowTitle="Merge a Stretch of a Video")
        self.path, self.runner = path, Runner(self)
        self.start, self.count = number_box("Start at", 0, 1e6, 2, " s"), number_box("Frames", 2, MOST_FRAMES)
        self.start.setSingleStep(0.5)
        self.count.setValue(USUAL_STRETCH)
        self.preview = label(faint=True, wraps=True)
        self.preview.setFixedSize(*PREVIEW)
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.buttons = QDialogButtonBox(Button.Cancel)
        self.merge = configured(self.buttons.addButton("Merge", QDialogButtonBox.ButtonRole.AcceptRole), primary=True)
        form = QFormLayout(self)
        form.addRow(label(f"Which stretch of {path.name}? The result has the view of its first frame.", wraps=True))
        form.addRow(self.preview)
        for box in (self.start, self.count):
            box.setKeyboardTracking(True)
            form.addRow(box.accessibleName(), box)
        form.addRow(self.buttons)
        self.start.valueChanged.connect(self._look)
        self.runner.failed.connect(partial(self._show, None))
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self._look()

    def _look(self) -> None:
        self.runner.start(Activity.OPENING, plain(first_frame, self.path, self.start.value()), self._show)

    def _show(self, image: QImage | None, error: BaseException | None = None) -> None:
        if image:
            self.preview.setPixmap(QPixmap.fromImage(image))
        else:
            self.preview.setText(str(error))
        self.merge.setEnabled(error is None)


def ask_for_stretch(parent: QWidget, path: Path) -> Stretch | None:
    dialog = StretchDialog(parent, path)
    stretch = (dialog.start.value(), int(dialog.count.value())) if dialog.exec() else None
    dialog.runner.shut_down()
    dialog.deleteLater()
    return stretch
