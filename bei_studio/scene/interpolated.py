"""Telling that a picture was demosaicked simply and stored without loss, so that its true samples are still in it
(section 7 of Toronto et al.).

Simple methods make the red and the blue of a green pixel by one linear rule from the samples and the greens around it.
Under the right pattern a fitted rule leaves only rounding, and under the others far more.
"""

import numpy as np
from numpy import ndarray
from numpy.lib.stride_tricks import sliding_window_view

from bei_studio.imaging.pixels import bounds, channels, white
from bei_studio.scene.bayer import mosaic_of
from bei_studio.scene.choices import PATTERNS

PATCH, PATCHES, LEAST_SIDE = 48, 16, 24
MOST_MISFIT, MOST_SHARE = 0.7 / 255, 0.75  # with white at 1; and of the next best pattern's


def misfit(patches: list[ndarray], pattern: str) -> float:
    """Of the worse of red and blue."""
    found = []
    for place in (pattern.index("G"), pattern.rindex("G")):
        greens = np.s_[place // 2 :: 2, place % 2 :: 2]
        terms, colours = [], []
        for patch in patches:
            samples = sliding_window_view(mosaic_of(patch, pattern), (5, 5))[greens].reshape(-1, 25)
            green = sliding_window_view(patch[1:-1, 1:-1, 1], (3, 3))[greens].reshape(-1, 9)
            terms.append(np.c_[samples, green, np.ones(len(green))])
            colours.append(patch[2:-2, 2:-2, ::2][greens].reshape(-1, 2))
        given, wanted = np.vstack(terms), np.vstack(colours)
        is_fair = np.ones(len(given), bool)
        for _ in range(2):  # the second time without what was clipped
            rule = np.linalg.lstsq(given[is_fair].T @ given[is_fair], given[is_fair].T @ wanted[is_fair])[0]
            errors = (given @ rule - wanted) ** 2
            is_fair = errors.max(1) <= np.quantile(errors.max(1), 0.97)
        found.append(errors[is_fair].mean(0))
    return float(np.sqrt(np.mean(found, 0).max()))


def interpolated_from(pixels: ndarray) -> str | None:
    """The Bayer pattern whose samples a colour picture still holds, if the signs are there."""
    whole = bounds(pixels)
    if channels(pixels) < 3 or min(whole.size) < LEAST_SIDE:
        return None
    # Each method has its own way with the rim.
    boxes = [box for box in whole.grown(-4).tiles((PATCH, PATCH)) if min(box.size) > 6]
    spread = (pixels[box.slices][..., :3] / white(pixels.dtype) for box in boxes[:: len(boxes) // (8 * PATCHES) + 1])
    patches = sorted(map(np.nan_to_num, spread), key=lambda patch: -abs(np.diff(patch, axis=0)).sum())[:PATCHES]
    (best, pattern), (second, _), *_ = sorted((misfit(patches, pattern), pattern) for pattern in PATTERNS)
    return pattern if best < MOST_MISFIT and best + 1e-5 < MOST_SHARE * second else None
