"""Stretching an image over a layer. Qt's smooth scaling would keep both cores from the scene for a third of a frame."""

import numpy as np
from numpy import ndarray, uint16
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage

from bei_studio.gui.canvas.images import words
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.kernels import inlined, kernel


def box_of(rectangle: QRectF) -> Box:
    return Box(*map(round, (rectangle.left(), rectangle.top(), rectangle.right(), rectangle.bottom())))


def stretch(layer: QImage, image: QImage, place: QRectF, outline: QRectF) -> None:
    """Replace what `layer` has at `place` inside `outline`. Both images are of `images.py`."""
    box = box_of(place).clipped(box_of(outline)).clipped(Box(0, 0, layer.width(), layer.height()))
    target = np.frombuffer(layer.bits(), np.uint32).reshape(layer.height(), -1)
    if place == image.rect().translated(*box_of(place)[:2]).toRectF():
        target[box.slices] = words(image)[box.within(box_of(place)).slices]
    elif box.area:
        rows = taps(box.top, box.bottom, place.top(), place.height(), image.height())
        columns = taps(box.left, box.right, place.left(), place.width(), image.width())
        blend_rows(words(image), *rows, *columns, target[box.top :].view(np.uint8), 4 * box.left)


def taps(start: int, end: int, origin: float, length: float, count: int) -> tuple[ndarray, ndarray]:
    """For each pixel: the two of the image's `count` that it lies between, and the second's share of 256."""
    at = ((np.arange(start, end) + (0.5 - origin)) * (count / length) - 0.5).clip(0, count - 1)
    return np.array([at, np.ceil(at)], np.uint32), np.rint(at % 1 * 256).astype(uint16)


@inlined
def blended(first: int, second: int, share: uint16) -> uint16:
    return uint16(uint16(first * (256 - share) + second * share + 128) >> 8)


@kernel
def blend_rows(
    source: ndarray, rows: ndarray, downs: ndarray, columns: ndarray, acrosses: ndarray, out: ndarray, left: int
) -> None:
    sides, shares = np.empty((2, len(acrosses)), np.uint32), acrosses.repeat(4)
    lines, held = np.empty((2, len(shares)), np.uint8), np.full(2, -1)
    lefts, rights = sides[0].view(np.uint8), sides[1].view(np.uint8)
    for y in range(len(downs)):
        for row in (rows[0, y], rows[1, y]):
            if held[row % 2] != row:
                held[row % 2], pixels, line = row, source[row], lines[row % 2]
                for x in range(len(acrosses)):
                    sides[0, x], sides[1, x] = pixels[columns[0, x]], pixels[columns[1, x]]
                for x in range(len(shares)):
                    line[x] = blended(lefts[x], rights[x], shares[x])
        upper, lower, down, result = lines[rows[0, y] % 2], lines[rows[1, y] % 2], downs[y], out[y, left:]
        for x in range(len(shares)):
            result[x] = blended(upper[x], lower[x], down)
