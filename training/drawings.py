"""Drawn training pictures (facades, shapes, text, screens, comics) and drawn damage."""

import functools
import string
from pathlib import Path

import numpy as np
from numpy import ndarray
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter, ImageFont

SIDE = 512
FONTS = sorted(Path("/usr/share/fonts").rglob("*.ttf"))
LETTERS = list(string.ascii_lowercase * 4 + string.ascii_uppercase + string.digits + " " * 22 + ".,-()")
Colour = tuple[int, ...]


def colour(rng: Generator) -> Colour:
    return tuple(np.clip(rng.uniform(-40, 295) + rng.normal(0, rng.choice([0, 10, 30, 80]), 3), 0, 255).astype(int))


def ink_and_paper(rng: Generator) -> tuple[Colour, Colour]:
    dark, light = sorted([colour(rng), colour(rng)], key=sum)
    if rng.random() < 0.4:
        dark = (int(max(0, rng.uniform(-30, 60))),) * 3
        light = (int(min(255, rng.uniform(220, 290))),) * 3
    return (dark, light) if rng.random() < 0.7 else (light, dark)


def any_font(size: float, rng: Generator) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    installed = FONTS and rng.random() < 0.8
    return ImageFont.truetype(FONTS[rng.integers(len(FONTS))], size) if installed else ImageFont.load_default(size)


def lettering(
    canvas: Image.Image, rng: Generator, sizes: tuple[int, int], ink: Colour, paper: Colour | None = None
) -> None:
    draw = ImageDraw.Draw(canvas)
    size = int(rng.uniform(*sizes))
    font = any_font(size, rng)
    text = "\n".join("".join(rng.choice(LETTERS, rng.integers(4, 50))) for _ in range(rng.integers(1, 7)))
    x, y = rng.uniform(-0.3, 0.9, 2) * canvas.width
    if paper:
        draw.rectangle(list(np.add(draw.textbbox((x, y), text, font), np.array([-1, -1, 1, 1]) * size // 2)), paper)
    draw.text((x, y), text, font=font, fill=ink)


def facade(rng: Generator, side: int) -> Image.Image:
    """Stripes or a grid in perspective."""
    y, x = (axis.astype(np.float32) / side - 0.5 for axis in np.ogrid[:side, :side])
    depth = 1 + np.float32(rng.uniform(-0.8, 0.8)) * x + np.float32(rng.uniform(-0.8, 0.8)) * y
    layer = Image.new("RGB", (side, side), colour(rng))
    angle = rng.uniform(0, np.pi) if rng.random() < 0.6 else rng.normal(0, 0.08)
    for _ in range(rng.integers(1, 4)):
        cycles = np.exp(rng.uniform(np.log(6), np.log(75)))
        phase = (float(np.cos(angle) * cycles) * x + float(np.sin(angle) * cycles) * y) / depth + rng.random()
        layer.paste(colour(rng), mask=Image.fromarray(phase - np.floor(phase) < rng.uniform(0.08, 0.6)))
        angle += rng.choice([0, np.pi / 2, np.pi / 2 + rng.normal(0, 0.3)])
    return layer


def screen(rng: Generator) -> Image.Image:
    """Panels, rules and small print on the pixel grid."""
    canvas = Image.new("RGB", (SIDE, SIDE), colour(rng))
    draw = ImageDraw.Draw(canvas)
    for _ in range(25):
        corner = rng.integers(-50, SIDE, 2)
        box = [*corner, *(corner + np.exp(rng.uniform(2, 6, 2)).astype(int))]
        draw.rounded_rectangle(box, int(rng.choice([0, 0, 3])), colour(rng), colour(rng), int(rng.integers(3)))
    for _ in range(9):
        lettering(canvas, rng, (11, 34), *ink_and_paper(rng))
    return canvas


def comic(rng: Generator, photograph: ndarray) -> Image.Image:
    """Flat or washed colours inside ink outlines, with hatching and small lettering."""
    side = 3 * SIDE
    canvas = Image.fromarray(photograph).filter(ImageFilter.GaussianBlur(12)).resize((side, side))
    draw = ImageDraw.Draw(canvas)
    ink, turn = tuple(rng.integers(0, 60, 3)), np.linspace(0, 2 * np.pi, 120)
    for _ in range(70):
        radius = np.exp(rng.uniform(3, 5.8)) * np.exp(
            sum(rng.normal(0, 0.4 / n) * np.cos(n * turn + 9 * rng.random()) for n in range(1, 6))
        )
        outline = rng.uniform(0, side, 2) + np.transpose([radius * np.cos(turn), radius * np.sin(turn)])
        if rng.random() < 0.6:
            draw.polygon(list(outline.ravel()), colour(rng))
        step, pen = rng.normal(0, 12, 2), int(np.exp(rng.uniform(1, 2.5)))
        is_hatched = rng.random() < 0.2
        for n in range(8 if is_hatched else 1):
            draw.line(list((outline[: 15 if is_hatched else None] + n * step).ravel()), ink, pen, "curve")
    for _ in range(2):
        lettering(canvas, rng, (36, 100), ink, (255, 255, 255))
    return canvas.resize((SIDE, SIDE), Image.Resampling.LANCZOS)


def drawing(rng: Generator, photograph: ndarray) -> ndarray:
    """Facades, shapes, strokes and text, drawn large and reduced; about half of them over a photograph's grain."""
    side = 3 * SIDE
    if rng.random() < 0.2:
        return np.asarray(screen(rng))
    if rng.random() < 0.25:
        return np.asarray(comic(rng, photograph))
    canvas = Image.new("RGB", (side, side), colour(rng))
    draw = ImageDraw.Draw(canvas)
    built = rng.random() < 0.7
    for _ in range(5 if built else 0):
        outline = Image.new("1", (side, side))
        ImageDraw.Draw(outline).regular_polygon((*rng.uniform(0, side, 2), side * 0.55), 4, rng.uniform(0, 90), 1)
        canvas.paste(facade(rng, side), mask=outline)
    for _ in range(6 if built else 90):
        corner = rng.uniform(-0.1, 1, 2) * side
        kind = rng.integers(3)
        box = [*corner, *(corner + np.exp(rng.uniform(3, 6.7, 2)))]
        pen = int(np.exp(rng.uniform(1, 3)))
        if kind < 2:
            shape = draw.ellipse if kind else draw.rectangle
            shape(box, colour(rng) if rng.random() < 0.6 else None, colour(rng), pen * int(rng.integers(2)))
        else:
            draw.line(list((corner + rng.normal(0, 250, (3, 2))).ravel()), colour(rng), pen, "curve")
    for _ in range(rng.integers(2 if built else 9)):
        ink, paper = ink_and_paper(rng)
        lettering(canvas, rng, (45, 170), ink, None if built else paper)
    kernel = Image.Resampling.BOX if rng.random() < 0.5 else Image.Resampling.LANCZOS
    pixels = np.asarray(canvas.resize((SIDE, SIDE), kernel), np.float32)
    if rng.random() < (0.75 if built else 0.25):
        pixels = pixels + rng.uniform(0.1, 0.5) * (photograph - pixels)
    return pixels.round().astype(np.uint8)


@functools.cache
def damage(seed: int) -> ndarray:
    """Scratches, spots and lettering: true where damaged. It is dense, since only damaged pixels teach."""
    rng = np.random.default_rng(seed)
    mask = Image.new("L", (SIDE, SIDE))
    draw = ImageDraw.Draw(mask)
    for _ in range(rng.integers(70, 150)):
        at = rng.uniform(0, SIDE, 2)
        kind = rng.random()
        if kind < 0.45:
            path = at + np.cumsum(rng.normal(0, 25, 2) + rng.normal(0, 14, (6, 2)), 0)
            draw.line(list(path.ravel()), 255, int(np.exp(rng.uniform(0.4, 2.5))), "curve")
        elif kind < 0.97:
            draw.ellipse([*at, *(at + np.exp(rng.uniform(1, 3.2)) * rng.uniform(0.7, 1.3, 2))], 255)
        else:
            lettering(mask, rng, (14, 44), (255,))
    return np.asarray(mask.filter(ImageFilter.MaxFilter(3)) if rng.random() < 0.15 else mask) > 60
