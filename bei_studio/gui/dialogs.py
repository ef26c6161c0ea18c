"""Questions and messages. Their text is never taken for markup, since it may hold a file's name."""

import traceback
from pathlib import Path

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from bei_studio.files.formats import DUMP_SUFFIXES, PROJECT_SUFFIX, READABLE_SUFFIXES, VIDEO_SUFFIXES, WRITABLE
from bei_studio.priors import MODEL_SUFFIXES

OPENED = (*READABLE_SUFFIXES, *DUMP_SUFFIXES, *VIDEO_SUFFIXES, PROJECT_SUFFIX)
PICTURES = f"All that can be opened ({' '.join(f'*{suffix} *{suffix.upper()}' for suffix in OPENED)});;All files (*)"
MODELS = f"Models ({' '.join(f'*{suffix}' for suffix in MODEL_SUFFIXES)});;All files (*)"
FILTERS = {f"{format.name} ({' '.join(f'*{suffix}' for suffix in format.suffixes)})": format for format in WRITABLE}


def message_box(parent: QWidget, icon: QMessageBox.Icon, text: str) -> QMessageBox:
    box = QMessageBox(icon, "BEI Studio", text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    return box


def tell(parent: QWidget, text: str) -> None:
    box = message_box(parent, QMessageBox.Icon.NoIcon, text)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()


def show_error(parent: QWidget, error: BaseException) -> None:
    if any(box.isVisible() for box in parent.findChildren(QMessageBox)):  # a failing frame would open one each time
        return
    box = message_box(parent, QMessageBox.Icon.Warning, str(error))
    if isinstance(error, MemoryError):
        box.setText("There is not enough memory for that. Your picture is as it was.")
    elif not isinstance(error, ValueError | OSError):
        box.setText(f"Something unexpected went wrong ({type(error).__name__}). Your picture is as it was.")
        box.setDetailedText("".join(traceback.format_exception(error)))
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()


def ask(parent: QWidget, question: str, *answers: str) -> str | None:
    """The answer chosen, or None for Cancel. The first is the default."""
    box = message_box(parent, QMessageBox.Icon.Question, question)
    buttons = {answer: box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers}
    box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(buttons[answers[0]])
    box.exec()
    box.deleteLater()
    return next((answer for answer, button in buttons.items() if button is box.clickedButton()), None)


def last_folder() -> Path:
    return Path(str(QSettings().value("folder", str(Path.home()))))


def choose_sources(parent: QWidget, title: str, kinds: str = PICTURES) -> list[Path]:
    options = QFileDialog.Option.HideNameFilterDetails
    return [
        Path(name)
        for name in QFileDialog.getOpenFileNames(parent, title, str(last_folder()), kinds, options=options)[0]
    ]


def choose_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, str(last_folder()))
    return Path(name) if name else None


def choose_target(parent: QWidget, title: str, suggestion: Path) -> Path | None:
    """A file to write, which the user has agreed to replace if it exists."""
    selected = next(text for text, format in FILTERS.items() if suggestion.suffix.lower() in format.suffixes)
    name, selected = QFileDialog.getSaveFileName(parent, title, str(suggestion), ";;".join(FILTERS), selected)
    if not name:
        return None
    if any(name.lower().endswith(format.suffixes) for format in WRITABLE):
        return Path(name)
    target = Path(name + FILTERS.get(selected, WRITABLE[0]).suffixes[0])
    return target if may_replace(parent, target) else None


def choose_file(parent: QWidget, title: str, suggestion: Path, kind: str, *suffixes: str) -> Path | None:
    """`choose_target` for a file of one `kind`."""
    offered = f"{kind} ({' '.join(f'*{suffix}' for suffix in suffixes)})"
    name, _ = QFileDialog.getSaveFileName(parent, title, str(suggestion), offered)
    if not name or name.lower().endswith(suffixes):
        return Path(name) if name else None
    target = Path(name + suffixes[0])
    return target if may_replace(parent, target) else None


def may_replace(parent: QWidget, target: Path) -> bool:
    return not target.exists() or ask(parent, f"{target.name} exists already.", "Replace") is not None
