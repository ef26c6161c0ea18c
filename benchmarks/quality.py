"""How faithful the results are, by the yardstick and beyond it."""

from functools import partial

import numpy as np
import yardstick
from peers import PEERS
from PIL import Image
from scipy import ndimage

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


def restoring(bench: Bench) -> None:
    """Upscaling soft, dim and compressed pictures 4×"""
    beside_peers(bench, "restore", ["learned"], ["set14", "kodak", "graphics"])


def cleaning(bench: Bench) -> None:
    """Cleaning at the same size"""
    beside_peers(bench, "clean", ["learned"], ["kodak"])


def dust(bench: Bench) -> None:
    """Damage found and repaired, with no mask given"""
    beside_peers(bench, "dust", ["learned"], ["kodak"])


def grain(bench: Bench) -> None:
    """Fine grain in a repaired 12-pixel stripe, over that beside it: Kodak with grain of 8 levels"""
    ratios = []
    for picture in bench.pictures("kodak").values():
        noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 1, picture.shape[:2]), 0.6)
        grainy = (picture / 255 + (8 / 255 * noise / noise.std())[..., None]).clip(0, 1)
        column = np.indices(picture.shape[:2])[1] % 100
        stripes, beside = (column >= 50) & (column < 62), (column >= 64) & (column < 76)
        results = (bei.inpaint(grainy, stripes, grain=keeps) for keeps in (False, True))
        fine = [abs(result - ndimage.gaussian_filter(result, 1, axes=(0, 1))) for result in results]
        ratios.append([each[stripes].mean() / each[beside].mean() for each in fine])
    for name, own in zip(("plain", "with grain"), np.transpose(ratios), strict=True):
        show(name, f"mean {own.mean():.2f}, from {own.min():.2f} to {own.max():.2f}")


def straightening(bench: Bench) -> None:
    """Drawn rings enlarged 4× and turned by 3°: PSNR"""
    sharp = Image.fromarray(np.uint8(255 * (np.sin(np.hypot(*np.mgrid[:1600, :1600]) ** 1.25 / 90) > 0)))
    small, inner = sharp.reduce(16), np.s_[80:320, 80:320]

    def turned(picture: Image.Image) -> Image.Image:
        return picture.rotate(-3, Image.Resampling.BICUBIC)

    for name, result in (
        ("by the camera", bei.upscale(np.asarray(small), 4, rotate=3, crop=(20, 20, 80, 80))),
        ("by Pillow first", bei.upscale(np.asarray(turned(small)), 4)[inner]),
        ("by Pillow after", np.asarray(turned(Image.fromarray(bei.upscale(np.asarray(small), 4))))[inner]),
    ):
        show(name, f"{psnr(result, np.asarray(turned(sharp).reduce(4))[inner]):.2f}")


def mrf_priors(bench: Bench) -> None:
    """The MRF priors on set14"""
    for prior in MRFS:
        scores = yardstick.quality(
            "upscale", partial(yardstick.product("upscale", prior), clean=0), bench.pictures("set14").values()
        )
        show(prior, *(f"{case} {value:.2f} " for case, value in scores.items()))


def other_scales(bench: Bench) -> None:
    """Other scales: set14, bicubic capture, PSNR on luma"""
    for scale in (1.5, 2, 3, 8):
        rows = []
        for truth in bench.pictures("set14").values():
            sharp = Image.fromarray(truth[: len(truth) // 24 * 24, : truth.shape[1] // 24 * 24])
            small = sharp.resize((round(sharp.width / scale), round(sharp.height / scale)), Image.Resampling.BICUBIC)
            results = small.resize(sharp.size, Image.Resampling.LANCZOS), bei.upscale(np.asarray(small), scale, clean=0)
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


FIGURES = (
    upscaling,
    restoring,
    cleaning,
    straightening,
    mrf_priors,
    other_scales,
    repair,
    dust,
    grain,
    demosaicing,
    strong_colours,
)
