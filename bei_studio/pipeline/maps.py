"""What inference found, as maps: the blur, orientation and contrast of edges, and where the model is unsure."""

from pathlib import Path

import numpy as np
from numpy import float32, ndarray

from bei_studio.files import vips
from bei_studio.files.atomic import MayReplace, always, replacing
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.progress import Report, ignore
from bei_studio.pipeline.evaluator import Evaluator
from bei_studio.pipeline.recipe import Recipe
from bei_studio.scene.observation import Observation

NAMES = ("sigma", "orientation", "contrast", "uncertainty")
SUFFIXES = (".tif", ".tiff")
SAMPLED_SIDE, SAMPLED_FINENESS = 128, 4
SAMPLING_SHARE = 0.95  # of the time


def uncertainty_in(observation: Observation, box: Box, recipe: Recipe) -> ndarray:
    """How far samples from the `bei` posterior disagree: their standard deviation, on a grid finer than `box`."""
    from bei_studio.priors.bei.posterior import sample

    gamma, omega = (recipe.settings.get(name) for name in ("gamma", "omega"))
    return sample(observation, SAMPLED_FINENESS, region=box, count=6, sweeps=8, gamma=gamma, omega=omega).std(0).mean(2)


def maps_of(evaluator: Evaluator, recipe: Recipe, report: Report = ignore, uncertainty: bool = True) -> ndarray:
    """Float32 (4, H, W) in the order of `NAMES`, or (3, H, W) without the uncertainty, which is slow.

    They lie on the source's pixels within the crop, with no turn. Pixels that were never measured are NaN.
    """
    crop = evaluator.camera(recipe).framing.box
    scene = evaluator.scene(recipe)
    observation, crop = scene.observation, crop.clipped(scene.observation.box)
    maps = np.empty((3 + uncertainty, *crop.size[::-1]), float32)
    first, tiles = 1 - SAMPLING_SHARE * uncertainty, scene.plain.boxes(crop)
    for count, (tile, edges) in enumerate(scene.measured(tiles), 1):
        part = tile.clipped(crop)
        maps[:3, *part.within(crop).slices] = [each[part.within(tile).slices] for each in edges[:3]]
        report(first * count / len(tiles))
    boxes = crop.tiles((SAMPLED_SIDE, SAMPLED_SIDE)) if uncertainty else []
    for count, box in enumerate(boxes, 1):
        fine = uncertainty_in(observation, box, recipe).reshape(box.size[1], SAMPLED_FINENESS, -1, SAMPLED_FINENESS)
        maps[3, *box.within(crop).slices] = fine.mean((1, 3))
        report(first + (1 - first) * count / len(boxes))
    if observation.has_voids:
        maps[:, observation.voids(crop).any(0)] = np.nan
    return maps


def require_tiff(target: Path) -> None:
    if target.suffix.lower() not in SUFFIXES:
        raise ValueError(f"The maps are written as a TIFF, so {target.name} has to end in .tif.")


def write_maps(
    target: Path,
    evaluator: Evaluator,
    recipe: Recipe,
    report: Report = ignore,
    may_replace: MayReplace = always,
    uncertainty: bool = True,
) -> None:
    """`maps_of` as a float TIFF with a page each, which ImageJ opens as named channels."""
    import tifffile

    require_tiff(target)
    try:
        with replacing(target, may_replace) as scratch:  # first, so that a bad folder is refused before the work
            maps = maps_of(evaluator, recipe, report, uncertainty)
            names = {"axes": "CYX", "mode": "grayscale", "Labels": list(NAMES[: len(maps)])}
            tifffile.imwrite(scratch, maps, imagej=True, photometric="minisblack", metadata=names)
    except OSError as error:
        raise OSError(f"Cannot write {target}: {vips.reason(error)}.") from error
