"""Finding the holes that are too wide for any prior, which would smear them, and filling those with texture."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy import ndarray

from bei_studio.imaging.boxes import Box
from bei_studio.imaging.diffusion import diffuse
from bei_studio.imaging.masks import Mask
from bei_studio.imaging.pixels import bounds, colour_channels, extent, places
from bei_studio.priors.texture import synthesise
from bei_studio.scene.observation import Observation
from bei_studio.scene.tile import FillingModel, WideFillingModel

CELL, WIDE_CELLS = 4, 7  # a hole is wide where a square of 7 cells of 4 pixels fits in it


def wide_holes(missing: ndarray) -> Iterator[tuple[Box, ndarray, int]]:
    """For each wide hole: a window with enough surroundings, the hole within it, and its half-width."""
    damaged = extent(missing).aligned(CELL).clipped(bounds(missing))
    columns, rows = (side // CELL * CELL for side in damaged.size)
    part = missing[damaged.slices][:rows, :columns]
    cells = np.logical_and.reduce([part[y::CELL, x::CELL] for y, x in np.ndindex(CELL, CELL)])
    cores = np.pad(cells, WIDE_CELLS // 2)
    for _ in range(WIDE_CELLS // 2):
        cores = cores[:-2] & cores[1:-1] & cores[2:]
        cores = cores[:, :-2] & cores[:, 1:-1] & cores[:, 2:]
    if not cores.any():
        return
    from scipy import ndimage

    margin = WIDE_CELLS + 1  # so that the hole's corners and rim go with its core
    labels, _ = ndimage.label(ndimage.maximum_filter(np.pad(cores, margin), 2 * margin + 1))
    for label, (down, across) in enumerate(ndimage.find_objects(labels), 1):
        own = labels[down, across] == label
        radius = CELL * (int(ndimage.distance_transform_cdt(np.pad(own, 1)).max()) - margin // 2)
        box = Box(across.start, down.start, across.stop, down.stop).moved(-margin, -margin).scaled(CELL)
        box = box.moved(damaged.left, damaged.top)
        reach = max(48, min(3 * radius, radius + 200))
        window = box.grown(reach).clipped(bounds(missing))
        near = np.pad(own.repeat(CELL, 0).repeat(CELL, 1), reach)[window.within(box.grown(reach)).slices]
        yield window, near & missing[window.slices], radius


def fill_wide_holes(
    observation: Observation, model: FillingModel, out: ndarray, within: Box | None, seed: int, avoided: Mask | None
) -> Generator[tuple[Box, float], None, Observation]:
    """Write the wide holes into `out`, and return what is then observed. Yields a box whenever it has improved.

    The model lays each hole out at a size at which it is thin, and texture is then copied to match; unless it fills
    such holes by itself.
    """

    def lay_out(planes: ndarray, known: ndarray) -> ndarray:
        return model.fill(planes * known, np.broadcast_to(known, planes.shape).copy())

    def stored(guess: ndarray) -> ndarray:
        guess[colour_channels(len(guess)) :].clip(0, 1, out=guess[colour_channels(len(guess)) :])
        return observation.levels.to_values(np.moveaxis(guess, 0, -1).clip(*observation.limits), out.dtype)

    missing = given = observation.holes[..., 0]
    for window, hole, radius in wide_holes(missing):
        if within and not window.clipped(within).area:
            continue
        known = observation.known(window).min(0)
        planes = observation.planes(window)
        if observation.has_alpha:
            planes[:-1] = diffuse(planes[:-1], known & (planes[-1] > 0))
        allowed, done = known & ~avoided.cut(window) if avoided else known, False
        unknown = extent(~known).grown(2).clipped(bounds(known)).slices
        planes[:, *unknown] = diffuse(planes[:, *unknown], known[unknown])
        own = extent(hole).slices  # a first look, since texture takes a second
        np.copyto(out[window.slices][own], stored(planes[:, *own]), where=hole[own][..., None])
        yield window, 0.0
        spots = places(hole)
        if isinstance(model, WideFillingModel):
            colours = colour_channels(len(planes))
            planes[:colours] = model.fill_wide(planes[:colours], known)
            guesses: Iterable[ndarray] = [planes[:, *spots]]
        else:
            guesses = synthesise(planes, known, hole, radius, lay_out, allowed, seed)
        for guess in guesses:
            out[window.slices][spots] = stored(guess)
            done = True
            yield window, 0.0
        if done:
            missing = missing.copy() if missing is given else missing
            missing[window.slices] &= ~hole
            observation = replace(observation, pixels=out, missing=missing)
    return observation
