"""The boxes that AVIF, HEIC, JPEG XL and JPEG 2000 files are made of (ISO 14496-12)."""

from collections.abc import Iterator

from bei_studio.files.formats import Damaged

VITAL = (b"meta", b"moov", b"mdat", b"jxlc", b"jxlp", b"jp2c")


def boxes(data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    """The name and content of each. Rubbish after the last is passed over."""
    while len(data) >= 8:
        size, name, start = int.from_bytes(data[:4]) or len(data), bytes(data[4:8]), 8
        if size == 1:
            size, start = int.from_bytes(data[8:16]), 16
        if not start <= size <= len(data):
            if name in VITAL:
                raise Damaged("it ends before its pixels do")
            return
        yield name, data[start:size]
        data = data[size:]


def find(data: memoryview, *path: bytes) -> list[memoryview]:
    """The contents of the boxes that these names lead to."""
    found = [data]
    for wanted in path:
        found = [content for outer in found for name, content in boxes(outer) if name == wanted]
        if wanted == b"meta":  # a version and flags come before its boxes
            found = [content[4:] for content in found]
    return found


def check_whole(data: bytes) -> None:
    """libheif leaves the tiles that it finds no data for blank."""
    list(boxes(memoryview(data)))
