"""Light or dark: the system's choice, unless the user has made another."""

from string import Template
from typing import NamedTuple

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from bei_studio.assets import RESOURCES
from bei_studio.gui import icons

Role = QPalette.ColorRole
THEMES = {"System": Qt.ColorScheme.Unknown, "Light": Qt.ColorScheme.Light, "Dark": Qt.ColorScheme.Dark}


class Colours(NamedTuple):
    window: str
    card: str
    field: str
    button: str
    hover: str
    line: str
    text: str
    faint: str
    disabled: str
    tint: str  # behind a button that is down
    ground: str  # around the picture
    accent: str = "#2563eb"
    pressed: str = "#1d4ed8"


LIGHT = Colours(
    window="#eef0f3",
    card="#ffffff",
    field="#ffffff",
    button="#e1e4e9",
    hover="#d3d7de",
    line="#cfd3da",
    text="#1b1d21",
    faint="#5b616c",
    disabled="#a2a7b0",
    tint="#dbe6fd",
    ground="#c9cacd",
)
DARK = Colours(
    window="#1f2024",
    card="#2a2c31",
    field="#1b1c1f",
    button="#393c43",
    hover="#484c54",
    line="#41444b",
    text="#e9eaed",
    faint="#a3a7b0",
    disabled="#6b7079",
    tint="#253a68",
    ground="#131416",
)


def chosen_theme() -> str:
    name = str(QSettings().value("theme"))
    return name if name in THEMES else "System"


def choose_theme(name: str) -> None:
    QSettings().setValue("theme", name)
    QApplication.styleHints().setColorScheme(THEMES[name])
    apply_theme()


def apply_theme() -> None:
    application, name = QApplication.instance(), chosen_theme()
    assert isinstance(application, QApplication)
    is_system_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    wanted = DARK if name == "Dark" or (name == "System" and is_system_dark) else LIGHT  # plain X11 has no schemes
    sheet = Template((RESOURCES / "style.qss").read_text()).substitute(wanted._asdict(), icons=icons.FOLDER.as_posix())
    if sheet != application.styleSheet():
        application.setPalette(palette_of(wanted))
        application.setStyleSheet(sheet)
        icons.recolour()


def is_light() -> bool:
    return QApplication.palette().window().color().lightness() > 128


def colours() -> Colours:
    return LIGHT if is_light() else DARK


def palette_of(colours: Colours) -> QPalette:
    palette = QPalette(QColor(colours.button), QColor(colours.window))
    for role, colour in {
        Role.Base: colours.card,
        Role.AlternateBase: colours.window,
        Role.PlaceholderText: colours.faint,
        Role.Highlight: colours.accent,
        Role.Accent: colours.accent,
        Role.HighlightedText: "white",
    }.items():
        palette.setColor(role, colour)
    for role in (Role.WindowText, Role.ButtonText, Role.Text):
        palette.setColor(role, colours.text)
        palette.setColor(QPalette.ColorGroup.Disabled, role, colours.disabled)
    return palette
