"""From finished frames to a file of each format."""

import os
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy import ndarray
from PIL import Image, TiffTags

from bei_studio.files import png_text, vips
from bei_studio.files.formats import AVIF, JPEG, PNG, WEBP, Format
from bei_studio.files.picture import Resolution

QUALITIES = {JPEG: 95, WEBP: 92, AVIF: 85}
TILE = 256
Report = Callable[[float], object]


@dataclass(frozen=True)
class Frame:
    """Pixels that the format can hold, and what to say of them."""

    image: vips.Image
    profile: bytes | None
    resolution: Resolution | None
    metadata: Mapping[str, bytes]
    duration: int | None


def encode_still(path: Path, format: Format, frame: Frame, quality: int | None, report: Report) -> None:
    """A quality of None is lossless."""
    across, down = (dpi / vips.MILLIMETRES_AN_INCH for dpi in frame.resolution or (72, 72))
    image = frame.image.copy(xres=across, yres=down)
    blobs = {vips.BLOB_FIELDS[key]: data for key, data in frame.metadata.items() if key in vips.BLOB_FIELDS}
    for name, data in (blobs | {"icc-profile-data": frame.profile or b""}).items():
        if data:
            image.set_type(vips.BLOB, name, data)
    savers: dict[Format, tuple[str, dict[str, object]]] = {
        PNG: ("png", {"compression": 2, "filter": 0x20}),  # the "up" filter: nearly the smallest, and far the fastest
        JPEG: ("jpeg", {"Q": quality}),
        WEBP: (
            "webp",
            {"Q": quality or 20, "lossless": not quality, "exact": True, "effort": 2, "smart_subsample": True},
        ),
        AVIF: (
            "heif",
            {"Q": quality or 100, "lossless": not quality, "compression": "av1", "effort": 1, "subsample_mode": "off"},
        ),
    }
    saver, options = savers[format]
    if format is AVIF:
        options["bitdepth"] = 12 if image.format == "ushort" else 8
    # libvips makes up an EXIF block where there is none, unless told not to.
    options["keep"] = "all" if "exif-data" in blobs or frame.resolution else "icc:xmp:iptc:other"
    interruptions: list[BaseException] = []

    def watch(running: vips.Image, progress: Any) -> None:
        try:
            report(progress.percent / 100)
        except BaseException as interruption:  # it cannot pass through C
            interruptions.append(interruption)
            running.set_kill(True)

    image = image.copy()
    image.set_progress(True)
    image.signal_connect("eval", watch)
    try:
        with path.open("wb+", buffering=0) as file:
            texts = png_text.as_chunks(frame.metadata) if format is PNG else b""
            file.seek(len(texts))
            getattr(image, f"{saver}save_target")(vips.Target.new_to_descriptor(file.fileno()), **options)
            if texts:  # the head moves up into the room that was left, and they follow it
                file.seek(len(texts))
                head = file.read(png_text.HEAD)
                file.seek(0)
                file.write(head + texts)
    finally:
        if interruptions:
            raise interruptions[0]


def encode_sequence(path: Path, format: Format, frames: list[Frame], quality: int | None, loops: int) -> None:
    """Animated PNG, WebP or AVIF, or a multi-picture JPEG. libvips writes only one of these, and Pillow all."""
    first, *rest = (Image.fromarray(vips.to_array(frame.image)) for frame in frames)
    options: dict[str, Any] = {key: data for key, data in frames[0].metadata.items() if key in ("exif", "xmp")}
    options["pnginfo"] = png_text.as_info(frames[0].metadata)
    if "xmp" in options:
        options["pnginfo"].add_itxt("XML:com.adobe.xmp", options["xmp"])
    options |= {"icc_profile": frames[0].profile} if frames[0].profile else {}
    options |= {"dpi": frames[0].resolution} if frames[0].resolution else {}
    options |= {"duration": [frame.duration or 100 for frame in frames], "loop": loops, "compress_level": 2}
    options |= {"quality": quality or (20 if format is WEBP else 100), "lossless": not quality, "exact": True}
    name = "MPO" if format is JPEG else format.name
    first.save(path, name, save_all=True, append_images=rest, subsampling="4:4:4", **options)


def tiles(image: vips.Image, report: Report) -> Iterator[ndarray]:
    reach = 32 * TILE
    for top in range(0, image.height, TILE):
        report(top / image.height)
        for left in range(0, image.width, reach):
            band = vips.to_array(image.crop(left, top, min(reach, image.width - left), min(TILE, image.height - top)))
            yield from (band[:, x : x + TILE] for x in range(0, band.shape[1], TILE))


def encode_tiff(path: Path, frames: Iterable[Frame], big: bool, report: Report) -> None:
    import tifffile

    from bei_studio.files.metadata import Ifd, Tag, exif_tags, without_resolution

    directories: list[dict[int, Any]] = []
    with tifffile.TiffWriter(path, bigtiff=big, byteorder="<") as file:
        for frame in frames:
            image, tags = frame.image, without_resolution(exif_tags(frame.metadata.get("exif", b"")))
            directories.append({ifd: tags.pop(ifd) for ifd in (Ifd.Exif, Ifd.GPSInfo) if ifd in tags})
            named = {
                name: tags.pop(tag, "")
                for name, tag in (("description", Tag.ImageDescription), ("software", Tag.Software))
            }
            tags |= {Tag.XMLPacket: frame.metadata["xmp"]} if "xmp" in frame.metadata else {}
            # tifffile refuses to write pointers to directories, so the tag before each stands in for it.
            tags |= {ifd - 1: 0 for ifd in directories[-1]}
            dtype = vips.dtype_of(image)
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
                description=named["description"] or None,
                software=named["software"] or False,
                metadata=None,
                extratags=[
                    tiff_tag(tag, value, big) for tag, value in tags.items() if isinstance(value, str | bytes | int)
                ],
                maxworkers=os.cpu_count(),
                buffersize=1 << 24,
            )
    if any(directories):
        append_directories(path, directories, big)


def tiff_tag(tag: int, value: str | bytes | int, big: bool) -> tuple[int, str, int, object, bool]:
    if isinstance(value, int):
        return tag, "H" if value else "Q" if big else "I", 1, value, False
    if isinstance(value, str) or TiffTags.lookup(tag).type == TiffTags.ASCII:
        return tag, "s", 0, value, False
    return tag, "B", len(value), value, False


def append_directories(path: Path, directories: list[dict[int, Any]], big: bool) -> None:
    """Add each page's EXIF and GPS directories at the end of the file, and point its stand-in tags at them."""
    import tifffile
    from PIL.TiffImagePlugin import ImageFileDirectory_v2

    with tifffile.TiffFile(path) as tiff:
        entries = [
            (page.aspage().tags[ifd - 1].offset, ifd, tags)
            for page, own in zip(tiff.pages, directories, strict=True)
            for ifd, tags in own.items()
        ]
    with path.open("rb+") as file:
        header = file.read(16 if big else 8)
        for entry, ifd, tags in entries:
            directory = ImageFileDirectory_v2(header, group=ifd)
            directory.update(tags)
            start = file.seek(file.seek(0, os.SEEK_END) % 2, os.SEEK_END)
            file.write(directory.tobytes(start))
            file.seek(entry)
            file.write(struct.pack("<HHQQ", ifd, 16, 1, start) if big else struct.pack("<HHII", ifd, 4, 1, start))
