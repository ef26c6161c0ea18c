"""From an image of libvips or Pillow to an upright `Picture`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ImageOps

from bei_studio.files import colour, vips
from bei_studio.files.limits import check_input
from bei_studio.files.picture import Picture, Resolution

Frames = list[Picture]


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
