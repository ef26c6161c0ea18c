"""What lies on a print or a film: scanned dust, hairs and scratches, and drawn cracks. Each is an opacity map."""

import functools
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy import float32, ndarray
from numpy.random import Generator
from PIL import Image, ImageDraw

from training.drawings import LETTERS, any_font
from training.spoiling import grain, log_uniform

MARK = 200  # side of a scanned mark
FINENESS = 3  # cracks are drawn this much finer, and reduced


class Mark(NamedTuple):
    opacity: ndarray
    is_blob: bool  # such marks are kept small; larger ones are found in a reduced picture


def scanned(paths: list[Path]) -> list[Mark]:
    """The marks in files that each hold a column of them. Specks are commonest, and count twice."""
    columns = (np.asarray(Image.open(path).convert("L")) / float32(255) for path in paths)
    maps = (each for column in columns for each in column.reshape(-1, MARK, MARK) if each.max() > 0.2)
    found = [Mark(each, is_solid(each)) for each in maps]
    return found + [mark for mark in found if mark.is_blob]


def is_solid(opacity: ndarray) -> bool:
    return bool(opacity[opacity > 0.7].sum() > 0.6 * opacity.sum())


def placed(mark: Mark, side: int, zoom: float, rng: Generator) -> ndarray:
    """`mark` at some size, stretch and angle, with a part of it somewhere on a square."""
    size = zoom * (log_uniform(rng, 8, 48) if mark.is_blob or rng.random() < 0.15 else rng.uniform(70, 210))
    sides = np.rint(size * np.exp(rng.normal(0, 0.15, 2))).astype(int).tolist()
    small = cv2.resize(mark.opacity[:, :: rng.choice([1, -1])], sides, interpolation=cv2.INTER_AREA)
    y, x = np.unravel_index(np.argmax(small * rng.random(small.shape, float32)), small.shape)
    motion = cv2.getRotationMatrix2D((float(x), float(y)), rng.uniform(0, 360), 1)
    motion[:, 2] += rng.uniform(0, side, 2) - (x, y)
    kernel = cv2.INTER_CUBIC if rng.random() < 0.7 else cv2.INTER_NEAREST  # which keeps it as crisp as it was scanned
    return (rng.uniform(0.9, 1.25) * cv2.warpAffine(small, motion, (side, side), flags=kernel)).clip(0, 1)


@functools.cache
def crack(side: int, seed: int) -> ndarray:
    """A crease that wanders, swells, flakes and branches; or, now and then, a straight scratch."""
    rng = np.random.default_rng(seed)
    sheet = np.zeros((FINENESS * side,) * 2, np.uint8)
    is_straight = rng.random() < 0.25
    through, heading = rng.uniform(0.1, 0.9, 2) * len(sheet), rng.uniform(0, 2 * np.pi)
    width = FINENESS * log_uniform(rng, 0.5, 2 if is_straight else 5.5)
    runs = [(through, heading, width, 60), (through, heading + np.pi, width, int(rng.uniform(10, 90)))]
    roughness = 0.01 if is_straight else rng.uniform(0.1, 0.55)
    while runs:
        at, heading, width, steps = runs.pop()
        swell = 0.0
        for _ in range(steps):
            heading, swell = heading + rng.normal(0, roughness / 5), 0.85 * swell + rng.normal(0, roughness / 2)
            angle = heading + rng.normal(0, roughness)
            to = at + 3 * FINENESS * np.array([np.cos(angle), np.sin(angle)])
            cv2.line(sheet, at.astype(int).tolist(), to.astype(int).tolist(), 255, max(round(width * np.exp(swell)), 1))
            at = to
            if not is_straight and steps > 30 and rng.random() < 0.02:
                runs.append((at, heading + rng.normal(0, 0.8), width / 2, int(rng.uniform(4, 25))))
    opacity = cv2.resize(sheet, (side, side), interpolation=cv2.INTER_AREA) / float32(255)
    return opacity * (1 + rng.uniform(0, 0.4) * grain(opacity.shape, rng.uniform(0.5, 4), rng)).clip(0, 1)


def flecks(side: int, rng: Generator) -> ndarray:
    """Dots and ticks of a pixel or two, as handling leaves all over a print."""
    sheet = np.zeros((FINENESS * side,) * 2, np.uint8)
    for _ in range(int(log_uniform(rng, 2, 30))):
        at = rng.uniform(0, len(sheet), 2)
        to = at + rng.normal(0, FINENESS * log_uniform(rng, 0.3, 4), 2)
        cv2.line(sheet, *np.array([at, to], int).tolist(), rng.uniform(70, 255), int(rng.integers(2, 5)))
    return cv2.resize(sheet, (side, side), interpolation=cv2.INTER_AREA) / float32(255)


def damaged(pixels: ndarray, marks: list[Mark], zoom: float, rng: Generator) -> ndarray:
    """Float `pixels` under a few marks, light or dark, in the picture's own tint."""
    side, is_light = len(pixels), rng.random() < 0.66
    pixels = pixels.copy()
    tint = (pixels[::8, ::8].mean((0, 1)) - pixels[::8, ::8].mean()) * rng.uniform(0, 1) * (rng.random() < 0.6)
    for _ in range(rng.choice([0, 1, 3, 7], p=[0.15, 0.25, 0.4, 0.2])):
        is_crack = rng.random() < (0.13 if is_light else 0.03)
        if is_crack:
            opacity = np.rot90(crack(side, int(rng.integers(5000))), int(rng.integers(4)))
        elif rng.random() < 0.06:
            opacity = flecks(side, rng)
        else:
            opacity = placed(marks[rng.integers(len(marks))], side, zoom, rng)
        if is_crack and rng.random() < 0.4:  # the raised side of a crease throws a shadow
            shadow = np.roll(opacity, np.rint(zoom * rng.uniform(-1.5, 1.5, 2)).astype(int), (0, 1))
            pixels = pixels * (1 - rng.uniform(0.1, 0.5) * shadow[..., None])
        short = 50 * rng.random() ** 3
        colour = (255 - short if is_light != (rng.random() < 0.1) else short) + tint
        rows, columns = np.nonzero(opacity > 0.004)
        under = pixels[rows, columns]
        pixels[rows, columns] = under + rng.uniform(0.45, 1) * opacity[rows, columns, None] * (colour - under)
    return pixels.astype(float32)


def with_caption(pixels: ndarray, rng: Generator) -> ndarray:
    """Lettering that was added to a print is as sharp and as plain in colour as damage is."""
    layer, size = Image.new("L", pixels.shape[:2]), log_uniform(rng, 9, 44)
    letters, font = "".join(rng.choice(LETTERS, 24)), any_font(size, rng)
    ImageDraw.Draw(layer).text((rng.uniform(-60, 40), rng.uniform(0, len(pixels)) - size / 2), letters, 255, font)
    colour = rng.uniform(0, 40) if rng.random() < 0.3 else 255 - 60 * rng.random(3) ** 4
    return (pixels + np.asarray(layer)[..., None] / 255 * (colour - pixels)).astype(float32)


def with_highlights(pixels: ndarray, rng: Generator) -> ndarray:
    """Small bright things that are no damage: stars in a night sky, or the catchlight of an eye."""
    side = len(pixels)
    fine = cv2.resize(pixels, None, fx=FINENESS, fy=FINENESS)
    if rng.random() < 0.25:
        fine = (cv2.GaussianBlur(fine, (0, 0), 9) * rng.uniform(0.03, 0.25) * (0.8, 0.9, 1.2)).astype(np.uint8)
        stars = np.zeros(fine.shape[:2], float32)
        count = int(rng.uniform(8, 150))
        stars[*rng.integers(len(stars), size=(2, count))] = 1500 * rng.pareto(1.2, count).clip(0.2, 20)
        fine = (fine + cv2.GaussianBlur(stars, (0, 0), rng.uniform(1.5, 3))[..., None]).clip(0, 255).astype(np.uint8)
    else:
        centre, radius = rng.uniform(0.2, 0.8, 2) * len(fine), FINENESS * log_uniform(rng, 2, 14)
        at, dark = centre.astype(int).tolist(), rng.uniform(5, 50)
        lids = at, (int(2.2 * radius), int(radius * rng.uniform(0.8, 1.1))), rng.normal(0, 10)
        cv2.ellipse(fine, *lids, 0, 360, [rng.uniform(110, 230)] * 3, -1)
        cv2.circle(fine, at, int(radius), (dark + rng.uniform(0, 70) * rng.uniform(0.5, 1, 3)).tolist(), -1)
        cv2.circle(fine, at, int(radius / 2), [dark / 2] * 3, -1)
        cv2.ellipse(fine, *lids, 180, 360, [dark] * 3, int(radius / 3) + 1)
        fine = cv2.GaussianBlur(fine, (0, 0), radius / 10)
        spot = (centre + rng.uniform(-0.45, 0.45, 2) * radius).astype(int).tolist()
        cv2.circle(fine, spot, int(radius * rng.uniform(0.12, 0.3)) + 1, [rng.uniform(120, 255)] * 3, -1)
    return cv2.resize(fine, (side, side), interpolation=cv2.INTER_AREA)
