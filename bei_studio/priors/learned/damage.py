"""Finding dust, hairs, scratches and cracks. It only proposes a mask."""

from dataclasses import dataclass

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.boxes import Box, even_tile_size
from bei_studio.imaging.kernels import in_parallel
from bei_studio.imaging.masks import SIDE, Mask
from bei_studio.imaging.pixels import any_in_blocks, colour_channels
from bei_studio.imaging.progress import Step, Steps
from bei_studio.imaging.resampling import LINEAR, sampled, spread_maximum
from bei_studio.priors.learned import as_rgb
from bei_studio.priors.learned.networks import run
from bei_studio.scene.observation import Observation, require_amount

HALO, STEP, TILE_SIDE = 32, 32, 512
REACHES = 2, 7
COARSER, LEAST_SIDE = 3, 400  # it looks again at a third of the size, for as long as that leaves so many pixels
COARSER_DOUBT = 1.0  # taken off the log odds for each such step, since every look adds its own mistakes
SURE, SPAN = 5.0, 4.0  # the log odds that count in a clean picture, and how far the sensitivity moves that
SLACK, SLACK_REACH = 4.7, 6  # next to a mark that counts, less will do; so a mark is taken whole
# Damage comes in company. Where the share `DUSTY` of all cells hold a sure mark, the other marks get this much credit.
COMPANY, DUSTY, CELL = 3.0, 0.04, 32
FLOOR = SURE - SPAN - COMPANY  # what has less can never be marked
LEVELS = 16  # of the stored strength, to a unit of log odds


@dataclass(frozen=True, eq=False)
class Damage:
    """How surely each pixel is damaged. Blocks with nothing that any sensitivity would mark are left out."""

    shape: tuple[int, int]
    blocks: dict[Box, ndarray]

    def mask(self, sensitivity: float) -> Mask:
        require_amount("sensitivity", sensitivity, 1)
        least = round(2 * SPAN * LEVELS * (1 - sensitivity))
        found = ((box, strength > least) for box, strength in self.blocks.items())
        return Mask(self.shape, frozenset((box, np.packbits(bits).tobytes()) for box, bits in found if bits.any()))


def reduced(observation: Observation, window: Box, factor: int) -> ndarray:
    planes = observation.planes(window.scaled(factor))[: colour_channels(observation.channels)]
    if factor == 1:
        return planes
    rows, columns = (np.arange(side) * factor + (factor - 1) / 2 for side in window.size[::-1])
    return sampled(planes, rows, columns, LINEAR, (factor * 0.7,) * 2)


def features(planes: ndarray) -> ndarray:
    """RGB, and how far each pixel stands out, light and dark, from what lies within each reach."""
    rgb = as_rgb(planes).clip(0, 1)
    grey = (rgb[0] + rgb[1] + rgb[2]) / 3
    # An opening takes away whatever is light and narrower than its reach.
    standing = [
        side - spread_maximum(1 - spread_maximum(1 - side, reach), reach)
        for reach in REACHES
        for side in (grey, 1 - grey)
    ]
    return np.array([*rgb, *standing])


def odds_in(planes: ndarray) -> ndarray:
    """Two planes of log odds over the `FLOOR`: those of the mark that each pixel is part of, and the most that it can
    have with any company."""
    odds = run("damage", features(planes))[0][0] - float32(FLOOR)
    strength, most = np.maximum(odds, 0), odds + float32(SLACK)
    if strength.any():
        for _ in range(SLACK_REACH):
            strength = np.maximum(strength, np.minimum(spread_maximum(strength, 1), most))
    return np.array([strength, most])


def dustiness(strengths: ndarray) -> float:
    """From 0 for a picture with no sure mark, to 1."""
    return min(float(any_in_blocks(strengths > (SURE - FLOOR) * LEVELS, CELL).mean()) / DUSTY, 1)


def damage_in(observation: Observation) -> Steps[Damage]:
    whole = observation.box
    strengths = np.zeros((2, *whole.size[::-1]), np.uint8)
    factors = [COARSER**n for n in range(9) if not n or min(whole.size) >= LEAST_SIDE * COARSER**n]
    jobs = []
    for doubt, factor in enumerate(factors):
        small = whole.scaled(1 / factor)
        jobs += [(factor, doubt, small, box) for box in small.tiles(even_tile_size(small.size, TILE_SIDE, step=STEP))]

    def look(job: tuple[int, int, Box, Box]) -> tuple[Box, ndarray]:
        factor, doubt, small, box = job
        window = box.grown(HALO).clipped(small).aligned(STEP)
        strength = odds_in(reduced(observation, window, factor))
        under = box.scaled(factor).clipped(whole)
        if factor == 1:
            strength = strength[:, *box.within(window).slices]
        else:
            rows, columns = (
                (np.arange(span.start, span.stop) + 0.5) / factor - 0.5
                for span in under.within(window.scaled(factor)).slices
            )
            strength = sampled(strength, rows, columns, LINEAR) - doubt * COARSER_DOUBT
        if observation.has_alpha:
            strength = strength * (np.atleast_3d(observation.pixels)[*under.slices, -1] > 0)
        return under, (strength * LEVELS).clip(0, 255).astype(np.uint8)

    for count, (box, strength) in enumerate(in_parallel(look, jobs), 1):
        np.maximum(strengths[:, *box.slices], strength, out=strengths[:, *box.slices])
        yield Step(count / len(jobs))
    credit, blocks = round(LEVELS * COMPANY * dustiness(strengths[0])), {}
    for box in whole.tiles((SIDE, SIDE)):
        own, most = strengths[:, *box.slices].astype(np.int16)
        if (strength := (np.minimum(own + credit, most) - round(LEVELS * COMPANY)).clip(0)).any():
            blocks[box] = strength.astype(np.uint8)
    return Damage(whole.size[::-1], blocks)
