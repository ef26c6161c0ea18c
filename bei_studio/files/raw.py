"""A Bayer sensor's samples, and the way from them to sRGB.

The mosaic is black-subtracted, white-balanced and gamma-encoded before demosaicing, because the priors describe
display-referred pictures. The camera's colour matrix comes after.
"""

import functools
from dataclasses import dataclass, replace

import numpy as np
from numpy import float32, ndarray

from bei_studio.files.colour import srgb_decoded, srgb_encoded
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.kernels import inlined, kernel

WHITE = 65535
CLIPPED = 0.99  # of saturation; noise leaves clipped samples a little short of it
NO_SHADING = np.empty((0, 0), float32)


@functools.cache
def curves() -> tuple[ndarray, ndarray]:
    """By 16-bit value: the light that a code stands for, and the code for an amount of light."""
    values = np.arange(WHITE + 1) / WHITE
    return (srgb_decoded(values) * WHITE).astype(float32), np.rint(srgb_encoded(values) * WHITE).astype(np.uint16)


@kernel
def apply_matrix(pixels: ndarray, matrix: ndarray, light: ndarray, code: ndarray) -> None:
    for y in range(len(pixels)):
        for x in range(pixels.shape[1]):
            red, green, blue = light[pixels[y, x, 0]], light[pixels[y, x, 1]], light[pixels[y, x, 2]]
            for c in range(3):
                value = matrix[c, 0] * red + matrix[c, 1] * green + matrix[c, 2] * blue
                pixels[y, x, c] = code[min(max(int(value + 0.5), 0), WHITE)]


@inlined
def balanced(samples: ndarray, black: ndarray, gains: ndarray, shading: ndarray, y: int, x: int) -> float32:
    value = (float32(samples[y, x]) - black[y % len(black), x % black.shape[1]]) * gains[y & 1, x & 1]
    return value * shading[y, x] if len(shading) else value


@kernel
def encode(
    samples: ndarray, black: ndarray, full: float32, gains: ndarray, shading: ndarray, code: ndarray, out: ndarray
) -> None:
    """A sample at `full` only says "at least this", so it is raised to its brightest neighbour of any colour."""
    height, width = samples.shape
    for y in range(height):
        for x in range(width):
            value = balanced(samples, black, gains, shading, y, x)
            if samples[y, x] >= full and value < WHITE:
                for row in range(max(y - 1, 0), min(y + 2, height)):
                    for column in range(max(x - 1, 0), min(x + 2, width)):
                        value = max(value, balanced(samples, black, gains, shading, row, column))
            out[y, x] = code[int(min(max(float(value), 0.0), WHITE) + 0.5)]


@dataclass(frozen=True, eq=False)
class Sensor:
    pattern: str
    matrix: ndarray  # from the camera's linear colours to sRGB's
    balance: tuple[float, float, float]  # the camera's gains for red, green and blue; the least is 1
    samples: ndarray  # upright, as the sensor counted them
    black: ndarray  # the counts for no light: a block, mostly 2×2, that repeats
    span: float  # the counts from the lowest black to saturation
    shading: ndarray  # a gain for each sample that evens out the lens, or NO_SHADING

    @property
    def light(self) -> ndarray:
        """The linear mosaic as a new float32 array: black at 0, saturation at 1, shading corrected, nothing clipped."""
        light = self.samples.astype(float32)
        height, width = self.black.shape
        for (y, x), level in np.ndenumerate(self.black):
            light[y::height, x::width] -= level
        light /= float32(self.span)
        if self.shading.size:
            light *= self.shading
        return light

    def mosaic(self, gains: tuple[float, float, float] = (1, 1, 1)) -> ndarray:
        """The white-balanced, gamma-encoded uint16 mosaic, with further linear gains for red, green and blue."""
        colours = np.reshape(["RGB".index(letter) for letter in self.pattern], (2, 2))
        factors = (np.multiply(self.balance, gains)[colours] * WHITE / self.span).astype(float32)
        full = float32(self.black.min() + CLIPPED * self.span)
        mosaic = np.empty_like(self.samples)
        encode(self.samples, self.black, full, factors, self.shading, curves()[1], mosaic)
        return mosaic

    def cut(self, box: Box) -> Sensor:
        """The part `box`, which starts on an even row and column."""
        samples, shading = (np.ascontiguousarray(each[box.slices]) for each in (self.samples, self.shading))
        return replace(self, samples=samples, shading=shading)

    def recoloured(self, planes: ndarray, backward: bool = False) -> ndarray:
        """`develop` for float planes, or the way back from it."""
        matrix = np.linalg.inv(self.matrix) if backward else self.matrix
        light = np.einsum("ij,jyx->iyx", matrix.astype(float32), srgb_decoded(planes.clip(0, 1)))
        return srgb_encoded(light.clip(0, 1)).astype(float32)

    def develop(self, pixels: ndarray) -> None:
        """Turn demosaicked 16-bit camera colours into sRGB, in place."""
        apply_matrix(pixels, self.matrix, *curves())
