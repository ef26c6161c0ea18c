"""One recipe followed under several priors, and scored where the truth is known."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from bei_studio.compare.conditions import Conditions, conditions_of
from bei_studio.compare.scores import Scores, score
from bei_studio.files.picture import Picture
from bei_studio.imaging.boxes import Box, Size
from bei_studio.imaging.masks import Mask
from bei_studio.imaging.pixels import bounds, channels, checked, colour_channels, converted, to_planes
from bei_studio.pipeline.develop import undeveloped
from bei_studio.pipeline.evaluator import Evaluator
from bei_studio.pipeline.recipe import Recipe
from bei_studio.pipeline.stage import stated
from bei_studio.priors import DEFAULT_COMPARISON, prior_named
from bei_studio.scene.bayer import mosaic_of
from bei_studio.scene.flaws import Flaws
from bei_studio.scene.observation import Observation


def tried(recipe: Recipe, prior: str) -> Recipe:
    """`recipe` under another prior, which also repairs what is masked."""
    if recipe.demosaic and not prior_named(prior).demosaics:
        raise ValueError(f"The {prior} prior cannot demosaic.")
    return recipe.under(prior).repairing(None if prior == "original" else recipe.mask)


def look_of(recipe: Recipe) -> Recipe:
    """What of a recipe says how a prior works and how sharp the result is. It names no place, size or tone."""
    names = "prior", "settings", "blur", "clean", "capture_blur", "capture_noise", "softness", "compression"
    return Recipe(**{name: getattr(recipe, name) for name in (*names, "detail", "pin")}, keeps_grain=False)


@dataclass(frozen=True, eq=False)
class Trial:
    picture: Picture
    recipe: Recipe  # with no turn; and with no crop, unless the picture has a burst, which cannot be cut
    truth: ndarray | None = None
    degradation: str = "none"  # how the picture was made from the truth

    @property
    def box(self) -> Box:
        """The input pixels that are tried."""
        return Box(*self.recipe.crop) if self.recipe.crop else bounds(self.picture.pixels)

    @property
    def size(self) -> Size:
        """Of the results."""
        return Evaluator(self.picture).camera(self.recipe).size

    def cropped(self, box: Box, flaws: Flaws | None = None) -> Trial:
        """The same trial on the input pixels `box`. In a mosaic it starts on even ones, which keeps the pattern.

        `flaws` are those of the whole, so that the part is not gauged by itself.
        """
        picture, recipe, whole = self.picture, self.recipe, bounds(self.picture.pixels)
        box = box.aligned(2 if picture.sensor or recipe.demosaic or recipe.simulate else 1).clipped(whole)
        across, down = (new / old for new, old in zip(self.size, self.box.size, strict=True))
        out = Box(*(round(side * factor) for side, factor in zip(box, (across, down) * 2, strict=True)))
        part = recipe.changed(size=out.size)
        if flaws and not flaws.are_slight:
            softness, noise, compression = flaws._replace(**Evaluator(picture).stated_flaws(recipe))
            part = replace(part, softness=softness, capture_noise=noise, compression=compression)
        if picture.burst:
            return replace(self, recipe=replace(part, crop=box))
        mask, avoided = (each and Mask.of(each.cut(box)) for each in (recipe.mask, recipe.avoided))
        part = replace(part, mask=mask or None, avoided=avoided or None, wrap=recipe.wrap and box == whole)
        truth = None if self.truth is None else self.truth[out.slices]
        sensor = picture.sensor and picture.sensor.cut(box)
        picture = replace(picture, pixels=picture.pixels[box.slices], more=(), sensor=sensor)
        return replace(self, picture=picture, recipe=part, truth=truth)

    def against(self, truth: ArrayLike, degradation: str = "unknown") -> Trial:
        """The trial of reaching a picture that is known to be right."""
        truth = checked(truth)
        (width, height), size = self.picture.size, bounds(truth).size
        if abs(size[0] / width * height - size[1]) > max(1, size[0] / width):
            raise ValueError(
                f"The reference is {size[0]}×{size[1]}, which is not the shape of the {width}×{height} picture."
            )
        developed = undeveloped(self.picture, self.recipe, 0).pixels
        if colour_channels(channels(truth)) != colour_channels(channels(developed)):
            raise ValueError("The picture and its reference must both be grey or both be in colour.")
        return Trial(self.picture, self.recipe.changed(size=size), truth, degradation)


@dataclass(frozen=True, eq=False)
class Result:
    prior: str
    pixels: ndarray
    seconds: float
    scores: Scores | None
    conditions: Conditions = field(default_factory=dict)  # the scale, the degradation and every setting


def reduced(truth: ndarray, scale: float, look: Recipe) -> Trial:
    """Box capture by the nearest whole factor, as in the paper."""
    factor = max(round(scale), 2)
    rows, columns = (side // factor for side in truth.shape[:2])
    if not rows * columns:
        raise ValueError(f"The picture is too small to be reduced {factor} times.")
    truth = truth[: rows * factor, : columns * factor]
    small = to_planes(truth).reshape(-1, rows, factor, columns, factor).mean((2, 4))
    pixels = converted(np.moveaxis(small, 0, 2), truth.dtype).reshape(rows, columns, *truth.shape[2:])
    return Trial(Picture(pixels), look).against(truth, f"mean of {factor}×{factor} blocks")


def scratches(size: Size, seed: int = 0) -> Mask:
    from PIL import Image, ImageDraw

    rng = np.random.default_rng(seed)
    mask = Image.new("1", size)
    draw = ImageDraw.Draw(mask)
    thickest = min(8, max(min(size) // 8, 2))
    for _ in range(1 + size[0] * size[1] // 12_000):
        path = rng.random(2) * size + np.cumsum(rng.normal(0, 30, (4, 2)) * np.c_[[0, 1, 1, 1]], 0)
        draw.line(list(path.ravel()), 1, int(rng.integers(1, thickest)))
    return Mask.of(np.asarray(mask))


def self_trial(truth: ndarray, task: str, scale: float, recipe: Recipe) -> Trial:
    """Spoil a picture in the way that `task` undoes, so that it can be its own truth. A repair is of the recipe's
    mask, or else of drawn scratches."""
    look = look_of(recipe)
    if task == "upscale":
        return reduced(truth, scale, look)
    if task == "inpaint":
        mask = recipe.mask or scratches(bounds(truth).size)
        mask.require_size(bounds(truth).size)
        spoilt = truth.copy()
        spoilt[mask.places] = 0  # or "Original" would show the truth
        return Trial(Picture(spoilt), replace(look, mask=mask)).against(truth, "masked" if recipe.mask else "scratches")
    pattern = recipe.pattern or "RGGB"
    return Trial(Picture(mosaic_of(truth, pattern)), replace(look, demosaic=True, pattern=pattern)).against(
        truth[..., :3], f"{pattern} mosaic"
    )


def warm_up_trial(trial: Trial) -> Trial:
    """A small part that takes the same kernels and networks: where a hole begins, if there is one."""
    whole, mask = bounds(trial.picture.pixels), trial.recipe.mask
    lost = np.atleast_3d(mask.cut()).min(2) if mask else np.zeros((1, 1), bool)
    y, x = divmod(int(np.argmax(lost != lost[0, 0])), lost.shape[1])
    return trial.cropped(Box(x, y, x, y).grown(64).clipped(whole))


def results(trial: Trial, priors: Iterable[str]) -> Iterator[Result]:
    mask = trial.recipe.mask
    where = mask.cut() if mask and len(mask.shape) == 2 and trial.size == trial.picture.size else None
    small = warm_up_trial(trial)
    shared: Conditions = {"scale": trial.size[0] / trial.box.size[0], "degradation": trial.degradation}
    for name in [prior_named(name).name for name in priors]:
        Evaluator(small.picture).pixels(tried(small.recipe, name))  # so that loading is not timed
        evaluator, recipe = Evaluator(trial.picture, cache_bytes=0), tried(trial.recipe, name)
        began = time.perf_counter()
        pixels = evaluator.pixels(recipe)
        seconds = time.perf_counter() - began
        scores = None if trial.truth is None else score(pixels, trial.truth, where)
        yield Result(name, pixels, seconds, scores, shared | conditions_of(evaluator, recipe))


def compare_priors(
    image: ArrayLike | Observation,
    priors: Iterable[str] = DEFAULT_COMPARISON,
    *,
    scale: float = 4,
    reference: ArrayLike | None = None,
    clean: float | None = None,
) -> list[Result]:
    """Enlarge one picture under each prior, or with "lanczos", "bilinear" or "original".

    An `Observation` with missing samples is filled in too. With a `reference`, results have its size and
    carry `scores`.

    >>> [result.pixels.shape for result in compare_priors(np.eye(8), ["bei", "tv"], scale=2)]
    [(16, 16), (16, 16)]
    """
    trial = Trial(*stated(image, scale=scale, clean=clean))
    return list(results(trial if reference is None else trial.against(reference), priors))
