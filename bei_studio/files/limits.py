"""How large a picture may be. Everything here is checked before the work starts."""

import math
import shutil
from collections.abc import Sequence
from pathlib import Path

from bei_studio.files.formats import Format, Unreadable

MAX_INPUT_PIXELS = 1_000_000_000  # all frames together
MAX_OUTPUT_PIXELS = 20_000_000_000
MAX_ANIMATION_PIXELS = 1_000_000_000  # all frames together, since their encoders hold them all


def check_input(width: int, height: int, frames: int = 1) -> None:
    size = f"{width:,}×{height:,} pixels" + (f" in each of {frames:,} frames" if frames > 1 else "")
    check_pixels(width * height * frames, size)


def check_pages(sizes: Sequence[tuple[int, int]]) -> None:
    """For the formats whose frames may differ in size."""
    check_input(*max(sizes, key=math.prod))
    total = sum(map(math.prod, sizes))
    check_pixels(total, f"{total / 1e6:,.0f} megapixels on {len(sizes):,} pages")


def check_pixels(count: int, in_words: str) -> None:
    if count > MAX_INPUT_PIXELS:
        raise Unreadable(f"it has {in_words}, and the limit is {MAX_INPUT_PIXELS // 10**6:,} megapixels")


def shrunk(size: tuple[int, int], factor: float) -> str:
    return "×".join(f"{max(int(side * factor), 1):,}" for side in size)


def check_output(target: Path, format: Format, size: tuple[int, int], animated_frames: int, needed_bytes: int) -> None:
    refusal = f"Cannot write {target.name} at {shrunk(size, 1)}"
    if max(size) > format.max_side:
        fits = shrunk(size, (format.max_side + 0.5) / max(size))
        raise ValueError(
            f"{refusal}: {format.name} holds at most {format.max_side:,} pixels a side; "
            f"{fits} would fit, or use TIFF or PNG."
        )
    most = MAX_ANIMATION_PIXELS // animated_frames if animated_frames else MAX_OUTPUT_PIXELS
    if math.prod(size) > most:
        fits = shrunk(size, math.sqrt(most / math.prod(size)))
        raise ValueError(f"{refusal}: the limit is {most / 1e6:,.0f} megapixels a frame; {fits} would fit.")
    free = shutil.disk_usage(target.parent).free
    if needed_bytes > free:
        fits = shrunk(size, math.sqrt(free / needed_bytes))
        raise OSError(
            f"{refusal}: it needs about {needed_bytes / 1e6:,.0f} MB of disk and {free / 1e6:,.0f} MB are free; "
            f"{fits} would fit."
        )
