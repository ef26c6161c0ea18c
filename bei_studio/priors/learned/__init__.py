"""The `learned` prior: small networks that give the facets, or the missing samples, in one pass."""

from collections.abc import Iterator

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.diffusion import diffuse
from bei_studio.imaging.kernels import ONE, ZERO, kernel
from bei_studio.priors.learned.networks import run
from bei_studio.scene.bayer import interpolate, red_corner
from bei_studio.scene.facets import Facets
from bei_studio.scene.observation import Observation
from bei_studio.scene.tile import Draft

FAINT = float32(1 / 255)
STRONG_COLOUR = 6 / 255  # change of colour from pixel to pixel; a quarter of the validation pictures have more
EDGES_STEP, HOLES_STEP = 8, 16  # the networks' sides are multiples of these


class Learned:
    # The edges network looks 18 pixels far, and a tile keeps a rim of 5.
    halo, fill_halo, step, tile_side, drafts = 24, 24, EDGES_STEP, 512, 1

    def __init__(self, observation: Observation) -> None:
        """The networks are told nothing about the capture, since users don't know it either."""

    def infer(self, planes: ndarray) -> Iterator[Draft]:
        colour, geometry = run("edges", as_rgb(planes))
        colour = colour.reshape(-1, 3, *planes.shape[1:])
        colour = colour.mean(1, keepdims=True) if len(planes) == 1 else colour
        settle(colour, planes)
        yield lambda: Facets(colour, geometry.reshape(-1, 3, *planes.shape[1:]))

    def fill(self, planes: ndarray, known: ndarray) -> ndarray:
        corner = red_corner(known)
        if corner is not None:
            return demosaic(planes, known, *corner)
        rough = diffuse(planes, known)
        missing = ~known.all(0, keepdims=True)
        if missing.all():  # no pixel is whole, which the network has never met
            return rough
        _, height, width = planes.shape
        padding = (0, 0), (0, -height % HOLES_STEP), (0, -width % HOLES_STEP)
        inputs = np.pad(as_rgb(rough), padding, "edge"), np.pad(missing, padding, "edge").astype(float32)
        correction = run("holes", *inputs)[0][:, :height, :width]
        is_grey = bool((rough == rough[0]).all())
        return rough + (correction.mean(0) if is_grey else correction)


def as_rgb(planes: ndarray) -> ndarray:
    return planes if len(planes) == 3 else planes.repeat(3, 0)


def demosaic(planes: ndarray, known: ndarray, x: int, y: int) -> ndarray:
    """The network knows RGGB alone. A mirrored rim keeps the pattern, and an odd one shifts it."""
    _, height, width = planes.shape
    top, left = 4 + y, 4 + x
    padding = (0, 0), (top, 4 + -(height + top + 4) % EDGES_STEP), (left, 4 + -(width + left + 4) % EDGES_STEP)
    rough = np.pad(interpolate(planes, known), padding, "reflect")
    inside = np.s_[:, top : top + height, left : left + width]
    result = (rough + run("bayer", rough)[0])[inside]
    rows = np.where(known[:, ::5], planes[:, ::5], result[:, ::5])
    if np.diff(np.diff(rows, axis=0), axis=2).std() > STRONG_COLOUR:
        # There the network is least sure, and a second look, transposed, gains about 0.15 dB.
        result = (result + (rough + run("bayer", rough.swapaxes(1, 2).copy())[0].swapaxes(1, 2))[inside]) / 2
    return result


@kernel
def spread_maximum(plane: ndarray, reach: int) -> ndarray:
    """The largest value within `reach` of each place, of a plane that is nowhere negative."""
    height, width = plane.shape
    out = np.zeros_like(plane)
    line = np.zeros(width + 2 * reach, float32)
    for y in range(height):
        line[:] = 0
        middle, result = line[reach:], out[y]
        for j in range(max(y - reach, 0), min(y + reach + 1, height)):
            row = plane[j]
            for x in range(width):
                middle[x] = max(middle[x], row[x])
        for i in range(2 * reach + 1):
            shifted = line[i:]
            for x in range(width):
                result[x] = max(result[x], shifted[x])
    return out


@kernel
def settle(colour: ndarray, picture: ndarray) -> None:
    """Add the picture to the network's output, and keep of that output only what the neighbourhood can justify:
    no edges where it is flat, and no colour where it is grey. Both fade in, so neither shows."""
    count, height, width = picture.shape
    change, chroma = np.zeros((height, width), float32), np.zeros((height, width), float32)
    for c in range(count):
        for y in range(height):
            row = picture[c, y]
            following = picture[c, min(y + 1, height - 1)]
            other = picture[(c + 1) % count, y]
            changes = change[y]
            chromas = chroma[y]
            preceding = picture[c, max(y - 1, 0)]
            for x in range(width):
                changes[x] = max(changes[x], abs(following[x] - row[x]), abs(preceding[x] - row[x]))
                chromas[x] = max(chromas[x], abs(other[x] - row[x]))
            for x in range(width - 1):
                changes[x] = max(changes[x], abs(row[x + 1] - row[x]))
            for x in range(width - 1):
                changes[x + 1] = max(changes[x + 1], abs(row[x + 1] - row[x]))
    change, chroma = spread_maximum(change, 1), spread_maximum(chroma, 2)
    mean = np.empty(width, float32)
    for k in range(len(colour)):
        for y in range(height):
            first, middle, last = colour[k, 0, y], colour[k, count // 2, y], colour[k, count - 1, y]
            for x in range(width):
                mean[x] = (first[x] + middle[x] + last[x]) * float32(1 / 3)
            for c in range(count):
                row, changes, chromas, pixels = colour[k, c, y], change[y], chroma[y], picture[c, y]
                for x in range(width):
                    value = mean[x] + min(chromas[x] * (ONE / FAINT), ONE) * (row[x] - mean[x])
                    row[x] = min(changes[x] * (float32(16) / FAINT), ONE) * value + (pixels[x] if k == 0 else ZERO)
