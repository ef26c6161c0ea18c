"""PNG. libvips has the pixels; it passes over or garbles gamma, colour codes, resolution, late EXIF and text."""

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL.PngImagePlugin import PngImageFile, PngInfo, putchunk

from bei_studio.files import colour, vips
from bei_studio.files.adapters import Frames, from_pillow, from_vips, load, stated
from bei_studio.files.encoders import Encoding, Frame, prepared, save_sequence, save_still
from bei_studio.files.metadata import TEXT, exif, present
from bei_studio.files.picture import Picture

HEAD = 33  # bytes of the signature and the IHDR chunk, which must come first
MOST_TEXT = 1 << 26
TEXTS = (b"tEXt", b"zTXt", b"iTXt")
UP_FILTER = 0x20  # nearly the smallest, and far the fastest


def read(path: Path) -> Frames:
    image = load(path, "png", unlimited=True).copy()
    listed = list(side_chunks(path))
    chunks = dict(listed)
    metadata: dict[str, bytes] = {}
    for name, data in listed:
        with suppress(zlib.error, ValueError):  # a damaged text does the picture no harm
            metadata |= [text_entry(name, data)] if name in TEXTS else []
    if block := chunks.get(b"eXIf") or metadata.get("exif"):  # libvips then takes the orientation from it
        image.set_type(vips.BLOB, "exif-data", exif.PREFIX + block.removeprefix(exif.PREFIX))
        metadata["exif"] = block
    if b"acTL" in chunks:
        with PngImageFile(path) as animated:
            first, *more = from_pillow(animated, lossless=True)
        first = replace(first, notes=("Its frames were read at 8 bits.",) * (image.format == "ushort"))
    else:
        first, more = from_vips(image, lossless=True), []
    resolution = first.resolution if block else None
    if len(density := chunks.get(b"pHYs", b"")) == 9 and density[8] == 1:  # in pixels a metre
        turned = exif.Exif.of(block or b"").orientation in (5, 6, 7, 8)
        resolution = stated(np.frombuffer(density[:8], ">u4")[:: -1 if turned else 1] * 0.0254)
    profile = profile_of(chunks, first.profile, is_grey=image.bands < 3)
    first = replace(first, metadata=present({**first.metadata, **metadata}))
    return [replace(frame, profile=profile, resolution=resolution) for frame in (first, *more)]


def profile_of(chunks: dict[bytes, bytes], embedded: bytes | None, is_grey: bool) -> bytes | None:
    """Colour codes come before a profile, and that before gamma and primaries."""
    codes = chunks.get(b"cICP", b"")
    if len(codes) == 4 and not is_grey and not (embedded and colour.codes_in(embedded) == codes):
        return colour.nclx_profile(codes[0], codes[1])
    if embedded or b"sRGB" in chunks:
        return embedded
    gamma, primaries = chunks.get(b"gAMA", b""), chunks.get(b"cHRM", b"")
    chromaticities = (np.frombuffer(primaries, ">u4") / 1e5).tolist() if len(primaries) == 32 else None
    return colour.png_profile(int.from_bytes(gamma[:4]) / 1e5, chromaticities, is_grey)


def side_chunks(path: Path) -> Iterator[tuple[bytes, bytes]]:
    """The name and data of each sound chunk that holds no pixels."""
    with path.open("rb") as file:
        file.seek(HEAD)
        while len(head := file.read(8)) == 8 and head[4:] != b"IEND":
            length, name = struct.unpack(">I4s", head)
            if name in (b"IDAT", b"fdAT"):
                file.seek(length + 4, io.SEEK_CUR)
            elif zlib.crc32(name + (data := file.read(length))) == int.from_bytes(file.read(4)):
                yield name, data


def text_entry(name: bytes, data: bytes) -> tuple[str, bytes]:
    """A text chunk as a key and value of a picture's metadata."""
    keyword, _, text = data.partition(b"\0")
    compressed = name == b"zTXt" or (name == b"iTXt" and text.startswith(b"\1"))
    text = text[2:].split(b"\0", 2)[-1] if name == b"iTXt" else text[compressed:]
    text = zlib.decompressobj().decompress(text, MOST_TEXT) if compressed else text
    if keyword == b"XML:com.adobe.xmp":
        return "xmp", text
    if keyword.startswith(b"Raw profile type "):  # ImageMagick's way: a name, a length, then hexadecimal
        kind = keyword.split()[-1].decode("latin-1").replace("APP1", "exif")
        return kind, bytes.fromhex(b"".join(text.split()[2:]).decode()) if kind in ("exif", "xmp") else b""
    return TEXT + keyword.decode("latin-1"), text if name == b"iTXt" else text.decode("latin-1").encode()


def as_info(picture: Picture) -> PngInfo:
    info = PngInfo()
    if len(codes := colour.codes_in(picture.profile or b"")) == 4:
        info.add(b"cICP", codes)
    for key, text in picture.metadata.items():
        if key.startswith(TEXT):
            info.add_text(key.removeprefix(TEXT), text.decode(errors="replace"))
        elif key == "xmp":
            info.add_itxt("XML:com.adobe.xmp", text)
    return info


def write(path: Path, frames: Iterator[Frame], encoding: Encoding) -> None:
    first = next(frames)
    if encoding.count > 1:
        save_sequence(path, "PNG", first, frames, encoding, pnginfo=as_info(first.like), compress_level=2)
        return
    own = io.BytesIO()
    for name, data, _ in as_info(first.like).chunks:
        putchunk(own, name, data)
    if block := first.like.metadata.get("exif"):
        putchunk(own, b"eXIf", block.removeprefix(exif.PREFIX))
    options = {"compression": 2, "filter": UP_FILTER}
    save_still(path, "png", prepared(first, encoding), encoding, options, (HEAD, own.getvalue()))
    if not first.like.resolution:
        unstate_resolution(path, HEAD + len(own.getvalue()))


def unstate_resolution(path: Path, start: int) -> None:
    """libvips always states one. It becomes a chunk of the same length that only says that pixels are square."""
    with path.open("rb+") as file:
        file.seek(start)
        while (head := file.read(8))[4:] not in (b"pHYs", b"IDAT", b""):
            file.seek(int.from_bytes(head[:4]) + 4, io.SEEK_CUR)
        if head[4:] == b"pHYs":
            file.seek(-len(head), io.SEEK_CUR)
            putchunk(file, b"pHYs", struct.pack(">2IB", 1, 1, 0))
