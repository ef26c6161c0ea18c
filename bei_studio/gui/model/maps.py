"""What the overlays show: the blur and direction of edges, and where the model is unsure."""

from collections.abc import Callable, Generator
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from bei_studio.imaging.boxes import Box
from bei_studio.pipeline.evaluator import Evaluator
from bei_studio.pipeline.maps import SAMPLED_SIDE, uncertainty_in
from bei_studio.pipeline.recipe import Recipe
from bei_studio.scene.scene import Scene

MOST_SIGMA, MOST_DEVIATION = 1.5, 0.05  # the ends of the colour bars
CLEAR_SLOPE, CLEAR_CONTRAST = 0.035, 0.15  # an edge this steep and high is drawn at full strength


@dataclass(frozen=True, eq=False)
class Patch:
    """A map of the input pixels `box`, on any grid. Both arrays run from 0 to 1."""

    box: Box
    shares: ndarray  # of the colour bar
    strength: ndarray


@dataclass(frozen=True)
class Kind:
    title: str
    colour_map: str  # one of pyqtgraph's
    ends: tuple[str, str]
    # Given what is in view. It runs on a worker, and again for another scene or once the view has left the patch.
    patch: Callable[[Evaluator, Recipe, Box], Patch] | None = None


def uncertainty(evaluator: Evaluator, recipe: Recipe, visible: Box) -> Patch:
    observation = evaluator.observation(recipe)
    box = observation.box.around(visible, (SAMPLED_SIDE, SAMPLED_SIDE))
    shares = uncertainty_in(observation, box, recipe) / MOST_DEVIATION
    return Patch(box, shares, 3 * shares - 0.4)


BLUR = Kind("Blur map (σ)", "viridis", ("0", f"{MOST_SIGMA} px"))
DIRECTION = Kind("Edge direction (θ)", "CET-C6", ("0°", "180°"))
KINDS = (BLUR, DIRECTION, Kind("Uncertainty", "inferno", ("0", f"{MOST_DEVIATION:.0%}"), uncertainty))


def in_bytes(shares: ndarray) -> ndarray:
    return (255 * np.clip(shares, 0, 1) + 0.5).astype(np.uint8)


class EdgeMaps:
    """A byte each of σ, θ and strength for every pixel, filled in tile by tile."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.planes = np.zeros((3, *scene.observation.pixels.shape[:2]), np.uint8)
        self.known: set[Box] = set()

    def pending(self, visible: Box) -> list[Box]:
        return sorted((box for box in self.scene.plain.boxes(visible) if box not in self.known), key=visible.distance)

    def measure(self, visible: Box) -> Generator[float, None, None]:
        boxes = self.pending(visible)
        for count, (box, edges) in enumerate(self.scene.measured(boxes), 1):
            strength = np.minimum(edges.slope / CLEAR_SLOPE, edges.contrast / CLEAR_CONTRAST) - 0.15
            shares = [edges.sigma / MOST_SIGMA, edges.orientation / np.pi, strength]
            self.planes[:, *box.slices] = in_bytes(np.array(shares))
            self.known.add(box)
            yield count / len(boxes)
