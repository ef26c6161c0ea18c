"""False-colour maps of a scene: blur, edge direction and uncertainty. Each fades where it has nothing to say."""

import functools
from collections.abc import Generator
from dataclasses import dataclass, field

import numpy as np
from numpy import ndarray
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from bei_studio.gui.canvas.images import to_image
from bei_studio.gui.canvas.viewport import View
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.pixels import bounds
from bei_studio.scene.scene import Scene

MOST_SIGMA, MOST_DOUBT = 1.5, 0.05  # the ends of the colour bars
CLEAR_SLOPE, CLEAR_CONTRAST = 0.035, 0.15  # an edge this steep and high is drawn at full strength
STROKES_FROM, STROKE_SPACING = 6, 11  # screen pixels: of an input pixel; between strokes


@dataclass(frozen=True)
class Kind:
    title: str
    colour_map: str
    ends: tuple[str, str]


BLUR = Kind("Blur map (σ)", "viridis", ("0", f"{MOST_SIGMA} px"))
DIRECTION = Kind("Edge direction (θ)", "CET-C6", ("0°", "180°"))
DOUBT = Kind("Uncertainty", "inferno", ("0", f"{MOST_DOUBT:.0%}"))
KINDS = (BLUR, DIRECTION, DOUBT)


@functools.cache
def colours(kind: Kind) -> ndarray:
    """(256, 3)."""
    import pyqtgraph

    return pyqtgraph.colormap.get(kind.colour_map).getLookupTable(nPts=256, alpha=False)


def in_bytes(shares: ndarray) -> ndarray:
    return (255 * np.clip(shares, 0, 1) + 0.5).astype(np.uint8)


class EdgeMaps:
    """A byte each of σ, θ and strength for every pixel, filled in tile by tile."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.planes = np.zeros((3, *scene.observation.pixels.shape[:2]), np.uint8)
        self.known: set[Box] = set()

    def pending(self, visible: Box) -> list[Box]:
        return sorted((box for box in self.scene.boxes(visible) if box not in self.known), key=visible.distance)

    def measure(self, visible: Box) -> Generator[float, None, None]:
        boxes = self.pending(visible)
        for count, (box, edges) in enumerate(self.scene.measured(boxes), 1):
            strength = np.minimum(edges.slope / CLEAR_SLOPE, edges.contrast / CLEAR_CONTRAST) - 0.15
            shares = [edges.sigma / MOST_SIGMA, edges.orientation / np.pi, strength]
            self.planes[:, *box.slices] = in_bytes(np.array(shares))
            self.known.add(box)
            yield count / len(boxes)


@dataclass(frozen=True)
class Doubt:
    """How far posterior samples of `box` disagree: their standard deviation, on a finer grid."""

    box: Box
    deviation: ndarray = field(compare=False)


def paint_map(painter: QPainter, target: QRectF, kind: Kind, values: ndarray, strength: ndarray) -> None:
    painter.drawImage(target, to_image(np.dstack([colours(kind)[values], strength])))


def paint_doubt(painter: QPainter, view: View, doubt: Doubt) -> None:
    shares = doubt.deviation / MOST_DOUBT
    paint_map(painter, view.rectangle(doubt.box), DOUBT, in_bytes(shares), in_bytes(3 * shares - 0.4))
    painter.setPen(QPen(QColor("white"), 1, Qt.PenStyle.DashLine))
    painter.drawRect(view.rectangle(doubt.box))


def paint_edges(painter: QPainter, view: View, kind: Kind, maps: EdgeMaps, coarseness: int) -> None:
    stroked = kind is DIRECTION and view.across >= STROKES_FROM
    step = max(round(STROKE_SPACING / view.across) if stroked else int(coarseness / view.across), 1)
    box = view.visible(bounds(maps.planes[0])).aligned(step)
    sigma, angle, strength = maps.planes[:, box.top : box.bottom : step, box.left : box.right : step]
    if not stroked:
        paint_map(painter, view.rectangle(box), kind, sigma if kind is BLUR else angle, strength)
        return
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, coarseness == 1)
    rows, columns = np.nonzero(strength > 100)
    x, y = view.x + (box.left + step * columns + 0.5) * view.across, view.y + (box.top + step * rows + 0.5) * view.down
    normal, reach = angle[rows, columns] * (np.pi / 255), 0.45 * step * view.across * strength[rows, columns] / 255
    dx = -reach * np.sin(normal)
    dy = reach * np.cos(normal)
    lines = np.transpose([x - dx, y - dy, x + dx, y + dy])
    hues = angle[rows, columns] // 8
    width = min(max(view.across / 7, 1.5), 4)
    for hue in np.unique(hues):
        strokes = [QLineF(*line) for line in lines[hues == hue].tolist()]
        if coarseness == 1:  # an outline lets any hue show on any picture
            painter.setPen(QPen(QColor("black"), width + 2))
            painter.drawLines(strokes)
        painter.setPen(QPen(QColor(*colours(kind)[8 * hue + 4].tolist()), width))
        painter.drawLines(strokes)
