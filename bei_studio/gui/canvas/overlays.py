"""False-colour maps of a scene. Each fades where it has nothing to say."""

import functools

import numpy as np
from numpy import ndarray
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from bei_studio.gui.canvas.images import blank, brightness, to_image
from bei_studio.gui.model.maps import DIRECTION, Kind, Patch, SceneMap, in_bytes
from bei_studio.gui.model.viewport import View
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.pixels import bounds

STROKES_FROM, STROKE_SPACING = 6, 11  # screen pixels: of an input pixel; between strokes


@functools.cache
def colours(kind: Kind) -> ndarray:
    """(256, 3)."""
    import pyqtgraph

    return pyqtgraph.colormap.get(kind.colour_map).getLookupTable(nPts=256, alpha=False)


def paint_map(painter: QPainter, view: View, box: Box, kind: Kind, values: ndarray, strength: ndarray) -> None:
    painter.setTransform(view.transform)
    painter.drawImage(QRectF(box.left, box.top, *box.size), to_image(np.dstack([colours(kind)[values], strength])))


def greyed(image: QImage, view: View) -> QImage:
    """Grey and flatter, since a map's colours would vanish into a colourful picture, or into black or white."""
    layer = blank(view.size)
    with QPainter(layer) as painter:
        painter.setClipRect(view.outline)
        painter.drawImage(0, 0, to_image(brightness(image) // 2 + 56))
    return layer


def paint_patch(painter: QPainter, view: View, kind: Kind, patch: Patch) -> None:
    box = patch.box
    paint_map(painter, view, box, kind, in_bytes(patch.shares), in_bytes(patch.strength))
    painter.setPen(QPen(QColor("white"), 0, Qt.PenStyle.DashLine))
    painter.drawRect(QRectF(box.left, box.top, *box.size))


def paint_scene_map(painter: QPainter, view: View, kind: Kind, maps: SceneMap, coarseness: int) -> None:
    stroked = kind is DIRECTION and view.across >= STROKES_FROM
    step = max(round(STROKE_SPACING / view.across) if stroked else int(coarseness / view.across), 1)
    box = view.visible(bounds(maps.planes[0])).aligned(step)
    *planes, strength = maps.planes[:, box.top : box.bottom : step, box.left : box.right : step]
    values = planes[kind is DIRECTION]
    if not stroked:
        paint_map(painter, view, box, kind, values, strength)
        return
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, coarseness == 1)
    rows, columns = np.nonzero(strength > 100)
    x, y = box.left + step * columns + 0.5, box.top + step * rows + 0.5
    normal, reach = values[rows, columns] * (np.pi / 255), 0.45 * step * strength[rows, columns] / 255
    dx, dy = -reach * np.sin(normal), reach * np.cos(normal)
    lines = np.vstack([view.matrix[:2] @ [x + end * dx, y + end * dy, np.ones(len(x))] for end in (-1, 1)]).T
    hues = values[rows, columns] // 8
    width = min(max(view.across / 7, 1.5), 4)
    for hue in np.unique(hues):
        strokes = [QLineF(*line) for line in lines[hues == hue].tolist()]
        if coarseness == 1:  # an outline lets any hue show on any picture
            painter.setPen(QPen(QColor("black"), width + 2))
            painter.drawLines(strokes)
        painter.setPen(QPen(QColor(*colours(kind)[8 * hue + 4].tolist()), width))
        painter.drawLines(strokes)
