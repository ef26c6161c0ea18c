"""A smooth first guess at missing samples, from ever coarser averages of the known ones."""

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.kernels import ONE, ZERO, for_each, kernel

LARGE = 1 << 20  # pixels; more than any tile, whose work is spread over the cores already


@kernel
def halve(plane: ndarray, known: ndarray) -> tuple[ndarray, ndarray]:
    """The mean of the known samples in each 2x2 block, and whether it has any."""
    height, width = plane.shape
    coarse = np.zeros(((height + 1) // 2, (width + 1) // 2), float32)
    counts = np.zeros(coarse.shape, np.uint8)
    for y in range(height):
        for x in range(width):
            if known[y, x]:
                counts[y >> 1, x >> 1] += 1
                # A running mean, unlike a sum, is exact on a flat picture.
                coarse[y >> 1, x >> 1] += (plane[y, x] - coarse[y >> 1, x >> 1]) / float32(counts[y >> 1, x >> 1])
    return coarse, counts > 0


@kernel
def refine(plane: ndarray, known: ndarray, coarse: ndarray) -> None:
    """Set each missing sample from its known neighbours, and from `coarse` as far as it has few."""
    height, width = plane.shape
    for y in range(height):
        above, below = y >> 1, min(max((y >> 1) + 2 * (y & 1) - 1, 0), len(coarse) - 1)
        for x in range(width):
            if known[y, x]:
                continue
            near, far = x >> 1, min(max((x >> 1) + 2 * (x & 1) - 1, 0), coarse.shape[1] - 1)
            first = coarse[above, near] + float32(0.25) * (coarse[above, far] - coarse[above, near])
            second = coarse[below, near] + float32(0.25) * (coarse[below, far] - coarse[below, near])
            guess = first + float32(0.25) * (second - first)
            weight = rise = ZERO
            for j in range(max(y - 1, 0), min(y + 2, height)):
                for i in range(max(x - 1, 0), min(x + 2, width)):
                    if known[j, i]:
                        share = float32(0.5 if j == y or i == x else 0.25)
                        weight, rise = weight + share, rise + share * (plane[j, i] - guess)
            plane[y, x] = guess + rise / max(weight, ONE)


def diffuse_plane(plane: ndarray, known: ndarray) -> None:
    if not known.all():
        coarse, coarse_known = halve(plane, known)
        if plane.size > 1:
            diffuse_plane(coarse, coarse_known)
        refine(plane, known, coarse)


def diffuse(planes: ndarray, known: ndarray) -> ndarray:
    """Float32 (C, H, W) `planes`, filled where `known`, (H, W) or (C, H, W), is false. Those values are never read."""
    filled = planes.astype(float32, "C")
    pairs = zip(filled, np.broadcast_to(known, planes.shape), strict=True)
    for_each(lambda pair: diffuse_plane(pair[0], pair[1].copy()), pairs, is_small=filled[0].size < LARGE)
    return filled
