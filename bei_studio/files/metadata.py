"""Keeping EXIF and XMP, less what a new size and an upright picture make stale."""

import re
import struct
import warnings
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

from PIL import ExifTags, Image
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from bei_studio.files.picture import Resolution

Tag, Ifd = ExifTags.Base, ExifTags.IFD
# The tags of the first directory that describe the picture. The others describe how a file stores it.
RESOLUTION = (Tag.XResolution, Tag.YResolution, Tag.ResolutionUnit)
DESCRIPTIVE = {
    *(Tag.DocumentName, Tag.ImageDescription, Tag.Make, Tag.Model, Tag.PageName, Tag.Software, Tag.DateTime),
    *(Tag.Artist, Tag.HostComputer, Tag.Copyright, Tag.Rating, Tag.RatingPercent),
    *RESOLUTION,
    *(Tag.XPTitle, Tag.XPComment, Tag.XPAuthor, Tag.XPKeywords, Tag.XPSubject),
}
STALE_XMP = (
    rb"(?:tiff:(?:Orientation|Image(?:Width|Length)|[XY]Resolution)|exif:Pixel[XY]Dimension|x[am]p:Thumbnails"
    rb"|G?Container:Directory|hdrgm:\w+|GCamera:(?:MotionPhoto|MicroVideo)\w*)"
)
Directories = dict[int, Any]  # tags by number; a directory within is a dict too


def storable(tags: Mapping[int, Any], group: int | None = None) -> Directories:
    """Cameras write the odd tag with the wrong type. Losing that one beats losing them all."""
    kept = {}
    for tag, value in tags.items():
        if isinstance(value, str) and not value.isascii():  # Pillow reads Latin-1 but writes only ASCII, or bytes
            value = value.encode("latin-1", "replace")
        directory = ImageFileDirectory_v2(group=group)
        try:
            directory[tag] = value
            directory.tobytes()
        except (struct.error, TypeError, ValueError, AttributeError, OverflowError):
            continue
        kept[tag] = value
    return kept


def descriptive_tags(exif: Image.Exif) -> Directories:
    tags = storable({tag: exif[tag] for tag in exif if tag in DESCRIPTIVE})
    for ifd in (Ifd.Exif, Ifd.GPSInfo):
        inner = {tag: value for tag, value in exif.get_ifd(ifd).items() if tag != Ifd.Interop}
        if inner:
            tags[ifd] = storable(inner, ifd)
    return tags


def exif_tags(block: bytes) -> Directories:
    exif = Image.Exif()
    try:
        with warnings.catch_warnings(action="ignore"):
            exif.load(block)
            return descriptive_tags(exif)
    except (SyntaxError, struct.error, OSError):  # not EXIF after all
        return {}


def exif_block(tags: Directories) -> bytes:
    exif = Image.Exif()
    exif.update(tags)
    return exif.tobytes() if tags else b""


def tiff_exif(path: Path) -> bytes:
    """The EXIF that a TIFF, or a raw built like one, keeps among its own tags."""
    exif = Image.Exif()
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            header = file.read(16)
            exif.bigtiff, exif.endian = b"+" in header[2:4], "<" if header.startswith(b"II") else ">"
            exif.load_from_fp(file, *struct.unpack_from(exif.endian + ("8xQ" if exif.bigtiff else "4xI"), header))
            return exif_block(without_resolution(descriptive_tags(exif)))
        except (SyntaxError, struct.error):
            return b""


def without_resolution(tags: Directories) -> Directories:
    return {tag: value for tag, value in tags.items() if tag not in RESOLUTION}


def exif_resolution(block: bytes) -> Resolution | None:
    """For the formats that have no other place for it."""
    across, down, unit = (exif_tags(block).get(tag) for tag in RESOLUTION)
    per_inch = {None: 1, 2: 1, 3: 2.54}.get(unit, 0)
    if not (
        isinstance(across, Real) and isinstance(down, Real) and float(across) * per_inch > 1 < float(down) * per_inch
    ):
        return None
    return round(float(across) * per_inch, 2), round(float(down) * per_inch, 2)


def fresh_tags(metadata: Mapping[str, bytes], size: tuple[int, int], resolution: Resolution | None) -> Directories:
    tags = without_resolution(exif_tags(metadata.get("exif", b"")))
    if Ifd.Exif in tags:
        stale = (Tag.SubjectLocation, 0xA214, Tag.FocalPlaneXResolution, Tag.FocalPlaneYResolution)  # all count pixels
        inner = {tag: value for tag, value in tags[Ifd.Exif].items() if tag not in stale}
        tags[Ifd.Exif] = inner | {Tag.ExifImageWidth: size[0], Tag.ExifImageHeight: size[1]}
    if tags and resolution:
        tags |= {Tag.XResolution: resolution[0], Tag.YResolution: resolution[1], Tag.ResolutionUnit: 2}
    return tags


def fresh_xmp(metadata: Mapping[str, bytes]) -> bytes:
    """XMP writes a property as an attribute or as an element."""
    xmp = re.sub(rb"\s" + STALE_XMP + rb"""\s*=\s*("[^"]*"|'[^']*')""", b"", metadata.get("xmp", b""))
    return re.sub(rb"<(" + STALE_XMP + rb")\b(?:[^>]*/>|.*?</\1>)", b"", xmp, flags=re.DOTALL)
