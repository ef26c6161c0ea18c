"""JPEG XL. imagecodecs keeps the depth and the frames; the `jxl` extra has the profile."""

import io
from pathlib import Path
from typing import NamedTuple

import imagecodecs
import numpy as np
import pillow_jxl
from numpy import ndarray

from bei_studio.files import colour, vips
from bei_studio.files.adapters import Frames, widened
from bei_studio.files.containers import boxes
from bei_studio.files.formats import Damaged, jpeg
from bei_studio.files.limits import check_input
from bei_studio.files.metadata import present
from bei_studio.files.picture import Picture
from bei_studio.imaging.pixels import colour_channels, converted

SIGNATURE = b"\xff\x0a"
RATIOS = (1, 1.2, 4 / 3, 1.5, 16 / 9, 1.25, 2)
LINEAR_GREY = 188  # what a linear 128 is in sRGB


class Header(NamedTuple):
    width: int
    height: int
    depth: int  # the bits of an integer sample
    depth_place: int | None  # of the two bits that choose it, after the signature


def read(path: Path) -> Frames:
    data = path.read_bytes()
    listed = [(b"jxlc", memoryview(data))] if data.startswith(SIGNATURE) else list(boxes(memoryview(data)))
    stream = b"".join(box[4 * (name == b"jxlp") :] for name, box in listed if name in (b"jxlc", b"jxlp"))
    header = header_of(stream)
    check_input(header.width, header.height)
    try:
        is_jpeg, info, inner, profile, _ = pillow_jxl.Decoder()(data)
    except RuntimeError as error:
        raise Damaged(str(error)) from error
    if is_jpeg:
        return [jpeg.from_bytes(bytes(inner))]
    pixels, profile = decoded(stream, header.depth), bytes(profile) or None
    has_channels = info.num_channels > 1 or info.has_alpha_channel
    pixels = pixels.reshape(-1, info.height, info.width, pixels.shape[-1] if has_channels else 1)
    is_shallow = pixels.dtype == np.uint8 and profile and is_linear(profile)
    if is_shallow and profile and (light := deeper(stream, header, pixels)) is not None:
        pixels, profile = np.stack([as_srgb(frame, profile) for frame in light]), None
    contents = dict(unpacked(name, bytes(box)) for name, box in listed if name in (b"Exif", b"xml ", b"brob"))
    exif = contents.get(b"Exif", b"")
    metadata = present({"exif": exif[4 + int.from_bytes(exif[:4]) :], "xmp": contents.get(b"xml ", b"")})
    return [Picture(frame if has_channels else frame[..., 0], profile, None, metadata) for frame in pixels]


def unpacked(name: bytes, content: bytes) -> tuple[bytes, bytes]:
    return (content[:4], bytes(imagecodecs.brotli_decode(content[4:]))) if name == b"brob" else (name, content)


def decoded(stream: bytes, depth: int) -> ndarray:
    pixels = imagecodecs.jpegxl_decode(stream)
    return widened(pixels, 2**depth - 1) if pixels.dtype.kind == "u" and depth <= 16 else pixels


def is_linear(profile: bytes) -> bool:
    grey = np.full((1, 1, 3 if colour.describes(profile, 3) else 1), 128, np.uint8)
    return abs(colour.to_srgb(vips.from_array(grey), profile).avg() - LINEAR_GREY) < 2


def deeper(stream: bytes, header: Header, shallow: ndarray) -> ndarray | None:
    """The same linear light at 12 bits, if the file is lossy.

    libjxl gives linear light where it cannot convert to a file's profile, and at 8 bits that ruins the shadows. Both
    libraries ask it for the depth that the header states, which for a lossy file is only advice.
    """
    if header.depth != 8 or header.depth_place is None:
        return None
    patched, (byte, bit) = bytearray(stream), divmod(header.depth_place + 1, 8)
    patched[len(SIGNATURE) + byte] |= 1 << bit
    try:
        light = decoded(bytes(patched), 12).reshape(shallow.shape)
    except imagecodecs.JpegxlError:
        return None
    return light if abs(converted(light, np.uint8).astype(np.int16) - shallow).max() <= 2 else None


def as_srgb(light: ndarray, profile: bytes) -> ndarray:
    count = colour_channels(light.shape[2])
    coded = vips.to_array(colour.to_srgb(vips.from_array(light[..., :count]), profile))[..., :count]
    return converted(np.dstack([coded, light[..., count:]]), np.uint8)


def header_of(stream: bytes) -> Header:
    """The start of the header (ISO 18181-1). No library reads it without decoding the whole picture."""
    header = stream[len(SIGNATURE) :][:64]
    bits = io.StringIO(f"{int.from_bytes(header, 'little'):0512b}"[::-1])

    def take(*widths: int) -> int:
        """A field of one width, or of one of four that its first two bits choose from."""
        width = widths[take(2)] if len(widths) > 1 else widths[0]
        return int(bits.read(width)[::-1] or "0", 2)

    def size() -> tuple[int, int]:
        unit, widths = (8, [5]) if take(1) else (1, [9, 13, 18, 30])
        height = unit * (take(*widths) + 1)
        ratio = take(3)
        return (int(height * RATIOS[ratio - 1]) if ratio else unit * (take(*widths) + 1)), height

    width, height = size()
    if take(1):  # everything has its default
        return Header(width, height, 8, None)
    if take(1):  # the optional fields: orientation, display size, preview, animation
        take(3)
        if take(1):
            size()
        if take(1):
            widths = (0, 0, 5, 9) if take(1) else (6, 8, 10, 12)
            take(*widths)
            if not take(3):
                take(*widths)
        if take(1):
            for field in ((0, 0, 10, 30), (0, 0, 8, 10), (0, 3, 16, 32), (1,)):
                take(*field)
    take(1)  # whether samples are floats
    place, choice = bits.tell(), take(2)
    return Header(width, height, take(6) + 1 if choice == 3 else 8 + 2 * choice, place)
