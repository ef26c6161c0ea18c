"""The whole of a speck, from one point on it."""

import numpy as np
from numpy import ndarray

LEAST_CONTRAST = 0.04


def speck_at(planes: ndarray, x: int, y: int) -> ndarray:
    """An (H, W) mask, empty unless something that stands out there ends within the planes."""
    from scipy import ndimage

    rise = planes - np.median(planes, (1, 2), keepdims=True)
    height = np.sqrt((rise**2).mean(0))
    near = np.zeros(height.shape, bool)
    near[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3] = True
    peak = np.unravel_index(np.argmax(height * near), height.shape)
    if height[peak] < max(LEAST_CONTRAST, 3 * float(np.median(height))):
        return np.zeros(height.shape, bool)
    alike = (
        np.tensordot(rise[:, *peak], rise, 1) / len(planes)
        > max(0.3 * height[peak], 2 * np.median(height)) * height[peak]
    )
    labels, _ = ndimage.label(alike, np.ones((3, 3)))
    speck = labels == labels[peak]
    is_closed = speck[1:-1, 1:-1].sum() == speck.sum()
    return ndimage.binary_dilation(speck, iterations=2) if is_closed else np.zeros(height.shape, bool)
