"""Every task through every face, against the cost of inference, recapture and file coding alone.

That cost, the floor, is the API's time plus reading and writing, one after the other. Each case replaces its row in
docs/timings.csv as soon as it is measured.
"""

import csv
import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy import ndarray

import bei_studio as bei
from bei_studio.imaging.boxes import Size
from bei_studio.imaging.pixels import converted
from bei_studio.scene.bayer import mosaic_of
from benchmarks.common import Bench, command, module, show
from benchmarks.faces import MASK, PATTERN, SCALE, TARGET, source_of

TIMINGS = Path(__file__).parents[1] / "docs/timings.csv"
KINDS = ("8-bit", "16-bit", "grey", "alpha")
TASKS = ("upscale", "clean", "inpaint", "find", "demosaic", "merge")
FRAMES = 4
CASE = ("size", "task", "prior", "kind")


def picture_for(bench: Bench, size: Size, task: str, kind: str) -> bei.Picture:
    frames = (
        bench.burst(*size, FRAMES)
        if task == "merge"
        else [(bench.noisy if task == "clean" else bench.photograph)(*size)]
    )
    first, *more = (bei.Picture(of_kind(frame, size, task, kind)) for frame in frames)
    return replace(first, more=tuple(more))


def of_kind(picture: ndarray, size: Size, task: str, kind: str) -> ndarray:
    if kind == "alpha":
        y, x = np.ogrid[: size[1], : size[0]]
        disc = (0.4 * size[1] - np.hypot(x - size[0] / 2, y - size[1] / 2)).clip(0, 1)
        return np.dstack([picture, np.uint8(255 * disc)])
    if task == "demosaic":
        picture = mosaic_of(picture, PATTERN)
    elif kind == "grey":
        picture = picture[..., 1]
    return converted(picture, np.uint16) if kind == "16-bit" else picture


def scratches(size: Size) -> ndarray:
    y, x = np.ogrid[: size[1], : size[0]]
    return np.uint8(255) * ((x + 2 * y) % max(size[0] // 2, 50) < 8)


def measure(folder: Path, task: str, prior: str) -> dict[str, str]:
    own = {"upscale": ["--scale", SCALE], "inpaint": ["--mask", folder / MASK], "demosaic": ["--pattern", PATTERN]}
    own |= {"clean": [], "find": ["--find-damage"], "merge": ["--scale", SCALE]}
    words = "inpaint" if task == "find" else task, folder / source_of(task), "-o", folder / TARGET, "--overwrite"
    runs = {
        "api": module("benchmarks.faces", "api", task, prior, folder),
        "command": command(*words, "--prior", prior, *own[task]),
        "window": module("benchmarks.faces", "window", task, prior, folder),
    }
    assert not any(run.code for run in runs.values()), runs
    seconds = [*runs["api"].printed, runs["command"].seconds, *runs["window"].printed]
    names = ("api", "floor", "command", "window")
    row = {f"{name} s": f"{float(value):.3f}" for name, value in zip(names, seconds, strict=True)}
    return row | {f"{face} MB": f"{run.megabytes:.0f}" for face, run in runs.items()}


def record(row: dict[str, str]) -> None:
    earlier = list(csv.DictReader(TIMINGS.read_text().splitlines())) if TIMINGS.exists() else []
    rows = {tuple(each[name] for name in CASE): each for each in (*earlier, row)}
    with TIMINGS.open("w", newline="") as file:
        table = csv.DictWriter(file, list(row), lineterminator="\n")
        table.writeheader()
        table.writerows(rows.values())


def measure_all(bench: Bench, size: Size, tasks: Sequence[str], priors: Sequence[str], kinds: Sequence[str]) -> None:
    bei.write(bench.folder / MASK, scratches(size))
    for task, kind in itertools.product(tasks, kinds):
        if task == "demosaic" and kind in ("grey", "alpha"):  # a mosaic has one channel
            continue
        bei.write(bench.folder / source_of(task), picture_for(bench, size, task, kind))
        for prior in priors:
            case = ("{}x{}".format(*size), task, prior, kind)
            figures = measure(bench.folder, task, prior)
            record(dict(zip(CASE, case, strict=True)) | figures)
            show(" ".join(case), ", ".join(f"{name} {value}" for name, value in figures.items()))


def small(bench: Bench) -> None:
    """64×64"""
    measure_all(bench, (64, 64), TASKS, ["learned"], KINDS[:1])


def usual(bench: Bench) -> None:
    """One megapixel: every kind of pixel under the default prior, and a prior of each other family"""
    measure_all(bench, (1200, 840), TASKS, ["learned"], KINDS)
    measure_all(bench, (1200, 840), ("upscale", "inpaint", "demosaic"), ["bei", "tv"], KINDS[:1])


def large(bench: Bench) -> None:
    """Twelve megapixels. Merging those is timed in `bursts.memory`"""
    measure_all(bench, (4000, 3000), TASKS[:-1], ["learned"], KINDS[:1])


FIGURES = small, usual, large
