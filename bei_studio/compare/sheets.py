"""A comparison as a labelled picture and as CSV."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy import ndarray
from PIL import Image, ImageDraw, ImageFont

from bei_studio.compare.scores import Scores, error_map
from bei_studio.compare.trials import Result
from bei_studio.files import colour, vips
from bei_studio.files.atomic import MayReplace, always, folded, real
from bei_studio.files.picture import Picture
from bei_studio.files.tables import Row, write_table
from bei_studio.files.writing import output_of, write_outputs
from bei_studio.imaging.pixels import channels, converted
from bei_studio.priors import prior_named

GAP, LEAST_WIDTH = 12, 300


def figures(result: Result) -> str:
    time = f"{result.seconds * 1e3:,.0f} ms"
    if result.scores is None:
        return time
    return f"{result.scores.psnr:.2f} dB  MSSIM {result.scores.mssim:.3f}  ESMSE {result.scores.esmse:.2f}  {time}"


def shown(pixels: ndarray, profile: bytes | None) -> Image.Image:
    image = vips.from_array(converted(pixels, np.uint8))
    if profile and colour.describes(profile, channels(pixels)):
        image = colour.to_srgb(image, profile)
    return Image.fromarray(vips.to_array(image)).convert("RGBA")


def draw_sheet(results: Sequence[Result], truth: ndarray | None, profile: bytes | None) -> ndarray:
    """Panes in rows of up to three. Where the truth is known it comes first, and each pane has its error below."""
    panes = [(prior_named(result.prior).title, figures(result), result.pixels) for result in results]
    panes = panes if truth is None else [("Reference", "Errors: black is none, white a quarter", truth), *panes]
    height, width = results[0].pixels.shape[:2]
    size = max(13, width // 36)
    font = ImageFont.load_default(size)
    columns = 2 if len(panes) == 4 else min(len(panes), 3)
    across, down = max(width, LEAST_WIDTH) + GAP, 3 * size + (height + GAP) * (1 if truth is None else 2)
    sheet = Image.new("RGB", (GAP + columns * across, GAP + math.ceil(len(panes) / columns) * down), "white")
    draw = ImageDraw.Draw(sheet)
    for number, (title, details, pixels) in enumerate(panes):
        x = GAP + number % columns * across
        y = GAP + number // columns * down
        pane = shown(pixels, profile)
        draw.text((x, y), title, "black", font)
        draw.text((x, y + 1.3 * size), details, "#555", font)
        sheet.paste(pane, (x, y + 3 * size), pane)
        if truth is not None:
            sheet.paste(Image.fromarray(error_map(pixels, truth)), (x, y + 3 * size + height + GAP // 3))
    return np.asarray(sheet)


def table_of(picture_name: str, results: Sequence[Result]) -> Iterator[Row]:
    yield "picture", "prior", "width", "height", "seconds", *Scores._fields, *results[0].conditions
    for result in results:
        figures = [round(value, 4) for value in (result.seconds, *(result.scores or ()))]
        size, unscored = (result.pixels.shape[1], len(result.pixels)), [None] * 3 * (result.scores is None)
        yield picture_name, result.prior, *size, *figures, *unscored, *result.conditions.values()


def check_apart(sheet: Path, table: Path) -> None:
    if folded(real(sheet)) == folded(real(table)):
        raise ValueError(f"The sheet and the CSV cannot both be {sheet}.")


def export_comparison(
    sheet: Path,
    table: Path,
    picture_name: str,
    results: Sequence[Result],
    truth: ndarray | None,
    profile: bytes | None,
    may_replace: MayReplace = always,
) -> None:
    check_apart(sheet, table)
    drawn = output_of(Picture(draw_sheet(results, truth, profile)))
    write_outputs(sheet, [drawn], quality=None, strip=False, may_replace=may_replace)
    write_table(table, table_of(picture_name, results), may_replace)
