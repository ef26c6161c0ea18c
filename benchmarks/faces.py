"""One case of the matrix through the API or the window, in a process of its own so that its peak memory is its own.

`python -m benchmarks.faces FACE TASK PRIOR FOLDER` prints the seconds.
"""

import sys
import time
from functools import partial
from pathlib import Path

from numpy import ndarray

import bei_studio as bei
from bei_studio.files.reading import read_mask

MASK, TARGET = "mask.png", "out.png"
SCALE, PATTERN = 2, "RGGB"


def source_of(task: str) -> str:
    return "in.tif" if task == "merge" else "in.png"


def done(task: str, frames: list[ndarray], mask: ndarray | None, prior: str) -> ndarray:
    if task in ("inpaint", "find"):
        return bei.inpaint(frames[0], bei.find_damage(frames[0]) if mask is None else mask, prior=prior, grain=True)
    second = {"clean": 1, "demosaic": PATTERN}.get(task, SCALE)
    return getattr(bei, task)(frames if task == "merge" else frames[0], second, prior=prior)


def through_api(task: str, prior: str, folder: Path) -> tuple[float, float]:
    """The call alone, and with its reading and writing."""
    for crop in (slice(64), slice(None)):  # the first turn loads the kernels
        began = time.perf_counter()
        frames = [frame.pixels[crop, crop] for frame in bei.read(folder / source_of(task)).frames]
        mask = read_mask(folder / MASK)[crop, crop] if task == "inpaint" else None
        called = time.perf_counter()
        pixels = done(task, frames, mask, prior)
        returned = time.perf_counter()
        bei.write(folder / TARGET, pixels)
    return returned - called, time.perf_counter() - began


def through_window(task: str, prior: str, folder: Path) -> tuple[float]:
    """Opening, the task and saving."""
    from bei_studio.gui import dialogs
    from benchmarks import window

    dialogs.choose_sources = lambda *_: [folder / MASK]
    with window.opened(folder, None) as shown:
        studio = shown.studio
        shown.document.prefer(prior=prior)
        steps = [partial(shown.opening.open_paths, [folder / source_of(task)])]
        steps += {
            "upscale": [partial(shown.document.change, scale=SCALE)],
            "merge": [partial(shown.document.change, scale=SCALE, merge=True)],
            "find": [partial(shown.document.change, find_damage=0.5)],
            "clean": [partial(shown.document.change, clean=1)],
            "inpaint": [shown.opening.load_mask, studio.repair],
            "demosaic": [partial(shown.sidebar.demosaic.choose, PATTERN)],
        }[task]
        milliseconds = sum(
            window.timed(step, lambda: not (studio.file_work.busy or studio.preparing.busy))[0] for step in steps
        )
        milliseconds += window.save(shown, folder / TARGET)[0]
    return (milliseconds / 1e3,)


if __name__ == "__main__":
    face, task, prior, folder = sys.argv[1:]
    print(*{"api": through_api, "window": through_window}[face](task, prior, Path(folder)))
