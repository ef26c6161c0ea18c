"""Writing TIFF tile by tile, with the EXIF that neither libvips nor tifffile will put in it."""

import os
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import tifffile
from numpy import ndarray
from PIL.ExifTags import Base

from bei_studio.files import vips
from bei_studio.files.encoders import Frame, Report
from bei_studio.files.exif import LONG, LONG8, SIZES, Directory, Exif, placeless, write_directory

TILE = 256


def tiles(image: vips.Image, report: Report) -> Iterator[ndarray]:
    reach = 32 * TILE
    for top in range(0, image.height, TILE):
        report(top / image.height)
        for left in range(0, image.width, reach):
            band = vips.to_array(image.crop(left, top, min(reach, image.width - left), min(TILE, image.height - top)))
            yield from (band[:, x : x + TILE] for x in range(0, band.shape[1], TILE))


def encode_tiff(path: Path, frames: Iterable[Frame], order: str, big: bool, report: Report) -> None:
    """`order` is the byte order, which has to be that of the frames' EXIF."""
    inner: list[dict[int, Directory]] = []
    with tifffile.TiffWriter(path, bigtiff=big, byteorder="<" if order == "<" else ">") as file:
        for frame in frames:
            image = frame.image
            exif = Exif.of(frame.metadata.get("exif", b""))
            dtype = vips.dtype_of(frame.image)
            exif = exif if exif.order == order else Exif()
            exif.take_resolution()
            inner.append(exif.inner)
            description, software = (exif.main.pop(tag, None) for tag in (Base.ImageDescription, Base.Software))
            tags = [
                (tag, entry.type, len(entry.data) // SIZES[entry.type], entry.data, False)
                for tag, entry in exif.main.items()
            ]
            tags += [(Base.XMLPacket, 1, len(xmp), xmp, False) for xmp in [frame.metadata.get("xmp")] if xmp]
            # tifffile refuses to write pointers to directories, so the tag before each stands in for it.
            tags += [(ifd - 1, LONG, 1, bytes(4), False) for ifd in exif.inner]
            file.write(
                tiles(image, report),
                shape=(image.height, image.width, image.bands)[: 2 + (image.bands > 1)],
                dtype=dtype,
                tile=(min(TILE, -image.height % 16 + image.height), min(TILE, -image.width % 16 + image.width)),
                photometric="rgb" if image.bands > 2 else "minisblack",
                planarconfig="contig" if image.bands > 1 else None,
                extrasamples=["unassalpha"] if image.bands % 2 == 0 else None,
                compression="zlib",
                compressionargs={"level": 1},
                predictor=np.dtype(dtype).kind == "u",
                resolution=frame.resolution,
                resolutionunit="inch" if frame.resolution else None,
                iccprofile=frame.profile,
                description=description.data if description else None,
                software=software.data if software else False,
                metadata=None,
                extratags=tags,
                maxworkers=os.cpu_count(),
                buffersize=1 << 24,
            )
    if any(inner):
        append_directories(path, inner, order, big)


def append_directories(path: Path, inner: list[dict[int, Directory]], order: str, big: bool) -> None:
    """Add each page's EXIF and GPS directories at the end of the file, and point its stand-in tags at them."""
    with tifffile.TiffFile(path) as tiff:
        pointers = [
            (page.aspage().tags[ifd - 1].offset, ifd, entries)
            for page, own in zip(tiff.pages, inner, strict=True)
            for ifd, entries in own.items()
        ]
    with path.open("rb+") as file:
        for place, ifd, entries in pointers:
            start = file.seek(file.seek(0, os.SEEK_END) % 2, os.SEEK_END)
            file.write(write_directory(placeless(entries), order, start, big))
            file.seek(place)
            file.write(struct.pack(order + ("HHQQ" if big else "HHII"), ifd, LONG8 if big else LONG, 1, start))
