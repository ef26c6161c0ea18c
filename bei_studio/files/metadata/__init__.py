"""Keeping metadata true: what counts or locates pixels follows them, and what a format cannot hold is named.

The functions here add what the user should be told to the list `notes`.
"""

from collections.abc import Mapping

from PIL.ExifTags import IFD, Base

from bei_studio.files.formats import JPEG, PNG, TIFF, Format
from bei_studio.files.metadata import exif, geotiff, imagej, iptc, ome, xmp
from bei_studio.files.metadata.exif import UNDEFINED, Entry, Exif
from bei_studio.files.metadata.placement import TURNS, Pair, Placement, Size

Metadata = Mapping[str, bytes]
TEXT = "text:"  # before the keyword of a PNG's text
MOST_EXIF = 65_533  # bytes, in a JPEG's segment and for libexif
MOVERS = {"exif": exif.moved, "xmp": xmp.moved, "geotiff": geotiff.moved, "imagej": imagej.moved, "ome": ome.moved}
HOLDERS = {
    "iptc": ("IPTC", (JPEG, TIFF)),
    "geotiff": ("place on the map", (TIFF,)),
    "imagej": ("ImageJ calibration", (TIFF,)),
    "ome": ("OME description", (TIFF,)),
}


def present(metadata: Metadata) -> dict[str, bytes]:
    return {key: data for key, data in metadata.items() if data}


def moved(metadata: Metadata, placement: Placement, notes: list[str]) -> dict[str, bytes]:
    followed = {key: MOVERS[key](data, placement, notes) for key, data in present(metadata).items() if key in MOVERS}
    return present({**metadata, **followed})


def turned_upright(metadata: Metadata, orientation: int, upright: Size, notes: list[str]) -> Metadata:
    """A file's metadata locates things in the picture as it is stored."""
    return moved(metadata, Placement.turning(orientation, upright), notes) if orientation in TURNS else metadata


def fitted(metadata: Metadata, format: Format, resolution: Pair | None, notes: list[str]) -> dict[str, bytes]:
    """What `format` can hold of metadata that has been `moved`."""
    held = present({**metadata, "iptc": iptc.records(metadata.get("iptc", b""))})
    for key, (name, formats) in HOLDERS.items():
        if format not in formats and key in held:
            del held[key]
            notes.append(f"Its {name} was left out, since {format.name} has no place for it; TIFF has.")
    if resolution and imagej.pair(imagej.fields_of(held.get("imagej", b"")), imagej.DENSITY):
        notes.append("The resolution has replaced its ImageJ calibration.")
    tags = Exif.of(held.get("exif", b""))
    keys = [key for key in held if key.startswith(TEXT) and format is not PNG]
    if texts := {key.removeprefix(TEXT): held.pop(key).decode(errors="replace") for key in keys}:
        held["xmp"] = xmp.with_texts(held.get("xmp", b""), texts)
    if 0 < len(prompt := texts.get("parameters", "")) < MOST_EXIF // 8:  # image generators look for it here
        comment = b"UNICODE\0" + prompt.encode("utf-16-le" if tags.order == "<" else "utf-16-be")
        tags.inner.setdefault(IFD.Exif, {}).setdefault(Base.UserComment, Entry(UNDEFINED, comment))
    tags.state_resolution(resolution)
    while format not in (PNG, TIFF) and len(tags.block()) > MOST_EXIF:
        notes.append(f"The EXIF tag {tags.drop_largest()} is too long for {format.name}, and was left out.")
    return present(held | {"exif": tags.block()})
