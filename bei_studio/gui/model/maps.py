"""What the overlays show: edges' blur and direction, uncertainty, frames counted, and what a model invented."""

import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from bei_studio.imaging.boxes import Box
from bei_studio.pipeline.evaluator import Evaluator
from bei_studio.pipeline.maps import SAMPLED_SIDE, uncertainty_in
from bei_studio.pipeline.recipe import Recipe
from bei_studio.scene.burst import Burst
from bei_studio.scene.scene import Scene

MOST_SIGMA, MOST_DEVIATION, MOST_INVENTED = 1.5, 0.05, 0.1  # the ends of the colour bars
MOST_COUNTED = 8_000_000  # pixels, of all frames together
CLEAR_SLOPE, CLEAR_CONTRAST = 0.035, 0.15  # an edge this steep and high is drawn at full strength


@dataclass(frozen=True, eq=False)
class Patch:
    """A map of the input pixels `box`, on any grid."""

    box: Box
    values: ndarray
    limits: tuple[float, float]  # the ends of the colour bar
    strength: ndarray  # from 0 to 1

    @property
    def shares(self) -> ndarray:
        low, high = self.limits
        return (self.values - low) / (high - low)

    def at(self, x: int, y: int) -> float | None:
        fineness, pixel = len(self.values) // self.box.size[1], Box(x, y, x + 1, y + 1).clipped(self.box)
        return float(self.values[pixel.within(self.box).scaled(fineness).slices].mean()) if pixel.area else None


@dataclass(frozen=True)
class Kind:
    title: str
    colour_map: str  # one of pyqtgraph's
    form: str  # of a value
    limits: tuple[float, float] = (0, 1)  # unless its patch has its own
    # Given what is in view. It runs on a worker, and again for another scene or once the view has left the patch.
    patch: Callable[[Evaluator, Recipe, Box], Patch] | None = None


def uncertainty(evaluator: Evaluator, recipe: Recipe, visible: Box) -> Patch:
    observation = evaluator.observation(recipe)
    box = observation.box.around(visible, (SAMPLED_SIDE, SAMPLED_SIDE))
    deviation = uncertainty_in(observation, box, recipe)
    return Patch(box, deviation, (0, MOST_DEVIATION), 3 * deviation / MOST_DEVIATION - 0.4)


def frames_counted(evaluator: Evaluator, recipe: Recipe, visible: Box) -> Patch:
    observation = evaluator.observation(recipe)
    assert isinstance(observation.burst, Burst)
    frames = len(observation.burst.views)
    side = math.isqrt(MOST_COUNTED // frames)
    box = observation.box.around(visible, (side, side))
    counts = observation.burst.counts(box)
    return Patch(box, counts, (1, max(frames, 2)), np.full_like(counts, 0.7))


BLUR = Kind("Blur map (σ)", "viridis", "{:g} px", (0, MOST_SIGMA))
DIRECTION = Kind("Edge direction (θ)", "CET-C6", "{:g}°", (0, 180))
FRAMES = Kind("Frames counted", "viridis", "{:.0f}", patch=frames_counted)
INVENTED = Kind("What was invented", "inferno", "{:.0%}", (0, MOST_INVENTED))
KINDS = (BLUR, DIRECTION, Kind("Uncertainty", "inferno", "{:.1%}", patch=uncertainty), FRAMES, INVENTED)


def in_bytes(shares: ndarray) -> ndarray:
    return (255 * np.clip(shares, 0, 1) + 0.5).astype(np.uint8)


class SceneMap:
    """Planes of a byte for every pixel, filled in tile by tile. The last is how strongly the others show."""

    def __init__(self, scene: Scene, count: int) -> None:
        self.scene = scene
        self.planes = np.zeros((count, *scene.observation.pixels.shape[:2]), np.uint8)
        self.known: set[Box] = set()

    def shares(self, boxes: list[Box]) -> Iterator[tuple[Box, list[ndarray]]]:
        """The planes of each box, from 0 to 1."""
        raise NotImplementedError

    def readings(self, x: int, y: int) -> list[str]:
        raise NotImplementedError

    def pending(self, visible: Box) -> list[Box]:
        return sorted((box for box in self.scene.plain.boxes(visible) if box not in self.known), key=visible.distance)

    def measure(self, visible: Box) -> Generator[float]:
        boxes = self.pending(visible)
        for count, (box, shares) in enumerate(self.shares(boxes), 1):
            self.planes[:, *box.slices] = in_bytes(np.array(shares))
            self.known.add(box)
            yield count / len(boxes)


class EdgeMaps(SceneMap):
    """σ and θ."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, 3)

    def shares(self, boxes: list[Box]) -> Iterator[tuple[Box, list[ndarray]]]:
        for box, edges in self.scene.measured(boxes):
            strength = np.minimum(edges.slope / CLEAR_SLOPE, edges.contrast / CLEAR_CONTRAST) - 0.15
            yield box, [edges.sigma / MOST_SIGMA, edges.orientation / np.pi, strength]

    def readings(self, x: int, y: int) -> list[str]:
        sigma, angle, strength = self.planes[:, y, x] / 255
        return [f"Blur σ {sigma * MOST_SIGMA:.2f} px", f"Direction θ {angle * 180:.0f}°"] if strength else []


class InventedMap(SceneMap):
    """How far a model departs from the faithful scene, of which `clean` is cleaned."""

    def __init__(self, scene: Scene, clean: float) -> None:
        super().__init__(scene, 2)
        self.clean = clean

    def shares(self, boxes: list[Box]) -> Iterator[tuple[Box, list[ndarray]]]:
        for box, departure in self.scene.departures(boxes, self.clean):
            yield box, [departure / MOST_INVENTED, 4 * departure / MOST_INVENTED - 0.3]

    def readings(self, x: int, y: int) -> list[str]:
        share = self.planes[0, y, x] / 255
        is_known = not self.pending(Box(x, y, x + 1, y + 1))
        return [f"Invented {share * MOST_INVENTED:.1%}{' or more' if share == 1 else ''}"] if is_known else []
