"""A field of facets, each a base colour plus K blurred step edges, and its recapture.

With g = normal / σ, a facet's colour at p from its centre is (eq. 7, 8 and 15 of Toronto et al.)

    base + Σₖ contrastₖ · erf((gₖ·p + offsetₖ) / √(2 (1 + Cσ′² |gₖ|²)))

and recapture blends the four nearest facets bilinearly (section 4.3).
"""

from dataclasses import dataclass

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.boxes import Box
from bei_studio.imaging.kernels import HALF, ONE, erf, inlined, kernel
from bei_studio.imaging.vectors import LANES, Vector, load, load_halves, total
from bei_studio.scene.camera import Camera
from bei_studio.scene.places import Places

# Loops run over whole vectors, so that no pixel is left to a scalar tail that rounds differently.
BLOCK = 9 * LANES  # cells worked on at once; their facets stay in the first-level cache
GX, GY, OFFSET, CONTRAST = range(4)  # rows of a prepared edge
EDGES = 4  # of a facet, at most
CORNERS = np.array([[0, 1, 0, 1], [0, 0, 1, 1]], float32).repeat(EDGES, 1)  # of a cell: x and y, for each lane


@dataclass(frozen=True, eq=False)
class Facets:
    colour: ndarray  # (1 + K, C, H, W): the base, then a contrast per edge
    geometry: ndarray  # (K, 3, H, W): gx, gy, offset

    @property
    def nbytes(self) -> int:
        return self.colour.nbytes + self.geometry.nbytes

    def cut(self, box: Box) -> Facets:
        """The facets of `box`. Past the field's sides, the outermost facets reach on."""
        inside = box.clipped(Box(0, 0, self.colour.shape[3], self.colour.shape[2]))
        colour, geometry = (cut_planes(planes, *box) for planes in (self.colour, self.geometry))
        if inside != box:
            left, top, right, bottom = inside.within(box)
            width, height = box.size
            for x in [*range(left), *range(right, width)]:
                geometry[:, OFFSET, :, x] += geometry[:, GX, :, x] * (x - min(max(x, left), right - 1))
            for y in [*range(top), *range(bottom, height)]:
                geometry[:, OFFSET, y] += geometry[:, GY, y] * (y - min(max(y, top), bottom - 1))
        return Facets(colour, geometry)

    def render(self, places: Places, camera: Camera) -> ndarray:
        """Planes at `places`, which lie between the first facet and the last. Those of a lattice rise."""
        channels = (0,) * self.colour.shape[1]  # a tuple's length is known when compiling
        drawing = draw if places.is_lattice else draw_scattered
        return drawing(self.colour, self.geometry, places.rows, places.columns, float32(camera.blur), channels)


def cut_planes(planes: ndarray, left: int, top: int, right: int, bottom: int) -> ndarray:
    out = np.empty((*planes.shape[:2], bottom - top, right - left), float32)  # NumPy asks for huge pages, unlike Numba
    copy_planes(planes, left, top, right, bottom, out)
    return out


@kernel
def copy_planes(planes: ndarray, left: int, top: int, right: int, bottom: int, out: ndarray) -> None:
    groups, count, height, width = planes.shape
    first, end = max(left, 0), min(right, width)
    for k in range(groups):
        for c in range(count):
            for y in range(top, bottom):
                row = planes[k, c, min(max(y, 0), height - 1), first:end]
                line = out[k, c, y - top]
                line[: first - left], line[end - left :] = row[0], row[-1]
                middle = line[first - left :]
                for x in range(len(row)):
                    middle[x] = row[x]


@inlined
def prepare(
    colour: ndarray, geometry: ndarray, y: int, start: int, count: int, blur: float32, base: ndarray, edges: ndarray
) -> None:
    """Copy part of a facet row to scratch, with the blur folded into its geometry."""
    for c in range(colour.shape[1]):
        row = colour[0, c, y, start:]
        for x in range(count):
            base[c, x] = row[x]
    for k in range(len(geometry)):
        for c in range(colour.shape[1]):
            row = colour[1 + k, c, y, start:]
            for x in range(count):
                edges[k, CONTRAST + c, x] = row[x]
        gx, gy, offset = geometry[k, GX, y, start:], geometry[k, GY, y, start:], geometry[k, OFFSET, y, start:]
        for x in range(count):
            narrowing = np.sqrt(HALF / (ONE + blur * blur * (gx[x] * gx[x] + gy[x] * gy[x])))
            edges[k, GX, x], edges[k, GY, x] = gx[x] * narrowing, gy[x] * narrowing
            edges[k, OFFSET, x] = offset[x] * narrowing


@inlined
def profile(edge: ndarray, x: int, dx: float32, dy: float32) -> float32:
    return erf(edge[OFFSET, x] + edge[GX, x] * dx + edge[GY, x] * dy)


@inlined
def shade(
    base: ndarray, edges: ndarray, above: int, us: ndarray, vs: ndarray, count: int, line: ndarray, channels: tuple
) -> None:
    """One place (u, v) in each of `count` cells, between the prepared rows `above` and the other."""
    for c in range(len(channels)):
        upper, lower = base[above, c], base[1 - above, c]
        for x in range(count):
            top = upper[x] + us[x] * (upper[x + 1] - upper[x])
            line[c, x] = top + vs[x] * (lower[x] + us[x] * (lower[x + 1] - lower[x]) - top)
    for k in range(edges.shape[1]):
        upper, lower = edges[above, k], edges[1 - above, k]
        for x in range(count):
            u, v = us[x], vs[x]
            upper_left = (ONE - u) * (ONE - v) * profile(upper, x, u, v)
            upper_right = u * (ONE - v) * profile(upper, x + 1, u - ONE, v)
            lower_left = (ONE - u) * v * profile(lower, x, u, v - ONE)
            lower_right = u * v * profile(lower, x + 1, u - ONE, v - ONE)
            for c in range(len(channels)):
                i = CONTRAST + c
                rise = upper[i, x] * upper_left + upper[i, x + 1] * upper_right
                line[c, x] += rise + lower[i, x] * lower_left + lower[i, x + 1] * lower_right


@kernel
def draw(
    colour: ndarray, geometry: ndarray, rows: ndarray, columns: ndarray, blur: float32, channels: tuple
) -> ndarray:
    """A cell lies between four facets. Vectors run along cells, so that facets are read in order and never
    gathered: phase n is the n-th output column of every cell."""
    out = np.empty((len(channels), len(rows), len(columns)), float32)
    base = np.zeros((2, 3, BLOCK + LANES), float32)
    edges = np.zeros((2, len(geometry), CONTRAST + 3, BLOCK + LANES), float32)
    slot, down = np.empty(len(columns), np.uint32), np.empty(BLOCK, float32)
    first = 0
    while first < len(columns):
        start = int(columns[first])
        end = first
        phases = 0
        phase = 0
        while end < len(columns) and int(columns[end]) < start + BLOCK:
            phase = phase + 1 if end > first and int(columns[end]) == int(columns[end - 1]) else 0
            slot[end] = 3 * BLOCK * phase + int(columns[end]) - start
            phases, end = max(phases, phase + 1), end + 1
        cells = int(columns[end - 1]) - start + 1
        count = (cells + LANES - 1) // LANES * LANES
        across, lines = np.zeros((phases, 3, BLOCK), float32), np.empty((phases, 3, BLOCK), float32)
        for x in range(first, end):
            across.reshape(-1)[slot[x]] = columns[x] - int(columns[x])
        values = lines.reshape(-1)
        slots = slot[first:end]
        held = -2
        for y in range(len(rows)):
            row = int(rows[y])
            down[:] = rows[y] - row
            for needed in range(max(row, held + 2), row + 2):  # adjacent rows differ in parity, which picks the slot
                prepare(colour, geometry, needed, start, cells + 1, blur, base[needed % 2], edges[needed % 2])
            held = row
            for phase in range(phases):
                shade(base, edges, row % 2, across[phase, 0], down, count, lines[phase], channels)
            for c in range(len(channels)):
                pixels, channel = out[c, y, first:end], values[BLOCK * c :]
                for x in range(len(slots)):
                    pixels[x] = channel[slots[x]]
        first = end
    return out


@inlined
def interleaved(
    colour: ndarray, geometry: ndarray, left: int, top: int, right: int, bottom: int, blur: float32
) -> ndarray:
    """(H, rows of a prepared edge and then the base, W, 4 edges)."""
    count, width = colour.shape[1], right - left
    out = np.zeros((bottom - top, CONTRAST + 2 * count, width, EDGES), float32)
    base, edges = np.empty((count, width), float32), np.empty((len(geometry), CONTRAST + count, width), float32)
    for y in range(top, bottom):
        prepare(colour, geometry, y, left, width, blur, base, edges)
        for i in range(out.shape[1]):
            line = out[y - top, i].reshape(-1)
            for k in range(len(geometry) if i < CONTRAST + count else EDGES):
                row = edges[k, i] if i < CONTRAST + count else base[i - CONTRAST - count]
                for x in range(width):
                    line[EDGES * x + k] = row[x]
    return out


@kernel
def draw_scattered(
    colour: ndarray, geometry: ndarray, rows: ndarray, columns: ndarray, blur: float32, channels: tuple
) -> ndarray:
    """`draw` for places that form no lattice. One vector holds the four edges of each of a place's four facets."""
    out = np.empty((len(channels), 1, len(rows)), float32)
    left, top, right, bottom = colour.shape[3], colour.shape[2], 0, 0
    for n in range(len(rows)):
        column, row = int(columns[n]), int(rows[n])
        left, top, right, bottom = min(left, column), min(top, row), max(right, column + 2), max(bottom, row + 2)
    facets = interleaved(colour, geometry, left, top, max(right, left), max(bottom, top), blur)
    field, line = facets.shape[2] * EDGES, facets.shape[1] * facets.shape[2] * EDGES
    flat, is_right, is_lower = facets.reshape(-1), load(CORNERS, 0), load(CORNERS, LANES)
    for n in range(len(rows)):
        column, row = int(columns[n]), int(rows[n])
        dx, dy = columns[n] - float32(column) - is_right, rows[n] - float32(row) - is_lower
        share = (ONE - max(dx, 0 - dx)) * (ONE - max(dy, 0 - dy))
        at = (row - top) * line + (column - left) * EDGES
        rise = erf(
            around(flat, at + OFFSET * field, line)
            + around(flat, at + GX * field, line) * dx
            + around(flat, at + GY * field, line) * dy
        )
        for c in range(len(channels)):
            contrast, base = at + (CONTRAST + c) * field, at + (CONTRAST + len(channels) + c) * field
            first = flat[np.uintp(base)]  # taken out, so that a flat picture stays exact
            value = around(flat, contrast, line) * rise + (around(flat, base, line) - first) * (1 / EDGES)
            out[c, 0, n] = first + total(share * value)
    return out


@inlined
def around(flat: ndarray, at: int, line: int) -> Vector:
    return load_halves(flat, at, at + line)
