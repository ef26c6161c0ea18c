"""From a mosaic to a finished picture: demosaicing and, for a camera raw, its colours."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy import ndarray

from bei_studio.files.picture import Picture
from bei_studio.imaging.boxes import Box
from bei_studio.priors import Settings, prior_named
from bei_studio.priors.filling import fill
from bei_studio.scene.bayer import observe_mosaic

if TYPE_CHECKING:
    from bei_studio.files.raw import Sensor


def developing(
    mosaic: ndarray, pattern: str, sensor: "Sensor | None", prior: str, settings: Settings, first: Box | None = None
) -> Iterator[tuple[ndarray, Box, float]]:
    """Yields the one RGB array that it fills, the box just finished and the share done, starting near `first`."""
    observation = observe_mosaic(mosaic, pattern)
    pixels = np.array(observation.pixels, order="C")
    for box, share in fill(observation, prior_named(prior).model_for(observation, settings), pixels, first):
        if sensor:
            sensor.develop(pixels[box.slices])
        yield pixels, box, share


def developed(
    raw: Picture, prior: str, settings: Settings, on_progress: Callable[[float], object] | None = None
) -> Picture:
    """A raw's mosaic as an sRGB picture. Any other picture comes back as it is."""
    if raw.sensor is None:
        return raw
    for pixels, _, share in developing(raw.pixels, raw.sensor.pattern, raw.sensor, prior, settings):  # noqa: B007
        if on_progress:
            on_progress(share)
    return replace(raw, pixels=pixels, sensor=None)
