"""An MRF that smooths along the edges of a first guess, and hardly across them."""

from dataclasses import dataclass

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.kernels import HALF, kernel
from bei_studio.priors.merging.observer import convolved

TWIST = float32(0.1)  # the slopes of a square of four pixels are blind to a chessboard
NEIGHBOURHOOD = np.array([0.25, 0.5, 0.25], float32)
FAINT, POWER, VARIANCE, THRESHOLD = 0.0135, 1 / 3, 2e-3, 0.024


@kernel
def steered(planes: ndarray, matrix: ndarray) -> ndarray:
    """For each square of four pixels: its slopes across and down through the symmetric `matrix`, and its twist."""
    count, height, width = planes.shape
    out = np.zeros((3 * count, height, width), float32)
    for c in range(count):
        for y in range(height - 1):
            a, b, d, e = planes[c, y], planes[c, y, 1:], planes[c, y + 1], planes[c, y + 1, 1:]
            for k in range(2):
                line, first, second = out[k * count + c, y], matrix[k, y], matrix[k + 1, y]
                for x in range(width - 1):
                    falling, rising = HALF * (e[x] - a[x]), HALF * (b[x] - d[x])
                    line[x] = first[x] * (falling + rising) + second[x] * (falling - rising)
            line = out[2 * count + c, y]
            for x in range(width - 1):
                line[x] = TWIST * (a[x] - b[x] - d[x] + e[x])
    return out


@kernel
def steered_adjoint(features: ndarray, matrix: ndarray) -> ndarray:
    count, height, width = len(features) // 3, features.shape[1], features.shape[2]
    out = np.zeros((count, height, width), float32)
    falling, rising = np.empty(width, float32), np.empty(width, float32)
    for c in range(count):
        for y in range(height - 1):
            u, v, twist = features[c, y], features[count + c, y], features[2 * count + c, y]
            xx, xy, yy = matrix[0, y], matrix[1, y], matrix[2, y]
            for x in range(width - 1):
                across, down = HALF * (xx[x] * u[x] + xy[x] * v[x]), HALF * (xy[x] * u[x] + yy[x] * v[x])
                falling[x], rising[x] = across + down, across - down
            for row in range(2):
                for column in range(2):
                    line, slope = out[c, y + row, column:], falling if row == column else rising
                    sign, turn = float32(2 * column - 1), TWIST if row == column else -TWIST
                    for x in range(width - 1):
                        line[x] += sign * slope[x] + turn * twist[x]
    return out


@dataclass(frozen=True, eq=False)
class Steered:
    """D and the penalty in one."""

    matrix: ndarray

    @classmethod
    def by(cls, guess: ndarray) -> Steered:
        upright = np.zeros((3, *guess.shape[1:]), float32)
        upright[::2] = 1
        across, down, _ = steered(guess, upright).reshape(3, *guess.shape)
        products = np.array([(across * across).mean(0), (across * down).mean(0), (down * down).mean(0)])
        xx, xy, yy = convolved(products, np.convolve(NEIGHBOURHOOD, NEIGHBOURHOOD))
        mean, lean = (xx + yy) / 2, (xx - yy) / 2
        spread = np.sqrt(lean**2 + xy**2) + float32(1e-12)
        # Along each of the structure tensor's axes, the steeper the guess is, the less a slope costs.
        steep, level = ((1 + (mean + side * spread).clip(0) / FAINT**2) ** -POWER for side in (1, -1))
        middle, half = (steep + level) / 2, (steep - level) / (2 * spread)
        return cls(np.array([middle + half * lean, half * xy, middle - half * lean]))

    def forward(self, planes: ndarray) -> ndarray:
        return steered(planes, self.matrix)

    def adjoint(self, planes: ndarray) -> ndarray:
        return steered_adjoint(planes, self.matrix)

    def penalty(self, energy: ndarray) -> float:
        return THRESHOLD**2 / VARIANCE * np.sqrt(1 + energy / THRESHOLD**2).sum()

    def weight(self, energy: ndarray) -> ndarray:
        return 1 / VARIANCE / np.sqrt(1 + energy / THRESHOLD**2)
