"""One case of the matrix through the API or the window, in a process of its own so that its peak memory is its own.

`python -m benchmarks.faces FACE TASK PRIOR FOLDER` prints the seconds.
"""

import sys
import time
from functools import partial
from pathlib import Path

import bei_studio as bei
from bei_studio.files.reading import read_mask

SOURCE, MASK, TARGET = "in.png", "mask.png", "out.png"
SCALE, PATTERN = 2, "RGGB"


def through_api(task: str, prior: str, folder: Path) -> tuple[float, float]:
    """The call alone, and with its reading and writing."""
    for crop in (slice(64), slice(None)):  # the first turn loads the kernels
        began = time.perf_counter()
        pixels = bei.read(folder / SOURCE).pixels[crop, crop]
        second = {"upscale": SCALE, "clean": 1, "demosaic": PATTERN}.get(task) or read_mask(folder / MASK)[crop, crop]
        called = time.perf_counter()
        options = {"grain": True} if task == "inpaint" else {}
        pixels = getattr(bei, task)(pixels, second, prior=prior, **options)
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
        steps = [partial(shown.opening.open_paths, [folder / SOURCE])]
        steps += {
            "upscale": [partial(shown.document.change, scale=SCALE)],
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
