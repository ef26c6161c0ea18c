"""One tile of a scene: all that is needed to recapture a box of the picture."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, runtime_checkable

import numpy as np
from numpy import ndarray

from bei_studio.imaging.boxes import Box
from bei_studio.imaging.pixels import colour_channels
from bei_studio.imaging.resampling import LINEAR
from bei_studio.scene.camera import Camera
from bei_studio.scene.observation import Observation
from bei_studio.scene.pinning import pin
from bei_studio.scene.places import Places

RIM = 5  # pixels of scene that a tile keeps around its box, so that it never needs its neighbours
ANCHOR_END = 1.5  # the scale from which recapture trusts the scene alone
PINNING_FINENESS = 4


class Layer(Protocol):
    """The scene of a picture's colour, or of its alpha."""

    @property
    def nbytes(self) -> int: ...
    def cut(self, box: Box) -> Layer: ...
    def render(self, places: Places, camera: Camera) -> ndarray: ...


Draft = Callable[[], Layer]  # a step of inference, made into a layer only if somebody looks at it


class Model(Protocol):
    """A prior, ready for one observation. It sees one window at a time: float32 planes, grey or RGB."""

    halo: int  # how far around a tile it has to look, RIM included
    step: int  # windows start and end on multiples of this
    tile_side: int  # of the tiles that it is fastest with
    drafts: int  # how many times `infer` yields
    takes_alpha: bool  # along with the colour; otherwise alpha comes as a grey window of its own

    def infer(self, planes: ndarray) -> Iterator[Draft]:
        """Ever better scenes of a complete window."""


@runtime_checkable
class PlacedModel(Model, Protocol):
    def infer_at(self, planes: ndarray, window: Box, box: Box) -> Iterator[Draft]:
        """`infer`, for a model that knows more of the picture than the window. Only `box` and its rim are kept."""


class FillingModel(Model, Protocol):
    fill_halo: int

    def fill(self, planes: ndarray, known: ndarray) -> ndarray:
        """A guess at every sample of a grey or RGB window, from those that are `known`. The others are 0."""


@runtime_checkable
class WideFillingModel(FillingModel, Protocol):
    def fill_wide(self, planes: ndarray, known: ndarray) -> ndarray:
        """`fill`, for a hole of any width, by a model that needs no texture copied in. `known` is (H, W)."""


@dataclass(frozen=True, eq=False)
class Tile:
    observation: Observation
    box: Box
    layers: tuple[Layer, ...]  # colour, then alpha if there is any; each covers the box and its rim
    picture: ndarray  # the planes they were inferred from, over the same area
    is_cleaned: bool = False
    pins: bool = False  # it is pinned while it is mixed with an outside model, so that the mix is too

    @property
    def origin(self) -> tuple[int, int]:
        """The input pixel that its layers start at."""
        return self.box.left - RIM, self.box.top - RIM

    @property
    def nbytes(self) -> int:
        return sum(layer.nbytes for layer in self.layers) + (2 + self.pins) * self.picture.nbytes

    def render(self, camera: Camera, places: Places) -> ndarray:
        """The planes at `places`, which count from the `origin`.

        No scene explains every pixel exactly. Near scale 1 what it leaves out is added back, so that scale 1
        is the picture itself and the scales beside it show no jump. What cleaning leaves out stays out.
        """
        planes = self._scene(places, camera)
        anchoring = (ANCHOR_END - max(camera.scales)) / (ANCHOR_END - 1)
        first = colour_channels(len(planes)) if self.is_cleaned else 0
        if self.pins and camera.detail and camera.anchored and (first or anchoring < 1):
            colour = planes[: len(self._pinning)]
            pinned = colour.clip(*self.observation.limits) + places.sample(self._pinning, LINEAR)
            colour += (1 if first else 1 - max(anchoring, 0) ** 2) * (pinned.clip(*self.observation.limits) - colour)
        if anchoring > 0 and camera.anchored and not camera.is_merged and first < len(planes):
            planes[first:] += anchoring**2 * places.sample(self._unexplained[first:], LINEAR)
        if len(self.layers) > 1 and self.observation.has_alpha:
            reach = min(1.5 + 2 * max(camera.blur - camera.natural_blur, 0), RIM - 1)
            places.pin_alpha(planes[-1], self.picture[-1], (reach, reach))
        return planes

    def bare(self, fineness: int) -> ndarray:
        """The scene over the box and nearly all its rim, with no blur of recapture."""
        width, height = self.observation.box.size
        camera = replace(Camera.of(self.observation, (width * fineness, height * fineness)), capture_blur=0)
        return self._scene(camera.places(self.box.grown(RIM - 1).scaled(fineness), self.origin)[0], camera)

    def _scene(self, places: Places, camera: Camera) -> ndarray:
        colour, *alpha = self.layers
        planes = colour.render(places, camera.sharp if self.is_cleaned else camera)
        return np.concatenate([planes, alpha[0].render(places, camera)]) if alpha else planes

    @cached_property
    def _pinning(self) -> ndarray:
        """What the colour needs added. A faithful scene does not drift, but it sharpens edges across blocks."""
        camera = Camera.of(self.observation, self.observation.box.scaled(PINNING_FINENESS).size)
        planes = self.picture[: colour_channels(len(self.picture)), RIM:-RIM, RIM:-RIM]
        fine = self._scene(camera.places(self.box.scaled(PINNING_FINENESS), self.origin)[0], camera)[: len(planes)]
        added = pin(fine, planes, self.box, self.observation, drifts=False)
        return np.pad(added, ((0, 0), (RIM, RIM), (RIM, RIM)), "edge")

    @cached_property
    def _unexplained(self) -> ndarray:
        camera = Camera.of(self.observation, self.observation.box.size)
        # The last facet only ends a cell, and lies further out than any filter reaches.
        rows, columns = (np.arange(side - 1.0) for side in self.picture.shape[1:])
        return self.picture[:, :-1, :-1] - self._scene(Places(rows, columns), camera)
