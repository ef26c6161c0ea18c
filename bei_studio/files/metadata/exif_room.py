"""Putting EXIF into WebP and AVIF unchanged.

libvips passes it through libexif, which drops the tags it does not know and rewrites makers' notes. So libvips gets a
stand-in that takes as much room, and the real block is then written over it.
"""

import secrets
from typing import BinaryIO

from PIL.ExifTags import IFD, Base

from bei_studio.files.metadata.exif import PREFIX, UNDEFINED, Entry, Exif

DIRECTORY_BYTES = 64  # the least that libexif writes before the stand-in's comment
WEBP_LEAD = 8 + len(PREFIX)  # from a chunk's name to the header
HEADER = b"II*\0"


class ExifRoom:
    def __init__(self, block: bytes) -> None:
        self.block = block.removeprefix(PREFIX)
        self.mark = secrets.token_hex(16).encode()

    def stand_in(self) -> bytes:
        comment = (b"ASCII\0\0\0" + self.mark).ljust(len(self.block) - DIRECTORY_BYTES)
        return Exif("<", inner={IFD.Exif: {Base.UserComment: Entry(UNDEFINED, comment)}}).block()

    def fill(self, file: BinaryIO) -> None:
        file.seek(0)
        content = file.read()
        mark = content.find(self.mark)
        start = content.rfind(HEADER, 0, max(mark, 0))
        if start < 0:
            raise OSError("the encoder left out the EXIF")
        if content.startswith(b"EXIF", start - WEBP_LEAD):  # libvips adds a prefix that WebP does not have
            start -= len(PREFIX)
        file.seek(start)
        file.write(self.block.ljust(mark + len(self.mark) - start, b"\0"))
