"""Taking from a network's facets what the picture cannot justify."""

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.kernels import ONE, ZERO, kernel
from bei_studio.imaging.resampling import spread_maximum

FAINT = float32(1 / 255)


@kernel
def settle(colour: ndarray, picture: ndarray, flat_reach: int) -> None:
    """Add the picture to the network's output, and keep of that output only what the neighbourhood can justify:
    no edges where it is flat for `flat_reach` pixels, and no colour where it is grey.
    Both fade in, so neither shows."""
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
    change, chroma = spread_maximum(change, flat_reach), spread_maximum(chroma, 2)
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
