"""From tiles to pixels."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.boxes import Box
from bei_studio.imaging.kernels import for_each
from bei_studio.imaging.pixels import add_grain, colour_channels, interleave, to_planes, white
from bei_studio.imaging.resampling import LANCZOS, pin_alpha, sampled
from bei_studio.scene.camera import Camera
from bei_studio.scene.observation import Observation
from bei_studio.scene.tile import Tile

MAX_ARRAY_BYTES = 16 << 30
STRIP = 1 << 18  # output pixels drawn at once, so that their planes stay in cache
TileSource = Callable[[Box], Iterable[Tile]]  # the tiles under a box of input pixels


class Film:
    """The output pixels `region`, exposed part by part."""

    def __init__(self, observation: Observation, camera: Camera, region: Box) -> None:
        self.observation, self.noise, self.region = observation, camera.noise, region
        dtype = observation.pixels.dtype if observation.pixels.dtype.kind == "u" else np.dtype(float32)
        width, height = region.size
        if region.area * observation.channels * dtype.itemsize > MAX_ARRAY_BYTES:
            raise ValueError(
                f"A {width}×{height} result is more than the {MAX_ARRAY_BYTES >> 30} GB that an array may take; "
                "ask for a region, or export it to a file."
            )
        self.out = np.empty((height, width, observation.channels), dtype)

    def expose(self, part: Box, planes: ndarray) -> None:
        if self.noise:
            add_grain(planes[: colour_channels(len(planes))], part.left, part.top, float32(self.noise))
        left, top, *_ = part.within(self.region)
        interleave(planes, self.out, left, top, *np.array([white(self.out.dtype), *self.observation.limits], float32))

    def developed(self) -> ndarray:
        like = self.observation.pixels
        return self.out.astype(like.dtype, copy=False).reshape(self.out.shape[:2] + like.shape[2:])


def recapture(observation: Observation, camera: Camera, region: Box, tiles: TileSource) -> ndarray:
    if camera.copies and not camera.noise:
        return observation.pixels[region.slices].copy()
    film = Film(observation, camera, region)
    if camera.copies:
        for_each(lambda part: film.expose(part, observation.planes(part)), region.strips(STRIP))
    elif camera.reduces:
        reduce(film, camera, tiles)
    else:
        jobs = (
            (tile, part)
            for tile in tiles(camera.seeing(region))
            for part in camera.covering(tile.box).clipped(region).strips(STRIP)
        )
        for_each(lambda job: film.expose(job[1], job[0].render(camera, job[1])), jobs)
    return film.developed()


def reduce(film: Film, camera: Camera, tiles: TileSource) -> None:
    """Below scale 1, recapture at 1 and filter that down."""
    observation = film.observation
    width, height = map(max, camera.size, camera.source)
    full = replace(camera, size=(width, height), noise=0)
    down = replace(camera, source=full.size)
    stretch = 1 / down.scales[0], 1 / down.scales[1]
    reach = int(LANCZOS.radius * max(stretch)) + 2
    if full.copies:
        held = down.seeing(film.region).grown(reach)
        pixels = None
    else:
        held = down.seeing(film.region).grown(reach).clipped(full.box)
        pixels = recapture(observation, full, held, tiles)

    def job(part: Box) -> None:
        box = down.seeing(part).grown(reach).clipped(held)
        planes = observation.planes(box) if pixels is None else to_planes(pixels[box.within(held).slices])
        rows, columns = down.places(part)
        has_alpha = len(planes) % 2 == 0
        if has_alpha:  # weighted by alpha, hidden colour cannot bleed
            planes[:-1] *= planes[-1]
        small = sampled(planes, rows - box.top, columns - box.left, LANCZOS, stretch)
        if has_alpha:
            small[:-1] /= np.maximum(small[-1], 1e-6)
            pin_alpha(small[-1], planes[-1], rows - box.top, columns - box.left, stretch)
        film.expose(part, small)

    side = max(round(384 / max(stretch)), 1)
    for_each(job, film.region.tiles((side, side)))
