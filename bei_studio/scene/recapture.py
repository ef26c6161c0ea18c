"""From tiles to pixels. Regions here count from the corner of a camera's crop before its flip and quarter turns."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.boxes import Box
from bei_studio.imaging.kernels import for_each, in_parallel
from bei_studio.imaging.levels import voids
from bei_studio.imaging.pixels import add_grain, bounds, colour_channels, interleave, white
from bei_studio.imaging.resampling import LANCZOS
from bei_studio.scene.camera import Camera, Response
from bei_studio.scene.framing import Framing
from bei_studio.scene.observation import Observation
from bei_studio.scene.places import rows_of
from bei_studio.scene.tile import Tile

MAX_ARRAY_BYTES = 16 << 30
STRIP = 1 << 18  # output pixels drawn at once, so that their planes stay in cache
PIECE = 1 << 22  # output pixels handed over at once when streaming


class Mix(NamedTuple):
    """The input pixels `box`, and tiles over them with the share that each has in the result."""

    box: Box
    tiles: tuple[Tile, ...]
    shares: tuple[float, ...]  # each tile's, against all those before it

    def render(self, camera: Camera, part: Box) -> tuple[ndarray, ndarray] | None:
        """The runs and the planes of those pixels of `part` that lie over the box, if any do."""
        planes = None
        for tile, share in zip(self.tiles, self.shares, strict=True):
            places, runs = camera.places(part, tile.origin, self.box)
            if not len(places.rows):
                return None
            own = tile.render(camera, places)
            planes = own if planes is None else planes + float32(share) * (own - planes)
        assert planes is not None
        return runs, planes


MixSource = Callable[[Box], Iterable[Mix]]  # the mixes under a box of input pixels


class Film:
    """The output pixels `region`, exposed part by part."""

    def __init__(self, observation: Observation, camera: Camera, region: Box) -> None:
        self.observation, self.camera, self.region = observation, camera, region
        dtype = observation.pixels.dtype
        dtype = dtype if dtype.kind == "u" and observation.levels.are_usual(dtype) else np.dtype(float32)
        width, height = region.size
        if region.area * observation.channels * dtype.itemsize > MAX_ARRAY_BYTES:
            raise ValueError(
                f"A {width}×{height} result is more than the {MAX_ARRAY_BYTES >> 30} GB that an array may take; "
                "ask for a region, or export it to a file."
            )
        self.out = np.empty((height, width, observation.channels), dtype)

    def expose(self, runs: ndarray, planes: ndarray) -> None:
        """`planes`, which are used up, hold the pixels of `runs` one after the other."""
        values, limits = planes.reshape(len(planes), -1), self.observation.limits
        colour = values[: colour_channels(len(values))]
        if self.camera.response:
            limits = self.camera.response(colour, limits)
        if self.camera.grain:
            add_grain(colour, runs, float32(self.camera.grain))
        within = runs - (self.region.top, self.region.left, 0)
        interleave(values, self.out, within, *np.array([white(self.out.dtype), *limits], float32))

    def draw(self, mix: Mix, part: Box) -> int:
        """Expose the pixels of `part` that lie over `mix`, and count them."""
        if not (drawn := mix.render(self.camera, part)):
            return 0
        runs, planes = drawn
        self.expose(runs, planes)
        return planes[0].size

    def developed(self) -> ndarray:
        observation, out = self.observation, self.out
        like = observation.pixels
        if out.dtype == float32 and (like.dtype != float32 or not observation.levels.are_usual(float32)):
            out = np.empty(out.shape, like.dtype)
            for strip in bounds(out).strips(STRIP):
                out[strip.slices] = observation.levels.to_values(self.out[strip.slices], like.dtype)
        if observation.has_voids:
            for strip in bounds(out).strips(STRIP):
                self._keep_voids(out[strip.slices], strip.moved(*self.region[:2]))
        return out.reshape(out.shape[:2] + like.shape[2:])

    def _keep_voids(self, out: ndarray, part: Box) -> None:
        """What was not measured stays so, and nothing else comes to look like it."""
        pixels, no_data = np.atleast_3d(self.observation.pixels), self.observation.no_data
        under = pixels[
            *(at.clip(0, side - 1) for at, side in zip(self.camera.nearest(part), pixels.shape, strict=False))
        ]
        np.copyto(out, under, where=voids(under, no_data) | voids(out, no_data))


def parts(camera: Camera, box: Box) -> list[Box]:
    """`box` cut up for drawing. A tilted strip would cross many more rows of facets than a square does."""
    side = min(round(128 * min(camera.scales)), 512)
    return box.tiles((side, side)) if camera.framing.tilt else box.strips(STRIP)


def recapture(observation: Observation, camera: Camera, region: Box, mixes: MixSource) -> ndarray:
    corner = camera.framing.box[:2]
    if camera.copies and not camera.grain and not camera.response:
        return observation.pixels[region.moved(*corner).slices].copy()
    film = Film(observation, camera, region)
    if camera.copies:
        for_each(lambda part: film.expose(rows_of(part), observation.planes(part.moved(*corner))), region.strips(STRIP))
    elif camera.reduces:
        reduce(film, camera, mixes)
    else:
        under = mixes(camera.seeing(region))
        jobs = ((mix, part) for mix in under for part in parts(camera, camera.covering(mix.box).clipped(region)))
        for_each(lambda job: film.draw(*job), jobs, is_small=region.area <= STRIP // 2)
    return film.developed()


def responded(observation: Observation, response: Response) -> ndarray:
    """The picture itself, under a camera's response."""
    camera = replace(Camera.of(observation, observation.box.size), response=response, is_merged=False)
    return recapture(observation, camera, observation.box, lambda _: ())


def reduce(film: Film, camera: Camera, mixes: MixSource) -> None:
    """Below scale 1, recapture at 1 and filter that down."""
    observation = film.observation
    full = replace(camera.unreduced, grain=0, response=None)
    down = replace(camera, framing=Framing.of(full.sides), size=camera.sides)
    stretch = 1 / down.scales[0], 1 / down.scales[1]
    reach = int(LANCZOS.radius * max(stretch)) + 2
    held = down.seeing(film.region).grown(reach)
    held = held if full.copies else held.clipped(down.framing.box)
    taken = None if full.copies else observation.with_pixels(recapture(observation, full, held, mixes))

    def job(part: Box) -> None:
        box = down.seeing(part).grown(reach).clipped(held)
        planes = taken.planes(box.within(held)) if taken else observation.planes(box.moved(*camera.framing.box[:2]))
        places, runs = down.places(part, box[:2])
        small = places.sample(planes, LANCZOS, stretch)
        if observation.has_alpha:  # weighted by alpha, hidden colour cannot bleed
            weighted = places.sample(planes[:-1] * planes[-1], LANCZOS, stretch)
            np.divide(weighted, small[-1], out=small[:-1], where=abs(small[-1]) > 1e-6)
            places.pin_alpha(small[-1], planes[-1], stretch)
        film.expose(runs, small)

    side = max(round(384 / max(stretch)), 1)
    for_each(job, film.region.tiles((side, side)))


def pieces(observation: Observation, camera: Camera, mixes: MixSource) -> Iterator[tuple[Box, ndarray]]:
    """The whole result in pieces of bounded size. No tile is needed twice, unless the camera reduces."""
    whole = Box(0, 0, *camera.sides)
    if camera.reduces or camera.copies:
        side = round(2048 * min(*camera.scales, 1))
        yield from ((part, recapture(observation, camera, part, mixes)) for part in whole.tiles((side, side)))
    elif camera.framing.tilt:
        yield from tilted_pieces(observation, camera, mixes(camera.framing.box))
    else:
        for mix in mixes(camera.framing.box):
            for part in camera.covering(mix.box).strips(PIECE):
                yield part, recapture(observation, camera, part, lambda _: [mix])  # noqa: B023


def tilted_pieces(observation: Observation, camera: Camera, mixes: Iterable[Mix]) -> Iterator[tuple[Box, ndarray]]:
    """A piece lies over several tiles, so it waits until the last of them has been drawn."""
    waiting: dict[Box, Film] = {}
    unexposed: dict[Box, int] = {}

    def jobs(mix: Mix) -> Iterator[tuple[Film, Mix, Box]]:
        covered = camera.covering(mix.box)
        for piece in Box(0, 0, *camera.sides).tiles((512, 512), covered):
            if unexposed.setdefault(piece, piece.area):
                film = waiting.get(piece) or waiting.setdefault(piece, Film(observation, camera, piece))
                yield from ((film, mix, part) for part in parts(camera, covered.clipped(piece)))

    def drawn(job: tuple[Film, Mix, Box]) -> tuple[Box, int]:
        return job[0].region, Film.draw(*job)

    for piece, count in in_parallel(drawn, (job for mix in mixes for job in jobs(mix))):
        unexposed[piece] -= count
        if count and not unexposed[piece]:
            yield piece, waiting.pop(piece).developed()
