"""One function a format, from a path to upright frames."""

import logging
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy import ndarray
from PIL import ImageOps
from PIL.PngImagePlugin import PngImageFile

from bei_studio.files import colour, vips
from bei_studio.files.exif import PREFIX, Exif
from bei_studio.files.jpeg_xl import size_and_depth
from bei_studio.files.limits import check_input, check_pages
from bei_studio.files.picture import Picture, Resolution
from bei_studio.files.png_chunks import TEXTS, side_chunks, text_entry
from bei_studio.scene.pixels import converted

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # what matters of its complaints is raised too

Frames = list[Picture]
VIPS_COMPRESSIONS = {*range(1, 9), 32773, 32946}  # none, fax, LZW, JPEG, Deflate and PackBits


def load(path: Path, loader: str, **options: object) -> vips.Image:
    """The header alone is read here. A Source keeps brackets in a name from being taken for options."""
    source = vips.Source.new_from_file(os.fsencode(path))
    image = getattr(vips.Image, f"{loader}load_source")(source, fail_on="error", access="sequential", **options)
    check_input(
        image.width, image.height, 1 if loader in ("heif", "tiff") else int(str(vips.field(image, "n-pages") or 1))
    )
    return image


def stated(resolution: Any) -> Resolution | None:
    across, down = map(float, resolution or (0, 0))
    return (round(across, 2), round(down, 2)) if min(across, down) > 1 else None


def from_vips(image: vips.Image, lossless: bool) -> Picture:
    metadata = {key: image.get(name) for key, name in vips.BLOB_FIELDS.items() if image.get_typeof(name)}
    resolution = stated([image.xres * vips.MILLIMETRES_AN_INCH, image.yres * vips.MILLIMETRES_AN_INCH])
    orientation = vips.field(image, "orientation") or 1
    if resolution and orientation in (5, 6, 7, 8):
        resolution = resolution[::-1]
    profile = image.get("icc-profile-data") if image.get_typeof("icc-profile-data") else None
    has_unit = image.get_typeof("resolution-unit") and image.xres != 1  # libvips makes up 1 pixel a millimetre
    notes: tuple[str, ...] = ()
    if image.interpretation == "cmyk":
        image = from_cmyk(image, profile)
        profile = None
        notes = ("CMYK was converted to sRGB.",)
    elif image.interpretation in ("lab", "labq", "labs"):
        image = image.colourspace("rgb16")
        profile = None
        notes = ("Lab was converted to sRGB.",)
    if image.bands > 4:
        image, notes = image[:4], ("Only the first four channels were read.",)
    if image.format not in vips.BAND_FORMATS.values():  # signed, or 32-bit integers
        image = image / {"char": 127, "short": 32767, "int": 2**31 - 1, "uint": 2**32 - 1}[image.format]
    pixels = vips.to_array(image if orientation == 1 else image.copy_memory().autorot())
    return Picture(pixels, profile, resolution if has_unit else None, metadata, lossless, notes=notes)


def from_cmyk(image: vips.Image, profile: bytes | None) -> vips.Image:
    if profile and profile[16:20] == b"CMYK":
        return colour.to_srgb(image, profile)
    # With no profile there is no telling what press was meant, so do as browsers do.
    peak = 65535 if image.format == "ushort" else 255
    rgb = ((peak - image[:3]) * (peak - image[3]) / peak).rint().cast(image.format)
    return rgb.bandjoin(image[4]) if image.bands > 4 else rgb


def from_pillow(image: Any, lossless: bool) -> Frames:
    """For what libvips does not read. These formats have 8 bits, which Pillow keeps."""
    count = getattr(image, "n_frames", 1)
    frames = []
    for index in range(bool(image.info.get("default_image")), count):
        image.seek(index)
        check_input(image.width, image.height, count)  # the pictures of an MPO file may differ in size
        mode = ("L" if image.mode in ("1", "L", "LA") else "RGB") + "A" * image.has_transparency_data
        upright = ImageOps.exif_transpose(image).convert(mode)
        info = image.info
        duration = image.info.get("duration")
        metadata = {key: info[key] for key in ("exif", "xmp") if info.get(key)}
        frame = Picture(np.array(upright), info.get("icc_profile"), stated(info.get("dpi")), metadata, lossless)
        frames.append(replace(frame, duration=None if duration is None else round(duration), loops=info.get("loop", 0)))
    return frames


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
    import tifffile

    def frame(number: int, page: Any) -> Picture:
        if max(np.add(page.dataoffsets, page.databytecounts)) > path.stat().st_size:  # libvips would leave tiles blank
            raise EOFError("it ends before its pixels do")
        is_plain = page.photometric in (1, 2) and page.bitspersample % 8 == 0 and 1 not in page.extrasamples
        beyond_vips = page.bitspersample > 32 or page.compression not in VIPS_COMPRESSIONS or page.is_tiled
        image = plain_page(page) if is_plain and beyond_vips else load(path, "tiff", page=number)
        return from_vips(image, page.compression not in (tifffile.COMPRESSION.JPEG, tifffile.COMPRESSION.OJPEG))

    with tifffile.TiffFile(path) as file:
        pages = list(enumerate(page.aspage() for page in file.pages))
        pages = [(number, page) for number, page in pages if not (page.is_reduced or page.is_mask)] or pages[:1]
        check_pages([(page.imagewidth, page.imagelength) for _, page in pages])
        first, *more = (frame(*page) for page in pages)
    exif = Exif.of_file(path).block()
    return [replace(first, metadata={**first.metadata, **({"exif": exif} if exif else {})}), *more]


def plain_page(page: Any) -> vips.Image:
    """A grey or RGB TIFF page, in the form that libvips gives. It lacks some codecs, and hides damage in tiles."""
    image = vips.from_array(np.moveaxis(page.asarray(), 0, -1) if page.axes[0] == "S" else page.asarray())
    if page.resolutionunit > 1:
        across, down = page.get_resolution("MILLIMETER")
        image = image.copy(xres=across, yres=down)
        image.set_type(vips.TEXT, "resolution-unit", "in")
    image.set_type(vips.INTEGER, "orientation", int(page.tags.valueof("Orientation", 1)))
    for name, data in (("icc-profile-data", page.iccprofile), ("xmp-data", page.tags.valueof("XMP"))):
        if data:
            image.set_type(vips.BLOB, name, data)
    return image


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
