"""Keeping metadata, less what a new size and an upright picture make stale."""

import re
from collections.abc import Mapping

from bei_studio.files.exif import Exif
from bei_studio.files.picture import Resolution

MOST_EXIF = 65_533  # bytes, in a JPEG's segment
STALE_XMP = (
    rb"(?:tiff:(?:Orientation|Image(?:Width|Length)|[XY]Resolution)|exif:Pixel[XY]Dimension|x[am]p:Thumbnails"
    rb"|G?Container:Directory|hdrgm:\w+|GCamera:(?:MotionPhoto|MicroVideo)\w*)"
)


def refreshed(metadata: Mapping[str, bytes], size: tuple[int, int], resolution: Resolution | None) -> dict[str, bytes]:
    exif = Exif.of(metadata.get("exif", b""))
    exif.resize(size, resolution)
    while len(exif.block()) > MOST_EXIF:
        exif.drop_largest()
    fresh = {**metadata, "exif": exif.block(), "xmp": fresh_xmp(metadata), "iptc": fresh_iptc(metadata)}
    return {key: data for key, data in fresh.items() if data}


def fresh_iptc(metadata: Mapping[str, bytes]) -> bytes:
    """A JPEG keeps IPTC among Photoshop's resources, beside a thumbnail and a resolution that are now wrong."""
    block = metadata.get("iptc", b"")
    head = b"Photoshop 3.0\0"
    found = re.search(rb"8BIM\x04\x04\0\0(.{4})", block, re.DOTALL)
    records = block[found.end() :][: int.from_bytes(found[1])] if found else block * block.startswith(b"\x1c")
    return head + b"8BIM\x04\x04\0\0" + len(records).to_bytes(4) + records + bytes(len(records) % 2) if records else b""


def fresh_xmp(metadata: Mapping[str, bytes]) -> bytes:
    """XMP writes a property as an attribute or as an element."""
    xmp = re.sub(rb"\s" + STALE_XMP + rb"""\s*=\s*("[^"]*"|'[^']*')""", b"", metadata.get("xmp", b""))
    return re.sub(rb"<(" + STALE_XMP + rb")\b(?:[^>]*/>|.*?</\1>)", b"", xmp, flags=re.DOTALL)
