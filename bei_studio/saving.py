"""Enlarging a picture straight into a file, tile by tile."""

import math
from functools import partial
from pathlib import Path

from numpy import ndarray

from bei_studio.files.encoders import Report
from bei_studio.files.picture import Picture
from bei_studio.files.reading import PathLike
from bei_studio.files.writing import Sheet, write_sheets
from bei_studio.pipeline.recipe import Recipe
from bei_studio.scene.camera import Camera, output_size
from bei_studio.scene.observation import DECIMATION_BLUR, Observation
from bei_studio.scene.scene import Scene
from bei_studio.tasks import scene_of

LEAN_TILE_SIDE = 368  # for large pictures: half the memory of the fastest size, for a few percent more time


def observation_for(pixels: ndarray, recipe: Recipe, missing: ndarray | None = None) -> Observation:
    blur = DECIMATION_BLUR if recipe.capture_blur is None else recipe.capture_blur
    return Observation(pixels, missing, blur, recipe.capture_noise, recipe.wrap)


def camera_for(observation: Observation, recipe: Recipe) -> Camera:
    scale = 1 if recipe.scale is None and recipe.size is None else recipe.scale
    return Camera.of(observation, output_size(observation.box.size, scale, recipe.size), recipe.blur, recipe.noise)


def sheets_for(picture: Picture, recipe: Recipe, inferred: Scene | None = None) -> list[Sheet]:
    """A sheet for each frame, with nothing computed yet. `inferred` is the first frame's scene, if it is at hand."""
    if recipe.dpi is not None and not 1 < recipe.dpi < 65536:
        raise ValueError(f"The resolution must be above 1 and below 65,536 dpi, not {recipe.dpi}.")
    sheets = []
    for frame in picture.frames[: 1 if recipe.first_frame else None]:
        tile_side = LEAN_TILE_SIDE if math.prod(frame.size) > 4e6 else None
        scene = inferred or scene_of(
            observation_for(frame.pixels, recipe), recipe.prior, recipe.settings, tile_side=tile_side, cache_bytes=0
        )
        camera = camera_for(scene.observation, recipe)
        inferred = None
        resolution = (recipe.dpi, recipe.dpi) if recipe.dpi else frame.resolution_at(camera.size)
        sheets.append(Sheet(frame, camera.size, resolution, partial(scene.pieces, camera)))
    return sheets


def export(path: PathLike, picture: Picture, recipe: Recipe, on_progress: Report | None = None) -> None:
    """Enlarge every frame of `picture` into a file, in bounded memory however large the result.

    on_progress is called with the share done; raise from it to cancel. Raises as `upscale` and `write` do,
    before the work wherever that can be known.
    """
    write_sheets(
        Path(path), sheets_for(picture, recipe), recipe.quality, recipe.strip, on_progress or (lambda share: None)
    )
