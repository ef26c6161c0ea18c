"""The stage of recapture: the camera that a recipe asks for."""

from dataclasses import replace

import numpy as np

from bei_studio.files.picture import Picture, Resolution
from bei_studio.imaging.boxes import Size
from bei_studio.pipeline.recipe import Colour, Recipe
from bei_studio.pipeline.tone import Tone
from bei_studio.priors import prior_named
from bei_studio.priors.outside import ModelFile
from bei_studio.scene.camera import Camera, output_size, scaled_side
from bei_studio.scene.choices import INCH, PRINT_DPI
from bei_studio.scene.framing import Framing
from bei_studio.scene.observation import Observation


def print_size(crop: Size, paper: tuple[float, float], dpi: float, is_cropped: bool) -> Size:
    """The crop covers the paper, turned whichever way suits it. A crop that has the paper's proportions, as nearly as
    whole pixels can, gives exactly the paper."""
    if np.shape(paper) != (2,) or not all(0 < side < 1e4 for side in paper):
        raise ValueError(f"The paper must be its two sides in centimetres, not {paper}.")
    width, height = (scaled_side(1, side / INCH * dpi) for side in sorted(paper, reverse=crop[0] > crop[1]))
    scale = max(width / crop[0], height / crop[1])
    if is_cropped and max(crop[0] - width / scale, crop[1] - height / scale) < 2:
        return width, height
    return scaled_side(crop[0], scale), scaled_side(crop[1], scale)


def camera_for(source: Picture, observation: Observation, recipe: Recipe, applied: Colour) -> Camera:
    """`applied` are the gains that the picture has had already."""
    if recipe.dpi is not None and not 1 < recipe.dpi < 65536:
        raise ValueError(f"The resolution must be above 1 and below 65,536 dpi, not {recipe.dpi}.")
    if recipe.paper and recipe.size:
        raise ValueError("Give either a size or a paper.")
    framing = Framing.of(source.size, recipe.crop, recipe.rotate, recipe.flip)
    wanted = (
        print_size(framing.size, recipe.paper, recipe.dpi or PRINT_DPI, bool(recipe.crop))
        if recipe.paper
        else recipe.size
    )
    size = output_size(framing.size, 1 if recipe.scale is None and wanted is None else recipe.scale, wanted)
    camera = Camera.of(observation, size, framing, recipe.blur, recipe.noise, recipe.clean, recipe.detail)
    tone, prior = Tone.of(recipe, applied), prior_named(recipe.prior)
    detail = camera.detail if isinstance(prior, ModelFile) else None
    return replace(camera, response=tone, is_merged=recipe.merge and prior.merges, detail=detail)


def resolution_for(source: Picture, camera: Camera, recipe: Recipe) -> Resolution | None:
    dpi = recipe.dpi or (recipe.paper and PRINT_DPI)
    return (dpi, dpi) if dpi else source.resolution_at(camera.size, camera.matrix[:2])
