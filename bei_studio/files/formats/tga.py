"""Truevision TGA."""

from dataclasses import replace
from pathlib import Path

from PIL.TgaImagePlugin import TgaImageFile

from bei_studio.files.adapters import Frames, from_pillow


def read(path: Path) -> Frames:
    with path.open("rb") as file:
        alpha_bits = int.from_bytes(file.read(18)[17:]) & 15
    with TgaImageFile(path) as image:
        (picture,) = from_pillow(image, lossless=True)
    pixels = picture.pixels
    if pixels.shape[2:] == (4,) and not alpha_bits and not pixels[..., 3].any():  # the fourth byte is only padding
        return [replace(picture, pixels=pixels[..., :3].copy())]
    return [picture]
