"""The manual's pictures of results, from photographs that scikit-image may pass on."""

import io
from pathlib import Path

import numpy as np
from numpy import ndarray
from PIL import Image, ImageDraw
from skimage import data

import bei_studio as bei
from benchmarks.common import Bench
from training import marks

IMAGES = Path(__file__).parents[1] / "docs/images"


def side_by_side(name: str, panes: dict[str, ndarray]) -> None:
    columns = []
    for title, pixels in panes.items():
        pane = Image.fromarray(pixels).convert("RGB")
        draw = ImageDraw.Draw(pane)
        draw.rectangle(list(np.add(draw.textbbox((16, 12), title, font_size=18), (-8, -6, 8, 6))), "black")
        draw.text((16, 12), title, "white", font_size=18)
        columns.append(np.pad(np.asarray(pane), ((0, 0), (0, 6), (0, 0)), constant_values=255))
    bei.write(IMAGES / name, np.hstack(columns)[:, :-6], quality=95)


def before_and_after(_: Bench) -> None:
    """A photograph as the web passes it on, enlarged"""
    file = io.BytesIO()
    Image.fromarray(data.coffee()).save(file, "JPEG", quality=30)
    small = np.asarray(Image.open(file))
    priors = {"Lanczos": "lanczos", "BEI Studio": "learned"}
    panes = {title: bei.upscale(small, 4, prior=prior, crop=(270, 190, 420, 310)) for title, prior in priors.items()}
    side_by_side("before-after.jpg", panes)


def old_print(bench: Bench) -> None:
    """A photograph that was faded and damaged on purpose; what is found; and the result"""
    rng = np.random.default_rng(3)
    scanned = marks.scanned(sorted((bench.data / "damage").glob("train-*")))
    picture = (60 + 0.6 * data.camera()[40:440, 80:480, None] * (1, 0.92, 0.78)).astype(np.float32)
    opacities = [marks.crack(400, seed) for seed in (2, 5)] + [
        marks.placed(scanned[n], 400, 1, rng) for n in rng.integers(len(scanned), size=10)
    ]
    for opacity in opacities:
        picture += 0.85 * opacity[..., None] * (245 - picture)
    scan = np.uint8(picture + rng.normal(0, 2, (400, 400, 1)))
    found = bei.find_damage(scan)
    mended = bei.inpaint(scan, found, grain=True)
    black, white = (tuple(ends / 255) for ends in np.percentile(mended, (0.5, 99.5), (0, 1)))
    result = bei.render(mended, bei.Recipe(black=black, white=white, clean=1))
    side_by_side(
        "old-print.jpg",
        {"Scan": scan, "Found": np.where(found[..., None], np.uint8([255, 45, 85]), scan), "Result": result},
    )


FIGURES = before_and_after, old_print
