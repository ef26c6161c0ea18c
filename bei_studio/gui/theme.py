"""Light or dark: the system's choice, unless the user has made another."""

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

Role = QPalette.ColorRole
THEMES = {"System": Qt.ColorScheme.Unknown, "Light": Qt.ColorScheme.Light, "Dark": Qt.ColorScheme.Dark}


def chosen_theme() -> str:
    name = str(QSettings().value("theme"))
    return name if name in THEMES else "System"


def choose_theme(name: str) -> None:
    QSettings().setValue("theme", name)
    QApplication.styleHints().setColorScheme(THEMES[name])
    QApplication.setPalette(QPalette())
    if name == "Dark" and is_light():  # plain X11 has no schemes
        QApplication.setPalette(dark_palette())


def is_light() -> bool:
    return QApplication.palette().window().color().lightness() > 128


def dark_palette() -> QPalette:
    palette = QPalette(QColor("#3a3c41"), QColor("#2a2c30"))
    palette.setColor(Role.Base, "#404349")
    palette.setColor(Role.AlternateBase, "#383b40")
    palette.setColor(Role.PlaceholderText, "#aeb1b6")
    palette.setColor(Role.Highlight, "#3b82f6")
    for role in (Role.WindowText, Role.ButtonText, Role.Text):
        palette.setColor(QPalette.ColorGroup.Disabled, role, "#74777d")
    return palette
