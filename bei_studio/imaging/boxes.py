"""Rectangles of pixels, and cutting them into tiles."""

import math
from typing import NamedTuple

Size = tuple[int, int]  # width, height


class Box(NamedTuple):
    """Columns `left` up to `right` and rows `top` up to `bottom`, the ends left out."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def size(self) -> Size:
        return max(self.right - self.left, 0), max(self.bottom - self.top, 0)

    @property
    def area(self) -> int:
        return math.prod(self.size)

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def grown(self, margin: int) -> Box:
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def aligned(self, step: int) -> Box:
        """The smallest box around this one whose sides lie on multiples of `step`."""
        left, top, right, bottom = self
        return Box(left - left % step, top - top % step, right + -right % step, bottom + -bottom % step)

    def scaled(self, factor: float) -> Box:
        left, top, right, bottom = (side * factor for side in self)
        return Box(math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom))

    def clipped(self, other: Box) -> Box:
        left, top = max(self.left, other.left), max(self.top, other.top)
        return Box(left, top, max(left, min(self.right, other.right)), max(top, min(self.bottom, other.bottom)))

    def joined(self, other: Box) -> Box:
        """The smallest box around both."""
        return Box(*map(min, self[:2], other[:2], strict=True), *map(max, self[2:], other[2:], strict=True))

    def moved(self, x: int, y: int) -> Box:
        return Box(self.left + x, self.top + y, self.right + x, self.bottom + y)

    def within(self, other: Box) -> Box:
        """This box, counted from the corner of `other`."""
        return self.moved(-other.left, -other.top)

    def around(self, other: Box, size: Size) -> Box:
        """The part of this box, of at most `size`, that is nearest the middle of `other`."""
        width, height = map(min, size, self.size, strict=True)
        left = min(max((other.left + other.right - width) // 2, self.left), self.right - width)
        top = min(max((other.top + other.bottom - height) // 2, self.top), self.bottom - height)
        return Box(left, top, left + width, top + height)

    def distance(self, other: Box) -> float:
        """Between the centres."""
        left, top, right, bottom = (mine - theirs for mine, theirs in zip(self, other, strict=True))
        return math.hypot(left + right, top + bottom) / 2

    def tiles(self, size: Size, touching: Box | None = None) -> list[Box]:
        """This box cut into tiles, in reading order; only those that overlap `touching`, if it is given."""
        part = self if touching is None else self.clipped(touching)
        width, height = size
        columns = range(part.left - (part.left - self.left) % width, part.right, width)
        rows = range(part.top - (part.top - self.top) % height, part.bottom, height)
        return [Box(x, y, x + width, y + height).clipped(self) for y in rows for x in columns] if part.area else []

    def strips(self, area: int) -> list[Box]:
        """This box cut into bands of whole rows, of about `area` pixels each."""
        width = max(self.size[0], 1)
        return self.tiles((width, max(area // width, 1)))


def even_tile_size(size: Size, longest: int, workers: int = 2, step: int = 16) -> Size:
    """A tile size of whole `step`s that leaves no sliver, and neither of two workers idle while the other does the
    last tile. The machine's own cores don't count, since some results depend a little on the tiles."""
    columns, rows = (math.ceil(side / longest) for side in size)
    if columns * rows < 4 * workers:
        while columns * rows % workers and size[0] * size[1] / (columns * rows) > 96**2:
            columns, rows = (columns + 1, rows) if size[0] / columns > size[1] / rows else (columns, rows + 1)
    return step * math.ceil(size[0] / columns / step), step * math.ceil(size[1] / rows / step)
