"""The public functions. Each writes a recipe, and has it evaluated."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from bei_studio.files.picture import Picture
from bei_studio.files.reading import PathLike, decode
from bei_studio.imaging.masks import Mask
from bei_studio.imaging.progress import Report, ignore, outcome, spanning
from bei_studio.pipeline import export as exporting
from bei_studio.pipeline.evaluator import Evaluator
from bei_studio.pipeline.merge import require_count, stacked
from bei_studio.pipeline.original import frames_in
from bei_studio.pipeline.recipe import Recipe
from bei_studio.pipeline.stage import stated
from bei_studio.priors import DEFAULT_PRIOR, prior_named
from bei_studio.priors.learned.damage import damage_in
from bei_studio.scene.camera import Wanted
from bei_studio.scene.choices import USUAL_SENSITIVITY
from bei_studio.scene.flaws import Flaws
from bei_studio.scene.observation import Observation, require_amount
from bei_studio.scene.scene import Scene

Image = ArrayLike | Observation
Crop = tuple[int, int, int, int]


def _able(name: PathLike, task: str) -> str:
    prior = prior_named(name)
    prior.require(task)
    return prior.name


def _follow(image: Image, **choices: Any) -> ndarray:
    picture, recipe = stated(image, **choices)
    return Evaluator(picture, cache_bytes=0).pixels(recipe.repairing(recipe.mask))


def infer(
    image: Image,
    prior: PathLike = DEFAULT_PRIOR,
    *,
    missing: ArrayLike | None = None,
    clean: float | None = None,
    detail: float = 1.0,
    pin: bool = True,
    on_progress: Report | None = None,
    **settings: float | None,
) -> Scene:
    """Infer the scene behind a picture, to recapture it any number of times.

    image: (H, W) or (H, W, 1 to 4); integers of 8 to 32 bits, or floats with white at 1. Pass an `Observation` to
        state its blur or noise, or that it wraps around.
    prior: a name in `PRIORS`, whose `settings` are that prior's; or the path of a model file.
    missing: true where a sample was not observed; (H, W) or (H, W, C).
    clean, detail: what `Scene.recapture` takes if it is not told.
    pin: hold a model file's colour and tone to the picture's.
    on_progress: called with the share done, from 0 to 1. Raise from it to cancel.

    Raises ValueError, with the cause, for any argument that cannot be used.

    >>> infer(np.zeros((8, 8)), "bei").recapture(2.5).shape
    (20, 20)
    """
    prior = _able(prior, "enlarge")
    picture, recipe = stated(
        image, missing, prior=prior, settings=settings, clean=clean, detail=detail, pin=pin, scale=2
    )
    if recipe.mask is None and not isinstance(image, Observation):  # the scene outlives the caller's array
        picture = replace(picture, pixels=picture.pixels.copy())
    evaluator, recipe = Evaluator(picture), recipe.repairing(recipe.mask)
    camera, start = evaluator.camera(recipe), 0.5 * bool(recipe.repairs)
    outcome(spanning(evaluator.prepare(recipe), 0, start), on_progress)
    scene = evaluator.scene(recipe)
    for share in scene.sides(camera)[0].fill():
        (on_progress or ignore)(start + share * (1 - start))
    return scene


def upscale(
    image: Image,
    scale: float | None = None,
    *,
    size: Wanted | None = None,
    prior: PathLike = DEFAULT_PRIOR,
    blur: float | None = None,
    noise: float = 0.0,
    clean: float | None = None,
    detail: float = 1.0,
    pin: bool = True,
    crop: Crop | None = None,
    rotate: float = 0.0,
    flip: bool = False,
    **settings: float | None,
) -> ndarray:
    """Enlarge a picture by `scale` (0.1 to 32) or to `size` (width, height; None keeps the proportions).

    The result has the picture's dtype and channels. See `infer` and `Scene.recapture` for the arguments.

    >>> upscale(np.zeros((67, 101, 3), np.uint8), size=(250, None)).shape
    (166, 250, 3)
    """
    if scale is None and size is None:
        raise ValueError("Give either a scale or a size.")
    look = {"blur": blur, "noise": noise, "clean": clean, "crop": crop, "rotate": rotate, "flip": flip}
    method = {"prior": _able(prior, "enlarge"), "settings": settings, "detail": detail, "pin": pin}
    return _follow(image, scale=scale, size=size, **method, **look)


def clean(
    image: Image,
    amount: float = 1.0,
    *,
    softness: float | None = None,
    noise: float | None = None,
    compression: float | None = None,
    prior: PathLike = DEFAULT_PRIOR,
    detail: float = 1.0,
    pin: bool = True,
    **settings: float | None,
) -> ndarray:
    """A picture at its own size, without its noise, blocks and softness. One that has none comes back as it is.

    amount: from 0 to 1; less gives back some of the picture's own grain.
    softness, noise, compression: as `gauge` gives them. Those that are not stated are gauged.
    detail, pin: for a model file, as in `infer`.

    >>> bool(clean(np.random.default_rng(0).normal(0.5, 0.05, (64, 64))).std() < 0.01)
    True
    """
    flaws = {"softness": softness, "capture_noise": noise, "compression": compression}
    given = {name: value for name, value in flaws.items() if value is not None}
    return _follow(
        image, prior=_able(prior, "enlarge"), settings=settings, clean=amount, detail=detail, pin=pin, **given
    )


def gauge(image: Image) -> Flaws:
    """How soft, noisy and compressed a picture is, judged by its pixels alone.

    Returns `softness` in pixels, `noise` as a standard deviation with white at 1, and `compression` as the factor
    on JPEG's standard tables (0.2 at quality 90, 1 at 50).

    >>> gauge(np.zeros((8, 8)))
    Flaws(softness=0.0, noise=0.0, compression=0.0)
    """
    picture, recipe = stated(image)
    return Evaluator(picture).gauged(recipe.repairing(recipe.mask))


def find_damage(image: Image, sensitivity: float = USUAL_SENSITIVITY) -> ndarray:
    """An (H, W) mask of a picture's dust, hairs, scratches and cracks, for `inpaint`. It is empty if there are none.

    sensitivity: from 0 to 1; more also marks what is in doubt.

    >>> bool(find_damage(np.zeros((40, 50))).any())
    False
    """
    require_amount("sensitivity", sensitivity, 1)
    return outcome(damage_in(Observation.of(image))).mask(sensitivity).cut()


def inpaint(
    image: Image,
    mask: ArrayLike,
    *,
    prior: PathLike = DEFAULT_PRIOR,
    grain: bool = False,
    avoid: ArrayLike | None = None,
    seed: int = 0,
    **settings: float | None,
) -> ndarray:
    """Repair a picture where the (H, W) `mask` is true. Every other pixel comes back bit for bit.

    grain: give the fill the grain of its surroundings, as the window and the command do. That hides it better, and
        costs PSNR.
    avoid: (H, W); true where a wide hole must not get its texture from. seed: another gives other texture and grain.

    >>> inpaint(np.full((8, 8), 9, np.uint8), np.eye(8)).min()
    np.uint8(9)
    """
    avoided = None if avoid is None else Mask.of(avoid)
    picture, recipe = stated(image, prior=_able(prior, "repair"), settings=settings, keeps_grain=grain, avoided=avoided)
    return outcome(Evaluator(picture).prepare(recipe.repairing(Mask.of(mask), seed))).pixels


def demosaic(
    mosaic: Image,
    pattern: str = "RGGB",
    *,
    scale: float | None = None,
    size: Wanted | None = None,
    prior: PathLike = DEFAULT_PRIOR,
    clean: float | None = None,
    **settings: float | None,
) -> ndarray:
    """An RGB picture from an (H, W) Bayer mosaic, enlarged if `scale` or `size` is given.

    `pattern` names the top-left 2×2 block in reading order: RGGB, BGGR, GRBG or GBRG.

    A colour picture that was demosaicked simply, and stored without loss, still holds its samples. They are found,
    whatever `pattern` says, and demosaicked again. Any other colour picture raises ValueError.

    >>> demosaic(np.zeros((5, 7), np.uint16), "GRBG", scale=2).shape
    (10, 14, 3)
    """
    prior = _able(prior, "demosaic")
    choices = {"scale": scale, "size": size, "prior": prior, "settings": settings, "clean": clean}
    return _follow(mosaic, demosaic=True, pattern=str(pattern), **choices)


def merge(
    frames: Iterable[Image | Picture | PathLike] | Picture | PathLike,
    scale: float | None = None,
    *,
    size: Wanted | None = None,
    prior: PathLike = DEFAULT_PRIOR,
    clean: float | None = None,
    pattern: str | None = None,
    start: float = 0.0,
    count: int | None = None,
    **settings: float | None,
) -> ndarray:
    """The first frame's view, with the detail of 2 to 100 frames of it. Where something moved, the first counts alone.

    frames: arrays, pictures or paths; or one stack, animation or video. Give raws by their paths.
    pattern: the frames are Bayer mosaics with this pattern.
    start, count: the stretch of a video: its first second, and 20 frames unless told.

    Warns of each frame that is left out. Raises ValueError, naming the frame, if one differs in size.

    >>> merge(np.random.default_rng(0).normal(np.eye(32), 0.01, (3, 32, 32)), 2).shape
    (64, 64)
    """
    prior = _able(prior, "merge")
    given = [frames] if isinstance(frames, Picture | str | os.PathLike) else list(frames)
    first = given[0] if given and isinstance(given[0], Observation) else np.zeros((1, 1))
    choices: dict[str, Any] = {"scale": scale, "size": size, "prior": prior, "settings": settings, "clean": clean}
    recipe = stated(first, merge=True, demosaic=pattern is not None, pattern=pattern, **choices)[1]
    require_count(len(given))
    source = stacked(
        [
            (Path(each).name, frames_in(Path(each), None, start, count))
            if isinstance(each, str | os.PathLike)
            else ("", _source(each))
            for each in given
        ]
    )
    evaluator = Evaluator(source, cache_bytes=0)
    evaluator.camera(recipe)
    _warn_of(outcome(evaluator.prepare(recipe)).notes, source)
    return evaluator.pixels(recipe)


def read(path: PathLike, *, prior: str = DEFAULT_PRIOR) -> Picture:
    """Read a picture, upright and at its own depth. Its content tells the format, not its name.

    A camera raw is demosaicked under `prior` and comes as 16-bit sRGB.

    Raises OSError if the file cannot be opened, and ValueError if it is no picture, is damaged or is too large.
    """
    return outcome(Evaluator(decode(path)).prepare(Recipe(prior=prior)))


def _source(picture: Picture | PathLike | Image) -> Picture:
    if isinstance(picture, str | os.PathLike):
        return decode(picture)
    return picture if isinstance(picture, Picture) else stated(picture)[0]


def render(picture: Picture | PathLike | ndarray, recipe: Recipe) -> ndarray:
    """The pixels that `recipe` makes of a picture's first frame. Give a raw by its path, to expose its sensor's values.

    >>> render(np.zeros((6, 8), np.uint8), Recipe(scale=2, crop=(0, 0, 4, 6), rotate=90)).shape
    (8, 12)
    """
    return Evaluator(_source(picture), cache_bytes=0).pixels(recipe)


def export(
    path: PathLike, picture: Picture | PathLike | ndarray, recipe: Recipe, on_progress: Report | None = None
) -> None:
    """`render` every frame of `picture` into a file, in bounded memory however large the result.

    on_progress is called with the share done; raise from it to cancel. Raises and warns as `upscale` and `write` do,
    before the work wherever that can be known.
    """
    source = _source(picture)
    notes = exporting.export(Path(path), Evaluator(source, cache_bytes=0), recipe, on_progress or ignore)
    _warn_of(notes, source, f"{Path(path).name}: ")


def _warn_of(notes: Iterable[str], source: Picture, prefix: str = "") -> None:
    """The caller has the source's own already."""
    for note in notes:
        if note not in source.notes:
            warnings.warn(prefix + note, stacklevel=3)
