"""One function a format, from a path to upright frames."""

import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy import ndarray
from PIL.PngImagePlugin import PngImageFile

from bei_studio.files import colour, vips
from bei_studio.files.adapters import Frames, from_pillow, from_vips, load, stated
from bei_studio.files.exif import PREFIX
from bei_studio.files.jpeg_xl import size_and_depth
from bei_studio.files.limits import check_input, check_pages
from bei_studio.files.picture import Picture
from bei_studio.files.png_chunks import TEXTS, side_chunks, text_entry
from bei_studio.imaging.pixels import converted

warnings.filterwarnings("ignore", "Image appears to be a malformed MPO")  # it is then read as the JPEG that it is


def png(path: Path) -> Frames:
    image = load(path, "png", unlimited=True).copy()
    listed = list(side_chunks(path))
    chunks = dict(listed)
    if b"acTL" in chunks:
        with PngImageFile(path) as animated:
            first, *more = from_pillow(animated, lossless=True)
        return [replace(first, notes=("Its frames were read at 8 bits.",) * (image.format == "ushort")), *more]
    metadata = dict(text_entry(*chunk) for chunk in listed if chunk[0] in TEXTS)
    if exif := chunks.get(b"eXIf") or metadata.get("exif"):  # libvips then takes the orientation from it
        image.set_type(vips.BLOB, "exif-data", PREFIX + exif.removeprefix(PREFIX))
        metadata["exif"] = exif
    picture = from_vips(image, lossless=True)
    profile = picture.profile
    resolution = picture.resolution if exif else None
    if not profile and b"sRGB" not in chunks:
        gamma, primaries = (np.frombuffer(chunks.get(name, b""), ">u4") / 1e5 for name in (b"gAMA", b"cHRM"))
        profile = colour.png_profile(float(gamma.sum()), primaries.tolist(), image.bands < 3)
    if chunks.get(b"pHYs", b"").endswith(b"\1"):  # in pixels a metre
        turned = picture.size != (image.width, image.height)
        resolution = stated(list(np.frombuffer(chunks[b"pHYs"][:8], ">u4")[:: -1 if turned else 1] * 0.0254))
    metadata = {key: value for key, value in (dict(picture.metadata) | metadata).items() if value}
    return [replace(picture, profile=profile, resolution=resolution, metadata=metadata)]


def jpeg(path: Path) -> Frames:
    image = load(path, "jpeg", unlimited=True)
    data = path.read_bytes()
    if data.find(b"\xff\xd9", data.rfind(b"\xff\xda")) < 0:  # no end marker: whole if it then decodes with no complaint
        image = vips.Image.jpegload_buffer(data + b"\xff\xd9", fail_on="warning", unlimited=True)
    picture = from_vips(image, lossless=False)
    if b"MPF\0" not in data[: 1 << 20]:
        return [picture]
    from PIL.JpegImagePlugin import jpeg_factory

    with path.open("rb") as file, jpeg_factory(file) as several:
        entries = getattr(several, "mpinfo", {}).get(0xB002, [])[1:]
        kinds = [entry["Attribute"]["MPType"] for entry in entries]
        if any(kind.startswith("Multi-Frame") for kind in kinds) or (kinds and path.suffix.lower() == ".mpo"):
            return [picture, *from_pillow(several, lossless=False)[1:]]
    extra = ("Its HDR gain map or depth map is not carried over.",) if "Undefined" in kinds else ()
    return [replace(picture, notes=picture.notes + extra)]


def tiff(path: Path) -> Frames:
    from bei_studio.files.tiff_reading import read_tiff

    return read_tiff(path)


def animation(path: Path, loader: str, lossless: bool) -> Frames:
    image = load(path, loader)
    if (vips.field(image, "n-pages") or 1) == 1:
        return [from_vips(image, lossless)]
    strip = from_vips(load(path, loader, n=-1), lossless)
    frames = zip(np.split(strip.pixels, image.get("n-pages")), image.get("delay"), strict=True)
    return [replace(strip, pixels=pixels, duration=delay, loops=image.get("loop")) for pixels, delay in frames]


def webp(path: Path) -> Frames:
    return animation(path, "webp", lossless=b"VP8 " not in webp_chunks(path.read_bytes()[12:]))


def webp_chunks(data: bytes) -> Iterator[bytes]:
    at = 0
    while at + 8 <= len(data):
        name = data[at : at + 4]
        size = int.from_bytes(data[at + 4 : at + 8], "little")
        yield name
        at += 24 if name == b"ANMF" else 8 + size + size % 2  # a frame holds chunks of its own


def avif(path: Path) -> Frames:
    image = load(path, "heif")
    with path.open("rb") as file:
        codes = re.search(rb"colrnclx\0(.)\0(.)\0(.)", file.read(1 << 16), re.DOTALL)
    primaries, transfer, matrix = map(ord, codes.groups()) if codes else (1, 13, 1)
    picture = from_vips(image, lossless=matrix == 0)  # only lossless files bother to keep RGB as it is
    if picture.pixels.dtype == np.uint16:  # libvips shifts the bits up, which leaves white short of white
        np.bitwise_or(picture.pixels, picture.pixels >> image.get("bits-per-sample"), out=picture.pixels)
    return [replace(picture, profile=picture.profile or colour.nclx_profile(primaries, transfer))]


def avif_sequence(path: Path) -> Frames:
    from PIL.AvifImagePlugin import AvifImageFile

    with AvifImageFile(path) as image:
        return from_pillow(image, lossless=False)


def bmp(path: Path) -> Frames:
    from PIL.BmpImagePlugin import BmpImageFile

    with BmpImageFile(path) as image:
        return from_pillow(image, lossless=True)


def heic(path: Path) -> Frames:
    import pillow_heif

    with path.open("rb") as file:
        images = pillow_heif.open_heif(file, convert_hdr_to_8bit=False)
    check_pages([image.size for image in images])
    frames = []
    for image in sorted(images, key=lambda image: not image.info["primary"]):
        info = image.info
        codes = image.info.get("nclx_profile")
        profile = info.get("icc_profile") or (
            codes and colour.nclx_profile(codes["color_primaries"], codes["transfer_characteristics"])
        )
        metadata = {key: info[key] for key in ("exif", "xmp") if info.get(key)}
        frames.append(Picture(np.array(image), profile, None, metadata, lossless=False))
    return frames


def jpeg_xl(path: Path) -> Frames:
    import imagecodecs  # it keeps the depth and the frames
    import pillow_jxl  # it has the profile and the metadata

    data = path.read_bytes()
    width, height, depth = size_and_depth(data)
    check_input(width, height)
    is_jpeg, info, inner, profile, boxes = pillow_jxl.Decoder()(data)
    if is_jpeg:
        return [from_vips(vips.Image.jpegload_buffer(bytes(inner), fail_on="error"), lossless=False)]
    pixels: ndarray = imagecodecs.jpegxl_decode(data)
    if pixels.dtype.kind == "u" and depth < 8 * pixels.itemsize:
        pixels = converted(pixels / np.float32(2**depth - 1), pixels.dtype)
    names = {b"Exif": ("exif", 4), b"xml ": ("xmp", 0)}
    metadata = {names[box.box_type][0]: box.data[names[box.box_type][1] :] for box in boxes if box.box_type in names}
    frames = pixels if pixels.ndim == (4 if info.num_channels > 1 or info.has_alpha_channel else 3) else [pixels]
    return [Picture(frame, bytes(profile) or None, None, metadata) for frame in frames]


DECODERS: dict[str, Callable[[Path], Frames]] = {
    "PNG": png,
    "JPEG": jpeg,
    "TIFF": tiff,
    "WebP": webp,
    "GIF": lambda path: animation(path, "gif", lossless=True),
    "BMP": bmp,
    "AVIF": avif,
    "AVIF sequence": avif_sequence,
    "HEIC": heic,
    "JPEG XL": jpeg_xl,
}
EXTRAS = {"HEIC": "heic", "JPEG XL": "jxl"}
