"""Writing pictures of any size: whole or not at all, with what their format can hold."""

import math
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy import ndarray

from bei_studio.files import colour, encoders, vips
from bei_studio.files.atomic import replacing, scratch
from bei_studio.files.exif import Exif
from bei_studio.files.formats import JPEG, TIFF, Format, format_for
from bei_studio.files.limits import check_output
from bei_studio.files.metadata import refreshed
from bei_studio.files.picture import Picture, Resolution
from bei_studio.files.reading import PathLike
from bei_studio.imaging.boxes import Box, Size
from bei_studio.imaging.pixels import channels, converted, white
from bei_studio.scene.observation import Observation

IN_MEMORY_BYTES = 192 << 20  # a larger frame waits for its encoder on disk
CLASSIC_TIFF_BYTES = 4_000_000_000
DRAWING_SHARE = 0.75  # of the progress; the rest is encoding


@dataclass(frozen=True)
class Sheet:
    """One frame to write: its size, its pixels in pieces, and the picture that it has all else from."""

    like: Picture
    size: Size
    resolution: Resolution | None
    pieces: Callable[[], Iterable[tuple[Box, ndarray]]]


def write(path: PathLike, picture: Picture | ndarray, *, quality: int | None = None, strip: bool = False) -> None:
    """Write a picture, or bare pixels, as PNG, JPEG, TIFF, WebP or AVIF, by the suffix of `path`.

    quality: 1 to 100 asks for lossy compression. Without it a lossless picture stays lossless, except in JPEG.
    strip: leave out location and all other metadata. The colour profile and the resolution stay.

    The file appears whole or not at all. Raises ValueError if the format cannot hold the picture, and OSError
    if the file cannot be written.
    """

    def sheet(frame: Picture) -> Sheet:
        whole = Observation(frame.pixels)
        return Sheet(
            replace(frame, pixels=whole.pixels), frame.size, frame.resolution, lambda: [(whole.box, whole.pixels)]
        )

    picture = picture if isinstance(picture, Picture) else Picture(np.asarray(picture))
    write_sheets(Path(path), [sheet(frame) for frame in picture.frames], quality, strip, lambda share: None)


def stored_as(sheet: Sheet, format: Format) -> np.dtype:
    dtype = sheet.like.pixels.dtype
    return dtype if dtype.name in format.dtypes else np.dtype(format.dtypes[-1])


def frame_bytes(sheet: Sheet, format: Format) -> int:
    return math.prod(sheet.size) * channels(sheet.like.pixels) * stored_as(sheet, format).itemsize


def holds_all(target: Path, frames: Sequence[Picture]) -> bool:
    """TIFF holds any pages. The others hold 8-bit frames of one size, JPEG only under the name .mpo."""
    format = format_for(target)
    if format is TIFF or len(frames) == 1:
        return True
    alike = all(frame.size == frames[0].size and frame.pixels.dtype == np.uint8 for frame in frames)
    return alike and (target.suffix.lower() == ".mpo" if format is JPEG else frames[0].duration is not None)


def check(target: Path, sheets: Sequence[Sheet], quality: int | None) -> Format:
    """The format to write, once nothing is known to stand in the way."""
    format = format_for(target)
    if quality is not None and quality not in range(1, 101):
        raise ValueError(f"The quality must be a whole number from 1 to 100, not {quality}.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {target.name}: the folder {target.parent} does not exist.")
    if not holds_all(target, [sheet.like for sheet in sheets]):
        others = "TIFF" if sheets[0].like.duration is None else "WebP, PNG, AVIF or TIFF"
        raise ValueError(
            f"Cannot write {target.name}: {format.name} cannot hold these {len(sheets)} frames; "
            f"use {others}, or ask for the first frame alone."
        )
    sizes = [frame_bytes(sheet, format) for sheet in sheets]
    spooled = max(sizes) if max(sizes) > IN_MEMORY_BYTES else 0
    needed = spooled + sum(sizes) // (8 if format is JPEG or quality else 2)  # enlargements compress well
    largest = max((sheet.size for sheet in sheets), key=max)
    check_output(target, format, largest, len(sheets) if format is not TIFF and len(sheets) > 1 else 0, needed)
    return format


def write_sheets(
    target: Path, sheets: Sequence[Sheet], quality: int | None, strip: bool, report: encoders.Report
) -> None:
    format = check(target, sheets, quality)
    first = sheets[0].like
    if quality is None and (format is JPEG or not first.lossless):
        quality = encoders.QUALITIES.get(format)
    current = 0

    def drawing(share: float) -> None:
        report((current + DRAWING_SHARE * share) / len(sheets))

    def encoding(share: float) -> None:
        report((current + DRAWING_SHARE + share * (1 - DRAWING_SHARE)) / len(sheets))

    def frames() -> Generator[encoders.Frame, None, None]:
        nonlocal current
        for number, sheet in enumerate(sheets):
            current = number
            with gathered(target, sheet, format, drawing) as image:
                yield described(image, sheet, format, strip)

    try:
        with replacing(target) as path, closing(frames()) as each:
            if format is TIFF:
                from bei_studio.files.tiff_writing import encode_tiff

                big = sum(frame_bytes(sheet, format) for sheet in sheets) > CLASSIC_TIFF_BYTES
                encode_tiff(path, each, Exif.of(first.metadata.get("exif", b"")).order, big, encoding)
            elif len(sheets) == 1:
                encoders.encode_still(path, format, next(each), quality, encoding)
            else:
                held = [replace(frame, image=frame.image.copy_memory()) for frame in each]
                encoders.encode_sequence(path, format, held, quality, first.loops)
            report(1)
    except (OSError, vips.Error) as error:
        kind = type(error) if isinstance(error, OSError) else OSError
        raise kind(f"Cannot write {target}: {vips.reason(error)}.") from error


@contextmanager
def gathered(target: Path, sheet: Sheet, format: Format, report: encoders.Report) -> Iterator[vips.Image]:
    """All of a sheet's pieces as one image, at the format's depth. Memory stays bounded whatever its size."""
    width, height = sheet.size
    dtype = stored_as(sheet, format)
    count = channels(sheet.like.pixels)

    def pieces() -> Iterator[tuple[Box, ndarray]]:
        done = 0
        for box, pixels in sheet.pieces():
            yield box, converted(np.atleast_3d(pixels), dtype)
            done += box.area
            report(done / (width * height))

    if frame_bytes(sheet, format) <= IN_MEMORY_BYTES:
        whole = np.empty((height, width, count), dtype)
        for box, pixels in pieces():
            whole[box.slices] = pixels
        yield vips.from_array(whole)
        return
    with scratch(target) as spool:
        with spool.open("wb") as file:
            for box, pixels in pieces():
                for y, row in enumerate(pixels, box.top):
                    file.seek((y * width + box.left) * count * dtype.itemsize)
                    file.write(np.ascontiguousarray(row).data)
        yield vips.from_raw_file(spool, sheet.size, count, dtype)


def described(image: vips.Image, sheet: Sheet, format: Format, strip: bool) -> encoders.Frame:
    profile = sheet.like.profile if colour.describes(sheet.like.profile, image.bands) else None
    if image.bands % 2 == 0 and not format.has_alpha:
        image = image.flatten(background=white(vips.dtype_of(image)))
    if image.bands < 3 and profile and not format.has_grey:
        image = colour.to_srgb(image, profile)
        profile = None
    metadata = {} if strip else refreshed(sheet.like.metadata, sheet.size, sheet.resolution)
    return encoders.Frame(image, profile, sheet.resolution, metadata, sheet.like.duration)
