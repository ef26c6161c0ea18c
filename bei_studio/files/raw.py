"""Camera raws. The mosaic is black-subtracted, white-balanced and gamma-encoded before demosaicing, because
the priors describe display-referred pictures. The camera's colour matrix comes after."""

import functools
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import rawpy
from numpy import float32, ndarray
from PIL.ExifTags import IFD, Base

from bei_studio.files.colour import srgb_decoded, srgb_encoded
from bei_studio.files.exif import PREFIX, Exif
from bei_studio.files.limits import check_input
from bei_studio.files.picture import Picture
from bei_studio.imaging.kernels import kernel
from bei_studio.scene.choices import PATTERNS

SRGB_TO_XYZ = np.array([[0.412453, 0.35758, 0.180423], [0.212671, 0.71516, 0.072169], [0.019334, 0.119193, 0.950227]])
WHITE = 65535


@functools.cache
def curves() -> tuple[ndarray, ndarray]:
    """By 16-bit value: the light that a code stands for, and the code for an amount of light."""
    values = np.arange(WHITE + 1) / WHITE
    return (srgb_decoded(values) * WHITE).astype(float32), np.rint(srgb_encoded(values) * WHITE).astype(np.uint16)


@kernel
def apply_matrix(pixels: ndarray, matrix: ndarray, light: ndarray, code: ndarray) -> None:
    for y in range(len(pixels)):
        for x in range(pixels.shape[1]):
            red, green, blue = light[pixels[y, x, 0]], light[pixels[y, x, 1]], light[pixels[y, x, 2]]
            for c in range(3):
                value = matrix[c, 0] * red + matrix[c, 1] * green + matrix[c, 2] * blue
                pixels[y, x, c] = code[min(max(int(value + 0.5), 0), WHITE)]


@dataclass(frozen=True, eq=False)
class Sensor:
    pattern: str
    matrix: ndarray  # from the camera's linear colours to sRGB's

    def develop(self, pixels: ndarray) -> None:
        """Turn demosaicked 16-bit camera colours into sRGB, in place."""
        apply_matrix(pixels, self.matrix, *curves())


def upright(array: ndarray, flip: int) -> ndarray:
    """LibRaw's flip has one bit each for mirroring the columns, mirroring the rows, and then transposing."""
    array = array[:: -1 if flip & 2 else 1, :: -1 if flip & 1 else 1]
    return array.T if flip & 4 else array


def colour_matrix(raw: rawpy.RawPy) -> ndarray:
    from_srgb = raw.rgb_xyz_matrix[:3] @ SRGB_TO_XYZ
    if raw.color_matrix[0, 0] > 0.125:  # LibRaw's own test for a matrix in the file
        return raw.color_matrix[:, :3].astype(float32)
    if not from_srgb.any():
        return np.eye(3, dtype=float32)
    return np.linalg.inv(from_srgb / from_srgb.sum(1, keepdims=True)).astype(float32)


def encoded_mosaic(raw: rawpy.RawPy) -> ndarray:
    samples, black = raw.raw_image_visible, raw.black_level_per_channel
    balance = list(raw.camera_whitebalance if min(raw.camera_whitebalance[:3]) > 0 else raw.daylight_whitebalance)
    balance = [gain or balance[1] or 1 for gain in balance]
    # Many sensors clip under their stated level, which would leave highlights pink. LibRaw does the same.
    brightest = int(samples.max()) - min(black)
    stated = raw.white_level - min(black)
    span = brightest if 0.75 * stated < brightest < stated else stated
    mosaic = np.empty(samples.shape, np.uint16)
    for y, x in np.ndindex(2, 2):
        index = raw.raw_colors_visible[y, x]
        light = (np.arange(WHITE + 1) - black[index]) * (balance[index] / min(balance) * WHITE / span)
        mosaic[y::2, x::2] = curves()[1][np.rint(light.clip(0, WHITE)).astype(int)][samples[y::2, x::2]]
    return mosaic


def raw_exif(path: Path, raw: rawpy.RawPy) -> bytes:
    """From the raw's own tags or its preview's; failing both, the exposure as LibRaw read it."""
    with path.open("rb") as file:  # LibRaw's own extraction of the preview crashes on some Canon files
        preview = file.read(1 << 20).partition(PREFIX)[2]
    found = Exif.of_file(path).block() or Exif.of(preview).block()
    shot = getattr(raw, "other", None)
    if found or shot is None:  # older rawpy has no `other`
        return found
    tags = {Base.ExposureTime: shot.shutter_speed, Base.FNumber: shot.aperture, Base.FocalLength: shot.focal_length}
    tags |= {Base.ISOSpeedRatings: round(shot.iso_speed), Base.DateTimeOriginal: f"{shot.timestamp:%Y:%m:%d %H:%M:%S}"}
    exif = Exif()
    exif.inner[IFD.Exif] = {tag: exif.entry(value) for tag, value in tags.items() if value}
    return exif.block()


def read_raw(path: Path) -> Picture:
    """The upright mosaic and its `sensor`; or, for a sensor that is not Bayer, LibRaw's own rendering."""
    with path.open("rb") as file, rawpy.imread(file) as raw:
        check_input(raw.sizes.raw_width, raw.sizes.raw_height)
        flip, pattern = raw.sizes.flip, ""
        if (
            raw.raw_type == rawpy.RawType.Flat
            and np.asarray(raw.raw_pattern).shape == (2, 2)
            and raw.sizes.pixel_aspect == 1
        ):
            pattern = "".join(chr(raw.color_desc[i]) for i in upright(raw.raw_colors_visible, flip)[:2, :2].ravel())
        exif = raw_exif(path, raw)
        picture = Picture(np.empty(0), metadata={"exif": exif} if exif else {})
        if pattern in PATTERNS and raw.raw_image_visible.dtype == np.uint16:
            mosaic = np.ascontiguousarray(upright(encoded_mosaic(raw), flip))
            return replace(picture, pixels=mosaic, sensor=Sensor(pattern, colour_matrix(raw)))
        light = raw.postprocess(use_camera_wb=True, no_auto_bright=True, output_bps=16, gamma=(1, 1))
    note = "This sensor has no Bayer filter, so LibRaw developed the picture."
    return replace(picture, pixels=curves()[1][light[..., 0] if light.shape[2] == 1 else light], notes=(note,))
