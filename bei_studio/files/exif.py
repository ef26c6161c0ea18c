"""EXIF as the bytes it was written in.

Pillow guesses each tag's type anew when it writes, turns all but ASCII into question marks, and moves the maker's
note, which then points at nothing. Here only the tags that have to change do.
"""

import io
import struct
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO, NamedTuple

from PIL.ExifTags import IFD, Base

PREFIX = b"Exif\0\0"
SHORT, LONG, RATIONAL, LONG8 = 3, 4, 5, 16
SIZES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4, 16: 8, 18: 8, 129: 1}
MOST_BYTES = 56_000  # of one tag; a larger one would not fit in a JPEG
INCHES, CENTIMETRES = 2, 3
RESOLUTION = (Base.XResolution, Base.YResolution, Base.ResolutionUnit)
# The tags of the first directory that describe the picture. The others describe how a file stores it.
DESCRIPTIVE = {
    *(Base.DocumentName, Base.ImageDescription, Base.Make, Base.Model, Base.PageName, Base.Software, Base.DateTime),
    *(Base.Artist, Base.HostComputer, Base.Copyright, Base.Rating, Base.RatingPercent, *RESOLUTION),
    *(Base.XPTitle, Base.XPComment, Base.XPAuthor, Base.XPKeywords, Base.XPSubject),
}
COUNTING_PIXELS = (0x9214, Base.SubjectLocation, Base.FocalPlaneXResolution, Base.FocalPlaneYResolution)


class Entry(NamedTuple):
    type: int
    data: bytes
    place: int = 0  # of the data, in the block that it came from


Directory = dict[int, Entry]


def layouts(order: str, big: bool) -> tuple[struct.Struct, struct.Struct]:
    """Of a directory's count and of its entries, in classic TIFF or BigTIFF."""
    return struct.Struct(order + ("Q" if big else "H")), struct.Struct(order + ("HHQ8s" if big else "HHI4s"))


def read_directory(file: BinaryIO, order: str, place: int, big: bool) -> Directory:
    """Entries that are damaged, or of an unknown type, are passed over."""
    head, form = layouts(order, big)
    file.seek(place)
    table = file.read(form.size * min(head.unpack(file.read(head.size).ljust(head.size, b"\0"))[0], 4096))
    entries = {}
    for tag, kind, count, data in form.iter_unpack(table[: len(table) // form.size * form.size]):
        size, at = SIZES.get(kind, 0) * count, 0
        if len(data) < size <= MOST_BYTES:
            at = file.seek(number(Entry(kind, data), order) % (1 << 62))
            data = file.read(size)
        if 0 < size <= len(data):
            entries[tag] = Entry(kind, data[:size], at)
    return entries


def number(entry: Entry, order: str) -> int:
    return int.from_bytes(entry.data, "little" if order == "<" else "big")


def write_directory(entries: Directory, order: str, place: int, big: bool = False) -> bytes:
    """For storing at `place`. An entry with a place of its own is expected to be there already."""
    head, form = layouts(order, big)
    room = 8 if big else 4
    table = head.pack(len(entries))
    values = b""
    for tag, (kind, data, at) in sorted(entries.items()):
        inline = data
        if len(data) > room:
            after_table = place + head.size + form.size * len(entries) + room
            inline = struct.pack(order + ("Q" if big else "I"), at or after_table + len(values))
            values += b"" if at else data + bytes(len(data) % 2)
        table += form.pack(tag, kind, len(data) // SIZES[kind], inline)
    return table + bytes(room) + values


def placeless(entries: Directory) -> Directory:
    return {tag: entry._replace(place=0) for tag, entry in entries.items()}


@dataclass
class Exif:
    """What describes the picture: no thumbnail, no orientation, nothing of how a file stored it."""

    order: str = "<"
    main: Directory = field(default_factory=dict)
    inner: dict[int, Directory] = field(default_factory=dict)  # the EXIF and GPS directories

    @classmethod
    def read(cls, file: BinaryIO) -> "Exif":
        """From a TIFF, or anything built like one. It is empty if there is none."""
        header = file.read(16).ljust(16, b"\0")
        if header[:2] not in (b"II", b"MM"):
            return cls()
        order = "<" if header[:2] == b"II" else ">"
        big = b"+" in header[2:4]
        first = read_directory(file, order, struct.unpack_from(order + ("8xq" if big else "4xI"), header)[0], big)
        exif = cls(order, {tag: entry for tag, entry in first.items() if tag in DESCRIPTIVE})
        for ifd in first.keys() & {IFD.Exif, IFD.GPSInfo}:
            entries = read_directory(file, order, number(first[ifd], order) % (1 << 62), big)
            exif.inner[ifd] = {tag: entry for tag, entry in entries.items() if tag != IFD.Interop}
        return exif

    @classmethod
    def of_file(cls, path: Path) -> "Exif":
        """A TIFF states its resolution in the same tags, and that is the file's, not metadata."""
        with path.open("rb") as file:
            exif = cls.read(file)
        exif.take_resolution()
        return exif

    @classmethod
    def of(cls, block: bytes) -> "Exif":
        return cls.read(io.BytesIO(block.removeprefix(PREFIX)))

    def entry(self, value: int | float | str) -> Entry:
        if isinstance(value, str):
            return Entry(2, value.encode() + b"\0")
        if isinstance(value, float):
            ratio = Fraction(value).limit_denominator(32_000).as_integer_ratio()
            return Entry(RATIONAL, struct.pack(self.order + "II", *ratio))
        kind, code = (SHORT, "H") if value < 65536 else (LONG, "I")
        return Entry(kind, struct.pack(self.order + code, value))

    def take_resolution(self) -> tuple[float, float] | None:
        """Remove it, and return it in pixels an inch."""
        across, down, unit = (self.main.pop(tag, None) for tag in RESOLUTION)
        if not (across and down and across.type == down.type == RATIONAL):
            return None
        per_inch = {INCHES: 1, CENTIMETRES: 2.54}.get(number(unit, self.order) if unit else INCHES, 0)
        a, b, c, d = struct.unpack(self.order + "4I", across.data[:8] + down.data[:8])
        if not (per_inch * a > b > 0 and per_inch * c > d > 0):
            return None
        return round(per_inch * a / b, 2), round(per_inch * c / d, 2)

    def resize(self, size: tuple[int, int], resolution: tuple[float, float] | None) -> None:
        self.take_resolution()
        if photo := self.inner.get(IFD.Exif):
            sides = {Base.ExifImageWidth: self.entry(size[0]), Base.ExifImageHeight: self.entry(size[1])}
            self.inner[IFD.Exif] = {tag: entry for tag, entry in photo.items() if tag not in COUNTING_PIXELS} | sides
        if resolution and (self.main or self.inner):
            values = float(resolution[0]), float(resolution[1]), INCHES
            self.main |= dict(zip(RESOLUTION, map(self.entry, values), strict=True))

    def drop_largest(self) -> None:
        places = [(entries, tag) for entries in (self.main, *self.inner.values()) for tag in entries]
        entries, tag = max(places, key=lambda place: len(place[0][place[1]].data))
        del entries[tag]

    def block(self) -> bytes:
        if not self.main and not self.inner:
            return b""
        body = bytes(8)
        main = placeless(self.main)
        inner = {ifd: placeless(entries) for ifd, entries in self.inner.items()}
        note = self.inner.get(IFD.Exif, {}).get(Base.MakerNote)
        if note and 8 <= note.place <= MOST_BYTES - len(note.data):  # it counts from the start of the block
            body = bytes(note.place) + note.data + bytes((note.place + len(note.data)) % 2)
            inner[IFD.Exif][Base.MakerNote] = note
        for ifd, entries in inner.items():
            main[ifd] = Entry(LONG, struct.pack(self.order + "I", len(body)))
            body += write_directory(entries, self.order, len(body))
        header = (b"II" if self.order == "<" else b"MM") + struct.pack(self.order + "HI", 42, len(body))
        return PREFIX + header + body[8:] + write_directory(main, self.order, len(body))
