"""One problem solved under several priors, and scored where the truth is known."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from bei_studio.compare.scores import Scores, score
from bei_studio.imaging.boxes import Box, Size
from bei_studio.imaging.pixels import channels, checked, colour_channels, converted, to_planes
from bei_studio.priors import DEFAULT_COMPARISON, prior_named
from bei_studio.scene.bayer import mosaic_of, observe_mosaic
from bei_studio.scene.camera import output_size
from bei_studio.scene.observation import Observation
from bei_studio.tasks import observed, upscale


@dataclass(frozen=True, eq=False)
class Trial:
    observation: Observation
    size: Size  # of the results
    truth: ndarray | None = None

    def cropped(self, box: Box) -> "Trial":
        """The same trial on the input pixels `box`. A Bayer pattern shifts with it."""
        whole = self.observation
        missing = None if whole.missing is None else whole.missing[box.slices]
        across, down = (new / old for new, old in zip(self.size, whole.box.size, strict=True))
        out = Box(*(round(side * factor) for side, factor in zip(box, (across, down) * 2, strict=True)))
        part = replace(whole, pixels=whole.pixels[box.slices], missing=missing, wrap=whole.wrap and box == whole.box)
        return Trial(part, out.size, None if self.truth is None else self.truth[out.slices])


@dataclass(frozen=True, eq=False)
class Result:
    prior: str
    pixels: ndarray
    seconds: float
    scores: Scores | None


def referenced(observation: Observation, truth: ArrayLike) -> Trial:
    """The trial of reaching a picture that is known to be right."""
    truth = checked(truth)
    width, height = observation.box.size
    size = truth.shape[1], truth.shape[0]
    if abs(size[0] / width * height - size[1]) > max(1, size[0] / width):
        raise ValueError(
            f"The reference is {size[0]}×{size[1]}, which is not the shape of the {width}×{height} picture."
        )
    if colour_channels(channels(truth)) != colour_channels(observation.channels):
        raise ValueError("The picture and its reference must both be grey or both be in colour.")
    return Trial(observation, output_size(observation.box.size, size=size), truth)


def reduced(truth: ndarray, scale: float) -> Trial:
    """Box capture by the nearest whole factor, as in the paper."""
    factor = max(round(scale), 2)
    rows, columns = (side // factor for side in truth.shape[:2])
    if not rows * columns:
        raise ValueError(f"The picture is too small to be reduced {factor} times.")
    truth = truth[: rows * factor, : columns * factor]
    small = to_planes(truth).reshape(-1, rows, factor, columns, factor).mean((2, 4))
    pixels = converted(np.moveaxis(small, 0, 2), truth.dtype).reshape(rows, columns, *truth.shape[2:])
    return referenced(Observation(pixels), truth)


def scratched(truth: ndarray, seed: int = 0) -> Trial:
    from PIL import Image, ImageDraw

    rng = np.random.default_rng(seed)
    size = truth.shape[1], truth.shape[0]
    mask = Image.new("1", size)
    draw = ImageDraw.Draw(mask)
    thickest = min(8, max(min(size) // 8, 2))
    for _ in range(1 + size[0] * size[1] // 12_000):
        path = rng.random(2) * size + np.cumsum(rng.normal(0, 30, (4, 2)) * np.c_[[0, 1, 1, 1]], 0)
        draw.line(list(path.ravel()), 1, int(rng.integers(1, thickest)))
    return referenced(Observation(truth, np.asarray(mask)), truth)


def mosaicked(truth: ndarray, pattern: str) -> Trial:
    return referenced(observe_mosaic(mosaic_of(truth, pattern), pattern), truth[..., :3])


def self_trial(truth: ndarray, task: str, scale: float, pattern: str = "RGGB") -> Trial:
    """Spoil a picture in the way that `task` undoes, so that it can be its own truth."""
    return {
        "upscale": lambda: reduced(truth, scale),
        "inpaint": lambda: scratched(truth),
        "demosaic": lambda: mosaicked(truth, pattern),
    }[task]()


def rehearsal(trial: Trial) -> Trial:
    """A small part that takes the same kernels and networks: where a hole begins, if there is one."""
    lost = np.logical_and.reduce(trial.observation.holes, 2)
    y, x = divmod(int(np.argmax(lost != lost[0, 0])), lost.shape[1])
    return trial.cropped(Box(x, y, x, y).grown(64 if lost.any() else 16).clipped(trial.observation.box))


def results(trial: Trial, priors: Iterable[str], **options: Any) -> Iterator[Result]:
    """`options` are those of `upscale`."""
    missing = trial.observation.missing
    scores_holes = missing is not None and missing.shape[2] == 1 and trial.size == trial.observation.box.size
    where = missing[..., 0] if missing is not None and scores_holes and missing.any() else None
    small = rehearsal(trial)
    for name in [prior_named(name).name for name in priors]:
        upscale(small.observation, size=small.size, prior=name)  # so that loading is not timed
        began = time.perf_counter()
        pixels = upscale(trial.observation, size=trial.size, prior=name, **options)
        seconds = time.perf_counter() - began
        yield Result(name, pixels, seconds, None if trial.truth is None else score(pixels, trial.truth, where))


def compare_priors(
    image: ArrayLike | Observation,
    priors: Iterable[str] = DEFAULT_COMPARISON,
    *,
    scale: float = 4,
    reference: ArrayLike | None = None,
) -> list[Result]:
    """Enlarge one picture under each prior, or with "lanczos", "bilinear" or "original".

    An `Observation` with missing samples is filled in too. With a `reference`, results have its size and
    carry `scores`.

    >>> [result.pixels.shape for result in compare_priors(np.eye(8), ["bei", "tv"], scale=2)]
    [(16, 16), (16, 16)]
    """
    observation = observed(image)
    if reference is not None:
        return list(results(referenced(observation, reference), priors))
    return list(results(Trial(observation, output_size(observation.box.size, scale)), priors))
