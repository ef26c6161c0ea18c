"""The file formats, and what each can hold. This module imports nothing heavy."""

from dataclasses import dataclass
from pathlib import Path


class Unreadable(ValueError):
    """Why a file is refused, as a clause for the user: "it is empty"."""


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    max_side: int
    dtypes: tuple[str, ...]  # that it stores as they are; anything else becomes the last
    has_alpha: bool = True
    has_grey: bool = True


PNG = Format("PNG", (".png",), 10_000_000, ("uint8", "uint16"))
JPEG = Format("JPEG", (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"), 65_500, ("uint8",), has_alpha=False)
TIFF = Format("TIFF", (".tif", ".tiff"), 10_000_000, ("uint8", "uint16", "float64", "float32"))
WEBP = Format("WebP", (".webp",), 16_383, ("uint8",), has_grey=False)
AVIF = Format("AVIF", (".avif",), 16_384, ("uint8", "uint16"), has_grey=False)
WRITABLE = (PNG, JPEG, TIFF, WEBP, AVIF)
RAW_NAMES = "3fr arw cr2 cr3 crw dcr dng erf iiq kdc mef mos mrw nef nrw orf pef raf raw rw2 rwl sr2 srf srw x3f"
RAW_SUFFIXES = tuple(f".{name}" for name in RAW_NAMES.split())
READABLE_SUFFIXES = (
    *(suffix for format in WRITABLE for suffix in format.suffixes),
    *(".apng", ".gif", ".bmp", ".heic", ".heif", ".hif", ".jxl"),
    *RAW_SUFFIXES,
)


def format_for(target: Path) -> Format:
    for format in WRITABLE:
        if target.suffix.lower() in format.suffixes:
            return format
    choices = ", ".join(format.suffixes[0] for format in WRITABLE)
    raise ValueError(f"Cannot write {target.name}: its name must end in one of {choices}.")


def kept_suffix(source: Path) -> str:
    """The suffix for a result: the source's own if we write that format, else one that loses nothing."""
    suffix = source.suffix.lower()
    if any(suffix in format.suffixes for format in WRITABLE):
        return source.suffix
    return ".tif" if suffix in (*RAW_SUFFIXES, ".jxl") else ".png"


def identify(path: Path) -> str | None:
    """The name of the format that the file's content has. Raws have no common mark, so their suffix counts."""
    with path.open("rb") as file:
        head = file.read(64)
    brands = head[8 : int.from_bytes(head[:4])] if head[4:8] == b"ftyp" else b""
    found = {
        "PNG": head.startswith(b"\x89PNG"),
        "JPEG": head.startswith(b"\xff\xd8\xff"),
        "WebP": head.startswith(b"RIFF") and head[8:12] == b"WEBP",
        "GIF": head.startswith((b"GIF87a", b"GIF89a")),
        "BMP": head.startswith(b"BM") and head[15:18] == bytes(3),
        "JPEG XL": head.startswith((b"\xff\x0a", b"\0\0\0\x0cJXL ")),
        "AVIF sequence": b"avis" in brands,
        "AVIF": b"avif" in brands,
        "HEIC": any(brand in brands for brand in (b"heic", b"heix", b"mif1", b"msf1")),
        "raw": path.suffix.lower() in RAW_SUFFIXES,
        "TIFF": head.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")),
    }
    return next((name for name, matches in found.items() if matches), None)
