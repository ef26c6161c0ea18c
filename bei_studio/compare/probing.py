"""One edge, close up: the samples across it, and the profile that each prior draws through them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from bei_studio.files.tables import Row
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.kernels import finish
from bei_studio.imaging.pixels import colour_channels
from bei_studio.imaging.resampling import LINEAR, sampled_at
from bei_studio.scene.edges import measure
from bei_studio.scene.inference import Inference
from bei_studio.scene.observation import Observation
from bei_studio.scene.scene import Scene
from bei_studio.scene.tile import RIM, Tile

REACH, BREADTH, SNAP = 5, 1.5, 2  # pixels: across the edge, along it, and from the click to the edge
FINENESS = 8
LEAST_CONTRAST, MOST_SIGMA, BINS = 0.1, 2, 40  # of the edges that a histogram counts


class Edge(NamedTuple):
    x: int
    y: int
    sigma: float
    angle: float  # of the normal, in radians
    contrast: float


@dataclass(frozen=True, eq=False)
class Profile:
    """Values along an edge's normal, at distances in pixels from the probed one."""

    name: str
    distances: ndarray
    values: ndarray
    edge: Edge | None = None  # as a scene has it at that pixel; samples have none


@dataclass(frozen=True, eq=False)
class Probe:
    edge: Edge
    channel: int  # the one in which the edge is highest
    samples: Profile

    def profile(self, name: str, inference: Inference) -> Profile:
        """Of the scene itself, with no blur of recapture."""
        x, y, _, angle, _ = self.edge
        tile = tile_around(inference, x, y)
        distances = np.linspace(-REACH, REACH, 2 * REACH * FINENESS + 1)
        corner = tile.box.grown(RIM - 1)
        columns = (x + 0.5 + distances * np.cos(angle) - corner.left) * FINENESS - 0.5
        rows = (y + 0.5 + distances * np.sin(angle) - corner.top) * FINENESS - 0.5
        values = sampled_at(tile.bare(FINENESS), rows.astype(np.float32), columns.astype(np.float32), LINEAR)
        return Profile(name, distances, values[self.channel, 0], edge_near(tile, x, y, 0))


class Histogram(NamedTuple):
    ends: ndarray  # of the bins, in pixels
    counts: ndarray

    @property
    def rows(self) -> list[Row]:
        bins = zip(self.ends[:-1].tolist(), self.ends[1:].tolist(), self.counts.tolist(), strict=True)
        return [("sigma_from", "sigma_to", "pixels"), *bins]


def around(observation: Observation, x: int, y: int, reach: int) -> Box:
    return Box(x, y, x + 1, y + 1).grown(reach).clipped(observation.box)


def tile_around(inference: Inference, x: int, y: int) -> Tile:
    return finish(inference.tiles(around(inference.observation, x, y, REACH + SNAP)))()


def edge_near(tile: Tile, x: int, y: int, reach: int) -> Edge:
    """At the steepest pixel within `reach`."""
    near = around(tile.observation, x, y, reach)
    sigma, angle, contrast, slope = (each[near.within(tile.box).slices] for each in measure(tile))
    row, column = at = divmod(int(slope.argmax()), slope.shape[1])
    return Edge(near.left + column, near.top + row, float(sigma[at]), float(angle[at]), float(contrast[at]))


def probe(inference: Inference, x: int, y: int) -> Probe:
    """The edge at or beside a pixel."""
    observation = inference.observation
    edge = edge_near(tile_around(inference, x, y), x, y, SNAP)
    box = around(observation, edge.x, edge.y, REACH + 1)
    down, across = np.mgrid[box.moved(-edge.x, -edge.y).slices]
    cos, sin = np.cos(edge.angle), np.sin(edge.angle)
    distances = across * cos + down * sin
    is_taken = (abs(distances) <= REACH) & (abs(down * cos - across * sin) <= BREADTH) & observation.known(box).all(0)
    if not is_taken.any():
        raise ValueError("Nothing was measured there.")
    order = np.argsort(distances[is_taken])
    values = observation.planes(box)[: colour_channels(observation.channels), is_taken][:, order]
    channel = int(np.ptp(values, axis=1).argmax())
    return Probe(edge, channel, Profile("samples", distances[is_taken][order], values[channel]))


def profile_rows(profiles: Iterable[Profile]) -> Iterator[Row]:
    yield "series", "distance", "value", "x", "y", "sigma", "angle_degrees", "contrast"
    for each in profiles:
        edge = each.edge
        about = (edge.x, edge.y, edge.sigma, float(np.degrees(edge.angle)), edge.contrast) if edge else (None,) * 5
        yield from ((each.name, *at, *about) for at in zip(each.distances.tolist(), each.values.tolist(), strict=True))


def sigma_histogram(scene: Scene, box: Box) -> Histogram:
    """Of the pixels that lie on a clear edge. Those beside one would count a soft edge many times over."""
    ends, counts = np.linspace(0, MOST_SIGMA, BINS + 1), np.zeros(BINS, int)
    for tile, edges in scene.measured(scene.plain.boxes(box)):
        sigma, _, contrast, slope = (each[box.clipped(tile).within(tile).slices] for each in edges)
        steepest = contrast / np.sqrt(2 * np.pi * (sigma**2 + 0.25))
        counts += np.histogram(sigma[(contrast >= LEAST_CONTRAST) & (slope >= 0.7 * steepest)], ends)[0]
    return Histogram(ends, counts)
