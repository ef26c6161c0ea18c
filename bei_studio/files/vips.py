"""libvips, set up the way we need it."""

import logging

import numpy as np
import pyvips
from numpy import ndarray
from pyvips import Error as Error
from pyvips import Image as Image
from pyvips import Source as Source
from pyvips import Target as Target

pyvips.cache_set_max(0)  # or a file that has changed comes back stale
logging.getLogger("pyvips").addHandler(logging.NullHandler())  # it warns of every unusual tag

BLOB, INTEGER = pyvips.GValue.blob_type, pyvips.GValue.gint_type
BAND_FORMATS = {
    "uint8": "uchar",
    "uint16": "ushort",
    "uint32": "uint",
    "int8": "char",
    "int16": "short",
    "int32": "int",
    "float32": "float",
    "float64": "double",
}
BLOB_FIELDS = {"exif": "exif-data", "xmp": "xmp-data", "iptc": "iptc-data"}
MILLIMETRES_AN_INCH = 25.4
MOST_A_MILLIMETRE = 1e6  # pixels


def interpretation(dtype: np.dtype, channels: int) -> str:
    if dtype == np.uint16:
        return "rgb16" if channels > 2 else "grey16"
    return "srgb" if channels > 2 else "b-w"


def from_array(pixels: ndarray) -> Image:
    height, width, channels = np.atleast_3d(pixels).shape
    memory = np.ascontiguousarray(pixels).data
    image = Image.new_from_memory(memory, width, height, channels, BAND_FORMATS[pixels.dtype.name])
    return image.copy(interpretation=interpretation(pixels.dtype, channels))


def dtype_of(image: Image) -> str:
    return next(name for name, band_format in BAND_FORMATS.items() if band_format == image.format)


def to_array(image: Image) -> ndarray:
    pixels = np.frombuffer(image.write_to_memory(), dtype_of(image)).reshape(image.height, image.width, image.bands)
    return pixels[..., 0] if image.bands == 1 else pixels


def field(image: Image, name: str) -> object:
    return image.get(name) if image.get_typeof(name) else None


def reason(error: Exception) -> str:
    """The cause alone, on one line."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    if not isinstance(error, Error):
        return (str(error) or type(error).__name__).splitlines()[0].rstrip(". ")
    lines = (error.detail or error.message).strip().splitlines()
    return (
        next((line for line in lines if line.startswith(("system error", "VipsJpeg"))), lines[-1])
        .split(": ", 1)[-1]
        .lower()
    )
