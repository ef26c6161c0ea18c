"""A scene held as pixels, on the picture's own grid or a finer one."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from bei_studio.imaging.boxes import Box
from bei_studio.imaging.pixels import bounds
from bei_studio.imaging.resampling import LANCZOS, LINEAR, Filter
from bei_studio.scene.camera import Camera
from bei_studio.scene.facets import cut_planes
from bei_studio.scene.places import Places
from bei_studio.scene.tile import RIM


@dataclass(frozen=True, eq=False)
class Grid:
    planes: ndarray  # (C, H × fineness, W × fineness)
    fineness: int = 1
    filter: Filter = LANCZOS

    @property
    def nbytes(self) -> int:
        return self.planes.nbytes

    def cut(self, box: Box) -> Grid:
        return Grid(cut_planes(self.planes[None], *box.scaled(self.fineness))[0], self.fineness, self.filter)

    def render(self, places: Places, camera: Camera) -> ndarray:
        fineness = self.fineness
        stretch = max(fineness / min(camera.scales), 1)
        # The grid has the blur of a natural recapture already, so only the difference is applied.
        extra = (camera.blur**2 - camera.natural_blur**2) * (fineness / stretch) ** 2
        # Reducing takes many taps, which a hurried drawing has no time for.
        filter = self.filter if camera.anchored or stretch == 1 else LINEAR
        filter = widened(filter, extra, (RIM - 1) * fineness / stretch) if extra else filter

        def finer(at: ndarray) -> ndarray:
            return (at + 0.5) * fineness - 0.5

        places = places.warped(finer, finer)
        if not extra and stretch == 1 and (own := self._own_pixels(places)):
            return self.planes[:, *own.slices].copy()
        return places.sample(self.planes, filter, (stretch, stretch))

    def _own_pixels(self, places: Places) -> Box | None:
        """The part of the grid whose very pixels `places` are, as at the scale of its fineness."""
        rows, columns, is_lattice = places
        left, top = round(columns[0]), round(rows[0])
        box = Box(left, top, left + len(columns), top + len(rows))
        is_own = is_lattice and all(
            abs(at - np.arange(span.start, span.stop)).max() < 1e-6
            for at, span in zip(places, box.slices, strict=False)
        )
        return box if is_own and box.clipped(bounds(self.planes[0])) == box else None


@functools.lru_cache(16)
def widened(filter: Filter, variance: float, most: float) -> Filter:
    """`filter` with `variance` added by a Gaussian, or taken away by unsharp masking; no wider than `most`."""
    radius = min(filter.radius + 3 * abs(variance) ** 0.5, most)
    x = np.linspace(-radius, radius, 257)
    if variance > 0:
        steps = np.linspace(-3, 3, 25)
        shape = filter.shape(x[:, None] - steps * variance**0.5) @ np.exp(-(steps**2) / 2)
    else:
        shape = filter.shape(x[:, None] - [-1, 0, 1]) @ [variance / 2, 1 - variance, variance / 2]
    return Filter(lambda at: np.interp(at, x, shape, 0, 0), radius)
