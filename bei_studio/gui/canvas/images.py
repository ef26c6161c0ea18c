"""Between NumPy and Qt's images."""

import functools

import numpy as np
from numpy import ndarray
from PySide6.QtGui import QColorSpace, QImage, QPainter

from bei_studio.files import colour, vips
from bei_studio.imaging.boxes import Box, Size
from bei_studio.imaging.pixels import converted, has_alpha, white
from bei_studio.scene.observation import Observation

FORMATS = {1: QImage.Format.Format_Grayscale8, 3: QImage.Format.Format_RGB888, 4: QImage.Format.Format_RGBA8888}
SRGB = QColorSpace(QColorSpace.NamedColorSpace.SRgb)


@functools.lru_cache(4)
def colour_space(profile: bytes) -> QColorSpace:
    return QColorSpace.fromIccProfile(profile)


def blank(size: Size, opaque: bool = False) -> QImage:
    """NumPy clears the memory, since Qt would hold the interpreter, and so the window, while the system maps it."""
    memory = np.full(size[::-1], 0, np.uint32)
    return QImage(
        memory.data, *size, QImage.Format.Format_RGB32 if opaque else QImage.Format.Format_ARGB32_Premultiplied
    )


def copied(image: QImage) -> QImage:
    copy = blank((image.width(), image.height()), opaque=not image.hasAlphaChannel())
    with QPainter(copy) as painter:
        painter.drawImage(0, 0, image)
    return copy


def to_image(pixels: ndarray, profile: bytes | None = None) -> QImage:
    """An sRGB image, in the format that paints fastest, with memory of its own."""
    pixels = np.atleast_3d(converted(pixels, np.uint8))
    height, width, channels = pixels.shape
    space = colour_space(profile) if profile and colour.describes(profile, channels) else SRGB
    if profile and space != SRGB and (channels < 3 or not space.isValid()):  # those that Qt does not convert
        return to_image(vips.to_array(colour.to_srgb(vips.from_array(pixels), profile)))
    pixels = np.ascontiguousarray(pixels[..., [0, 0, 0, 1]] if channels == 2 else pixels)
    image = QImage(pixels.data, width, height, pixels[0].nbytes, FORMATS[pixels.shape[2]])
    image = copied(image)
    if space != SRGB:
        image.applyColorTransform(space.transformationToColorSpace(SRGB))
    return image


def displayable(pixels: ndarray, observation: Observation) -> ndarray:
    """Pixels like the observation's, as `to_image` takes them. Data that would look black or white is stretched."""
    levels, dtype = observation.levels, pixels.dtype
    if observation.has_extra_band and has_alpha(pixels):
        pixels = pixels[..., :-1]
    if levels.are_usual(dtype) or (not levels.is_measurement and levels.white > white(dtype) / 16):
        return np.nan_to_num(pixels) if observation.has_voids else pixels
    return np.nan_to_num(np.moveaxis(levels.to_planes(pixels), 0, 2))


def to_pixels(image: QImage) -> ndarray:
    """(H, W, 3 or 4), with 16 bits if the image has them."""
    deep = image.depth() > 32 or image.format() == QImage.Format.Format_Grayscale16
    rgba = image.convertToFormat(QImage.Format.Format_RGBA64 if deep else QImage.Format.Format_RGBA8888)
    pixels = np.frombuffer(rgba.constBits(), np.uint16 if deep else np.uint8).reshape(rgba.height(), rgba.width(), 4)
    return pixels[..., : 4 if image.hasAlphaChannel() else 3].copy()


def words(image: QImage) -> ndarray:
    """(H, W), the very memory of one of this module's images, to read."""
    return np.frombuffer(image.constBits(), np.uint32).reshape(image.height(), image.width())


def brightness(image: QImage) -> ndarray:
    """(H, W) bytes, of one of this module's images. Qt's own conversion is too slow for a frame."""
    pixels = words(image)[..., None].view(np.uint8)
    return (pixels[..., 1] >> 1) + (pixels[..., 0] >> 2) + (pixels[..., 2] >> 2)


def shrunk(pixels: ndarray, box: Box, factor: int, quick: bool, weighs_by_alpha: bool) -> ndarray:
    """For each block of `factor` pixels a side in `box`, its mean weighted by alpha, or if `quick` just one pixel.

    It needs no compiled kernel, so a picture shows at once on a first run too.
    """
    if factor == 1:
        return pixels[box.slices]
    image = vips.from_array(pixels).crop(box.left, box.top, *box.size)
    if quick:
        return vips.to_array(image.embed(0, 0, *box.aligned(factor).size, extend="copy").subsample(factor, factor))
    if not weighs_by_alpha:
        return vips.to_array(image.shrink(factor, factor, ceil=True))
    peak = white(pixels.dtype)
    small = image.premultiply(max_alpha=peak).shrink(factor, factor, ceil=True).unpremultiply(max_alpha=peak)
    return vips.to_array(small.cast(image.format))
