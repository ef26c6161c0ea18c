"""Light or dark: the system's choice, unless the user has made another."""

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

THEMES = {"System": Qt.ColorScheme.Unknown, "Light": Qt.ColorScheme.Light, "Dark": Qt.ColorScheme.Dark}


def chosen_theme() -> str:
    name = str(QSettings().value("theme"))
    return name if name in THEMES else "System"


def choose_theme(name: str) -> None:
    QSettings().setValue("theme", name)
    QApplication.styleHints().setColorScheme(THEMES[name])
    QApplication.setPalette(QPalette())
    if name == "Dark" and QApplication.palette().window().color().lightness() > 128:  # plain X11 has no schemes
        palette = QPalette(QColor("#3a3c41"), QColor("#2a2c30"))
        colours = {QPalette.ColorRole.Base: "#404349", QPalette.ColorRole.AlternateBase: "#383b40"}
        for role, colour in (
            colours | {QPalette.ColorRole.PlaceholderText: "#aeb1b6", QPalette.ColorRole.Highlight: "#3b82f6"}
        ).items():
            palette.setColor(role, QColor(colour))
        for role in (QPalette.ColorRole.WindowText, QPalette.ColorRole.ButtonText, QPalette.ColorRole.Text):
            palette.setColor(QPalette.ColorGroup.Disabled, role, QColor("#74777d"))
        QApplication.setPalette(palette)
