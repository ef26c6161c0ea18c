"""How near a result is to the truth, by the measures of Toronto et al. (Table 1)."""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from bei_studio.imaging.psnr import colours, psnr

EDGE_BLURS = (1.19, 1.44, 1.68, 2.0, 2.38)
EDGE_THRESHOLD = 0.2  # the paper's correction; it was 0.1
SSIM_WINDOW = 11


class Scores(NamedTuple):
    psnr: float  # dB over all colour channels; higher is better
    mssim: float  # 1 is best
    esmse: float  # edge stability; 0 is best


def edge_stability(grey: ndarray) -> ndarray:
    """At each pixel, the longest run of ever wider blurs under which Canny finds an edge."""
    from scipy import ndimage
    from skimage.feature import canny

    run, longest = np.zeros((2, *grey.shape), np.uint8)
    for blur in EDGE_BLURS:
        smooth = ndimage.gaussian_filter(grey, blur, mode="nearest")
        slope = np.hypot(ndimage.sobel(smooth, 0), ndimage.sobel(smooth, 1))
        threshold = slope.min() + EDGE_THRESHOLD * np.ptp(slope)
        run = (run + 1) * canny(smooth, 0, threshold, threshold, mode="nearest")
        longest = np.maximum(longest, run)
    return longest.astype(float)


def score(result: ndarray, truth: ndarray, where: ndarray | None = None) -> Scores:
    """`where` limits PSNR to the damaged pixels; the other two need whole neighbourhoods."""
    from skimage.metrics import structural_similarity

    ours, true = colours(result), colours(truth)
    similarity = math.nan
    if min(true.shape[1:]) >= SSIM_WINDOW:
        options = {"gaussian_weights": True, "use_sample_covariance": False}
        similarity = float(structural_similarity(ours, true, data_range=1, channel_axis=0, **options))
    found, wanted = edge_stability(ours.mean(0)), edge_stability(true.mean(0))
    unstable = float(((found - wanted)[wanted > 0] ** 2).mean()) if wanted.any() else 0.0
    return Scores(psnr(result, truth, where), similarity, unstable)


def error_map(result: ndarray, truth: ndarray) -> ndarray:
    """8-bit RGB: black where right, through red and yellow to white at an error of a quarter of full scale."""
    heat = 12 * abs(colours(result) - colours(truth)).mean(0)
    return (255 * (heat[..., None] - np.arange(3)).clip(0, 1)).astype(np.uint8)
