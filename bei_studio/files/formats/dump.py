"""A sensor's samples with no header, as machine-vision cameras dump them."""

from pathlib import Path

import numpy as np

from bei_studio.files.adapters import widened
from bei_studio.files.formats import DUMP_SUFFIXES, Dump, Unreadable, identify
from bei_studio.files.limits import check_input
from bei_studio.files.picture import Picture


def is_dump(path: Path, dump: Dump) -> bool:
    """Samples can look like the start of any format, so a file of just the right length counts."""
    kind = identify(path)
    if kind is None or (kind == "raw" and path.suffix.lower() in DUMP_SUFFIXES):
        return True
    return path.stat().st_size == dump.byte_count


def read_dump(path: Path, dump: Dump) -> Picture:
    """One grey frame, with white at the top of its 8 or 16 bits. A mosaic stays one."""
    width, height = dump.size
    check_input(width, height)
    if (length := path.stat().st_size) != dump.byte_count:
        raise Unreadable(
            f"it has {length:,} bytes, but {width}×{height} unpacked samples of {dump.depth} bits "
            f"take {dump.byte_count:,}"
        )
    samples = np.fromfile(path, "<u2" if dump.depth > 8 else "u1").reshape(height, width)
    most, spare = 2**dump.depth - 1, 8 * samples.itemsize - dump.depth
    if samples.max() > most:
        if (samples & (2**spare - 1)).any():
            raise Unreadable(f"it holds values up to {samples.max():,}, and {dump.depth} bits end at {most:,}")
        samples >>= spare  # they were in the high bits
    return Picture(widened(samples, most))
