"""What the formats' readers share: from an image of libvips or Pillow, or bare samples, to an upright `Picture`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy import ndarray
from PIL import ImageOps

from bei_studio.files import colour, vips
from bei_studio.files.limits import check_input
from bei_studio.files.picture import Picture, Resolution
from bei_studio.imaging.pixels import white

Frames = list[Picture]


def load(path: Path, loader: str, fail_on: str = "error", **options: object) -> vips.Image:
    """The header alone is read here. A Source keeps brackets in a name from being taken for options."""
    source = vips.Source.new_from_file(os.fsencode(path))
    image = getattr(vips.Image, f"{loader}load_source")(source, fail_on=fail_on, access="sequential", **options)
    check_input(image.width, image.height)
    return image


def stated(resolution: Any) -> Resolution | None:
    across, down = map(float, (0, 0) if resolution is None else resolution)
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
    pixels = vips.to_array(image if orientation == 1 else image.copy_memory().autorot())
    return Picture(pixels, profile, resolution if has_unit else None, metadata, lossless, notes=notes)


def animation(path: Path, loader: str, lossless: bool, fail_on: str = "error") -> Frames:
    image = load(path, loader, fail_on)
    if (vips.field(image, "n-pages") or 1) == 1:
        return [from_vips(image, lossless)]
    check_input(image.width, image.height, image.get("n-pages"))
    strip = from_vips(load(path, loader, fail_on, n=-1), lossless)
    frames = zip(np.split(strip.pixels, image.get("n-pages")), image.get("delay"), strict=True)
    return [replace(strip, pixels=pixels, duration=delay, loops=image.get("loop")) for pixels, delay in frames]


def widened(samples: ndarray, most: int) -> ndarray:
    """Samples whose white is `most`, with white at the top of 8 or 16 bits."""
    dtype = np.uint16 if most > 255 else np.uint8
    if most == white(dtype):
        return np.require(samples, dtype, "W")
    return np.rint(np.arange(65536).clip(0, most) * (white(dtype) / most)).astype(dtype)[samples]


def unpremultiplied(pixels: ndarray) -> ndarray:
    """Divide the colours by their opacity, in place."""
    peak, colours, alpha = white(pixels.dtype), pixels[..., :-1], pixels[..., -1:]
    partly = ((alpha > 0) & (alpha < peak))[..., 0]
    straight = colours[partly] * (peak / alpha[partly])
    colours[partly] = straight if peak == 1 else np.rint(straight).clip(0, peak)
    return pixels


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
