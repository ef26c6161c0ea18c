"""Filling a hole with texture from its surroundings.

Coarse to fine, every patch over the hole looks for the intact patch most like it (PatchMatch, Barnes et al.
2009) and the patches vote on each pixel (Wexler et al. 2007). Roughness is matched along with colour (Newson
et al. 2017), or smooth patches would always win.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy import float32, int32, ndarray

from bei_studio.imaging.diffusion import diffuse, halve
from bei_studio.imaging.kernels import ZERO, clamp, inlined, kernel
from bei_studio.imaging.pixels import bounds, colour_channels, extent

Fill = Callable[[ndarray, ndarray], ndarray]  # from planes and an (H, W) mask of what is known
PATCH, STRIDE = 8, 3
MOST_TONE = float32(0.04)  # a patch may be lightened or tinted this much, so that it can carry on a gradient


def synthesise(planes: ndarray, known: ndarray, hole: ndarray, radius: int, lay_out: Fill) -> Iterator[ndarray]:
    """Ever finer fills of `hole`; none if there is no intact patch to copy. `lay_out` fills the coarsest first."""
    colours = colour_channels(len(planes))
    grey = planes[:colours].mean(0)
    roughness = abs(np.diff(grey, axis=0, append=grey[-1:])) + abs(np.diff(grey, axis=1, append=grey[:, -1:]))
    levels = [(np.concatenate([planes, roughness[None]]), known, hole, intact_patches(known))]
    if not levels[0][3].any():
        return
    while radius >> len(levels) >= 8:
        finer, finer_known, finer_hole, _ = levels[-1]
        coarse_known = ~halve(finer[0], ~finer_known)[1]
        sources = intact_patches(coarse_known)
        if sources.mean() < 0.3:  # too few to choose from, and all from far away
            break
        coarse = np.array([halve(plane, np.ones_like(finer_known))[0] for plane in finer])
        levels.append((coarse, coarse_known, halve(finer[0], finer_hole)[1], sources))
    low, high = float(planes[:colours].min()), float(planes[:colours].max())
    guided = np.array([0, colours // 2, colours - 1, len(planes)])
    gain = np.array([1, 1, 1, 4], float32) * float32(255 / max(high - low, 1e-6))
    lows = np.array([low, low, low, 0], float32)
    shifts = np.zeros((1, 1, 2), int32)
    for depth, (stack, its_known, its_hole, sources) in reversed(list(enumerate(levels))):
        places = patches_over(its_hole)
        matches = inherited(places, shifts, sources)
        if depth == len(levels) - 1:
            stack[:] = diffuse(stack, its_known)
            stack[:colours] = np.where(its_known, stack[:colours], lay_out(stack[:colours], its_known).clip(low, high))
        else:
            enlarged = levels[depth + 1][0].repeat(2, 1).repeat(2, 2)[:, : len(its_hole), : its_hole.shape[1]]
            np.copyto(stack, enlarged, where=its_hole)
            vote(stack, its_hole, places, matches, float32(0.1))
        guide = np.empty((*its_hole.shape, 4), np.uint8)
        redraw_guide(guide, stack, np.ones_like(its_hole), guided, lows, gain)
        shifts = np.zeros((len(its_hole) // STRIDE + 2, its_hole.shape[1] // STRIDE + 2, 2), int32)
        rounds = min(2 + 5 * depth, 16) if len(levels) > 1 else 8
        for turn in range(rounds):
            search(
                guide.reshape(len(guide), -1), sources, places, matches, shifts, turn, max(hole.shape) if depth else 16
            )
            # Averaging many patches settles the layout; in the end the nearest patch alone keeps the grain.
            vote(stack, its_hole, places, matches, float32(0.9 if depth == 0 and turn == rounds - 1 else 0.1))
            redraw_guide(guide, stack, its_hole, guided, lows, gain)
        if depth == 0:
            hide_seam(stack, its_known, hole, places, matches)
        if depth in (0, 2):
            yield stack[:-1].repeat(1 << depth, 1).repeat(1 << depth, 2)[:, : len(hole), : hole.shape[1]]


def hide_seam(stack: ndarray, known: ndarray, hole: ndarray, places: ndarray, matches: ndarray) -> None:
    """The patches also reach over the hole's rim. What they get wrong there is spread inward, and taken off."""
    box = extent(hole).grown(1).clipped(bounds(hole))
    voted, around = stack.copy(), np.pad(hole, 1)
    rim = known & (around[:-2, 1:-1] | around[2:, 1:-1] | around[1:-1, :-2] | around[1:-1, 2:])
    vote(voted, rim, places, matches, float32(0.1))
    inside = np.s_[:-1, *box.slices]
    stack[inside] += hole[box.slices] * diffuse(
        (stack[inside] - voted[inside]).clip(-2 * MOST_TONE, 2 * MOST_TONE), rim[box.slices]
    )


def intact_patches(known: ndarray) -> ndarray:
    """True at the corner of each patch that is wholly known."""
    for step in (1, 2, 4):
        known = known[step:] & known[:-step]
        known = known[:, step:] & known[:, :-step]
    return known


def patches_over(hole: ndarray) -> ndarray:
    """(N, 2): the corners, on a lattice, of the patches that touch the hole."""
    touching = ~intact_patches(~hole)
    rows, columns = (np.unique(np.r_[0:side:STRIDE, side - 1]) for side in touching.shape)
    y, x = np.nonzero(touching[np.ix_(rows, columns)])
    return np.stack([rows[y], columns[x]], 1).astype(int32)


def inherited(places: ndarray, coarse_shifts: ndarray, sources: ndarray) -> ndarray:
    """Each patch's first match: that of the coarser patch above it, or any if that one is not intact."""
    cells = np.rint((places - PATCH / 2) / 2 / STRIDE).astype(int).clip(0, np.array(coarse_shifts.shape[:2]) - 1)
    matches = (places + 2 * coarse_shifts[*cells.T]).clip(0, np.array(sources.shape) - 1)
    lost = ~sources[*matches.T]
    anywhere = np.random.default_rng(0).choice(np.flatnonzero(sources), lost.sum())
    matches[lost] = np.transpose(np.unravel_index(anywhere, sources.shape))
    return matches.astype(int32)


@kernel
def redraw_guide(guide: ndarray, stack: ndarray, where: ndarray, planes: ndarray, low: ndarray, gain: ndarray) -> None:
    """The guide is colour and roughness in four bytes a pixel, so that a patch's row is one vector."""
    for y in range(len(where)):
        for x in range(where.shape[1]):
            if where[y, x]:
                for c in range(4):
                    guide[y, x, c] = min(max((stack[planes[c], y, x] - low[c]) * gain[c], 0), 255)


@inlined
def distance(guide: ndarray, y: int, x: int, j: int, i: int, limit: int) -> int:
    total = 0
    for row in range(PATCH):
        here = guide[y + row, 4 * x :]
        there = guide[j + row, 4 * i :]
        part = int32(0)
        for n in range(4 * PATCH):
            difference = int32(int32(here[n]) - int32(there[n]))
            part = int32(part + int32(difference * difference))
        total += int(part)
        if total >= limit:
            break
    return total


@kernel
def search(
    guide: ndarray, sources: ndarray, places: ndarray, matches: ndarray, shifts: ndarray, turn: int, reach: int
) -> None:
    """Improve each match: try the shifts of the four neighbours, then random ones ever nearer."""
    np.random.seed(turn)
    for count in range(len(places)):
        n = count if turn % 2 == 0 else len(places) - 1 - count
        y = places[n, 0]
        x = places[n, 1]
        best_y = int(matches[n, 0])
        best_x = int(matches[n, 1])
        row, column = (y + STRIDE - 1) // STRIDE, (x + STRIDE - 1) // STRIDE
        best = distance(guide, y, x, best_y, best_x, 1 << 40)
        radius = reach
        attempt = 0
        while radius:
            if attempt < 4:
                shift = shifts[row + (-1, 0, 1, 0)[attempt], column + (0, -1, 0, 1)[attempt]]
                j, i = y + shift[0], x + shift[1]
            else:
                j, i = best_y + np.random.randint(-radius, radius + 1), best_x + np.random.randint(-radius, radius + 1)
                radius //= 2
            attempt += 1
            if 0 <= j < len(sources) and 0 <= i < sources.shape[1] and sources[j, i]:
                # Taking a neighbour's shift is favoured, since whole pieces of texture look more natural.
                cost = distance(guide, y, x, j, i, 2 * best) * (7 if attempt <= 4 else 8) // 8
                if cost < best:
                    best, best_y, best_x = cost, j, i
        matches[n, 0], matches[n, 1] = best_y, best_x
        shifts[row, column, 0], shifts[row, column, 1] = best_y - y, best_x - x


@kernel
def vote(stack: ndarray, hole: ndarray, places: ndarray, matches: ndarray, focus: float32) -> None:
    """Set the hole to the mean of the matched patches. `focus` gives more say to a patch's middle."""
    weights = np.zeros(hole.shape, float32)
    bell = np.exp(-focus * (np.arange(PATCH) - (PATCH - 1) / 2) ** 2).astype(float32)
    tones = np.zeros((len(places), len(stack)), float32)
    for n in range(len(places)):
        for c in range(len(stack) - 1):
            rise = ZERO
            for j in range(1, PATCH, 2):
                for i in range(1, PATCH, 2):
                    rise += (
                        stack[c, places[n, 0] + j, places[n, 1] + i] - stack[c, matches[n, 0] + j, matches[n, 1] + i]
                    )
            tones[n, c] = clamp(rise * float32(4 / PATCH**2), -MOST_TONE, MOST_TONE)
    for n in range(len(places)):
        # A patch that lies partly outside the hole knows more, so the surroundings grow inward.
        outside = PATCH**2 - hole[places[n, 0] : places[n, 0] + PATCH, places[n, 1] : places[n, 1] + PATCH].sum()
        say = float32(1 + (outside / 6) ** 2)
        for j in range(PATCH):
            for i in range(PATCH):
                y, x = places[n, 0] + j, places[n, 1] + i
                if hole[y, x]:
                    first = weights[y, x] == 0
                    weights[y, x] += say * bell[j] * bell[i]
                    share = say * bell[j] * bell[i] / weights[y, x]
                    for c in range(len(stack)):
                        value = stack[c, matches[n, 0] + j, matches[n, 1] + i] + tones[n, c]
                        stack[c, y, x] = value if first else stack[c, y, x] + share * (value - stack[c, y, x])
