"""What the overlays show: the blur and direction of edges, and where the model is unsure."""

from collections.abc import Generator
from dataclasses import dataclass, field

import numpy as np
from numpy import ndarray

from bei_studio.imaging.boxes import Box
from bei_studio.pipeline.recipe import Recipe
from bei_studio.scene.observation import Observation
from bei_studio.scene.scene import Scene

MOST_SIGMA, MOST_DEVIATION = 1.5, 0.05  # the ends of the colour bars
CLEAR_SLOPE, CLEAR_CONTRAST = 0.035, 0.15  # an edge this steep and high is drawn at full strength
SAMPLED_SIDE, SAMPLED_FINENESS = 128, 4


@dataclass(frozen=True)
class Kind:
    title: str
    colour_map: str
    ends: tuple[str, str]


BLUR = Kind("Blur map (σ)", "viridis", ("0", f"{MOST_SIGMA} px"))
DIRECTION = Kind("Edge direction (θ)", "CET-C6", ("0°", "180°"))
UNCERTAINTY = Kind("Uncertainty", "inferno", ("0", f"{MOST_DEVIATION:.0%}"))
KINDS = (BLUR, DIRECTION, UNCERTAINTY)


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


@dataclass(frozen=True)
class Uncertainty:
    """How far posterior samples of `box` disagree: their standard deviation, on a finer grid."""

    box: Box
    deviation: ndarray = field(compare=False)


def uncertainty(observation: Observation, visible: Box, recipe: Recipe) -> Uncertainty:
    from bei_studio.priors.bei.posterior import sample

    box = observation.box.around(visible, (SAMPLED_SIDE, SAMPLED_SIDE))
    gamma, omega = (recipe.settings.get(name) for name in ("gamma", "omega"))
    samples = sample(observation, SAMPLED_FINENESS, region=box, count=6, sweeps=8, gamma=gamma, omega=omega)
    return Uncertainty(box, samples.std(0).mean(2))
