"""Filling in an observation's missing samples, working only around them."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from bei_studio.imaging.boxes import Box, even_tile_size
from bei_studio.imaging.kernels import in_parallel
from bei_studio.imaging.masks import Mask
from bei_studio.imaging.pixels import colour_channels, extent
from bei_studio.scene.observation import Observation
from bei_studio.scene.tile import FillingModel

BOX_COST = 128 * 128  # what setting up one more window costs, in pixels


class Texture(NamedTuple):
    """How wide holes get texture from around them."""

    seed: int = 0
    avoided: Mask | None = None  # where it must not come from


def fill(
    observation: Observation,
    model: FillingModel,
    out: ndarray,
    first: Box | None = None,
    within: Box | None = None,
    texture: Texture | None = None,
) -> Generator[tuple[Box, float]]:
    """Write the missing samples into `out`, which holds the observed ones, starting near `first`.

    Given `within`, only the boxes that touch it are filled. Yields each box as it is finished, with the share done.
    """
    out = np.atleast_3d(out)
    missing = observation.holes
    if missing.shape[2] == 1 and texture:
        from bei_studio.priors.wide_holes import fill_wide_holes

        observation = yield from fill_wide_holes(observation, model, out, within, *texture)
        missing = observation.holes
    damaged = extent(missing[..., 0]) if missing.shape[2] == 1 else observation.box
    if not damaged.area:
        return
    boxes = damaged.tiles(even_tile_size(damaged.size, model.tile_side), within)
    if missing.shape[2] == 1:
        boxes = [part for box in boxes for part in closely_covering(missing[..., 0], box, model.fill_halo)]
    boxes = sorted((box for box in boxes if missing[box.slices].any()), key=(first or damaged).distance)
    for count, box in enumerate(in_parallel(lambda box: fill_box(observation, model, out, box), boxes), 1):
        yield box, count / len(boxes)


def closely_covering(hole: ndarray, box: Box, halo: int) -> list[Box]:
    """Boxes around the damage in `box`, halved wherever that saves more than the extra halos cost."""
    box = extent(hole[box.slices]).moved(box.left, box.top)
    width, height = box.size
    if max(width, height) <= 3 * halo:
        return [box] if box.area else []
    halves = box.tiles(((width + 1) // 2, height) if width > height else (width, (height + 1) // 2))
    parts = [part for half in halves for part in closely_covering(hole, half, halo)]
    return min([box], parts, key=lambda boxes: sum(each.grown(halo + 8).area + BOX_COST for each in boxes))


def fill_box(observation: Observation, model: FillingModel, out: ndarray, box: Box) -> Box:
    missing = observation.holes
    halo = model.fill_halo
    while True:  # until it reaches something known
        window = box.grown(halo).aligned(model.step)
        window = window if observation.wrap else window.clipped(observation.box)
        known = np.ascontiguousarray(observation.known(window))
        if known.any() or window.clipped(observation.box) == observation.box:
            break
        halo *= 2
    planes = observation.planes(window)
    colours = colour_channels(len(planes))
    planes = np.where(known, planes, 0)
    if len(planes) > colours:
        if observation.has_alpha:
            known[:colours] &= (planes[-1] > 0) | ~known[-1]
            planes[:colours] *= known[:colours]
        planes[colours:] = model.fill(planes[colours:], known[colours:]).clip(0, 1)
    planes[:colours] = model.fill(planes[:colours], known[:colours]).clip(*observation.limits)
    filled = observation.levels.to_values(planes[:, *box.within(window).slices], out.dtype)
    holes = np.broadcast_to(np.moveaxis(missing[box.slices], 2, 0), filled.shape)
    for channel, (plane, hole) in enumerate(zip(filled, holes, strict=True)):
        np.copyto(out[*box.slices, channel], plane, where=hole)
    return box
