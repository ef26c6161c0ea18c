"""Small widgets that several panels use."""

import html
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QPalette, QStandardItemModel
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QSlider,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from bei_studio.gui.icons import SIDE, show_icon

STEPS = 1000


@contextmanager
def silently(*widgets: QWidget) -> Iterator[None]:
    """Show a value without reporting it as the user's."""
    with ExitStack() as stack:
        for widget in widgets:
            stack.enter_context(QSignalBlocker(widget))
        yield


def filled(layout: QBoxLayout, items: Sequence[QWidget | QLayout | None]) -> QBoxLayout:
    layout.setContentsMargins(0, 0, 0, 0)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def row(*items: QWidget | QLayout | None) -> QBoxLayout:
    """None is a gap that stretches."""
    return filled(QHBoxLayout(), items)


def column(*items: QWidget | QLayout | None) -> QBoxLayout:
    return filled(QVBoxLayout(), items)


def configured[Widget: QWidget](widget: Widget, **properties: object) -> Widget:
    """`widget`, with Qt properties set by name."""
    for name, value in properties.items():
        widget.setProperty(name, value)
    return widget


def switch(text: str, tip: str, **properties: object) -> QCheckBox:
    return configured(QCheckBox(text), toolTip=tip, **properties)


def progress_bar(**properties: object) -> QProgressBar:
    return configured(
        QProgressBar(maximum=STEPS, textVisible=False), maximumHeight=8, accessibleName="Progress", **properties
    )


def plain_tip(text: str) -> str:
    """A tooltip takes whatever looks like markup for that, and a file's name may."""
    return f"<qt>{html.escape(text)}</qt>" if "<" in text else text


def described(widget: QWidget, name: str, tip: str = "") -> None:
    widget.setAccessibleName(name)
    widget.setToolTip(plain_tip(tip or name))


def label(text: str = "", faint: bool = False, wraps: bool = False, shrinks: bool = False) -> QLabel:
    """Always plain text, since it may come to hold a file's name."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wraps)
    if shrinks:  # it is cut off before it would widen the window
        widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    if faint:
        widget.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return widget


def button(text: str, tip: str, action: Callable[[], object], primary: bool = False, icon: str = "") -> QPushButton:
    widget = configured(QPushButton(text, autoDefault=False), toolTip=tip, primary=primary)
    widget.clicked.connect(lambda: action())
    if icon:
        show_icon(widget, icon)
    return widget


def toggle(text: str, tip: str, action: Callable[[], object]) -> QPushButton:
    widget = configured(QPushButton(text, autoDefault=False), toolTip=tip, checkable=True)
    widget.toggled.connect(lambda: action())
    return widget


def number_box(name: str, low: float, high: float, decimals: int = 0, suffix: str = "") -> QDoubleSpinBox:
    box = QDoubleSpinBox(decimals=decimals, minimum=low, maximum=high, suffix=suffix)
    box.setKeyboardTracking(False)
    box.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
    box.setAlignment(Qt.AlignmentFlag.AlignRight)
    described(box, name)
    return box


def show_number(box: QDoubleSpinBox, value: float) -> None:
    """It leaves alone what is being typed, unless the value has changed."""
    if round(value, box.decimals()) != box.value():
        with silently(box):
            box.setValue(value)


def offer(box: QComboBox, index: int, is_offered: bool) -> None:
    items = box.model()
    assert isinstance(items, QStandardItemModel)
    items.item(index).setEnabled(is_offered)


class Choice(QWidget):
    """Buttons side by side, of which at most one is down. An icon has its button's name, in small letters."""

    chosen = Signal(str)

    def __init__(self, tips: dict[str, str], shows_icons: bool = False) -> None:
        super().__init__()
        self.buttons = {name: button(name, tip, partial(self._choose, name)) for name, tip in tips.items()}
        for name, widget in self.buttons.items():
            widget.setCheckable(True)
            if shows_icons:
                configured(widget, text="", accessibleName=str(name), iconSize=QSize(SIDE, SIDE))
                widget.setToolTip(f"{name}. {tips[name]}")
                show_icon(widget, name.lower())
        layout = row(*self.buttons.values())
        layout.setSpacing(3)
        self.setLayout(layout)

    def _choose(self, name: str) -> None:
        self.show_choice(name)
        self.chosen.emit(name)

    def show_choice(self, name: str) -> None:
        for own, widget in self.buttons.items():
            widget.setChecked(own == name)


class Dial(QWidget):
    """A slider with its name and a box to type in. `curve` maps 0 to 1 along the slider to a value."""

    moved = Signal(float)
    held = Signal(bool)

    def __init__(self, name: str, tip: str, curve: Callable[[float], float], decimals: int, suffix: str) -> None:
        super().__init__()
        self.values = [round(curve(step / STEPS), decimals) for step in range(STEPS + 1)]
        self.slider = configured(
            QSlider(Qt.Orientation.Horizontal), maximum=STEPS, singleStep=STEPS // 100, pageStep=STEPS // 10
        )
        self.box = number_box(name, min(self.values), max(self.values), decimals, suffix)
        self.box.setSingleStep(10.0 ** min(1 - decimals, 0))
        self.box.setFixedWidth(76)
        described(self.slider, name, tip)
        self.reset = configured(QToolButton(), text="Auto", small=True, toolTip=f"Set {name} automatically again")
        self.reset.hide()
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setVerticalSpacing(0)
        layout.setColumnStretch(0, 1)
        for place, widget in enumerate((label(name), self.reset, self.box)):
            layout.addWidget(widget, 0, place)
        layout.addWidget(self.slider, 1, 0, 1, 3)
        self.slider.sliderPressed.connect(lambda: self.held.emit(True))
        self.slider.sliderReleased.connect(lambda: self.held.emit(False))
        self.slider.valueChanged.connect(lambda step: self._report(self.values[step]))
        self.box.valueChanged.connect(self._report)

    def _report(self, value: float) -> None:
        self.show_value(value)
        self.moved.emit(value)

    def offer_reset(self, action: Callable[[], object]) -> None:
        """For a value that is automatic until it is moved."""
        self.reset.setMaximumHeight(self.box.sizeHint().height())
        self.reset.clicked.connect(lambda: action())

    def show_value(self, value: float, is_stated: bool | None = None) -> None:
        if is_stated is not None:
            self.reset.setVisible(is_stated)
        value = round(value, self.box.decimals())
        show_number(self.box, value)
        if value != self.values[self.slider.value()] and not self.slider.isSliderDown():
            with silently(self.slider):
                self.slider.setValue(min(range(STEPS + 1), key=lambda step: abs(self.values[step] - value)))
