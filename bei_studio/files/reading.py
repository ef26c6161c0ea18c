"""Reading a picture, or a mask, from a file of any supported format."""

import os
import traceback
from dataclasses import replace
from pathlib import Path

from numpy import ndarray

from bei_studio.files import colour, masks, vips
from bei_studio.files.formats import DUMP_SUFFIXES, EXTRAS, Damaged, Dump, Headerless, Unreadable, codec, identify
from bei_studio.files.formats.dump import is_dump, read_dump
from bei_studio.files.metadata import turned_upright
from bei_studio.files.metadata.exif import Exif
from bei_studio.files.picture import Picture

PathLike = str | os.PathLike[str]
DECODERS = ("PIL", "imagecodecs", "pillow_heif", "pyvips", "rawpy", "tifffile")
RESOLUTION_IN_EXIF = ("WebP", "AVIF", "HEIC", "JPEG XL")


def decode(path: PathLike, dump: Dump | None = None) -> Picture:
    """Read a picture, upright and at its own depth. A Bayer raw stays a mosaic, with its `sensor` set.

    `dump` says how to read a file that has no header. Without it, one that seems to be such raises `Headerless`.
    """
    path, kind = Path(path), None
    try:
        kind = identify(path)
        if not path.stat().st_size:
            raise Unreadable("it is empty")
        if dump and is_dump(path, dump):
            return read_dump(path, dump)
        if kind is None:
            raise (
                Headerless
                if path.suffix.lower() in DUMP_SUFFIXES
                else Unreadable("it is not a picture in any format we read")
            )
        first, *more = (with_exif_applied(frame, kind) for frame in codec(kind).read(path))
        return replace(first, more=tuple(more))
    except ImportError as error:
        if kind not in EXTRAS:
            raise
        raise ValueError(
            f"Cannot read {path.name}: {kind} needs the '{EXTRAS[kind]}' extra to be installed."
        ) from error
    except Headerless:
        raise Headerless(
            f"Cannot read {path.name}: it has no header that we know; if it is a dump, state its size and depth."
        ) from None
    except Unreadable as error:
        raise ValueError(f"Cannot read {path.name}: {error}.") from error
    except MemoryError as error:
        raise OSError(f"Cannot read {path.name}: there is not enough memory.") from error
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise type(error)(f"Cannot read {path}: {vips.reason(error)}.") from error
        if not blames_the_file(error):
            raise
        cause = f"the {kind} file is damaged, truncated or of an unsupported kind ({vips.reason(error)})"
        raise ValueError(f"Cannot read {path.name}: {cause}.") from error


def blames_the_file(error: Exception) -> bool:
    """Decoders raise every kind of error for a bad file, so what counts is who raised it."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    homes = type(error).__module__, frame.f_globals.get("__name__", "")
    return isinstance(error, Damaged) or any(home.partition(".")[0] in DECODERS for home in homes)


def with_exif_applied(frame: Picture, kind: str) -> Picture:
    """What only the EXIF says of a frame, whose pixels are upright already."""
    exif, notes = Exif.of(frame.metadata.get("exif", b"")), list(frame.notes)
    if exif.is_adobe_rgb and not frame.profile and frame.pixels.shape[2:] >= (3,):
        frame = replace(frame, profile=colour.adobe_rgb_profile())
    if kind in RESOLUTION_IN_EXIF and (resolution := exif.take_resolution()):
        frame = replace(frame, resolution=resolution[::-1] if exif.orientation > 4 else resolution)
    metadata = turned_upright(frame.metadata, exif.orientation, frame.size, notes)
    return replace(frame, metadata=metadata, notes=tuple(notes))


def read_mask(path: PathLike, picture: Picture | None = None) -> ndarray:
    """True where a mask file marks damage. With the `picture` that it is for, a marked copy of that is told too.

    Raises as `decode` does, and ValueError if it cannot be told what is marked.
    """
    mask = decode(path)
    try:
        return masks.marked(mask, picture)
    except Unreadable as error:
        raise ValueError(f"Cannot use {Path(path).name}: {error}.") from error
