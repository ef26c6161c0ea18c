"""Several frames of one view: each is more samples of the reference's scene, wherever it agrees with the reference."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.boxes import Box
from bei_studio.imaging.masks import Mask
from bei_studio.imaging.pixels import colour_channels
from bei_studio.imaging.resampling import CUBIC, NEAREST, sampled_at, smoothed, spread_maximum
from bei_studio.scene.bayer import interpolate, sampled_channels
from bei_studio.scene.motion import Motion
from bei_studio.scene.observation import Observation

MARGIN = 6  # that the filters below need
ALIASING, NOISINESS, DRIFT = 0.8, 0.6, 0.008  # what a difference may owe to fine detail, to noise, and to the light
CLIPPED = 0.98
Conversion = Callable[[ndarray], ndarray]


@dataclass(frozen=True, eq=False)
class View:
    """One frame, as it was sampled."""

    observation: Observation  # for a mosaic, its one plane
    pattern: str | None = None
    motion: Motion = Motion()  # noqa: RUF009 (it is frozen)
    exposure: tuple[ndarray, ndarray] | None = None  # a gain and an offset a channel, which match it to the reference

    def planes(self, box: Box) -> tuple[ndarray, ndarray]:
        """The colours of a box that starts on an even row and column; and which of those were sampled."""
        observation = self.observation
        planes, known = observation.planes(box), observation.known(box)
        if self.pattern:
            own = np.ascontiguousarray(np.moveaxis(sampled_channels(self.pattern, *box.size[::-1]), 2, 0))
            planes, known = interpolate(planes * own, own), known & own
        elif (colours := colour_channels(len(planes))) < len(planes):
            planes, known = planes[:colours], known[:colours] & ((planes[-1] > 0) | (not observation.has_alpha))
        if self.exposure is None:
            return planes, known
        gain, offset = (each[:, None, None] for each in self.exposure)
        # Where only this frame is blown out, it says too little.
        return gain * planes + offset, known & ((planes < CLIPPED) | (gain + offset > CLIPPED))


class Samples(NamedTuple):
    """A box of one frame."""

    places: ndarray  # (2, H, W), in the reference
    values: ndarray  # (C, H, W)
    known: ndarray
    expected: ndarray  # what the reference shows there
    is_inside: ndarray  # (H, W): it lies in the box that was asked for
    spacing: float  # of the samples of one colour

    def trust(self, noise: float) -> ndarray:
        """From 0, where something has moved, to 1. Frames rightly differ in their finest detail, which is left out."""
        difference = smoothed(smoothed(self.values - self.expected, 0.8 * self.spacing) ** 2, self.spacing).mean(0)
        detail = smoothed((self.expected - smoothed(self.expected, self.spacing)) ** 2, 1.5 * self.spacing).mean(0)
        excess = difference / (ALIASING**2 * detail + float32((NOISINESS * noise) ** 2 + DRIFT**2))
        return (2 - spread_maximum(excess, 1)).clip(0, 1) * self.is_inside


@dataclass(frozen=True, eq=False)
class Burst:
    views: tuple[View, ...]  # the reference first
    noise: float = 0.0
    left_out: tuple[tuple[int, str], ...] = ()  # frames by their number, each with the cause
    repaired: tuple[Mask, ...] = ()  # no frame counts there
    conversions: tuple[Conversion, Conversion] | None = None  # from the picture's colours to a sensor's, and back

    @cached_property
    def sameness(self) -> float:
        """1 if all frames sample the same places within a pixel, and near 0 if they are spread evenly."""
        lattice = [np.linspace(0, side, 5).round() for side in self.views[0].observation.box.size[::-1]]
        phases = np.exp(2j * np.pi * np.array([view.motion.places(*lattice) for view in self.views]))
        return float(abs(phases.mean(0)).prod(0).mean())

    def without(self, *masks: Mask) -> Burst:
        return replace(self, repaired=self.repaired + masks)

    def samples(self, view: View, box: Box) -> Samples | None:
        """Those of `view` around a box of the reference; None if it shows nothing of that."""
        whole = view.observation.box
        own = view.motion.behind(box).grown(MARGIN).aligned(2).clipped(whole)
        if min(own.size) < 2:
            return None
        rows, columns = places = view.motion.places(*(np.arange(span.start, span.stop) for span in own.slices))
        seen = Box(*map(int, (columns.min(), rows.min(), columns.max(), rows.max()))).grown(3).aligned(2).clipped(whole)
        if min(seen.size) < 2:
            return None
        at = (rows - seen.top).ravel(), (columns - seen.left).ravel()
        values, known = view.planes(own)
        is_inside = (rows > box.top - 0.5) & (rows < box.bottom - 0.5)
        is_inside &= (columns > box.left - 0.5) & (columns < box.right - 0.5)
        for mask in self.repaired:
            near = spread_maximum(mask.cut(seen).astype(float32), 1)
            is_inside &= sampled_at(near[None], *at, NEAREST).reshape(rows.shape) == 0
        expected = sampled_at(self.views[0].planes(seen)[0], *at, CUBIC).reshape(values.shape)
        is_beyond = (rows < -0.5) | (rows > whole.bottom - 0.5) | (columns < -0.5) | (columns > whole.right - 0.5)
        expected, spacing = np.where(is_beyond, values, expected), 2 if view.pattern else 1
        return Samples(places, values, known, expected, is_inside & ~is_beyond, spacing)

    def counts(self, box: Box) -> ndarray:
        """(H, W): how many frames count at each pixel of a box of the reference."""
        from scipy import ndimage

        total = np.ones(box.size[::-1], float32)
        for samples in filter(None, (self.samples(view, box) for view in self.views[1:])):
            rows, columns = np.rint(samples.places[:, samples.is_inside]).astype(int) - [[box.top], [box.left]]
            own = np.zeros_like(total)
            own[rows, columns] = samples.trust(self.noise)[samples.is_inside]
            total += ndimage.grey_closing(own, 2)  # a turned frame's pixels skip one now and then
        return total
