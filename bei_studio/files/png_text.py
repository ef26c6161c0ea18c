"""A PNG's text chunks. libvips garbles all but ASCII in them, both ways."""

import io
from collections.abc import Mapping
from pathlib import Path

from PIL.PngImagePlugin import PngInfo, PngStream, putchunk

PREFIX = "text:"  # of their keys in a picture's metadata
HEAD = 33  # bytes of the signature and the IHDR chunk, which must come first


def read_texts(path: Path) -> dict[str, bytes]:
    with path.open("rb") as file:
        file.seek(HEAD)
        stream = PngStream(file)
        while file.peek(8) and (chunk := stream.read())[0] != b"IEND":
            if chunk[0] in (b"tEXt", b"zTXt", b"iTXt"):
                stream.call(*chunk)
            file.seek(chunk[1] + chunk[2] + 4)
    # Those left out are EXIF and XMP again, in a form that would go stale.
    return {
        PREFIX + key: text.encode()
        for key, text in stream.im_text.items()
        if not key.startswith(("Raw profile", "XML:"))
    }


def as_info(metadata: Mapping[str, bytes]) -> PngInfo:
    info = PngInfo()
    for key, text in metadata.items():
        if key.startswith(PREFIX):
            info.add_text(key.removeprefix(PREFIX), text.decode(errors="replace"))
    return info


def as_chunks(metadata: Mapping[str, bytes]) -> bytes:
    chunks = io.BytesIO()
    for name, data, _ in as_info(metadata).chunks:
        putchunk(chunks, name, data)
    return chunks.getvalue()
