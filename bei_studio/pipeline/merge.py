"""The first stage: of several frames, one becomes the picture, and the others more samples of its scene."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from bei_studio.files.picture import Picture
from bei_studio.imaging.pixels import channels, colour_channels
from bei_studio.imaging.progress import Steps
from bei_studio.pipeline.develop import development, mosaic_under
from bei_studio.pipeline.recipe import Recipe
from bei_studio.pipeline.stage import Context, Stage, observed
from bei_studio.scene.burst import View
from bei_studio.scene.choices import MOST_FRAMES
from bei_studio.scene.observation import Observation


def stacked(pictures: Sequence[tuple[str, Picture]]) -> Picture:
    """One picture with the frames of all these, which come with their names."""
    frames = [
        replace(frame, name=f"{name}, frame {number}" if picture.more and name else name)
        for name, picture in pictures
        for number, frame in enumerate(picture.frames, 1)
    ]
    if not frames:
        raise ValueError("Merging needs at least two frames, and there are none.")
    return replace(frames[0], more=tuple(frames[1:]))


def names(source: Picture) -> list[str]:
    return [frame.name or f"frame {number}" for number, frame in enumerate(source.frames, 1)]


def require_count(frames: int) -> None:
    if frames > MOST_FRAMES:
        raise ValueError(f"At most {MOST_FRAMES} frames can be merged, and there are {frames:,}.")


def require_burst(source: Picture) -> None:
    frames, called = source.frames, names(source)
    if len(frames) == 1:
        raise ValueError(f"Merging needs at least two frames, and {source.name or 'this picture'} has only one.")
    require_count(len(frames))

    def kind(frame: Picture) -> str:
        return (
            "a camera raw" if frame.sensor else "in colour" if colour_channels(channels(frame.pixels)) > 1 else "grey"
        )

    for frame, name in zip(frames, called, strict=True):
        for told in (lambda each: "{}×{}".format(*each.size), kind):
            if told(frame) != told(source):
                raise ValueError(f"Cannot merge {name}: it is {told(frame)}, but {called[0]} is {told(source)}.")


def reference_of(source: Picture, recipe: Recipe) -> Picture:
    """The frame whose view and metadata the result has, as a still."""
    frames = source.frames
    if not isinstance(recipe.reference, int) or not 0 <= recipe.reference < len(frames):
        raise ValueError(f"The reference must be one of the {len(frames)} frames, counted from 0.")
    return replace(frames[recipe.reference], duration=None)


def merging(source: Picture, recipe: Recipe) -> Hashable:
    if not recipe.merge:
        return None
    require_burst(source)
    how = development(reference_of(source, recipe), recipe)
    return recipe.reference, how and (how.pattern, how.simulate, how.gains)


def views_of(source: Picture, recipe: Recipe) -> Iterator[View]:
    reference = reference_of(source, recipe)
    how = development(reference, recipe)
    if how and not reference.sensor:
        how = how._replace(pattern=mosaic_under(reference, how)[1])
    for frame in source.frames:
        if frame.sensor and reference.sensor and frame.sensor.balance != reference.sensor.balance:
            sensor = replace(frame.sensor, balance=reference.sensor.balance)  # a camera chooses it anew each time
            frame = replace(frame, pixels=sensor.mosaic(), sensor=sensor)
        if how:
            mosaic, pattern, _ = mosaic_under(frame, how)
            yield View(Observation(mosaic), pattern)
        else:
            yield View(observed(frame, Recipe()))


def merge(source: Picture, recipe: Recipe, _: Context) -> Steps[Picture]:
    from bei_studio.priors.merging.gathering import gathered

    reference, called = reference_of(source, recipe), names(source)
    views = dict(enumerate(views_of(source, recipe)))
    burst = yield from gathered(views.pop(recipe.reference), views)
    if sensor := reference.sensor:
        burst = replace(burst, conversions=(partial(sensor.recoloured, backward=True), sensor.recoloured))
    notes = [f"Left out {called[number]}: {cause}." for number, cause in burst.left_out]
    if len(burst.views) == 1:
        notes.append(f"No other frame could be used, so this is {called[recipe.reference]} alone.")
    return replace(reference, burst=burst, notes=(*reference.notes, *notes))


MERGE = Stage(merging, merge)
