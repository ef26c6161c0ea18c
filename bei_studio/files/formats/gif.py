"""GIF."""

from pathlib import Path

from bei_studio.files.adapters import Frames, animation
from bei_studio.files.formats import Damaged

EXTENSION, IMAGE = b"!", b","


def read(path: Path) -> Frames:
    check_whole(path.read_bytes())
    return animation(path, "gif", lossless=True, fail_on="warning")


def check_whole(data: bytes) -> None:
    """However strict it is told to be, libvips shows the frames before a cut and says nothing."""

    def palette_bytes(flags_place: int) -> int:
        flags = int.from_bytes(data[flags_place : flags_place + 1])
        return 6 << (flags & 7) if flags & 128 else 0

    at = 13 + palette_bytes(10)
    while (kind := data[at : at + 1]) in (EXTENSION, IMAGE):
        at += 2 if kind == EXTENSION else 11 + palette_bytes(at + 9)
        while at < len(data) and data[at]:
            at += data[at] + 1
        at += 1
        if at > len(data):
            raise Damaged("it ends in the middle of a frame")
