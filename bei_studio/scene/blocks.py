"""A scene of square pixels."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy import ndarray

from bei_studio.imaging.boxes import Box
from bei_studio.imaging.resampling import LINEAR
from bei_studio.scene.camera import Camera
from bei_studio.scene.facets import cut_planes
from bei_studio.scene.places import Places


def snapped(places: ndarray, steepness: float) -> ndarray:
    """Places at which linear interpolation gives each block its share of a pixel that is 1 / `steepness` wide."""
    whole = np.floor(places)
    return whole + ((places - whole - 0.5) * steepness + 0.5).clip(0, 1).round(5)


@dataclass(frozen=True, eq=False)
class Blocks:
    planes: ndarray  # with alpha, if there is any

    @property
    def nbytes(self) -> int:
        return self.planes.nbytes

    def cut(self, box: Box) -> Blocks:
        return Blocks(cut_planes(self.planes[None], *box)[0])

    def render(self, places: Places, camera: Camera) -> ndarray:
        """At a whole scale no pixel straddles two blocks, so there is no new colour."""
        crispness = (camera.natural_blur + 1e-9) / (camera.blur + 1e-9)
        places = places.warped(*(partial(snapped, steepness=max(scale * crispness, 1)) for scale in camera.scales))
        planes = places.sample(self.planes, LINEAR)
        if len(planes) % 2 == 0:  # weighted by alpha, hidden colour cannot bleed
            is_mixed = (planes[-1] > 0) & (planes[-1] != places.sample(self.planes[-1:] ** 2, LINEAR)[0] ** 0.5)
            weighted = places.sample(self.planes[:-1] * self.planes[-1], LINEAR)
            np.divide(weighted, planes[-1], out=planes[:-1], where=is_mixed)
        return planes
