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
from bei_studio.scene.camera import Camera
from bei_studio.scene.places import Places

LANES = 16  # loops run over whole vectors, so that no pixel is left to a scalar tail that rounds differently
BLOCK = 9 * LANES  # cells worked on at once; their facets stay in the first-level cache
GX, GY, OFFSET, CONTRAST = range(4)  # rows of a prepared edge


@dataclass(frozen=True, eq=False)
class Facets:
    colour: ndarray  # (1 + K, C, H, W): the base, then a contrast per edge
    geometry: ndarray  # (K, 3, H, W): gx, gy, offset

    @property
    def nbytes(self) -> int:
        return self.colour.nbytes + self.geometry.nbytes

    def cut(self, box: Box) -> "Facets":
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


@kernel
def cut_planes(planes: ndarray, left: int, top: int, right: int, bottom: int) -> ndarray:
    groups, count, height, width = planes.shape
    out = np.empty((groups, count, bottom - top, right - left), float32)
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
    return out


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
def by_row(rows: ndarray, height: int) -> tuple[ndarray, ndarray]:
    """A counting sort: the places in the order of their row of cells, and where each row ends in that."""
    ends, order = np.zeros(height + 1, np.uint32), np.empty(len(rows), np.uint32)
    for n in range(len(rows)):
        ends[np.uint32(rows[n]) + 1] += 1
    for row in range(height):
        ends[row + 1] += ends[row]
    for n in range(len(rows)):
        own = np.uint32(rows[n])
        order[ends[own]] = n
        ends[own] += 1
    return order, ends


@kernel
def draw_scattered(
    colour: ndarray, geometry: ndarray, rows: ndarray, columns: ndarray, blur: float32, channels: tuple
) -> ndarray:
    """`draw` for places that form no lattice. Sorted into their cells, they take the same vectors: phase n is the
    n-th place in every cell."""
    out = np.empty((len(channels), 1, len(rows)), float32)
    base = np.zeros((2, 3, BLOCK + LANES), float32)
    edges = np.zeros((2, len(geometry), CONTRAST + 3, BLOCK + LANES), float32)
    order, ends = by_row(rows, colour.shape[2])
    slots, taken = np.empty(len(rows), np.uint32), np.zeros(colour.shape[3], np.uint32)
    at = lines = np.zeros((0, 0, 3, BLOCK), float32)
    for row in range(colour.shape[2]):
        own = order[ends[row - 1] if row else 0 : ends[row]]
        if not len(own):
            continue
        start, last = colour.shape[3], 0
        for n in own:
            start, last = min(start, int(columns[n])), max(last, int(columns[n]))
        blocks = (last - start) // BLOCK + 1
        taken[start : last + 1] = 0
        for i in range(len(own)):
            cell = np.uint32(columns[own[i]])
            slots[i] = taken[cell]
            taken[cell] += 1
        phases = int(taken[start : last + 1].max())
        if phases > at.shape[1] or blocks > len(at):
            shape = max(blocks, len(at)), max(phases, at.shape[1]), 3, BLOCK
            at, lines = np.zeros(shape, float32), np.empty(shape, float32)
        places, values = at.reshape(-1), lines.reshape(-1)
        for i in range(len(own)):
            column = columns[own[i]]
            cell = np.uint32(int(column) - start)
            slot = slots[i] = np.uint32((cell // BLOCK * at.shape[1] + slots[i]) * 3 * BLOCK + cell % BLOCK)
            places[slot], places[slot + BLOCK] = column - np.floor(column), rows[own[i]] - float32(row)
        for block in range(blocks):
            cells = min(last + 1 - start - block * BLOCK, BLOCK)
            for j in range(2):
                prepare(colour, geometry, row + j, start + block * BLOCK, cells + 1, blur, base[j], edges[j])
            for phase in range(phases):
                us, vs = at[block, phase, 0], at[block, phase, 1]
                shade(base, edges, 0, us, vs, (cells + LANES - 1) // LANES * LANES, lines[block, phase], channels)
        for c in range(len(channels)):
            pixels, channel = out[c, 0], values[BLOCK * c :]
            for i in range(len(own)):
                pixels[own[i]] = channel[slots[i]]
    return out
