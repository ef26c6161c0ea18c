"""AVIF. libvips has the stills, at their full depth, and Pillow the sequences."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from bei_studio.files import colour
from bei_studio.files.adapters import Frames, from_pillow, from_vips, load, unpremultiplied
from bei_studio.files.containers import boxes, check_whole, find
from bei_studio.files.encoders import Encoding, Frame, save_in_container, save_sequence

EDITS = (b"moov", b"trak", b"edts", b"elst")
SRGB_CODES = (1, 13, 1)
HIGH_DEPTH = 0x40  # in the third byte of AV1's configuration


def read(path: Path) -> Frames:
    data = path.read_bytes()
    check_whole(data)
    file = memoryview(data)
    if find(file, b"moov"):
        from PIL.AvifImagePlugin import AvifImageFile

        with AvifImageFile(path) as sequence:
            frames = from_pillow(sequence, lossless=False)
        is_deep = any(box[2] & HIGH_DEPTH for box in find(file, b"meta", b"iprp", b"ipco", b"av1C"))
        return [
            replace(frame, loops=plays(file), notes=("Its frames were read at 8 bits.",) * is_deep) for frame in frames
        ]
    image = load(path, "heif")
    references = {name for box in find(file, b"meta", b"iref") for name, _ in boxes(box[4:])}
    if b"dimg" in references:  # libheif leaves a grid's bad tiles green, where libavif refuses them
        import imagecodecs

        imagecodecs.avif_decode(data)
    primaries, transfer, matrix = colour_codes(file)
    picture = from_vips(image, lossless=matrix == 0)  # only lossless files bother to keep RGB as it is
    pixels = picture.pixels
    if pixels.dtype == np.uint16:  # libvips shifts the bits up, which leaves white short of white
        pixels |= pixels >> image.get("bits-per-sample")
    if b"prem" in references and image.hasalpha():
        pixels = unpremultiplied(pixels)
    return [replace(picture, pixels=pixels, profile=picture.profile or colour.nclx_profile(primaries, transfer))]


def colour_codes(file: memoryview) -> tuple[int, ...]:
    """Primaries, transfer and matrix, of the first item that states them."""
    stated = (box for box in find(file, b"meta", b"iprp", b"ipco", b"colr") if box[:4] == b"nclx" and len(box) > 9)
    return next((struct.unpack(">3H", box[4:10]) for box in stated), SRGB_CODES)


def duration_field(box: memoryview, narrow_place: int, wide_place: int) -> memoryview:
    """A box's version says whether its times have 32 or 64 bits."""
    return box[wide_place : wide_place + 8] if box[0] else box[narrow_place : narrow_place + 4]


def plays(file: memoryview) -> int:
    """An edit list that repeats does so until its track ends. 0 is forever."""
    for edits, track in zip(find(file, *EDITS), find(file, b"moov", b"trak", b"tkhd"), strict=False):
        once, whole = int.from_bytes(duration_field(edits, 8, 8)), int.from_bytes(duration_field(track, 20, 28))
        if not edits[3] & 1:
            return 1
        count = -(-whole // once) if once else 0
        return count if whole < 2**32 - 1 and count < 2**16 else 0
    return 0


def set_plays(file: memoryview, count: int) -> None:
    """Pillow always writes a sequence that repeats forever."""
    lengths = [duration_field(box, 16, 24) for box in find(file, b"moov", b"mvhd")]
    lengths += [duration_field(box, 20, 28) for box in find(file, b"moov", b"trak", b"tkhd")]
    for edits in find(file, *EDITS):
        edits[3] = count > 1
        for length in lengths:
            length[:] = (count * int.from_bytes(duration_field(edits, 8, 8))).to_bytes(len(length))


def write(path: Path, frames: Iterator[Frame], encoding: Encoding) -> None:
    first, quality = next(frames), encoding.quality
    if encoding.count == 1:
        depth = 12 if first.raster.dtype == np.uint16 else 8
        coding = {"compression": "av1", "effort": 1, "subsample_mode": "off", "bitdepth": depth}
        save_in_container(path, "heif", first, encoding, {"Q": quality or 100, "lossless": not quality, **coding})
        return
    save_sequence(path, "AVIF", first, frames, encoding, quality=quality or 100, subsampling="4:4:4")
    if first.like.loops:
        data = bytearray(path.read_bytes())
        set_plays(memoryview(data), first.like.loops)
        path.write_bytes(data)
