"""HEIC, through the `heic` extra."""

import io
from pathlib import Path

import numpy as np
import pillow_heif

from bei_studio.files import colour
from bei_studio.files.adapters import Frames, unpremultiplied
from bei_studio.files.containers import check_whole
from bei_studio.files.formats import Damaged
from bei_studio.files.limits import check_pages
from bei_studio.files.picture import Picture


def read(path: Path) -> Frames:
    data = path.read_bytes()
    check_whole(data)
    images = pillow_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False)
    if not len(images):
        raise Damaged("it holds no picture")
    check_pages([image.size for image in images])
    frames = []
    for image in sorted(images, key=lambda image: not image.info["primary"]):
        info = image.info
        codes = info.get("nclx_profile")
        profile = info.get("icc_profile") or (
            codes and colour.nclx_profile(codes["color_primaries"], codes["transfer_characteristics"])
        )
        pixels = unpremultiplied(np.array(image)) if image.premultiplied_alpha else np.array(image)
        metadata = {key: info[key] for key in ("exif", "xmp") if info.get(key)}
        frames.append(Picture(pixels, profile, None, metadata, lossless=False))
    return frames
