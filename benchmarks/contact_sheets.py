"""Sheets to judge by eye, written to build/contact-sheets."""

import io
from pathlib import Path

import numpy as np
from numpy import ndarray
from PIL import Image

import bei_studio as bei
from bei_studio.assets import RESOURCES
from benchmarks.common import Bench

FOLDER = Path("build/contact-sheets")
SIDE = 192
SCALES = 1.5, 2, 4, 8, 16


def subjects(bench: Bench) -> dict[str, ndarray]:
    def load(name: str, x: int, y: int) -> ndarray:
        return bei.read(bench.data / name).pixels[y : y + 128, x : x + 128, :3]

    sample = bei.read(RESOURCES / "sample.png").pixels
    face = load("files/bmp/hopper.bmp", 0, 0)
    file = io.BytesIO()
    Image.fromarray(face).save(file, "JPEG", quality=25)
    return {
        "face": face,
        "foliage": load("train/nz_01.jpg", 170, 130),
        "text": np.roll(sample, 38, 0)[:128, 150:278],
        "line art": sample[50:178, 110:238],
        "screenshot": bei.read(RESOURCES.parent / "docs/images/window.png").pixels[140:268, -280:-152],
        "noisy phone picture": load("files/heic/pug.heic", 2400, 2000),
        "heavy JPEG": np.asarray(Image.open(file)),
    }


def middle(picture: ndarray) -> ndarray:
    y, x = ((side - SIDE) // 2 for side in picture.shape[:2])
    return picture[y : y + SIDE, x : x + SIDE]


def enlargements(bench: Bench) -> None:
    """Rows of subjects: five scales; then at 8× the sharpest, the softest and Lanczos"""
    rows = []
    for picture in subjects(bench).values():
        scene = bei.infer(picture)
        views = [scene.recapture(scale) for scale in SCALES] + [scene.recapture(8, blur=blur) for blur in (0, 0.6)]
        rows.append(np.hstack([middle(view) for view in (*views, bei.upscale(picture, 8, prior="lanczos"))]))
    FOLDER.mkdir(parents=True, exist_ok=True)
    bei.write(FOLDER / "enlargements.png", np.vstack(rows))


def real_pictures(bench: Bench) -> None:
    """Poor pictures at 4×, whole and at 100%: Lanczos, Real-ESRGAN and ours"""
    from peers import realesrgan

    FOLDER.mkdir(parents=True, exist_ok=True)
    for path in (bench.data / "real").iterdir():
        picture = bei.read(path).pixels[..., :3] / np.float32(255)
        results = bei.upscale(picture, 4, prior="lanczos"), realesrgan(picture), bei.upscale(picture, 4)
        bei.write(FOLDER / path.name, np.uint8(255 * np.hstack(results).clip(0, 1) + 0.5))


def wide_holes(bench: Bench) -> None:
    """A wide hole in each of several validation pictures, above its fill"""
    y, x = np.mgrid[:384, :384]
    mask = np.hypot((x - 192) / 45, (y - 220) / 90) < 1
    columns = []
    for whole in bench.validation_pictures()[::2]:
        picture = whole[128:, 64:448]
        columns.append(np.vstack([picture // (1 + np.uint8(mask[..., None])), bei.inpaint(picture, mask)]))
    FOLDER.mkdir(parents=True, exist_ok=True)
    bei.write(FOLDER / "holes.png", np.vstack([np.hstack(columns[:7]), np.hstack(columns[7:14])]))


FIGURES = enlargements, real_pictures, wide_holes
