"""Inputs and timers that the benchmarks share."""

import functools
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy import ndarray
from PIL import Image

import bei_studio as bei
import bei_studio.gui  # it sets Qt's options, so it comes before Qt
from training.examples import split

MRFS = [name for name in bei.PRIORS if name not in ("learned", "pixel-art", "bei")]


class Bench:
    def __init__(self, data: Path) -> None:
        self.data = data
        self._scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self._scratch.name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    def pictures(self, name: str) -> dict[str, ndarray]:
        return {
            path.stem: np.asarray(Image.open(path).convert("RGB"))
            for path in sorted((self.data / "eval" / name).glob("*.png"))
        }

    def validation_pictures(self) -> list[ndarray]:
        return [np.asarray(Image.open(path).convert("RGB")) for path in split(self.data / "train")[1]]

    @functools.cached_property
    def _phone(self) -> ndarray:
        return bei.read(self.data / "files/heic/pug.heic").pixels

    def photograph(self, width: int, height: int) -> ndarray:
        """Part of a phone's photograph that nothing was tuned on, mirrored outward if more is wanted."""
        start = self._phone[max(1800 - height // 2, 0) :, max(2000 - width // 2, 0) :][:height, :width]
        return np.pad(start, ((0, height - len(start)), (0, width - start.shape[1]), (0, 0)), "symmetric")

    def noisy(self, width: int, height: int) -> ndarray:
        grain = np.random.default_rng(0).normal(0, 6, (height, width, 1)).astype(np.float32)
        return (self.photograph(width, height) + grain).clip(0, 255).astype(np.uint8)

    def burst(self, width: int, height: int, count: int = 8) -> list[ndarray]:
        """Hand-held and a little noisy."""
        rng, scene = np.random.default_rng(0), Image.fromarray(self.photograph(width, height))
        moves = [(rng.normal(0, 0.2), tuple(rng.uniform(-5, 5, 2))) for _ in range(count)]
        frames = (scene.rotate(angle, Image.Resampling.BICUBIC, translate=shift) for angle, shift in moves)
        return [
            (frame + 3 * rng.standard_normal((height, width, 3), np.float32)).clip(0, 255).astype(np.uint8)
            for frame in map(np.asarray, frames)
        ]

    def file(self, width: int, height: int, suffix: str = ".jpg") -> Path:
        path = self.folder / f"{width}x{height}{suffix}"
        if not path.exists():
            bei.write(path, self.photograph(width, height))
        return path


class Run(NamedTuple):
    seconds: float
    megabytes: float
    code: int
    printed: list[str]


def best(job: Callable[[], object], repeats: int = 3) -> float:
    """Seconds, after a warm-up."""
    return min(timeit.repeat(job, number=1, repeat=repeats + 1)[1:])


def once(job: Callable[[], object]) -> float:
    return timeit.timeit(job, number=1)


# A child's peak memory starts at its parent's, so the command is started from a small process that reports it.
REPORTER = (
    "import resource, subprocess, sys, time; began = time.perf_counter(); code = subprocess.call(sys.argv[1:]);"
    "print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, code)"
)


def module(name: str, *words: object) -> Run:
    line = [sys.executable, "-S", "-c", REPORTER, sys.executable, "-m", name, *map(str, words)]
    *printed, seconds, kilobytes, code = subprocess.run(line, capture_output=True, text=True, check=True).stdout.split()
    return Run(float(seconds), int(kilobytes) * 1024 / 1e6, int(code), printed)


def command(*words: object) -> Run:
    return module("bei_studio", *words)


def show(what: str, *figures: object) -> None:
    print(f"{what:58}", *figures, flush=True)


def table(heads: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [heads, ["---"] * len(heads), *rows])
