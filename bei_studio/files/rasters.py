"""Where a frame's pixels wait for their encoder: in memory, or on disk."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
from numpy import ndarray

from bei_studio.files import vips
from bei_studio.imaging.boxes import Box

Shape = tuple[int, int, int]  # height, width, channels


class Held:
    def __init__(self, shape: Shape, dtype: np.dtype) -> None:
        self.shape, self.dtype, self.pixels = shape, dtype, np.empty(shape, dtype)

    def put(self, box: Box, pixels: ndarray) -> None:
        self.pixels[box.slices] = pixels

    def rows(self, top: int, count: int) -> ndarray:
        return self.pixels[top : top + count]

    def image(self) -> vips.Image:
        return vips.from_array(self.pixels)


@dataclass
class Spooled:
    """An uncompressed TIFF, since libvips can stream that from a file with no name."""

    shape: Shape
    dtype: np.dtype
    file: IO[bytes]
    start: int  # of the pixels

    def seek(self, x: int, y: int) -> None:
        self.file.seek(self.start + (y * self.shape[1] + x) * self.shape[2] * self.dtype.itemsize)

    def put(self, box: Box, pixels: ndarray) -> None:
        for y, row in enumerate(pixels, box.top):
            self.seek(box.left, y)
            self.file.write(np.ascontiguousarray(row).data)

    def rows(self, top: int, count: int) -> ndarray:
        self.seek(0, top)
        size = min(count, self.shape[0] - top) * self.shape[1] * self.shape[2] * self.dtype.itemsize
        return np.frombuffer(self.file.read(size), self.dtype).reshape(-1, *self.shape[1:])

    def image(self) -> vips.Image:
        """It can be read once, from top to bottom."""
        self.file.flush()
        self.file.raw.seek(0)  # type: ignore[attr-defined]
        source = vips.Source.new_from_descriptor(self.file.fileno())
        image = vips.Image.tiffload_source(source, access="sequential", unlimited=True).copy()
        image.remove("resolution-unit")
        return image


Raster = Held | Spooled


@contextmanager
def spooled(shape: Shape, dtype: np.dtype, folder: Path) -> Iterator[Spooled]:
    """The system deletes the file when its last user lets go, be that libvips or a killed process."""
    import tifffile

    file = tempfile.TemporaryFile(prefix=".bei-", dir=folder)  # noqa: SIM115 (closing must not fail a save)
    try:
        with tifffile.TiffWriter(tifffile.FileHandle(file, name="spool"), bigtiff=True) as tiff:
            place = tiff.write(dtype=dtype, rowsperstrip=1, metadata=None, returnoffset=True, **tiff_layout(shape))
        assert place is not None
        yield Spooled(shape, dtype, file, place[0])
    finally:
        with suppress(OSError):
            file.close()


def tiff_layout(shape: Shape, has_extra_band: bool = False) -> dict:
    """What tifffile has to be told of interleaved pixels."""
    count = shape[2]
    return {
        "shape": shape if count > 1 else shape[:2],
        "photometric": "rgb" if count > 2 else "minisblack",
        "planarconfig": "contig" if count > 1 else None,
        "extrasamples": None if count % 2 else ["unspecified" if has_extra_band else "unassalpha"],
    }
