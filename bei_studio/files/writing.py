"""Writing pictures of any size: whole or not at all, with what their format can hold."""

import math
import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy import ndarray

from bei_studio.files import colour, depths, metadata, vips
from bei_studio.files.atomic import MayReplace, always, replacing
from bei_studio.files.encoders import Encoding, Frame
from bei_studio.files.formats import JPEG, TIFF, Format, codec, format_for
from bei_studio.files.limits import check_output
from bei_studio.files.metadata import xmp
from bei_studio.files.metadata.placement import Placement
from bei_studio.files.picture import Picture, Resolution
from bei_studio.files.rasters import Held, spooled
from bei_studio.files.reading import PathLike
from bei_studio.imaging.boxes import Box, Size
from bei_studio.imaging.pixels import bounds, channels
from bei_studio.imaging.progress import Report, ignore

IN_MEMORY_BYTES = 192 << 20  # a larger frame waits for its encoder on disk
DRAWING_SHARE = 0.75  # of the progress; the rest is encoding


@dataclass(frozen=True)
class Output:
    """One frame to write: its size, its pixels in pieces, and the picture that it has all else from.

    placement: a 2×3 affine matrix from (x, y) in `like` to (x, y) here, where pixel i spans i to i + 1. The metadata
        follows it. None is a plain resize.
    models: the name and SHA-256 of each outside model that had a hand in it.
    """

    like: Picture
    size: Size
    resolution: Resolution | None
    pieces: Callable[[], Iterable[tuple[Box, ndarray]]]
    placement: ndarray | None = None
    models: Sequence[tuple[str, str]] = ()


def write(path: PathLike, picture: Picture | ndarray, *, quality: int | None = None, strip: bool = False) -> None:
    """Write a picture, or bare pixels, as PNG, JPEG, TIFF, WebP or AVIF, by the suffix of `path`.

    quality: 1 to 100 asks for lossy compression. Without it a lossless picture stays lossless, except in JPEG.
    strip: leave out location and all other metadata. The colour profile and the resolution stay.

    The file appears whole or not at all. Raises ValueError if the format cannot hold the picture, and OSError
    if the file cannot be written. Warns of values or metadata that the format has no place for.
    """
    picture = picture if isinstance(picture, Picture) else Picture(np.asarray(picture))
    for note in write_outputs(Path(path), [output_of(frame) for frame in picture.frames], quality, strip):
        warnings.warn(f"{Path(path).name}: {note}", stacklevel=2)


def output_of(frame: Picture) -> Output:
    """A frame as it is."""
    pixels = np.asarray(frame.pixels)
    if pixels.ndim not in (2, 3) or not pixels.size or channels(pixels) > 4:
        raise ValueError(
            f"A picture must have the shape (height, width) or (height, width, 1 to 4) and not be empty, "
            f"unlike {pixels.shape}."
        )
    if pixels.dtype.name not in TIFF.dtypes and pixels.dtype.kind != "f":
        raise ValueError(f"A picture's dtype must be an integer of 8 to 32 bits or a float, not {pixels.dtype}.")
    frame = replace(frame, pixels=pixels.astype(pixels.dtype.name, copy=False))
    return Output(frame, frame.size, frame.resolution, lambda: [(bounds(pixels), frame.pixels)])


def frame_bytes(output: Output, format: Format) -> int:
    like = output.like
    return math.prod(output.size) * depths.stored_channels(like, format) * depths.stored_as(like, format).itemsize


def holds_all(target: Path, frames: Sequence[Picture]) -> bool:
    """TIFF holds any pages. The others hold 8-bit frames of one size, JPEG only under the name .mpo."""
    format = format_for(target)
    if format is TIFF or len(frames) == 1:
        return True
    alike = all(frame.size == frames[0].size and frame.pixels.dtype == np.uint8 for frame in frames)
    return alike and (target.suffix.lower() == ".mpo" if format is JPEG else frames[0].duration is not None)


def check(target: Path, outputs: Sequence[Output], quality: int | None) -> Format:
    """The format to write, once nothing is known to stand in the way."""
    format = format_for(target)
    if quality is not None and quality not in range(1, 101):
        raise ValueError(f"The quality must be a whole number from 1 to 100, not {quality}.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {target.name}: the folder {target.parent} does not exist.")
    if not holds_all(target, [output.like for output in outputs]):
        others = "TIFF" if outputs[0].like.duration is None else "WebP, PNG, AVIF or TIFF"
        raise ValueError(
            f"Cannot write {target.name}: {format.name} cannot hold these {len(outputs)} frames; "
            f"use {others}, or ask for the first frame alone."
        )
    for output in outputs:
        depths.check_values(target, output.like, format)
    sizes = [frame_bytes(output, format) for output in outputs]
    on_disk = max(sizes) if max(sizes) > IN_MEMORY_BYTES else 0
    needed = on_disk + sum(sizes) // (8 if format is JPEG or quality else 2)  # enlargements compress well
    largest = max((output.size for output in outputs), key=max)
    check_output(target, format, largest, len(outputs) if format is not TIFF and len(outputs) > 1 else 0, needed)
    return format


def write_outputs(
    target: Path,
    outputs: Sequence[Output],
    quality: int | None,
    strip: bool,
    report: Report = ignore,
    may_replace: MayReplace = always,
) -> tuple[str, ...]:
    """Returns what the user should be told. `may_replace` is asked at the end, if there is a file at `target`."""
    format = check(target, outputs, quality)
    if quality is None and (format is JPEG or not outputs[0].like.lossless):
        quality = format.quality
    notes: list[str] = []
    current = 0

    def progress(share: float) -> None:
        report((current + share) / len(outputs))

    def frames() -> Generator[Frame]:
        nonlocal current
        for current, output in enumerate(outputs):  # noqa: B007 (`progress` reads it)
            shape = (*output.size[::-1], depths.stored_channels(output.like, format))
            dtype, is_large = depths.stored_as(output.like, format), frame_bytes(output, format) > IN_MEMORY_BYTES
            with spooled(shape, dtype, target.parent) if is_large else nullcontext(Held(shape, dtype)) as raster:
                done = 0
                for box, pixels in output.pieces():
                    raster.put(box, depths.stored(pixels, output.like, format, notes))
                    done += box.area
                    progress(DRAWING_SHARE * done / math.prod(output.size))
                yield Frame(raster, described(output, format, strip, notes))

    byte_count = sum(frame_bytes(output, format) for output in outputs)
    encoding = Encoding(
        format, quality, len(outputs), byte_count, lambda share: progress(DRAWING_SHARE + share * (1 - DRAWING_SHARE))
    )
    try:
        with replacing(target, may_replace) as path, closing(frames()) as each:
            codec(format.name).write(path, each, encoding)
            report(1)
    except (OSError, vips.Error) as error:
        kind = type(error) if isinstance(error, OSError) else OSError
        raise kind(f"Cannot write {target}: {vips.reason(error)}.") from error
    return tuple(dict.fromkeys(notes))


def described(output: Output, format: Format, strip: bool, notes: list[str]) -> Picture:
    """The output's picture, with the profile, resolution and metadata that hold for the result."""
    like, placement = output.like, Placement.of(output.like.size, output.size, output.placement)
    kept = {} if strip else metadata.moved(like.metadata, placement, notes)
    if output.models and not strip:
        kept["xmp"] = xmp.with_models(kept.get("xmp", b""), output.models)
    return replace(
        like,
        profile=like.profile if colour.describes(like.profile, channels(like.pixels)) else None,
        resolution=output.resolution,
        metadata=metadata.fitted(kept, format, output.resolution, notes),
    )
