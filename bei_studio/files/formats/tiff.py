"""TIFF. tifffile reads plain samples of any type and writes; libvips reads palettes, inks, fax and JPEG."""

import json
import logging
import os
import struct
import zlib
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy import ndarray
from PIL.ExifTags import Base
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, RESUNIT, SAMPLEFORMAT

from bei_studio.files import vips
from bei_studio.files.adapters import Frames, from_vips, stated, unpremultiplied, widened
from bei_studio.files.encoders import Encoding, Frame
from bei_studio.files.formats import TIFF, Damaged, Unreadable
from bei_studio.files.limits import check_input, check_pages
from bei_studio.files.metadata import geotiff, imagej, ome, present, turned_upright
from bei_studio.files.metadata.exif import LONG, LONG8, SIZES, UNDEFINED, Directory, Exif, placeless, write_directory
from bei_studio.files.metadata.placement import TURNS, Pair
from bei_studio.files.picture import Picture
from bei_studio.files.rasters import Raster, tiff_layout
from bei_studio.imaging.progress import Report

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # what matters of its complaints is raised too

IPTC, NO_DATA, IMAGEJ_EXTRAS = 33723, 42113, 50839
JPEGS = (COMPRESSION.JPEG, COMPRESSION.OJPEG)
UNITS_AN_INCH = {RESUNIT.INCH: 1, RESUNIT.CENTIMETER: 2.54}
CLASSIC_BYTES = 4_000_000_000
STRIP_BYTES, STRIPS_AT_ONCE = 1 << 18, 64


def read(path: Path) -> Frames:
    # With its special readers on, tifffile passes over the tags of later pages.
    with tifffile.TiffFile(path, is_lsm=False, is_ndpi=False, is_scanimage=False) as file:
        pages: list[Any] = [page.aspage() for page in file.pages]
        if not pages or pointer(file, next_place(file, pages[-1])) >= file.filehandle.size:
            raise Damaged("it ends before its pages do")
        pages = [page for page in pages if not (page.is_reduced or page.is_mask)] or pages[:1]
        if not all(isinstance(side, int) and side for page in pages for side in page.shaped):
            raise Damaged("a page has no size")
        check_pages([(page.imagewidth, page.imagelength * page.imagedepth) for page in pages])
        content = bytearray() if all(map(is_plain, pages)) else bytearray(path.read_bytes())
        frames = [
            described(picture, page, Exif.of_file(path) if page is pages[0] and not number else Exif())
            for page in pages
            for number, picture in enumerate(pictures_of(file, page, content, is_alone=len(pages) == 1))
        ]
    return [
        replace(frames[0], notes=tuple(dict.fromkeys(note for frame in frames for note in frame.notes))),
        *frames[1:],
    ]


def next_place(file: Any, page: Any) -> int:
    """Of the pointer from a page to the next."""
    file.filehandle.seek(page.offset)
    (count,) = struct.unpack(file.tiff.tagnoformat, file.filehandle.read(file.tiff.tagnosize))
    return page.offset + file.tiff.tagnosize + count * file.tiff.tagsize


def pointer(file: Any, place: int) -> int:
    file.filehandle.seek(place)
    return int.from_bytes(file.filehandle.read(file.tiff.offsetsize), "little" if file.byteorder == "<" else "big")


def is_plain(page: Any) -> bool:
    if page.sampleformat != SAMPLEFORMAT.UINT:
        return True
    is_light = page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB, PHOTOMETRIC.CFA)
    return (
        is_light and isinstance(page.bitspersample, int) and page.bitspersample >= 8 and page.compression not in JPEGS
    )


def pictures_of(file: Any, page: Any, content: bytearray, is_alone: bool) -> Iterator[Picture]:
    if any(sum(span) > file.filehandle.size for span in zip(page.dataoffsets, page.databytecounts, strict=False)):
        raise Damaged("it ends before its pixels do")
    if not is_plain(page):
        # libvips counts all pages whenever it opens one, so it is shown a file in which this is the only one.
        struct.pack_into(file.tiff.offsetformat, content, file.tiff.offsetsize, page.offset)
        end = next_place(file, page)
        np.frombuffer(content, np.uint8)[end : end + file.tiff.offsetsize] = 0
        source = vips.Source.new_from_memory(content)
        image = vips.Image.tiffload_source(source, fail_on="error", access="sequential", unlimited=True)
        yield from_vips(image, page.compression not in JPEGS)
        return
    for pixels in planes_of(file, page, is_alone):
        notes = ("Only the first four channels were read.",) * (pixels.shape[2] > 4)
        pixels = np.ascontiguousarray(pixels[..., :4], "f4" if pixels.dtype == "f2" else pixels.dtype.name)
        if pixels.dtype.name not in TIFF.dtypes:
            raise Unreadable(f"its samples are {pixels.dtype.name}, which we do not read")
        if pixels.dtype.kind == "u" and page.bitspersample < 16:
            pixels = widened(pixels, 2**page.bitspersample - 1)
        if page.extrasamples[:1] == (EXTRASAMPLE.ASSOCALPHA,) and pixels.shape[2] % 2 == 0:
            pixels = unpremultiplied(pixels)
        if orientation_of(page) in TURNS:
            image = vips.from_array(pixels)
            image.set_type(vips.INTEGER, "orientation", orientation_of(page))
            pixels = np.atleast_3d(vips.to_array(image.autorot()))
        yield Picture(
            pixels if pixels.shape[2] > 1 else pixels[..., 0],
            tag_bytes(page, Base.InterColorProfile) or None,
            notes=notes,
        )


def planes_of(file: Any, page: Any, is_alone: bool) -> ndarray:
    """(planes, H, W, channels). ImageJ may write one directory, and the whole stack behind its first plane."""
    count = imagej.fields_of(page.description.encode()).get("images", "") if page.is_imagej else ""
    if is_alone and count.isdecimal() and int(count) > 1 and page.is_final:
        check_input(page.imagewidth, page.imagelength, int(count))
        if page.dataoffsets[0] + int(count) * page.nbytes > file.filehandle.size:
            raise Damaged("it ends before its stack does")
        samples = file.filehandle.read_array(
            file.byteorder + page.dtype.char, int(count) * page.size, page.dataoffsets[0]
        )
    else:
        samples = page.asarray()
    if not samples.size:
        raise Damaged("its samples are of no known type")
    apart, _, height, width, together = page.shaped
    samples = samples.reshape(apart, -1, height, width, together)
    return np.moveaxis(samples[..., 0], 0, -1) if apart > 1 else samples[0]


def orientation_of(page: Any) -> int:
    orientation = page.tags.valueof(Base.Orientation)
    return int(orientation) if isinstance(orientation, int) else 1


def tag_bytes(page: Any, code: int) -> bytes:
    """As they lie in the file, whatever type the writer gave them."""
    if (tag := page.tags.get(code)) is None:
        return b""
    page.parent.filehandle.seek(tag.valueoffset)
    return page.parent.filehandle.read(tag.valuebytecount)


def density_of(page: Any) -> Pair | None:
    ratios = [page.tags.valueof(code) for code in (Base.XResolution, Base.YResolution)]
    if not all(isinstance(ratio, tuple) and len(ratio) == 2 and min(ratio) > 0 for ratio in ratios):
        return None
    return ratios[0][0] / ratios[0][1], ratios[1][0] / ratios[1][1]


def no_data_of(page: Any) -> float | None:
    try:
        return float(tag_bytes(page, NO_DATA).rstrip(b"\0").replace(b",", b"."))
    except ValueError:
        return None


def described(picture: Picture, page: Any, exif: Exif) -> Picture:
    """With what the page's tags say."""
    notes, density, orientation = list(picture.notes), density_of(page), orientation_of(page)
    per_inch = UNITS_AN_INCH.get(page.tags.valueof(Base.ResolutionUnit, RESUNIT.INCH))
    resolution = stated(np.multiply(density, per_inch)) if density and per_inch else None
    metadata = {"xmp": tag_bytes(page, Base.XMLPacket), "iptc": tag_bytes(page, IPTC)}
    metadata["geotiff"] = geotiff.of(page.tags.valueof)
    if page.is_imagej:
        has_unit = resolution and imagej.fields_of(page.description.encode()).get("unit", "inch") in ("inch", "cm")
        resolution = resolution if has_unit else None
        metadata["imagej"] = imagej.of(page.description, None if has_unit else density)
    elif page.is_ome:
        metadata["ome"] = page.description.encode()
    if page.is_imagej or page.is_ome or page.is_shaped:  # no caption, but a layout that will not hold
        exif.main.pop(Base.ImageDescription, None)
    if page.is_shaped and (caption := without_shape(page.description)):
        exif.main[Base.ImageDescription] = exif.entry(caption)
    if IMAGEJ_EXTRAS in page.tags:
        notes.append("ImageJ's overlays, labels and colour tables are not carried over.")
    upright = turned_upright(present(metadata | {"exif": exif.block()}), orientation, picture.size, notes)
    count = np.atleast_3d(picture.pixels).shape[2]
    extras = page.extrasamples[max(len(page.extrasamples) - page.samplesperpixel + count - 1, 0) :]
    return replace(
        picture,
        resolution=resolution[::-1] if resolution and orientation in (5, 6, 7, 8) else resolution,
        metadata=upright,
        notes=tuple(notes),
        no_data=no_data_of(page),
        has_extra_band=count % 2 == 0 and extras[:1] not in ((EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,)),
    )


def without_shape(description: str) -> str:
    """What the user put in the JSON that tifffile describes its arrays with."""
    try:
        fields = json.loads(description)
    except ValueError:
        return ""
    own = {key: value for key, value in fields.items() if key not in ("shape", "axes", "truncated")}
    return json.dumps(own) if own else ""


def write(path: Path, frames: Iterator[Frame], encoding: Encoding) -> None:
    """In strips, since ImageJ opens no tiles."""
    first, big = next(frames), encoding.byte_count > CLASSIC_BYTES
    order = Exif.of(first.like.metadata.get("exif", b"")).order  # the file's has to be that of the EXIF
    inner: list[dict[int, Directory]] = []
    with (
        tifffile.TiffWriter(path, bigtiff=big, byteorder="<" if order == "<" else ">", ome=False) as file,
        ThreadPoolExecutor(os.cpu_count()) as pool,
    ):
        for frame in chain([first], frames):
            raster, exif = frame.raster, Exif.of(frame.like.metadata.get("exif", b""))
            exif = exif if exif.order == order else Exif()
            inner.append(exif.inner)
            rows = max(STRIP_BYTES // (raster.shape[1] * raster.shape[2] * raster.dtype.itemsize), 1)
            file.write(
                strips(raster, rows, order, pool, encoding.report),
                dtype=raster.dtype,
                rowsperstrip=rows,
                compression="zlib",
                predictor=is_predicted(raster.dtype),
                metadata=None,
                **tiff_layout(raster.shape, frame.like.has_extra_band),
                **tags_for(frame.like, exif, encoding.count),
            )
    if any(inner):
        append_directories(path, inner, order, big)


def is_predicted(dtype: np.dtype) -> bool:
    return dtype in (np.uint8, np.uint16)


def strips(raster: Raster, rows: int, order: str, pool: Executor, report: Report) -> Iterator[bytes]:
    """tifffile takes a page in parts only if they are compressed already."""

    def compressed(strip: ndarray) -> bytes:
        coded = strip.copy()
        if is_predicted(strip.dtype):
            coded[:, 1:] -= strip[:, :-1]
        return zlib.compress(coded.astype(strip.dtype.newbyteorder("<" if order == "<" else ">"), copy=False).data, 1)

    for top in range(0, raster.shape[0], rows * STRIPS_AT_ONCE):
        report(top / raster.shape[0])
        band = raster.rows(top, rows * STRIPS_AT_ONCE)
        yield from pool.map(compressed, (band[y : y + rows] for y in range(0, len(band), rows)))


def tags_for(picture: Picture, exif: Exif, pages: int) -> dict[str, Any]:
    """The options with which tifffile describes a page."""
    metadata, density = picture.metadata, None
    exif.take_resolution()
    caption, software = (exif.main.pop(tag, None) for tag in (Base.ImageDescription, Base.Software))
    description = caption.data if caption else None
    if "imagej" in metadata:
        description, density = imagej.for_file(metadata["imagej"], pages, states_dpi=bool(picture.resolution))
    elif "ome" in metadata:
        description = ome.for_file(metadata["ome"], pages)
    tags: list[Any] = [(tag, kind, len(data) // SIZES[kind], data) for tag, (kind, data, _) in exif.main.items()]
    for tag, kind, key in ((Base.XMLPacket, 1, "xmp"), (IPTC, UNDEFINED, "iptc")):
        tags += [(tag, kind, len(metadata[key]), metadata[key])] if key in metadata else []
    tags += geotiff.as_tags(metadata.get("geotiff", b""))
    tags += [] if picture.no_data is None else [(NO_DATA, "s", 0, f"{picture.no_data:.17g}")]
    # tifffile refuses to write pointers to directories, so the tag before each stands in for it.
    tags += [(ifd - 1, LONG, 1, bytes(4)) for ifd in exif.inner]
    return {
        "resolution": picture.resolution or density,
        "resolutionunit": "inch" if picture.resolution else "none",
        "iccprofile": picture.profile,
        "description": description,
        "software": software.data if software else False,
        "extratags": [(*tag, False) for tag in tags],
    }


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
