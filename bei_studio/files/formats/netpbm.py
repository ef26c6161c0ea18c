"""PBM, PGM and PPM. Pillow reads the header, but would cut colour to 8 bits and scale in a Python loop."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from PIL.PpmImagePlugin import PpmImageFile

from bei_studio.files.adapters import Frames, from_pillow, widened
from bei_studio.files.formats import Damaged
from bei_studio.files.limits import check_input
from bei_studio.files.picture import Picture


def read(path: Path) -> Frames:
    with PpmImageFile(path) as image:
        if image.mode == "1":
            return from_pillow(image, lossless=True)
        check_input(*image.size)
        tile: Any = image.tile[0]
        shape = (image.height, image.width, 3)[: 3 if image.mode == "RGB" else 2]
        most = tile.args[1] if tile.codec_name != "raw" else 65535 if image.mode == "I" else 255
    data, count = path.read_bytes()[tile.offset :], math.prod(shape)
    if tile.codec_name == "ppm_plain":
        words = [word for line in data.splitlines() for word in line.partition(b"#")[0].split()][:count]
        if not all(word.isdigit() and len(word) < 10 for word in words):
            raise Damaged("a sample is not a number")
        samples = np.array(words, "S10").astype(np.uint32)
    else:
        dtype = np.dtype(">u2" if most > 255 else "u1")
        samples = np.frombuffer(data, dtype, len(data) // dtype.itemsize)
    if len(samples) < count:
        raise Damaged("it ends before its pixels do")
    if samples[:count].max() > most:
        raise Damaged(f"it holds values above its stated white of {most}")
    notes = ("Only its first picture was read.",) * (len(samples) >= 2 * count + 8)
    return [Picture(widened(samples[:count].reshape(shape), most), notes=notes)]
