"""Pictures that the tests draw for themselves."""

import io
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageDraw
from scipy import ndimage
from scipy.special import erf

from bei_studio.files.colour import nclx_profile
from bei_studio.priors import PRIORS

PHOTO_PRIORS = [name for name in PRIORS if name != "pixel-art"]
SUFFIXES = [".png", ".jpg", ".tif", ".webp", ".avif"]
P3 = nclx_profile(12, 13)
SHARED_FILES = Path(__file__).parents[2] / "shared/data/files"
needs_shared = pytest.mark.skipif(not SHARED_FILES.is_dir(), reason="the collection of real files is not here")


def shapes(height, width, seed=0):
    """Soft-edged discs and lines, 8-bit RGB."""
    rng = np.random.default_rng(seed)
    canvas = Image.new("RGB", (4 * width, 4 * height), (120, 130, 140))
    draw = ImageDraw.Draw(canvas)
    for _ in range(8 + height * width // 600):
        x, y = rng.random(2) * canvas.size
        colour = tuple(np.clip(rng.integers(30, 225) + rng.integers(-25, 25, 3), 0, 255).tolist())
        draw.ellipse([x, y, x + rng.uniform(30, 120), y + rng.uniform(30, 120)], colour)
        draw.line([x, y, x + rng.normal(0, 90), y + rng.normal(0, 90)], colour, 10)
    return np.array(canvas.resize((width, height), Image.BICUBIC))


def spoilt(picture, blur=0.0, noise=0.0, quality=None, seed=0):
    """8-bit, as a lens, a sensor and JPEG would leave it."""
    values = ndimage.gaussian_filter(picture / 255, blur, axes=(0, 1))
    values += np.random.default_rng(seed).normal(0, noise, picture.shape)
    pixels, file = np.rint(255 * values.clip(0, 1)).astype(np.uint8), io.BytesIO()
    if quality is None:
        return pixels
    Image.fromarray(pixels).save(file, "JPEG", quality=quality)
    return np.array(Image.open(file))


def old_print():
    """Soft and a little grainy. Its shapes are large, since small plain sticks and blobs are what damage looks like."""
    return spoilt(np.asarray(Image.fromarray(shapes(50, 50)).resize((200, 200), Image.BICUBIC)), noise=0.01)


def dusty(picture, seed=0):
    """The picture under white specks and crooked hairs, and where it is plainly changed."""
    rng, (height, width) = np.random.default_rng(seed), picture.shape[:2]
    fine = Image.new("L", (4 * width, 4 * height))
    draw = ImageDraw.Draw(fine)
    for at in rng.random((14, 2)) * fine.size:
        draw.polygon(list((at + rng.normal(0, 7, (7, 2))).ravel()), 255, 255, 4)
    for at in rng.random((3, 2)) * fine.size:
        heading = np.cumsum(rng.normal(0, 0.3, 40)) + 7 * rng.random()
        draw.line(list((at + 10 * np.cumsum([np.cos(heading), np.sin(heading)], 1).T).ravel()), 255, 6)
    opacity = np.asarray(fine.reduce(4))[..., None] / 280
    scan = np.uint8(picture + opacity * (255 - picture) + 0.5)
    return scan, (scan - picture).max(2) > 30


def burst(truth, count=8, noise=2, seed=0, reduction=4):
    """Hand-held frames of `truth`, which may be a function of the frame's number. The first has not moved."""
    rng, frames = np.random.default_rng(seed), []
    for number in range(count):
        scene = Image.fromarray(truth(number) if callable(truth) else truth)
        if number:
            scene = scene.rotate(rng.normal(0, 0.3), Image.BICUBIC, translate=tuple(rng.uniform(-6, 6, 2)))
        frames.append(spoilt(np.array(scene.reduce(reduction)), noise=noise / 255, seed=seed + number))
    return frames


def sprite(height=24, width=32):
    """Six colours in small patches, RGBA."""
    palette = [
        (0, 0, 0, 0),
        (20, 20, 40, 255),
        (230, 50, 40, 255),
        (250, 200, 150, 255),
        (40, 90, 220, 255),
        (255,) * 4,
    ]
    rng = np.random.default_rng(0)
    patches = rng.integers(6, size=(height // 2, width // 2)).repeat(2, 0).repeat(2, 1)
    return np.uint8(palette)[np.where(rng.random(patches.shape) < 0.1, 1, patches)]


def edge(angle, sigma, contrast=0.6, side=40):
    """A step of blur `sigma` captured with Cσ = ⅓, and where in the middle of the picture it runs."""
    y, x = np.mgrid[:side, :side] - (side - 1) / 2
    distance = x * np.cos(angle) + y * np.sin(angle) - 0.2
    picture = 0.5 + contrast / 2 * erf(distance / np.sqrt(2 * (sigma**2 + 1 / 9)))
    return picture, (abs(distance) < 0.71) & (np.hypot(x, y) < side / 3)


def random_picture(rng, dtype, channels, height, width):
    values = rng.random((height, width, channels) if channels else (height, width))
    return values.astype(dtype) if np.dtype(dtype).kind == "f" else (values * np.iinfo(dtype).max).astype(dtype)


def psnr(result, truth):
    return -10 * np.log10(np.mean((result / 255 - truth / 255) ** 2))


def write_dng(path, mosaic, pattern, orientation=1):
    side = int(len(pattern) ** 0.5)
    matrix = [24, -9, -3, -6, 16, 1, 0, -1, 9]
    tags = [
        (274, "H", 1, orientation),
        (33421, "H", 2, (side, side)),
        (33422, "B", len(pattern), pattern),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50708, "s", 0, "Test camera"),
        (50714, "H", 1, 256),
        (50717, "H", 1, 4095),
        (50721, "2i", 9, [part for value in matrix for part in (value, 10)]),
        (50728, "2I", 3, (1, 2, 1, 1, 2, 3)),
    ]
    tifffile.imwrite(path, mosaic, photometric="cfa", subfiletype=0, extratags=tags, metadata=None)
