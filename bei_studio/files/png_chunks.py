"""The chunks of a PNG that libvips passes over or garbles: gamma, primaries, resolution, late EXIF and text."""

import io
import struct
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from PIL.PngImagePlugin import PngInfo, putchunk

from bei_studio.files import exif

PREFIX = "text:"  # of a text's key in a picture's metadata
HEAD = 33  # bytes of the signature and the IHDR chunk, which must come first
MOST_TEXT = 1 << 26
TEXTS = (b"tEXt", b"zTXt", b"iTXt")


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
    return PREFIX + keyword.decode("latin-1"), text if name == b"iTXt" else text.decode("latin-1").encode()


def as_info(metadata: Mapping[str, bytes]) -> PngInfo:
    info = PngInfo()
    for key, text in metadata.items():
        if key.startswith(PREFIX):
            info.add_text(key.removeprefix(PREFIX), text.decode(errors="replace"))
        elif key == "xmp":
            info.add_itxt("XML:com.adobe.xmp", text)
    return info


def as_chunks(metadata: Mapping[str, bytes]) -> bytes:
    chunks = io.BytesIO()
    for name, data, _ in as_info(metadata).chunks:
        putchunk(chunks, name, data)
    if block := metadata.get("exif"):
        putchunk(chunks, b"eXIf", block.removeprefix(exif.PREFIX))
    return chunks.getvalue()
