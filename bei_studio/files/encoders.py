"""From finished frames to a PNG, JPEG, WebP or AVIF file."""

import struct
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image

from bei_studio.files import png_chunks, vips
from bei_studio.files.exif_room import ExifRoom
from bei_studio.files.formats import AVIF, JPEG, PNG, WEBP, Format
from bei_studio.files.picture import Resolution

QUALITIES = {JPEG: 95, WEBP: 92, AVIF: 85}
Report = Callable[[float], object]


@dataclass(frozen=True)
class Frame:
    """Pixels that the format can hold, and what to say of them."""

    image: vips.Image
    profile: bytes | None
    resolution: Resolution | None
    metadata: Mapping[str, bytes]
    duration: int | None


def saver_for(format: Format, quality: int | None, is_deep: bool) -> tuple[str, dict[str, object]]:
    """A quality of None is lossless."""
    if format is PNG:
        return "png", {"compression": 2, "filter": 0x20}  # the "up" filter: nearly the smallest, and far the fastest
    if format is JPEG:
        return "jpeg", {"Q": quality}
    if format is WEBP:
        return "webp", {
            "Q": quality or 20,
            "lossless": not quality,
            "exact": True,
            "effort": 2,
            "smart_subsample": True,
        }
    coding = {"compression": "av1", "effort": 1, "subsample_mode": "off", "bitdepth": 12 if is_deep else 8}
    return "heif", {"Q": quality or 100, "lossless": not quality, **coding}


def own_metadata(format: Format, frame: Frame) -> tuple[int, bytes]:
    """Where in the file, and what, we write ourselves: libvips drops the EXIF tags that it does not know."""
    if format is PNG:
        return png_chunks.HEAD, png_chunks.as_chunks(frame.metadata)
    if format is not JPEG:
        return 0, b""
    density = [min(round(dpi), 65535) for dpi in frame.resolution or (1, 1)]
    segments = {b"\xff\xe0": struct.pack(">5s3B2H2x", b"JFIF", 1, 2, bool(frame.resolution), *density)}
    segments[b"\xff\xe1"] = frame.metadata.get("exif", b"")
    return 2, b"".join(marker + (len(data) + 2).to_bytes(2) + data for marker, data in segments.items() if data)


def encode_still(path: Path, format: Format, frame: Frame, quality: int | None, report: Report) -> None:
    across, down = (dpi / vips.MILLIMETRES_AN_INCH for dpi in frame.resolution or (72, 72))
    image = frame.image.copy(xres=across, yres=down)
    place, own = own_metadata(format, frame)
    in_container = format in (WEBP, AVIF)
    room = ExifRoom(frame.metadata["exif"]) if in_container and "exif" in frame.metadata else None
    left_to_vips = {PNG: [], JPEG: ["xmp", "iptc"]}.get(format, ["xmp"])
    blobs = {vips.BLOB_FIELDS[key]: frame.metadata.get(key) for key in left_to_vips}
    blobs |= {"icc-profile-data": frame.profile, "exif-data": room.stand_in() if room else None}
    for name, data in blobs.items():
        if data:
            image.set_type(vips.BLOB, name, data)
    saver, options = saver_for(format, quality, image.format == "ushort")
    # Unless told not to, libvips makes up an EXIF block. WebP and AVIF need that for their resolution.
    options["keep"] = "all" if room or (in_container and frame.resolution) else "icc:xmp:iptc"
    with path.open("wb+", buffering=0) as file, watched(image, report) as image:
        file.seek(len(own))
        getattr(image, f"{saver}save_target")(vips.Target.new_to_descriptor(file.fileno()), **options)
        if own:  # the file's head moves up into the room that was left, and ours follows it
            file.seek(len(own))
            head = file.read(place)
            file.seek(0)
            file.write(head + own)
        if room:
            room.fill(file)


@contextmanager
def watched(image: vips.Image, report: Report) -> Iterator[vips.Image]:
    """`image`, reporting as it is computed. If `report` raises, that stops the work and is raised here."""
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
        yield image
    finally:
        if interruptions:
            raise interruptions[0]


def encode_sequence(path: Path, format: Format, frames: list[Frame], quality: int | None, loops: int) -> None:
    """Animated PNG, WebP or AVIF, or a multi-picture JPEG. libvips writes only one of these, and Pillow all."""
    first, *rest = (Image.fromarray(vips.to_array(frame.image)) for frame in frames)
    options: dict[str, Any] = {key: data for key, data in frames[0].metadata.items() if key in ("exif", "xmp")}
    options["pnginfo"] = png_chunks.as_info(frames[0].metadata)
    options |= {"icc_profile": frames[0].profile} if frames[0].profile else {}
    options |= {"dpi": frames[0].resolution} if frames[0].resolution else {}
    options |= {"duration": [frame.duration or 100 for frame in frames], "loop": loops, "compress_level": 2}
    options |= {"quality": quality or (20 if format is WEBP else 100), "lossless": not quality, "exact": True}
    name = "MPO" if format is JPEG else format.name
    first.save(path, name, save_all=True, append_images=rest, subsampling="4:4:4", **options)
