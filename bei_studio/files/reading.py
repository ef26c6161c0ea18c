"""Reading a picture, or a mask, from a file of any supported format."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy import ndarray

from bei_studio.files import vips
from bei_studio.files.decoders import DECODERS, EXTRAS
from bei_studio.files.developing import developed
from bei_studio.files.exif import Exif
from bei_studio.files.formats import Unreadable, identify
from bei_studio.files.picture import Picture
from bei_studio.priors import DEFAULT_PRIOR

PathLike = str | os.PathLike[str]


def decode(path: PathLike) -> Picture:
    """`read`, except that a Bayer raw stays a mosaic, with its `sensor` set."""
    path, kind = Path(path), None
    try:
        kind = identify(path)
        if kind is None:
            raise Unreadable("it is empty" if not path.stat().st_size else "it is not a picture in any format we read")
        if kind == "raw":
            from bei_studio.files.raw import read_raw

            return read_raw(path)
        first, *more = DECODERS[kind](path)
        if kind in ("WebP", "AVIF", "HEIC", "JPEG XL") and "exif" in first.metadata:
            # These have no other place for it.
            first = replace(first, resolution=Exif.of(first.metadata["exif"]).take_resolution())
        return replace(first, more=tuple(more))
    except ImportError as error:
        if kind not in EXTRAS:
            raise
        raise ValueError(
            f"Cannot read {path.name}: {kind} needs the '{EXTRAS[kind]}' extra to be installed."
        ) from error
    except Unreadable as error:
        raise ValueError(f"Cannot read {path.name}: {error}.") from error
    except MemoryError as error:
        raise OSError(f"Cannot read {path.name}: there is not enough memory.") from error
    except Exception as error:  # each decoder has its own kinds of error
        if isinstance(error, OSError) and error.errno:
            raise type(error)(f"Cannot read {path}: {vips.reason(error)}.") from error
        cause = f"the {kind} file is damaged, truncated or of an unsupported kind ({vips.reason(error)})"
        raise ValueError(f"Cannot read {path.name}: {cause}.") from error


def read(path: PathLike, *, prior: str = DEFAULT_PRIOR) -> Picture:
    """Read a picture, upright and at its own depth. Its content tells the format, not its name.

    A camera raw is demosaicked under `prior` and comes as 16-bit sRGB.

    Raises OSError if the file cannot be opened, and ValueError if it is no picture, is damaged or is too large.
    """
    return developed(decode(path), prior, {})


def read_mask(path: PathLike) -> ndarray:
    """True where a mask file is painted: what is not transparent if any of it is, else what is light or coloured."""
    pixels = np.atleast_3d(decode(path).pixels)
    half = 0.5 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max // 2
    if pixels.shape[2] % 2 == 0:
        alpha, pixels = pixels[..., -1], pixels[..., :-1]
        if alpha.min() <= half:  # a translucent brush counts too
            return alpha > alpha.max() / 4
    brightest = pixels.max(2)
    return brightest > (0 if brightest.max() == 1 and pixels.dtype.kind == "u" else half)  # label images count from 1
