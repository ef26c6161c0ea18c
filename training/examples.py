"""Training examples: sharp pictures, and the ways they get reduced, mosaicked or damaged."""

import copy
import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy import float32, ndarray
from numpy.random import Generator
from PIL import Image, ImageOps
from PIL.Image import Resampling

from bei_studio import find_damage
from bei_studio.imaging.diffusion import diffuse
from bei_studio.priors.learned.damage import features
from training import marks, spoiling
from training.drawings import SIDE, damage, drawing

PATCH = 64  # side of a network's input
DAMAGE_PATCH = 128  # telling a crack from a twig takes more of its surroundings
KERNELS = {
    Resampling.BICUBIC: 0.6,
    Resampling.BOX: 0.28,
    Resampling.LANCZOS: 0.06,
    Resampling.BILINEAR: 0.03,
    Resampling.HAMMING: 0.03,
}
VALIDATION_STRIDE = 20
Example = tuple[ndarray, ...]


def split(folder: Path) -> tuple[list[Path], list[Path]]:
    """The pictures to train on, and every twentieth, kept to validate on."""
    paths = sorted(path for path in folder.iterdir() if path.suffix.lower() in Image.registered_extensions())
    return [path for i, path in enumerate(paths) if i % VALIDATION_STRIDE], paths[::VALIDATION_STRIDE]


def photograph(path: Path) -> ndarray:
    return np.asarray(ImageOps.fit(Image.open(path).convert("RGB"), (SIDE, SIDE), Resampling.LANCZOS))


def planes(pixels: ndarray) -> ndarray:
    return np.moveaxis(pixels, -1, 0) / float32(255)


class Pictures:
    """Photographs, and a stock of drawings and of finer photographs that is renewed as it is used."""

    def __init__(self, paths: list[Path], rng: Generator, mark_paths: list[Path]) -> None:
        self.rng, self.marks = rng, marks.scanned(mark_paths)
        self.photographs = [photograph(path) for path in paths]
        self.drawings: list[ndarray] = []
        self.collages: list[ndarray] = []

    def photograph(self) -> ndarray:
        return self.photographs[self.rng.integers(len(self.photographs))]

    def collage(self) -> ndarray:
        """Finer detail: four reduced photographs side by side."""
        sheet = Image.fromarray(np.vstack([np.hstack([self.photograph(), self.photograph()]) for _ in range(2)]))
        side = int(self.rng.integers(600, 2 * SIDE))
        return np.asarray(sheet.resize((SIDE, SIDE), Resampling.LANCZOS, (0, 0, side, side)))

    def stocked(self, stock: list[ndarray], make: Callable[[], ndarray], renewal: float) -> ndarray:
        if len(stock) < 40 or self.rng.random() < renewal:
            stock[:] = [*stock[-400:], make()]
        return stock[self.rng.integers(len(stock))]

    def crop(self, side: int, drawn_share: float, finer_share: float = 0.2) -> ndarray:
        """A square, turned at random. It is the busier of two, since flat areas teach little."""
        rng, kind = self.rng, self.rng.random()
        if kind < drawn_share:
            source = self.stocked(self.drawings, lambda: drawing(rng, self.photograph()), 0.015)
        else:
            source = self.stocked(self.collages, self.collage, 0.02) if kind > 1 - finer_share else self.photograph()
        return max((self.anywhere(source, side) for _ in range(2)), key=busyness)

    @functools.cached_property
    def suspects(self) -> list[tuple[ndarray, ndarray]]:
        """Photographs, each with the places that the packaged network takes for damage."""
        found = ((each, np.argwhere(find_damage(each, 0.7)[::2, ::2]) * 2) for each in self.photographs)
        return [(each, places) for each, places in found if len(places)]

    def suspect(self, side: int) -> ndarray:
        photograph, places = self.suspects[self.rng.integers(len(self.suspects))]
        return self.anywhere(photograph, side, self.rng.choice(places))

    def anywhere(self, source: ndarray, side: int, holding: ndarray | None = None) -> ndarray:
        y, x = self.rng.integers(SIDE - side + 1, size=2)
        if holding is not None:
            y, x = (holding - self.rng.integers(8, side - 8, size=2)).clip(0, SIDE - side)
        return np.rot90(source[y : y + side, x : x + side][:, :: self.rng.choice([1, -1])], int(self.rng.integers(4)))


def busyness(pixels: ndarray) -> int:
    return np.abs(np.diff(pixels[::3, ::3, 1].astype(np.int16))).sum()


def recoloured(pixels: ndarray, rng: Generator, saturated_share: float = 0.2, most: float = 1.8) -> ndarray:
    if rng.random() < 0.3:
        pixels = pixels[..., rng.permutation(3)]
    if rng.random() < 0.05:
        pixels = pixels[..., [1, 1, 1]]
    elif rng.random() < saturated_share:
        grey = pixels @ np.full((3, 1), 1 / 3, float32)
        pixels = (grey + float32(rng.uniform(0.3, most)) * (pixels - grey)).round().clip(0, 255).astype(np.uint8)
    return np.ascontiguousarray(pixels)


def noisy(pixels: ndarray, rng: Generator) -> ndarray:
    noise = rng.normal(0, rng.uniform(0.5, 4), (*pixels.shape[:2], rng.choice([1, 3])))
    return (pixels + noise).round().clip(0, 255).astype(np.uint8)


def reduction(rng: Generator, scale: float) -> Callable[[ndarray], ndarray]:
    kernel = list(KERNELS)[rng.choice(len(KERNELS), p=list(KERNELS.values()))]
    source = 0, 0, PATCH * scale, PATCH * scale
    return lambda pixels: np.asarray(Image.fromarray(pixels).resize((PATCH, PATCH), kernel, source))


def sharp_samples(sharp: ndarray, scale: float, rng: Generator) -> Example:
    """Two sharp pixels in each cell between four facets, their places in the cell, and the scale."""
    cell = np.arange(PATCH - 1)
    first, end = (np.ceil((cell + edge) * scale - 0.5) for edge in (0.5, 1.5))
    halves = np.c_[0:2], np.c_[0:2][:: rng.choice([1, -1])]
    x, y = ((first + (rng.random((2, PATCH - 1)) + half) * 0.4999 * (end - first)).astype(int) for half in halves)
    u, v = (((at + 0.5) / scale - 0.5 - cell).astype(float32) for at in (x, y))
    target = planes(sharp[y[:, :, None], x[:, None, :]])
    return target, u[None, :, None], v[None, :, :, None], np.full([1] * 4, float32(scale))


def edges_example(pictures: Pictures) -> Example:
    """A reduced picture and its `sharp_samples`."""
    rng = pictures.rng
    scale = rng.choice([4, 2, 3, np.exp(rng.uniform(0.2, 2.07))], p=[0.68, 0.07, 0.04, 0.21])
    sharp = recoloured(pictures.crop(int(np.ceil(PATCH * scale)), 0.24), rng)
    if rng.random() < 0.03:  # a picture that was soft all along must stay smooth
        sharp = spoiling.smoothed(sharp, scale * rng.uniform(0.3, 1.5))
    small = reduction(rng, scale)(sharp)
    small = noisy(small, rng) if rng.random() < 0.03 else small
    small = spoiling.compressed(small, rng, 50)[0] if rng.random() < 0.22 else small
    return planes(small), *sharp_samples(sharp, scale, rng)


def restore_example(pictures: Pictures) -> Example:
    """A spoilt picture, its coded flaws, the clean one of the same size, and its `sharp_samples`."""
    rng = pictures.rng
    # From a camera come wide calm surfaces, never quite sharp. A plain picture has one flaw alone.
    origin = rng.choice(["camera", "plain", "other"], p=[0.17, 0.33, 0.5])
    scale = {
        "camera": rng.uniform(1.2, 2.2),
        "plain": rng.choice([1, rng.uniform(1.2, 2), 4], p=[0.55, 0.15, 0.3]),
        "other": rng.choice([4, 2, 3, np.exp(rng.uniform(0.2, 1.8))], p=[0.7, 0.1, 0.07, 0.13]),
    }[origin]
    side = int(np.ceil(PATCH * scale))
    if origin == "camera" or rng.random() < 0.25:  # `crop` favours busy places, but noise shows most in calm ones
        sharp = min(
            (pictures.anywhere(pictures.photograph(), side) for _ in range(1 + (origin == "camera"))), key=busyness
        )
    else:
        sharp = pictures.crop(side, 0.15 if scale == 1 else 0.3)
    sharp = recoloured(sharp[..., [1, 1, 1]] if rng.random() < 0.05 else sharp, rng)  # old prints are grey
    if rng.random() < (0.4 if origin == "camera" else 0.2):
        sharp = spoiling.faded(sharp, rng)
    reduced = reduction(rng, scale)
    clean = reduced(sharp)
    if origin == "plain":
        small, flaws = spoiling.with_one_flaw(clean, rng)
    else:
        small, kept = clean, 1.0
        if rng.random() < (0.9 if origin == "camera" else 0.78):
            blur = 0.25 + 1.5 * rng.random() ** (1.2 if origin == "camera" else 2)
            soft, kept = spoiling.defocused(sharp, blur, scale, rng)
            small = spoiling.point_sampled(soft, scale, PATCH) if rng.random() < 0.25 else reduced(soft)
        small, flaws = spoiling.spoilt(small, kept, origin == "camera", rng)
    return planes(small), flaws.coded(), planes(clean), *sharp_samples(sharp, scale, rng)


def gauge_example(pictures: Pictures) -> Example:
    """Some are dithered or posterised, which is no noise."""
    rng = pictures.rng
    if rng.random() > 0.04:
        return restore_example(pictures)[:2]
    picture = Image.fromarray(pictures.crop(PATCH, 0.7))
    dither = Image.Dither.FLOYDSTEINBERG if rng.random() < 0.3 else Image.Dither.NONE
    few = picture.convert("1", dither=dither) if rng.random() < 0.4 else picture.quantize(int(rng.integers(3, 17)))
    return planes(np.asarray(few.convert("RGB"))), np.zeros(3, float32)


def bayer_example(pictures: Pictures) -> Example:
    """Half of them are strongly coloured or clipped, where photographs alone leave the network weakest."""
    rng = pictures.rng
    pixels = recoloured(pictures.crop(PATCH, 0.06, 0.55), rng, saturated_share=0.45, most=3)
    if rng.random() < 0.1:
        pixels = (pixels * rng.uniform(0.4, 1.7, 3)).round().clip(0, 255).astype(np.uint8)
    return (planes(noisy(pixels, rng) if rng.random() < 0.05 else pixels),)


def holes_example(pictures: Pictures) -> Example:
    """The rough fill, the mask and the truth."""
    rng = pictures.rng
    picture = planes(recoloured(pictures.crop(PATCH, 0.1), rng))
    y, x = rng.integers(SIDE - PATCH + 1, size=2)
    missing = np.rot90(damage(int(rng.integers(200)))[y : y + PATCH, x : x + PATCH], int(rng.integers(4)))
    return diffuse(picture, ~missing), missing[None].astype(float32), picture


def as_scanned(pixels: ndarray, is_old: bool, zoom: float, rng: Generator) -> ndarray:
    if rng.random() < (0.8 if is_old else 0.35):
        grain = spoiling.grain((*pixels.shape[:2], rng.choice([1, 1, 3])), zoom * rng.uniform(0, 1), rng)
        pixels = pixels + grain * spoiling.log_uniform(rng, 1, 14)
    if rng.random() < 0.2:  # a scanner's sharpening
        pixels = pixels + rng.uniform(0.3, 1.2) * (pixels - spoiling.smoothed(pixels, rng.uniform(0.6, 1.2)))
    pixels = spoiling.as_bytes(pixels)
    return spoiling.compressed(pixels, rng, 45)[0] if rng.random() < (0.6 if is_old else 0.2) else pixels


def damage_example(pictures: Pictures) -> Example:
    """A scan; how much damage changed each pixel; and how much a needless repair would. The damage gets the picture's
    own blur, grain, tint and JPEG, or the network would only find what was pasted on."""
    rng, side = pictures.rng, DAMAGE_PATCH
    zoom = rng.choice([1, rng.uniform(0.5, 1), rng.uniform(1, 1.6)], p=[0.6, 0.28, 0.12])
    cut = round(side / zoom)
    if rng.random() < 0.35:
        source = pictures.suspect(cut)
    else:
        source = pictures.crop(cut, 0.15) if rng.random() < 0.6 else pictures.anywhere(pictures.photograph(), cut)
    sharp = np.asarray(Image.fromarray(recoloured(source, rng)).resize((side, side), Resampling.LANCZOS))
    clean = (marks.with_highlights(sharp, rng) if rng.random() < 0.14 else sharp).astype(float32)
    is_old = rng.random() < 0.38
    if is_old:  # a print is softer than what lies on it
        clean = spoiling.smoothed(clean, rng.uniform(0, 1.3))
        clean = clean.mean(2, keepdims=True).repeat(3, 2) if rng.random() < 0.7 else clean
        clean = spoiling.faded(clean, rng).astype(float32) if rng.random() < 0.5 else clean
    tint = 1 - rng.random() ** 2 * float32([0, 0.25, 0.8]) * is_old
    if rng.random() < 0.5:  # the bare paper in a crack has not yellowed
        clean, tint = clean * tint, float32(1)
    clean = marks.with_caption(clean, rng) if rng.random() < 0.07 else clean
    pair = np.array([clean, marks.damaged(clean, pictures.marks, min(max(zoom, 0.7), 1.2), rng)])
    if is_old or rng.random() < 0.2:
        blur = rng.uniform(0, 0.8) * zoom
        pair = np.array([spoiling.smoothed(each, blur) * tint for each in pair])
    # Sharpening and JPEG spread a mark beyond itself, and what is left of that would tint its repair.
    spotless, scan = (
        as_scanned(each, is_old, zoom, own) for each, own in zip(pair, (copy.deepcopy(rng), rng), strict=True)
    )
    spread = spoiling.smoothed(scan - spotless.astype(float32), 0.6)
    clean, change = pair[0], np.maximum(abs(pair[1] - pair[0]), abs(spread))
    change = np.maximum.reduce([*change.transpose(2, 0, 1)])
    detail = np.sqrt(spoiling.smoothed((clean[..., 1] - spoiling.smoothed(clean[..., 1], 2)) ** 2, 0.7))
    return features(planes(scan)), change[None] / float32(255), detail[None] / float32(255)


EXAMPLES = {
    "edges": edges_example,
    "restore": restore_example,
    "gauge": gauge_example,
    "bayer": bayer_example,
    "holes": holes_example,
    "damage": damage_example,
}
