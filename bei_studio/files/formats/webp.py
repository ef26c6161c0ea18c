"""WebP."""

from collections.abc import Iterator
from pathlib import Path

from bei_studio.files.adapters import Frames, animation
from bei_studio.files.encoders import Encoding, Frame, save_in_container, save_sequence


def read(path: Path) -> Frames:
    return animation(path, "webp", lossless=b"VP8 " not in chunk_names(path.read_bytes()[12:]))


def chunk_names(data: bytes) -> Iterator[bytes]:
    at = 0
    while at + 8 <= len(data):
        name = data[at : at + 4]
        size = int.from_bytes(data[at + 4 : at + 8], "little")
        yield name
        at += 24 if name == b"ANMF" else 8 + size + size % 2  # a frame holds chunks of its own


def write(path: Path, frames: Iterator[Frame], encoding: Encoding) -> None:
    effort_or_quality, lossless = encoding.quality or 20, not encoding.quality
    if encoding.count > 1:
        save_sequence(
            path, "WebP", next(frames), frames, encoding, quality=effort_or_quality, lossless=lossless, exact=True
        )
    else:
        options = {"Q": effort_or_quality, "lossless": lossless, "exact": True, "effort": 2, "smart_subsample": True}
        save_in_container(path, "webp", next(frames), encoding, options)
