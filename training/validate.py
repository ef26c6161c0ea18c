"""Score the packaged networks on the pictures that training leaves out."""

import argparse
import io
from pathlib import Path

import numpy as np
from numpy import ndarray
from PIL import Image

import bei_studio as bei
from bei_studio.imaging.psnr import psnr
from bei_studio.scene.bayer import mosaic_of
from training import marks, spoiling
from training.drawings import damage
from training.examples import photograph, split


def scores(truth: ndarray, seed: int, scanned: list[ndarray]) -> dict[str, float]:
    sharp = Image.fromarray(truth)
    file = io.BytesIO()
    mask = damage(10_000 + seed)
    bicubic = sharp.resize((sharp.width // 4, sharp.height // 4), Image.Resampling.BICUBIC)
    bicubic.save(file, "JPEG", quality=75)
    captures = {"bicubic": bicubic, "box": sharp.reduce(4), "JPEG": Image.open(file)}
    found = {f"edges, {name}": psnr(bei.upscale(np.asarray(small), 4), truth) for name, small in captures.items()}
    rng = np.random.default_rng(seed)
    soft, kept = spoiling.defocused(truth, 0.9, 4, rng)
    poor = spoiling.spoilt(np.asarray(Image.fromarray(soft).reduce(4)), kept, False, rng)[0]
    found["restore, 4×"] = psnr(bei.upscale(poor, 4), truth)
    found["restore, noise"] = psnr(bei.clean(spoiling.as_bytes(truth + rng.normal(0, 20, truth.shape))), truth)
    found["restore, JPEG"] = psnr(bei.clean(spoiling.compressed(truth, rng, 12)[0]), truth)
    scan = spoiling.as_bytes(marks.damaged(truth.astype(np.float32), scanned, 1, rng)) if scanned else truth
    found["damage"] = min(psnr(bei.inpaint(scan, bei.find_damage(scan)), truth), 60)
    found["bayer"] = psnr(bei.demosaic(mosaic_of(truth, "RGGB")), truth)
    return found | {"holes": psnr(bei.inpaint(truth, mask), truth, mask)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path, help="the folder that was trained on")
    parser.add_argument("--marks", type=Path, nargs="+", default=[], help="without them, pictures are left spotless")
    args = parser.parse_args()
    scanned = marks.scanned(args.marks)
    rows = [scores(photograph(path), seed, scanned) for seed, path in enumerate(split(args.pictures)[1])]
    for name in rows[0]:
        print(f"{name:15}{np.mean([row[name] for row in rows]):.3f} dB")


if __name__ == "__main__":
    main()
