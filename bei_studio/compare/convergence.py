"""A solver at work on a part of the picture: its objective, and what it would show, after each iteration."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Protocol, runtime_checkable

import numpy as np
from numpy import ndarray

from bei_studio.compare.conditions import model_in_use
from bei_studio.files.tables import Row
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.pixels import colour_channels
from bei_studio.scene.camera import Camera
from bei_studio.scene.scene import Scene
from bei_studio.scene.tile import RIM, Draft

FINENESS, MOST_PREVIEWS = 4, 100


@runtime_checkable
class Solver(Protocol):
    iterations: int

    def trace(self, planes: ndarray) -> Iterator[tuple[float, Draft]]:
        """The objective and the scene at the start, and after each of the `iterations`."""


@dataclass(frozen=True, eq=False)
class Iteration:
    number: int
    count: int  # of all that there will be
    objective: float  # -log of the posterior, up to a constant, for each pixel that the solver sees
    preview: ndarray | None  # pixels like the picture's, without alpha; a long run has one only now and then


def iterations(scene: Scene, camera: Camera, box: Box) -> Iterator[Iteration]:
    """Of the model that `camera` would have infer `box`."""
    model, observation = model_in_use(scene, camera), scene.observation
    window = observation.window(box, model.halo, model.step)
    if not isinstance(model, Solver):
        raise ValueError("That method gives its result in one pass.")
    planes = observation.planes(window)[: colour_channels(observation.channels)]
    closer = replace(
        Camera.of(observation, observation.box.scaled(FINENESS).size), capture_blur=camera.sharp.capture_blur
    )
    kept, count = box.grown(RIM), model.iterations
    places, _ = closer.places(box.scaled(FINENESS), kept[:2])
    for number, (objective, draft) in enumerate(model.trace(planes)):
        preview = None
        if number % -(-count // MOST_PREVIEWS) == 0 or number == count:
            shown = draft().cut(kept.within(window)).render(places, closer).clip(*observation.limits)
            preview = observation.levels.to_values(np.moveaxis(shown, 0, 2), observation.pixels.dtype)
        yield Iteration(number, count, float(objective) / window.area, preview)


def iteration_rows(found: Iterable[Iteration]) -> list[Row]:
    return [("iteration", "objective"), *((each.number, each.objective) for each in found)]
