"""What a DNG says of its samples and rawpy does not tell: lens shading, and black levels in larger blocks."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import rawpy
import tifffile
from numpy import float32, ndarray

from bei_studio.files.formats import Damaged
from bei_studio.files.raw import NO_SHADING

ACTIVE_AREA, ON_THE_MOSAIC, ON_THE_COLOURS = 50829, 51009, 51022
BLACK_BLOCK, BLACK_LEVEL = 50713, 50714
GAIN_MAP, OPTIONAL = 9, 1
GAIN_MAP_HEAD = struct.Struct(">10I4dI")
NOT_APPLIED = "The DNG asks for lens or sensor corrections that were not applied."


class Corrections(NamedTuple):
    shading: ndarray = NO_SHADING  # a gain for each of LibRaw's visible samples
    more_black: ndarray = np.zeros((2, 2), float32)  # a block that repeats, to add to the levels that rawpy gives
    notes: tuple[str, ...] = ()


def opcodes(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    """The number, flags and parameters of each correction in a list (DNG 1.4, chapter 7)."""
    at = 4
    while at + 16 <= len(data):
        number, _, flags, length = struct.unpack_from(">4I", data, at)
        yield number, flags, data[at + 16 : at + 16 + length]
        at += 16 + length


def corrections_of(path: Path, raw: rawpy.RawPy, is_bayer: bool) -> Corrections:
    with tifffile.TiffFile(path) as file:
        pages: list[Any] = [file.pages.first, *(file.pages.first.pages or ())]
        page = next((page for page in pages if not page.subfiletype), pages[0])
        lists = {tag: page.tags.valueof(tag, b"") for tag in (ON_THE_MOSAIC, ON_THE_COLOURS)}
        top, left, bottom, right = map(int, page.tags.valueof(ACTIVE_AREA, (0, 0, page.imagelength, page.imagewidth)))
        y, x = raw.sizes.top_margin - top, raw.sizes.left_margin - left  # LibRaw may start a sample further in
        more_black = np.roll(uneven_black(page), (-y, -x), (0, 1))
    asked = [(tag, *opcode) for tag, data in lists.items() for opcode in opcodes(bytes(data))]
    maps = [(tag, body) for tag, number, _, body in asked if number == GAIN_MAP and is_bayer]
    is_more = any(not flags & OPTIONAL and (number != GAIN_MAP or not is_bayer) for _, number, flags, _ in asked)
    if not maps:
        return Corrections(NO_SHADING, more_black, (NOT_APPLIED,) * is_more)
    gains = np.ones((bottom - top, right - left), float32)
    colours = np.roll(raw.raw_colors_visible[:2, :2], (y, x), (0, 1))
    for tag, body in maps:
        apply_map(gains, body, np.where(colours == 3, 1, colours) if tag == ON_THE_COLOURS else np.zeros((2, 2), int))
    rows, columns = np.arange(raw.sizes.height) + y, np.arange(raw.sizes.width) + x
    shading = gains.take(rows, 0, mode="clip").take(columns, 1, mode="clip")
    return Corrections(shading, more_black, (NOT_APPLIED,) * is_more)


def uneven_black(page: Any) -> ndarray:
    """Of black levels that repeat in a block over 2×2, rawpy gives only the lowest. These are the rest."""
    shape, tag = page.tags.valueof(BLACK_BLOCK, (1, 1)), page.tags.get(BLACK_LEVEL)
    levels: ndarray = np.ravel(tag.value if tag else 0).astype(float32)
    if tag and tag.dtype == tifffile.DATATYPE.RATIONAL:
        levels = levels[::2] / np.maximum(levels[1::2], 1)
    if max(shape) <= 2 or levels.size != np.prod(shape):
        return Corrections().more_black
    return np.tile((levels - levels.min()).reshape(shape), 1 + np.mod(shape, 2))  # even, like the colours' block


def apply_map(gains: ndarray, body: bytes, planes: ndarray) -> None:
    """`planes` says which plane each sample of a 2×2 block belongs to."""
    head = GAIN_MAP_HEAD.unpack(body[: GAIN_MAP_HEAD.size].ljust(GAIN_MAP_HEAD.size, b"\0"))
    top, left, bottom, right, first_plane, plane_count, row_pitch, column_pitch, *shape = head[:10]
    shape, spacing, origin = [*shape, head[14]], head[10:12], head[12:14]
    count = shape[0] * shape[1] * shape[2]
    if not (count and row_pitch and column_pitch) or len(body) < GAIN_MAP_HEAD.size + 4 * count:
        raise Damaged("its lens-shading map is incomplete")
    table = np.frombuffer(body, ">f4", count, GAIN_MAP_HEAD.size).reshape(shape)
    if not np.isfinite(table).all():
        raise Damaged("its lens-shading map holds gains that are no numbers")
    rows = np.arange(top, min(bottom, gains.shape[0]), row_pitch)
    columns = np.arange(left, min(right, gains.shape[1]), column_pitch)

    def weights(places: ndarray, axis: int) -> ndarray:
        """Of the map's points for each place, to interpolate linearly."""
        at = ((places + 0.5) / gains.shape[axis] - origin[axis]) / (spacing[axis] or 1)
        return np.maximum(1 - abs(at.clip(0, shape[axis] - 1)[:, None] - np.arange(shape[axis])), 0).astype(float32)

    for (y, x), plane in np.ndenumerate(planes):
        if first_plane <= plane < first_plane + plane_count:
            own_rows, own_columns = rows[rows % 2 == y], columns[columns % 2 == x]
            points = table[..., min(plane - first_plane, shape[2] - 1)].astype(float32)
            gains[np.ix_(own_rows, own_columns)] *= weights(own_rows, 0) @ points @ weights(own_columns, 1).T
