"""The line drawings of `resources/icons`, in the colour of the theme's text."""

import functools

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractButton, QApplication

from bei_studio.assets import RESOURCES

FOLDER, SIDE = RESOURCES / "icons", 20


@functools.cache
def drawn(name: str, colour: str, density: float) -> QPixmap:
    pixmap = QPixmap(round(SIDE * density), round(SIDE * density))
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer((FOLDER / f"{name}.svg").read_bytes().replace(b"currentColor", colour.encode())).render(painter)
    pixmap.setDevicePixelRatio(density)
    return pixmap


def icon(name: str) -> QIcon:
    result, palette = QIcon(), QApplication.palette()
    for mode, group in (
        (QIcon.Mode.Normal, QPalette.ColorGroup.Active),
        (QIcon.Mode.Disabled, QPalette.ColorGroup.Disabled),
    ):
        for density in {screen.devicePixelRatio() for screen in QApplication.screens()}:
            result.addPixmap(drawn(name, palette.color(group, QPalette.ColorRole.Text).name(), density), mode)
    return result


def show_icon(bearer: QAction | QAbstractButton, name: str) -> None:
    """It follows the theme from then on."""
    bearer.setProperty("drawing", name)
    bearer.setIcon(icon(name))


def recolour() -> None:
    for window in QApplication.topLevelWidgets():
        bearers: list[QAction | QAbstractButton] = [
            *window.findChildren(QAction),
            *window.findChildren(QAbstractButton),
        ]
        for bearer in bearers:
            if name := bearer.property("drawing"):
                show_icon(bearer, name)
