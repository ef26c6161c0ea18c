"""One tile of a scene: all that is needed to recapture a box of the picture."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy import ndarray

from bei_studio.imaging.boxes import Box
from bei_studio.imaging.resampling import LINEAR, pin_alpha, sampled
from bei_studio.scene.camera import Camera
from bei_studio.scene.observation import Observation

RIM = 5  # pixels of scene that a tile keeps around its box, so that it never needs its neighbours
ANCHOR_END = 1.5  # the scale from which recapture trusts the scene alone


class Layer(Protocol):
    """The scene of a picture's colour, or of its alpha."""

    @property
    def nbytes(self) -> int: ...
    def cut(self, box: Box) -> "Layer": ...
    def render(self, rows: ndarray, columns: ndarray, camera: Camera) -> ndarray: ...


Draft = Callable[[], Layer]  # a step of inference, made into a layer only if somebody looks at it


class Model(Protocol):
    """A prior, ready for one observation. It sees one window at a time: float32 planes, grey or RGB."""

    halo: int  # how far around a tile it has to look, RIM included
    step: int  # windows start and end on multiples of this
    tile_side: int  # of the tiles that it is fastest with
    drafts: int  # how many times `infer` yields

    def infer(self, planes: ndarray) -> Iterator[Draft]:
        """Ever better scenes of a complete window."""


@dataclass(frozen=True, eq=False)
class Tile:
    observation: Observation
    box: Box
    layers: tuple[Layer, ...]  # colour, then alpha if there is any; each covers the box and its rim
    picture: ndarray  # the planes they were inferred from, over the same area

    @property
    def nbytes(self) -> int:
        return sum(layer.nbytes for layer in self.layers) + 2 * self.picture.nbytes

    def render(self, camera: Camera, region: Box) -> ndarray:
        """The planes of the output pixels `region`, which lie over this tile.

        No scene explains every pixel exactly. Near scale 1 what it leaves out is added back, so that scale 1
        is the picture itself and the scales beside it show no jump.
        """
        rows, columns = self._places(camera, region)
        planes = self._scene(rows, columns, camera)
        anchoring = (ANCHOR_END - max(camera.scales)) / (ANCHOR_END - 1)
        if anchoring > 0 and camera.anchored:
            planes += anchoring**2 * sampled(self._unexplained, rows, columns, LINEAR)
        if len(self.layers) > 1:
            reach = min(1.5 + 2 * max(camera.blur - camera.natural_blur, 0), RIM - 1)
            pin_alpha(planes[-1], self.picture[-1], rows, columns, (reach, reach))
        return planes

    def bare(self, fineness: int) -> ndarray:
        """The scene over the box and nearly all its rim, with no blur of recapture."""
        width, height = self.observation.box.size
        camera = replace(Camera.of(self.observation, (width * fineness, height * fineness)), blur=0, natural_blur=0)
        return self._scene(*self._places(camera, self.box.grown(RIM - 1).scaled(fineness)), camera)

    def _places(self, camera: Camera, region: Box) -> tuple[ndarray, ndarray]:
        rows, columns = camera.places(region)
        return rows - (self.box.top - RIM), columns - (self.box.left - RIM)

    def _scene(self, rows: ndarray, columns: ndarray, camera: Camera) -> ndarray:
        parts = [layer.render(rows, columns, camera) for layer in self.layers]
        return np.concatenate(parts) if len(parts) > 1 else parts[0]

    @cached_property
    def _unexplained(self) -> ndarray:
        camera = Camera.of(self.observation, self.observation.box.size)
        # The last facet only ends a cell, and lies further out than any filter reaches.
        rows, columns = (np.arange(side - 1.0) for side in self.picture.shape[1:])
        return self.picture[:, :-1, :-1] - self._scene(rows, columns, camera)
