"""Merging frames, and redoing a demosaicing."""

import warnings
from functools import partial

import numpy as np
import yardstick
from numpy import ndarray

import bei_studio as bei
from bei_studio.imaging.psnr import psnr
from bei_studio.scene.bayer import mosaic_of
from bei_studio.scene.choices import PATTERNS
from bei_studio.scene.interpolated import interpolated_from
from benchmarks.common import Bench, best, command, show
from benchmarks.quality import beside_peers


def merging(bench: Bench) -> None:
    """Eight frames at 4×"""
    beside_peers(bench, "merge", ["learned"], ["kodak", "graphics"])


def harmless(bench: Bench) -> None:
    """Frames that add nothing, against the first alone: the worst change in dB on Kodak"""
    truths, changes = list(bench.pictures("kodak").values()), []
    firsts = [next(yardstick.merge_cases(truth, 0))[1][0][0] for truth in truths]
    for number, (truth, first) in enumerate(zip(truths, firsts, strict=True)):
        small = bei.upscale(truth, 0.25) / np.float32(255)
        steady = [(small + np.random.default_rng(n).normal(0, 2 / 255, small.shape)).clip(0, 1) for n in range(8)]
        others = [other for other in firsts if other is not first and other.shape == first.shape]
        with warnings.catch_warnings(action="ignore"):
            cases = [first] * 8, steady, [first, *others[number % 4 :][:7]]
            changes.append([psnr(bei.merge(each, 4), truth) - psnr(bei.upscale(each[0], 4), truth) for each in cases])
    for name, own in zip(("identical", "from a tripod", "unrelated"), np.transpose(changes), strict=True):
        show(name, f"{own.min():+.2f}")


def speed(bench: Bench) -> None:
    """Merging at 4×, beside enlarging every frame"""
    for side, count in ((256, 8), (1024, 8), (1024, 24)):
        frames = bench.burst(side, side, count)
        ours, each = best(partial(bei.merge, frames, 4), 1), best(partial(bei.upscale, frames[0], 4))
        show(f"{count} frames of {side}×{side}", f"{ours:.2f} s, {ours / each / count:.1f}× the time")


def memory(bench: Bench) -> None:
    """The command on eight JPEGs at 2×"""
    for size in ((1264, 948), (4000, 3000)):
        paths = [bench.folder / f"frame {number}.jpg" for number in range(8)]
        for path, frame in zip(paths, bench.burst(*size), strict=True):
            bei.write(path, frame)
        run = command("merge", *paths, "-o", bench.folder / "merged.tif", "--scale", 2, "--overwrite")
        assert not run.code
        show("{}×{}".format(*size), f"{run.seconds:.1f} s, {run.megabytes:.0f} MB")


def redoing(bench: Bench) -> None:
    """Kodak, demosaicked bilinearly and again: the worst loss in dB against demosaicing the mosaic"""
    truths, inner = list(bench.pictures("kodak").values()), np.s_[10:-10, 10:-10]

    def loss(truth: ndarray, pattern: str, crop: tuple[slice, ...]) -> float:
        mosaic = mosaic_of(truth, pattern)
        simple = bei.demosaic(mosaic, pattern, prior="bilinear")
        results = bei.demosaic(mosaic, pattern)[crop], bei.demosaic(simple[crop])
        return float(np.subtract(*(psnr(result[inner], truth[crop][inner]) for result in results)))

    for name, crop in (("whole", np.s_[:, :]), ("after an odd crop", np.s_[3:, 5:-2])):
        show(name, f"{max(loss(truth, pattern, crop) for truth in truths for pattern in PATTERNS):.2f}")
    untouched = [*truths, *bench.validation_pictures()]
    show("untouched pictures taken for one", sum(map(bool, map(interpolated_from, untouched))), f"of {len(untouched)}")


FIGURES = merging, harmless, speed, memory, redoing
