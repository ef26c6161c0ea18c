"""Camera raws, through LibRaw."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import rawpy
from numpy import float32, ndarray
from PIL.ExifTags import IFD, Base

from bei_studio.files.adapters import Frames
from bei_studio.files.formats import DUMP_SUFFIXES, Headerless, dng
from bei_studio.files.limits import check_input
from bei_studio.files.metadata import present, turned_upright
from bei_studio.files.metadata.exif import EXPOSURE, PREFIX, Exif, read_directory_at_start
from bei_studio.files.picture import Picture
from bei_studio.files.raw import Sensor, curves
from bei_studio.scene.choices import PATTERNS

SRGB_TO_XYZ = np.array([[0.412453, 0.35758, 0.180423], [0.212671, 0.71516, 0.072169], [0.019334, 0.119193, 0.950227]])
ORIENTATIONS = {1: 2, 2: 4, 3: 3, 4: 5, 5: 8, 6: 6, 7: 7}  # EXIF's, by LibRaw's flip
SEARCHED = 1 << 20  # bytes at a file's start, or its end, in which its tags lie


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


def sensor_of(raw: rawpy.RawPy, pattern: str, corrections: dng.Corrections) -> Sensor:
    samples, levels, flip = raw.raw_image_visible, raw.black_level_per_channel, raw.sizes.flip
    stated = raw.camera_whitebalance if min(raw.camera_whitebalance[:3]) > 0 else raw.daylight_whitebalance
    gains = [gain or stated[1] or 1 for gain in stated[:3]]
    red, green, blue = (gain / min(gains) for gain in gains)
    # Many sensors clip under their stated level, which would leave highlights pink. LibRaw does the same.
    brightest = max(
        int(samples[y::2, x::2].max()) - levels[i] for (y, x), i in np.ndenumerate(raw.raw_colors_visible[:2, :2])
    )
    span = raw.white_level - min(levels)
    height, width = corrections.more_black.shape
    black = np.array(levels, float32)[raw.raw_colors_visible[:height, :width]] + corrections.more_black
    # Mirrored, the picture starts at its other end, which may lie anywhere in the block.
    black = np.roll(black, (-len(samples) * bool(flip & 2), -samples.shape[1] * bool(flip & 1)), (0, 1))
    return Sensor(
        pattern,
        colour_matrix(raw),
        (red, green, blue),
        np.array(upright(samples, flip), order="C"),
        np.ascontiguousarray(upright(black, flip)),
        brightest if 0.75 * span < brightest < span else max(span, 1),
        np.ascontiguousarray(upright(corrections.shading, flip)),
    )


def raw_exif(path: Path, raw: rawpy.RawPy) -> Exif:
    """The raw's own tags, or its preview's, completed with the exposure as LibRaw read it."""
    with path.open("rb") as file:  # LibRaw's own extraction of the preview crashes on some Canon files
        head = file.read(SEARCHED)
        file.seek(max(path.stat().st_size - SEARCHED, 0))
        tail = file.read()
    own = Exif.of_file(path)
    # Canon's CR3 and Minolta's MRW hold whole TIFF headers behind these marks.
    others = [Exif.of(head.partition(mark)[2][skip:]) for mark, skip in ((PREFIX, 0), (b"CMT1", 0), (b"\0TTW", 4))]
    exif = next((found for found in (own, *others) if found.main or found.inner), own)
    for other in others:
        if other.order == exif.order:
            exif.main, exif.inner = other.main | exif.main, other.inner | exif.inner
    for mark, ifd in ((b"CMT2", IFD.Exif), (b"CMT4", IFD.GPSInfo)):
        if head[4:8] == b"ftyp" and (entries := read_directory_at_start(head.partition(mark)[2])):
            exif.inner[ifd] = entries
    if head[6:14] == b"HEAPCCDR" and (model := tail.rpartition(b"Canon\0Canon ")[2][:26].partition(b"\0")[0]):  # CRW
        exif.main |= {Base.Make: exif.entry("Canon"), Base.Model: exif.entry(f"Canon {model.decode('latin-1')}")}
    with suppress(AttributeError):  # older rawpy has no `other`
        shot = raw.other
        taken = f"{shot.timestamp:%Y:%m:%d %H:%M:%S}" if shot.timestamp.year > 1970 else ""
        values: list[float | str] = [shot.shutter_speed, shot.aperture, round(shot.iso_speed), taken, shot.focal_length]
        known = {tag: exif.entry(value) for tag, value in zip(EXPOSURE, values, strict=True) if value}
        exif.inner[IFD.Exif] = known | exif.inner.get(IFD.Exif, {})
    if Base.ColorSpace in exif.inner.get(IFD.Exif, {}):  # whatever the camera was set to, the result is sRGB
        exif.inner[IFD.Exif][Base.ColorSpace] = exif.entry(1)
    exif.inner = {ifd: entries for ifd, entries in exif.inner.items() if entries}
    return exif


def read(path: Path) -> Frames:
    """The upright mosaic and its `sensor`; or, for a sensor that is not Bayer, LibRaw's own rendering."""
    try:
        with path.open("rb") as file, rawpy.imread(file) as raw:
            return [picture_of(path, raw)]
    except rawpy.LibRawFileUnsupportedError, rawpy.LibRawIOError:
        if path.suffix.lower() in DUMP_SUFFIXES:
            raise Headerless from None
        raise


def picture_of(path: Path, raw: rawpy.RawPy) -> Picture:
    check_input(raw.sizes.raw_width, raw.sizes.raw_height)
    flip, pattern = raw.sizes.flip, ""
    is_flat = raw.raw_type == rawpy.RawType.Flat and raw.sizes.pixel_aspect == 1
    if is_flat and np.asarray(raw.raw_pattern).shape == (2, 2) and raw.raw_image_visible.dtype == np.uint16:
        pattern = "".join(chr(raw.color_desc[i]) for i in upright(raw.raw_colors_visible, flip)[:2, :2].ravel())
    is_dng = path.suffix.lower() == ".dng"
    corrections = dng.corrections_of(path, raw, pattern in PATTERNS) if is_dng else dng.Corrections()
    metadata, notes, sensor = present({"exif": raw_exif(path, raw).block()}), list(corrections.notes), None
    if pattern in PATTERNS:
        sensor = sensor_of(raw, pattern, corrections)
        pixels = sensor.mosaic()
    else:
        light = raw.postprocess(use_camera_wb=True, no_auto_bright=True, output_bps=16, gamma=(1, 1))
        pixels = curves()[1][light[..., 0] if light.shape[2] == 1 else light]
        notes.append("This sensor has no Bayer filter, so LibRaw developed the picture.")
    upright_metadata = turned_upright(metadata, ORIENTATIONS.get(flip, 1), (pixels.shape[1], len(pixels)), notes)
    return Picture(pixels, metadata=upright_metadata, notes=tuple(notes), sensor=sensor)
