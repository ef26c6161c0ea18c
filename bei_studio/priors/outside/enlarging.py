"""An outside model's side of a scene."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.boxes import Box
from bei_studio.priors.learned import Learned
from bei_studio.priors.outside.network import Network
from bei_studio.scene.grid import Grid
from bei_studio.scene.observation import Observation
from bei_studio.scene.pinning import pin
from bei_studio.scene.tile import Draft

# The most bytes of weights for each side of tile. A large model needs much memory a pixel, and long before a Cancel.
TILE_SIDES = ((8e6, 512), (32e6, 256), (math.inf, 192))
MOST_OUTPUT_SIDE, LEAST_SIDE = 2048, 128
FADE = 8


class Enlarging:
    drafts, takes_alpha = 1, False

    def __init__(self, network: Network, observation: Observation, pins: bool) -> None:
        self.network, self.observation, self.pins = network, observation, pins
        # Alpha goes through `learned` in the same window. Its halo also holds what pinning looks at.
        self.halo, self.step = max(network.reach, Learned.halo), math.lcm(network.step, Learned.step)
        self.fineness, self.takes_any_size = network.scale, not any(network.size)
        side = next(side for most, side in TILE_SIDES if network.file_bytes <= most)
        one_run = min(filter(None, network.size), default=0) - 2 * math.ceil(self.halo / self.step) * self.step
        side = one_run // 16 * 16 if one_run >= LEAST_SIDE else side
        self.tile_side = min(side, MOST_OUTPUT_SIDE // network.scale)

    def infer(self, planes: ndarray) -> Iterator[Draft]:
        whole = Box(0, 0, *planes.shape[:0:-1])
        return self.infer_at(planes, whole, whole)

    def infer_at(self, planes: ndarray, window: Box, box: Box) -> Iterator[Draft]:
        observation, scale = self.observation, self.network.scale
        if not observation.wrap:  # the model sees the picture end where it does, as when it is run whole
            window = window.clipped(observation.box)
            planes = planes[:, *window.within(window).slices]
        fine = self.network(planes) if self.takes_any_size else pieced(self.network, planes)
        if self.pins:
            pin(fine, planes, window, observation)
        else:
            fine.clip(*observation.limits, out=fine)
        yield lambda: Grid(fine, scale)


def pieced(network: Network, planes: ndarray) -> ndarray:
    """For a model of a fixed size: overlapping pieces, which fade into each other beyond its reach."""
    count, height, width = planes.shape
    total = np.zeros((count, height * network.scale, width * network.scale), float32)
    pieces = product(spans(network, height, network.size[1]), spans(network, width, network.size[0]))
    for (rows, down), (columns, across) in pieces:
        part = Box(columns.start, rows.start, columns.stop, rows.stop).scaled(network.scale)
        total[:, *part.slices] += network(planes[:, rows, columns]) * np.outer(down, across)
    return total


def spans(network: Network, side: int, fixed: int) -> list[tuple[slice, ndarray]]:
    """The pieces along one side, each with the shares that its output pixels have in the result."""
    scale, length = network.scale, min(fixed or side, side)
    margin = min(network.reach, length // 3)
    fade = max(min(FADE, length // 8), 1)
    stride = max(length - 2 * margin - fade, 1)
    starts = [*range(0, side - length, stride // 8 * 8 or stride), side - length]  # eights keep a strided model's phase
    rise = ((np.arange(length * scale, dtype=float32) + 0.5) / scale - margin).clip(0, fade)
    weights = np.zeros((len(starts), side * scale), float32)
    for weight, start in zip(weights, starts, strict=True):
        own = weight[start * scale :][: length * scale]
        own[:] = (rise if start else 1) * (rise[::-1] if start + length < side else 1)
    weights /= weights.sum(0)
    return [
        (slice(start, start + length), weight[start * scale :][: length * scale])
        for weight, start in zip(weights, starts, strict=True)
    ]
