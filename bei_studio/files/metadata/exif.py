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

from PIL.ExifTags import IFD, TAGS, Base, Interop

from bei_studio.files.metadata.placement import Placement

PREFIX = b"Exif\0\0"
SHORT, LONG, RATIONAL, UNDEFINED, LONG8 = 3, 4, 5, 7, 16
SIZES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4, 16: 8, 18: 8, 129: 1}
MOST_BYTES = 1 << 20  # of one tag; a longer one is taken for damage
LAST_NOTE_END = 56_000  # a maker's note that ends later cannot keep its place in a JPEG
INCHES, CENTIMETRES = 2, 3
RESOLUTION = (Base.XResolution, Base.YResolution, Base.ResolutionUnit)
# The tags of the first directory that describe the picture. The others describe how a file stores it.
DESCRIPTIVE = {
    *(Base.DocumentName, Base.ImageDescription, Base.Make, Base.Model, Base.PageName, Base.Software, Base.DateTime),
    *(Base.Artist, Base.HostComputer, Base.Copyright, Base.Rating, Base.RatingPercent, *RESOLUTION),
    *(Base.XPTitle, Base.XPComment, Base.XPAuthor, Base.XPKeywords, Base.XPSubject),
}
# Raws in the manner of TIFF/EP have these in the first directory, where others have them in the EXIF directory.
EXPOSURE = (Base.ExposureTime, Base.FNumber, Base.ISOSpeedRatings, Base.DateTimeOriginal, Base.FocalLength)
SUBJECT = (0x9214, 0xA214)  # a point, circle or rectangle, and a point
FOCAL_PLANE = (Base.FocalPlaneXResolution, Base.FocalPlaneYResolution)
UNCALIBRATED = 65535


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


def read_directory_at_start(block: bytes) -> Directory:
    """The first directory of a little-endian TIFF, whatever tags it has, but for pointers to others."""
    entries = read_directory(io.BytesIO(block), "<", int.from_bytes(block[4:8], "little"), big=False)
    return {tag: entry for tag, entry in entries.items() if tag != IFD.Interop}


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
    # These two are read, and never written.
    orientation: int = 1
    is_adobe_rgb: bool = False

    @classmethod
    def read(cls, file: BinaryIO) -> Exif:
        """From a TIFF, or anything built like one. It is empty if there is none."""
        header = file.read(16).ljust(16, b"\0")
        if header[:2] not in (b"II", b"MM"):
            return cls()
        order = "<" if header[:2] == b"II" else ">"
        big = b"+" in header[2:4]
        first = read_directory(file, order, struct.unpack_from(order + ("8xq" if big else "4xI"), header)[0], big)
        exif = cls(order, {tag: entry for tag, entry in first.items() if tag in DESCRIPTIVE})

        def pointed_at(entries: Directory, ifd: int) -> Directory:
            return (
                read_directory(file, order, number(entries.pop(ifd), order) % (1 << 62), big) if ifd in entries else {}
            )

        photo = {tag: first[tag] for tag in EXPOSURE if tag in first} | pointed_at(first, IFD.Exif)
        rules = pointed_at(photo, IFD.Interop).get(Interop.InteropIndex)
        exif.inner = {
            ifd: own for ifd, own in ((IFD.Exif, photo), (IFD.GPSInfo, pointed_at(first, IFD.GPSInfo))) if own
        }
        exif.orientation = next(iter(exif.shorts(first.get(Base.Orientation))), 1)
        space = exif.shorts(photo.get(Base.ColorSpace))  # some cameras write 2, which no standard has
        exif.is_adobe_rgb = space == (2,) or (space == (UNCALIBRATED,) and bool(rules and rules.data[:3] == b"R03"))
        return exif

    @classmethod
    def of_file(cls, path: Path) -> Exif:
        """A TIFF states its resolution in the same tags, and that is the file's, not metadata."""
        with path.open("rb") as file:
            exif = cls.read(file)
        exif.take_resolution()
        return exif

    @classmethod
    def of(cls, block: bytes) -> Exif:
        return cls.read(io.BytesIO(block.removeprefix(PREFIX)))

    def entry(self, value: int | float | str) -> Entry:
        if isinstance(value, str):
            return Entry(2, value.encode() + b"\0")
        if isinstance(value, float):
            ratio = (
                Fraction(min(value, 4e9))
                .limit_denominator(min(32_000, max(int(4e9 / (value + 1)), 1)))
                .as_integer_ratio()
            )
            return Entry(RATIONAL, struct.pack(self.order + "II", *ratio))
        kind, code = (SHORT, "H") if value < 65536 else (LONG, "I")
        return Entry(kind, struct.pack(self.order + code, value))

    def shorts(self, entry: Entry | None) -> tuple[int, ...]:
        if not entry or entry.type not in (SHORT, LONG):
            return ()
        return struct.unpack(
            f"{self.order}{len(entry.data) // SIZES[entry.type]}{'HI'[entry.type == LONG]}", entry.data
        )

    def ratio(self, entry: Entry | None) -> float:
        """0 if it is none."""
        above, below = struct.unpack_from(self.order + "2I", entry.data) if entry and entry.type == RATIONAL else (0, 0)
        return above / below if below else 0

    def take_resolution(self) -> tuple[float, float] | None:
        """Remove it, and return it in pixels an inch."""
        across, down, unit = (self.main.pop(tag, None) for tag in RESOLUTION)
        per_inch = {INCHES: 1, CENTIMETRES: 2.54}.get(number(unit, self.order) if unit else INCHES, 0)
        resolution = round(per_inch * self.ratio(across), 2), round(per_inch * self.ratio(down), 2)
        return resolution if min(resolution) > 1 else None

    def state_resolution(self, resolution: tuple[float, float] | None) -> None:
        self.take_resolution()
        if resolution and (self.main or self.inner):
            values = float(resolution[0]), float(resolution[1]), INCHES
            self.main |= dict(zip(RESOLUTION, map(self.entry, values), strict=True))

    def drop_largest(self) -> str:
        """Returns the tag's name."""
        places = [(entries, tag) for entries in (self.main, *self.inner.values()) for tag in entries]
        entries, tag = max(places, key=lambda place: len(place[0][place[1]].data))
        del entries[tag]
        return TAGS.get(tag, str(tag))

    def block(self) -> bytes:
        if not self.main and not self.inner:
            return b""
        body = bytes(8)
        main = placeless(self.main)
        inner = {ifd: placeless(entries) for ifd, entries in self.inner.items()}
        note = self.inner.get(IFD.Exif, {}).get(Base.MakerNote)
        if note and 8 <= note.place <= LAST_NOTE_END - len(note.data):  # it counts from the start of the block
            body = bytes(note.place) + note.data + bytes((note.place + len(note.data)) % 2)
            inner[IFD.Exif][Base.MakerNote] = note
        for ifd, entries in inner.items():
            main[ifd] = Entry(LONG, struct.pack(self.order + "I", len(body)))
            body += write_directory(entries, self.order, len(body))
        header = (b"II" if self.order == "<" else b"MM") + struct.pack(self.order + "HI", 42, len(body))
        return PREFIX + header + body[8:] + write_directory(main, self.order, len(body))


def moved(block: bytes, placement: Placement, notes: list[str]) -> bytes:
    exif = Exif.of(block)
    if photo := exif.inner.get(IFD.Exif):
        photo |= zip((Base.ExifImageWidth, Base.ExifImageHeight), map(exif.entry, placement.result), strict=True)
        across, down = (exif.ratio(photo.pop(tag, None)) for tag in FOCAL_PLANE)
        if across and down:
            photo |= zip(FOCAL_PLANE, map(exif.entry, placement.density(across, down)), strict=True)
        for tag in photo.keys() & SUBJECT:
            old = exif.shorts(photo.pop(tag))
            area = placement.area(*(old + old[2:3] + (0, 0))[:4]) if len(old) > 1 else None
            if area and max(area) < 65535:
                photo[tag] = Entry(SHORT, b"".join(exif.entry(round(value)).data for value in area[: len(old)]))
            else:
                notes.append("The subject that its EXIF marks has no place in the result, and was left out.")
    return exif.block()
