"""How faithful the results are, by the yardstick and beyond it."""

import numpy as np
import yardstick
from peers import PEERS
from PIL import Image

import bei_studio as bei
from bei_studio.imaging.psnr import psnr
from bei_studio.scene.bayer import mosaic_of
from bei_studio.scene.choices import PATTERNS
from benchmarks.common import MRFS, Bench, show


def beside_peers(bench: Bench, task: str, priors: list[str], sets: list[str]) -> None:
    ours = {prior: yardstick.product(task, prior) for prior in priors}
    yardstick.report(task, PEERS[task] | ours, {name: list(bench.pictures(name).values()) for name in sets})


def upscaling(bench: Bench) -> None:
    """Upscaling 4×: input megapixels a second, and PSNR"""
    beside_peers(bench, "upscale", ["learned", "bei"], ["set14", "urban", "graphics"])


def mrf_priors(bench: Bench) -> None:
    """The MRF priors on set14"""
    for prior in MRFS:
        scores = yardstick.quality("upscale", yardstick.product("upscale", prior), bench.pictures("set14").values())
        show(prior, *(f"{case} {value:.2f} " for case, value in scores.items()))


def other_scales(bench: Bench) -> None:
    """Other scales: set14, bicubic capture, PSNR on luma"""
    for scale in (1.5, 2, 3, 8):
        rows = []
        for truth in bench.pictures("set14").values():
            sharp = Image.fromarray(truth[: len(truth) // 24 * 24, : truth.shape[1] // 24 * 24])
            small = sharp.resize((round(sharp.width / scale), round(sharp.height / scale)), Image.Resampling.BICUBIC)
            results = small.resize(sharp.size, Image.Resampling.LANCZOS), bei.upscale(np.asarray(small), scale)
            lumas = [(yardstick.unit(picture) @ yardstick.LUMA)[8:-8, 8:-8] for picture in (sharp, *results)]
            rows.append([psnr(luma, lumas[0]) for luma in lumas[1:]])
        show(f"{scale}×", "Lanczos {:.2f}  learned {:.2f}".format(*np.mean(rows, 0)))


def repair(bench: Bench) -> None:
    """Repair"""
    beside_peers(bench, "inpaint", ["learned", "bei"], ["kodak"])


def demosaicing(bench: Bench) -> None:
    """Demosaicing"""
    beside_peers(bench, "demosaic", ["learned", "bei", "bilinear"], ["kodak"])
    inner = np.s_[10:-10, 10:-10]
    for pattern in PATTERNS:
        truths = bench.pictures("kodak").values()
        scores = [psnr(bei.demosaic(mosaic_of(truth, pattern), pattern)[inner], truth[inner]) for truth in truths]
        show(f"learned, {pattern}", f"{np.mean(scores):.2f}")


def strong_colours(bench: Bench) -> None:
    """Demosaicing the third of the validation pictures with the strongest colour detail"""
    truths = bench.validation_pictures()
    truths.sort(key=lambda truth: -np.square(np.diff(np.diff(truth.astype(float), axis=2), axis=1)).mean())
    for name, method in (("demosaicnet", PEERS["demosaic"]["demosaicnet"]), ("learned", bei.demosaic)):
        show(name, f"{yardstick.quality('demosaic', method, truths[: len(truths) // 3])['rggb']:.2f}")


FIGURES = upscaling, mrf_priors, other_scales, repair, demosaicing, strong_colours
