"""The start of a JPEG XL header (ISO 18181-1). No library reads it without decoding the whole picture."""

import io
import re

RATIOS = (1, 1.2, 4 / 3, 1.5, 16 / 9, 1.25, 2)


def size_and_depth(data: bytes) -> tuple[int, int, int]:
    """The width, the height and the bits of an integer sample."""
    start = re.search(rb"^\xff\x0a|jxlc(.{8})?\xff\x0a|jxlp.{4}\xff\x0a", data, re.DOTALL)
    header = data[start.end() : start.end() + 64] if start else b""
    bits = io.StringIO(f"{int.from_bytes(header, 'little'):0512b}"[::-1])

    def take(*widths: int) -> int:
        """A field of one width, or of one of four that its first two bits choose from."""
        width = widths[take(2)] if len(widths) > 1 else widths[0]
        return int(bits.read(width)[::-1] or "0", 2)

    def size() -> tuple[int, int]:
        unit, widths = (8, [5]) if take(1) else (1, [9, 13, 18, 30])
        height = unit * (take(*widths) + 1)
        ratio = take(3)
        return (int(height * RATIOS[ratio - 1]) if ratio else unit * (take(*widths) + 1)), height

    width, height = size()
    if take(1):  # everything has its default
        return width, height, 8
    if take(1):  # the optional fields: orientation, display size, preview, animation
        take(3)
        if take(1):
            size()
        if take(1):
            widths = (0, 0, 5, 9) if take(1) else (6, 8, 10, 12)
            take(*widths)
            if not take(3):
                take(*widths)
        if take(1):
            for field in ((0, 0, 10, 30), (0, 0, 8, 10), (0, 3, 16, 32), (1,)):
                take(*field)
    take(1)  # whether samples are floats
    choice = take(2)
    return width, height, take(6) + 1 if choice == 3 else 8 + 2 * choice
