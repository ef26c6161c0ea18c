"""BMP."""

from pathlib import Path

from PIL.BmpImagePlugin import BmpImageFile

from bei_studio.files.adapters import Frames, from_pillow


def read(path: Path) -> Frames:
    with BmpImageFile(path) as image:
        return from_pillow(image, lossless=True)
