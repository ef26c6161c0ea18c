"""Every task, prior and face, against the cost of inference, recapture and file coding alone.

That cost is the API's time plus reading and writing, one after the other.
"""

import itertools
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numpy import ndarray

import bei_studio as bei
from bei_studio.scene.bayer import mosaic_of
from bei_studio.scene.pixels import converted
from benchmarks import window
from benchmarks.common import Bench, command, once, show

KINDS = ("8-bit", "16-bit", "grey", "alpha")
TASKS = ("upscale", "inpaint", "demosaic")


def picture_for(bench: Bench, size: tuple[int, int], task: str, kind: str) -> ndarray:
    picture = bench.photograph(*size)
    y, x = np.ogrid[: size[1], : size[0]]
    if kind == "alpha":
        return np.dstack(
            [picture, np.uint8((0.4 * size[1] - np.hypot(x - size[0] / 2, y - size[1] / 2)).clip(0, 1) * 255)]
        )
    picture = (
        mosaic_of(picture, "RGGB") if task == "demosaic" else picture[..., 1].copy() if kind == "grey" else picture
    )
    return converted(picture, np.uint16) if kind == "16-bit" else picture


def in_window(bench: Bench, source: Path, target: Path, task: str, prior: str, mask: ndarray) -> float:
    """Open, do the task, save."""
    with window.opened(bench, None) as shown:
        studio = shown.studio
        shown.document.change(prior=prior)
        seconds = window.timed(partial(shown.filing.open_paths, [source]), lambda: not studio.filing.busy)[0]

        def act() -> None:
            studio.choose(task=task)
            if task == "inpaint":
                shown.document.paint(shown.document.box, mask)
            {
                "upscale": partial(shown.document.change, scale=2),
                "inpaint": studio.editor.repair,
                "demosaic": partial(studio.editor.demosaic, "RGGB"),
            }[task]()

        seconds += window.timed(act, lambda: not studio.editor.lane.busy)[0]
        return (seconds + window.save(shown, target)[0]) / 1e3


def measure(bench: Bench, size: tuple[int, int], task: str, prior: str, kind: str) -> None:
    source, target, mask_file = (bench.folder / name for name in ("in.png", "out.png", "mask.png"))
    y, x = np.ogrid[: size[1], : size[0]]
    picture = picture_for(bench, size, task, kind)
    mask = (x + 2 * y) % max(size[0] // 2, 50) < 8
    bei.write(source, picture)
    bei.write(mask_file, np.uint8(mask) * 255)
    second, words = {
        "upscale": (2, ["--scale", 2]),
        "inpaint": (mask, ["--mask", mask_file]),
        "demosaic": ("RGGB", ["--pattern", "RGGB"]),
    }[task]
    call = partial(getattr(bei, task), prior=prior)
    results = []
    call(picture[:64, :64], mask[:64, :64] if task == "inpaint" else second)
    api = once(lambda: results.append(call(picture, second)))
    floor = api + once(lambda: bei.read(source)) + once(lambda: bei.write(target, results.pop()))
    run = command(task, source, "-o", target, "--overwrite", "--prior", prior, *words)
    windowed = in_window(bench, source, target, task, prior, mask)
    assert not run.code
    faces = f"command {run.seconds:6.2f} s ({run.seconds / floor:5.2f}×, {run.megabytes:4.0f} MB)"
    faces += f"  window {windowed:6.2f} s ({windowed / floor:5.2f}×)"
    show(f"{size[0]}×{size[1]} {task} {prior} {kind}", f"API {api:6.2f} s  with files {floor:6.2f} s ", faces)


def cases(priors: list[str], kinds_under: list[str]) -> Iterator[tuple[str, str, str]]:
    """Depth and channels are handled before any prior sees them, so only some priors get every kind."""
    for task, prior, kind in itertools.product(TASKS, priors, KINDS):
        if (kind == "8-bit" or prior in kinds_under) and not (task == "demosaic" and kind in ("grey", "alpha")):
            yield task, prior, kind


def small(bench: Bench) -> None:
    """64×64"""
    for case in cases(list(bei.PRIORS), ["learned"]):
        measure(bench, (64, 64), *case)


def usual(bench: Bench) -> None:
    """One megapixel"""
    for case in cases(list(bei.PRIORS), ["learned"]):
        measure(bench, (1200, 840), *case)


def large(bench: Bench) -> None:
    """24 megapixels, under the edge priors"""
    for case in cases(["learned", "bei"], ["bei"]):
        measure(bench, (6000, 4000), *case)


FIGURES = small, usual, large
