"""Which pixels a mask marks. A mask is a ground with marks on it, and a pixel counts however little of it is marked.

The ground is clear, dark, white under coloured marks, or a copy of the picture.
"""

import numpy as np
from numpy import float32, ndarray

from bei_studio.files.formats import Unreadable
from bei_studio.files.picture import Picture
from bei_studio.imaging.pixels import white

ALIKE = 0.02  # of white: the most that two copies of a picture differ by
ALIKE_WITH_LOSS = 0.12


def split(picture: Picture) -> tuple[ndarray, ndarray | None]:
    """The colours, as planes, and the opacity, with white at 1."""
    planes = np.divide(
        np.moveaxis(np.atleast_3d(picture.pixels), 2, 0), white(picture.pixels.dtype), dtype=float32, order="C"
    )
    np.nan_to_num(planes, copy=False, posinf=1, neginf=0)
    if len(planes) % 2:
        return planes, None
    return planes[:-1], None if picture.has_extra_band else planes[-1]


def marked(mask: Picture, picture: Picture | None) -> ndarray:
    colours, alpha = split(mask)
    change = abs(colours - split(picture)[0]).max(0) if picture and picture.size == mask.size else None
    alike = ALIKE if mask.lossless else ALIKE_WITH_LOSS
    if alpha is None or alpha.min() == alpha.max() > 0:
        return on_a_ground(colours, change, mask.lossless)
    solid = alpha >= (1 - ALIKE) * alpha.max()
    is_copy = change is not None and (change[solid] <= alike).mean() > 0.999
    tones = colours[:, solid]
    is_plain = np.ptp(tones, axis=1).max() <= ALIKE_WITH_LOSS
    if solid.mean() <= 0.5 or not alpha.any():
        if is_copy and not is_plain:
            raise Unreadable("it is the picture with most of it erased, so either part could be the mask's damage")
        return above_ground(alpha, lossless=True)
    erased = alpha < alpha.max()
    if is_copy or (is_plain and solid.mean() > 0.9 and tones.max() < 0.5 and is_unmarked(tones)):
        return erased
    if is_plain and is_unmarked(tones):
        if solid.mean() > 0.9:
            raise Unreadable("the mask is one colour with a little erased, so either part could be the damage")
        return above_ground(alpha, lossless=True)
    if change is not None and is_drawn_on(change[solid], tones, alike):
        return erased | (change > alike)
    if not has_two_tones(tones.max(0)) or (change is None and not has_mask_ground(tones)):
        return erased
    colours[:, alpha < alpha.max() / 2] = np.percentile(tones, 1, axis=1)[:, None] * (np.median(tones) < 0.5)
    return on_a_ground(colours, None, mask.lossless) & (alpha > 0)


def on_a_ground(colours: ndarray, change: ndarray | None, lossless: bool) -> ndarray:
    """The marks of a mask that is nowhere clear. `change` is how far it differs from the picture."""
    alike = ALIKE if lossless else ALIKE_WITH_LOSS
    if change is not None and is_drawn_on(change, colours, alike):
        return change > alike
    light = colours.max(0)
    colourfulness = light - colours.min(0)
    if (colours.min(0) > 0.9).mean() > 0.5 and colourfulness.max() > 0.25:
        return above_ground(colourfulness, lossless)
    if np.ptp(light) <= (0 if lossless else ALIKE):
        return light > 0.5
    if not has_two_tones(light):
        raise Unreadable("the mask has no plain ground; paint the damage in white on black, or on a clear layer")
    return above_ground(light, lossless)


def is_unmarked(tones: ndarray) -> bool:
    """Even the faintest mark on pure black is one, as in a map of labels."""
    return bool(tones.max() == 0 or np.median(tones.max(0)) > 0)


def has_mask_ground(tones: ndarray) -> bool:
    """Whether the commonest tone is black or white. Other masks that are erased somewhere are taken for copies."""
    return not 0.2 < np.median(tones.max(0)) < 0.9


def is_drawn_on(change: ndarray, colours: ndarray, alike: float) -> bool:
    """Whether the mask is the picture with paint on it. A black mask of a nearly black picture is not."""
    same = change <= alike
    if not 0.5 < same.mean() < 1:
        return False
    light = colours.max(0)[same]
    return bool(((light > 2 * alike) & (light < 1 - 2 * alike)).mean() > 0.25)


def has_two_tones(light: ndarray) -> bool:
    """Whether much of it is as dark or as light as it gets, which is not so in a photograph."""
    low, high = light.min(), light.max()
    near = (high - low) / 8
    return bool(((light <= low + near) | (light >= high - near)).mean() > 0.4 or (light == low).mean() > 0.2)


def above_ground(strength: ndarray, lossless: bool) -> ndarray:
    """The clear marks, with their faint rims. What is faint elsewhere is taken for noise."""
    low, high = strength.min(), strength.max()
    ground = np.median(strength[strength <= low + (high - low) / 8])
    if lossless and len(np.unique(strength[strength > ground])) <= 4 and ground == low:  # flat paints, or labels
        return strength > ground
    clear, faint = (1 / 8, 0) if lossless else (0.3, 0.1)
    near = np.pad(strength > ground + clear * (high - ground), 1)
    near = near[:-2] | near[1:-1] | near[2:]
    near = near[:, :-2] | near[:, 1:-1] | near[:, 2:]
    return near & (strength > ground + faint * (high - ground))
