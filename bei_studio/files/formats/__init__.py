"""The file formats, and what each can hold. This module imports nothing heavy.

Each format has a module here. Its `read` gives upright frames, and its `write`, if it has one, takes finished ones.
"""

import importlib
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from bei_studio.scene.choices import PATTERNS


class Unreadable(ValueError):
    """Why a file is refused, as a clause for the user: "it is empty"."""


class Damaged(ValueError):
    """What is wrong with a file, where its decoder would not say."""


class Headerless(ValueError):
    """The file may be a dump, which can be read only with a `Dump`."""


@dataclass(frozen=True)
class Dump:
    """How to read a file with no header: rows from the top, a sample in one byte or in two little-endian ones.

    size: (width, height).
    depth: the bits of a sample that are used, from 8 to 16.
    pattern: its Bayer pattern, or None if it is grey.
    """

    size: tuple[int, int]
    depth: int = 8
    pattern: str | None = None

    def __post_init__(self) -> None:
        if min(self.size) < 1:
            raise ValueError(f"A dump must be at least one pixel each way, not {self.size[0]}×{self.size[1]}.")
        if self.depth not in range(8, 17):
            raise ValueError(f"A dump's depth must be from 8 to 16 bits, not {self.depth}.")
        if self.pattern not in (None, *PATTERNS):
            raise ValueError(f"A dump's pattern must be one of {', '.join(PATTERNS)}, not {self.pattern}.")

    @property
    def byte_count(self) -> int:
        return self.size[0] * self.size[1] * (2 if self.depth > 8 else 1)


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    max_side: int
    dtypes: tuple[str, ...]  # that it stores as they are; anything else becomes the last
    has_alpha: bool = True
    has_grey: bool = True
    quality: int | None = None  # for a picture that has been compressed with loss before


PNG = Format("PNG", (".png",), 10_000_000, ("uint8", "uint16"))
JPEG = Format("JPEG", (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"), 65_500, ("uint8",), has_alpha=False, quality=95)
TIFF = Format(
    "TIFF", (".tif", ".tiff"), 10_000_000, ("uint8", "uint16", "uint32", "int8", "int16", "int32", "float64", "float32")
)
WEBP = Format("WebP", (".webp",), 16_383, ("uint8",), has_grey=False, quality=92)
AVIF = Format("AVIF", (".avif",), 16_384, ("uint8", "uint16"), has_grey=False, quality=85)
WRITABLE = (PNG, JPEG, TIFF, WEBP, AVIF)
RAW_NAMES = "3fr arw cr2 cr3 crw dcr dng erf iiq kdc mef mos mrw nef nrw orf pef raf raw rw2 rwl sr2 srf srw x3f"
RAW_SUFFIXES = tuple(f".{name}" for name in RAW_NAMES.split())
VIDEO_NAMES = "3gp avi dv flv m2ts m4v mkv mov mp4 mpeg mpg mts mxf ogv ts webm wmv y4m"
VIDEO_SUFFIXES = tuple(f".{name}" for name in VIDEO_NAMES.split())
PROJECT_SUFFIX = ".bei"
DUMP_SUFFIXES = (".raw", ".bin", ".dat", ".gray", ".bayer")
READABLE_SUFFIXES = (
    *(suffix for format in WRITABLE for suffix in format.suffixes),
    *(".apng", ".gif", ".bmp", ".heic", ".heif", ".hif", ".jxl"),
    *(".pbm", ".pgm", ".ppm", ".pnm", ".tga", ".jp2", ".j2k", ".j2c", ".jpf", ".jpx"),
    *RAW_SUFFIXES,
)
EXTRAS = {"HEIC": "heic", "JPEG XL": "jxl"}


def codec(name: str) -> ModuleType:
    """The module of a format, by the name that `identify` gives."""
    module = "camera_raw" if name == "raw" else name.lower().replace(" ", "_")
    return importlib.import_module(f"{__name__}.{module}")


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


def is_netpbm(head: bytes) -> bool:
    """Its mark is short enough for a text to start with, so a size or a comment has to follow."""
    mark, following, *_ = *head.split(), b"", b""
    return mark in (b"P%d" % kind for kind in range(1, 7)) and (following.isdigit() or following.startswith(b"#"))


def identify(path: Path) -> str | None:
    """The name of the format that the file's content has. Raws and TGA have no mark, so their suffix counts."""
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
        "JPEG 2000": head.startswith((b"\xff\x4f\xff\x51", b"\0\0\0\x0cjP  ")),
        "Netpbm": is_netpbm(head),
        "AVIF": b"avif" in brands or b"avis" in brands,
        "HEIC": any(brand in brands for brand in (b"heic", b"heix", b"mif1", b"msf1")),
        "raw": path.suffix.lower() in RAW_SUFFIXES,
        "TIFF": head.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")),
        "TGA": path.suffix.lower() == ".tga",
    }
    return next((name for name, matches in found.items() if matches), None)
