"""The last stage: exposure, white balance, and the black and white points.

A raw gets its exposure and balance as it is developed, from the sensor's linear values.
"""

import functools
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
from numpy import float32, ndarray

from bei_studio.files.colour import srgb_decoded, srgb_encoded
from bei_studio.files.picture import Picture
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.kernels import ZERO, clamp, kernel
from bei_studio.imaging.pixels import colour_channels
from bei_studio.pipeline.recipe import Colour, Recipe
from bei_studio.scene.camera import Limits
from bei_studio.scene.choices import MOST_EXPOSURE, MOST_GAIN
from bei_studio.scene.observation import Observation

NO_GAINS: Colour = (1.0, 1.0, 1.0)
TABLE = 4096  # steps of a curve
LEAST_SPAN = 0.02  # between the black and the white point
AUTO_SHARE, AUTO_SPAN = 0.002, 0.2  # what Auto lets clip at each end; the narrowest range that it stretches


def by_channel(name: str, value: object, low: float, high: float) -> Colour:
    values = (value,) * 3 if isinstance(value, Real) else tuple(value) if isinstance(value, tuple | list) else ()
    if len(values) != 3 or not all(isinstance(each, Real) and low <= float(each) <= high for each in values):
        raise ValueError(f"The {name} must be one number or three, from {low:g} to {high:g}, not {value}.")
    return as_colour(np.array(values))


def as_colour(values: ndarray) -> Colour:
    red, green, blue = np.broadcast_to(values, 3).astype(float).tolist()
    return red, green, blue


def gains(recipe: Recipe) -> Colour:
    if not isinstance(recipe.exposure, Real) or not abs(recipe.exposure) <= MOST_EXPOSURE:
        raise ValueError(f"The exposure must be from -{MOST_EXPOSURE} to {MOST_EXPOSURE} stops, not {recipe.exposure}.")
    return as_colour(np.multiply(by_channel("balance", recipe.balance, 1 / MOST_GAIN, MOST_GAIN), 2.0**recipe.exposure))


def applied_gains(source: Picture, recipe: Recipe) -> Colour:
    """Those that developing applies."""
    return gains(recipe) if source.sensor else NO_GAINS


def exposed(values: ndarray, gain: ndarray) -> ndarray:
    return np.sign(values) * srgb_encoded(srgb_decoded(abs(values)) * gain)


@dataclass(frozen=True)
class Tone:
    """A curve for each channel; a camera's `response`."""

    gains: Colour
    black: Colour
    white: Colour

    @classmethod
    def of(cls, recipe: Recipe, applied: Colour = NO_GAINS) -> Tone | None:
        """What is left to do to a picture that has had some gains `applied` already; None if nothing."""
        black, white = by_channel("black point", recipe.black, 0, 1), by_channel("white point", recipe.white, 0, 1)
        if np.subtract(white, black).min() < LEAST_SPAN - 1e-9:
            raise ValueError(f"The white point must lie at least {LEAST_SPAN} above the black point.")
        tone = cls(as_colour(np.divide(gains(recipe), applied)), black, white)
        return None if tone == cls(NO_GAINS, (0, 0, 0), (1, 1, 1)) else tone

    def curve(self, values: ndarray) -> ndarray:
        """For (1 or 3, N) values. Grey takes the channels' mean."""
        gain, black, white = (np.reshape(each, (len(values), -1)).mean(1)[:, None] for each in vars(self).values())
        return (exposed(values, gain) - black) / (white - black)

    def __call__(self, colours: ndarray, limits: Limits) -> Limits:
        table = tabulated(self, len(colours), limits)
        look_up(colours, table, float32(limits[0]), float32(TABLE / (limits[1] - limits[0] or 1)))
        return limits if limits[0] >= 0 and limits[1] <= 1 else (min(table.min(), 0), max(table.max(), 1))


@functools.lru_cache(8)
def tabulated(tone: Tone, channels: int, limits: Limits) -> ndarray:
    values = limits[0] + (limits[1] - limits[0]) / TABLE * np.arange(TABLE + 2)
    return tone.curve(np.tile(values, (channels, 1))).astype(float32)


@kernel
def look_up(colours: ndarray, table: ndarray, low: float32, density: float32) -> None:
    for c in range(len(colours)):
        row, curve = colours[c], table[c]
        for n in range(len(row)):
            place = clamp((row[n] - low) * density, ZERO, float32(TABLE))
            step = np.uint32(place)
            row[n] = curve[step] + (place - float32(step)) * (curve[step + 1] - curve[step])


def with_point(recipe: Recipe, end: str, value: float) -> Recipe:
    """The black or the white point moved to a mean of `value`, short of the other. The channels keep their offsets."""
    black, white = np.broadcast_to(recipe.black, 3), np.broadcast_to(recipe.white, 3)
    own, low, high = (black, 0, white - LEAST_SPAN) if end == "black" else (white, black + LEAST_SPAN, 1)
    return recipe.changed(**{end: as_colour((own - own.mean() + value).round(4).clip(low, high))})


def samples(source: Picture, observation: Observation, recipe: Recipe, box: Box) -> ndarray:
    """(1 or 3, N): visible colours spread over `box`, as they are before the black and white points."""
    some = np.s_[box.top : box.bottom : box.size[1] // 400 + 1, box.left : box.right : box.size[0] // 400 + 1]
    part = observation.with_pixels(observation.pixels[some])
    planes = part.planes(part.box)
    colours = planes[: colour_channels(len(planes))]
    is_seen = part.known(part.box).all(0) & (planes[-1] > 0 if part.has_alpha else True)
    tone = Tone.of(replace(recipe, black=0, white=1), applied_gains(source, recipe))
    return (tone.curve(colours[:, is_seen]) if tone else colours[:, is_seen]).clip(0, 1)


def unfaded(source: Picture, observation: Observation, recipe: Recipe, box: Box) -> Recipe:
    """Auto. Each dye of a print fades by its own amount, so each channel gets its own black and white point."""
    values = samples(source, observation, recipe, box)
    if not values.size:
        return recipe
    black, white = np.quantile(values, [AUTO_SHARE, 1 - AUTO_SHARE], axis=1).astype(float)
    spare = np.maximum(AUTO_SPAN - (white - black), 0) / (1 - white + black + 1e-9)  # of the way to 0 and to 1
    return replace(
        recipe, black=as_colour((black * (1 - spare)).round(4)), white=as_colour((white + (1 - white) * spare).round(4))
    )


def balanced(source: Picture, observation: Observation, recipe: Recipe, x: int, y: int) -> Recipe:
    """The recipe under which what lies around the pixel (x, y) comes out grey."""
    values = samples(source, observation, recipe, Box(x, y, x + 1, y + 1).grown(3).clipped(observation.box))
    if len(values) < 3:
        raise ValueError("A grey picture has no white balance.")
    if not values.size or not 0.02 < values.mean(1).min() <= values.mean(1).max() < 0.995:
        raise ValueError("That spot is too dark or too bright to tell; click on something grey.")
    colour, black, white = values.mean(1), np.array(recipe.black), np.array(recipe.white)
    grey = ((colour - black) / (white - black)).clip(0.02, 1).mean()
    light = srgb_decoded(np.array([colour, np.broadcast_to(black + grey * (white - black), 3)]).T)
    now, wanted = (np.linalg.solve(source.sensor.matrix, light) if source.sensor else light).clip(1e-4).T
    return replace(recipe, balance=as_colour((recipe.balance * wanted / now).round(4).clip(1 / MOST_GAIN, MOST_GAIN)))
