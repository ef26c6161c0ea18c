"""Patches that look for their like, and vote on the pixels under them.

`places` and `matches` are (N, 2) corners, in reading order. The work is cut in two whatever the machine, so that a seed
gives the same picture everywhere.
"""

import numpy as np
from numpy import float32, int32, ndarray, uint64

from bei_studio.imaging.kernels import ZERO, clamp, for_each, inlined, kernel

PATCH, STRIDE = 8, 3
MOST_TONE = float32(0.04)  # a patch may be lightened or tinted this much, so that it can carry on a gradient
FEW = 1000  # patches, for which no thread is started


def halves(count: int) -> list[slice]:
    return [slice(0, count // 2), slice(count // 2, count)]


def shifts_of(places: ndarray, matches: ndarray, shape: tuple[int, ...]) -> ndarray:
    """From each patch to its match, on the lattice over a picture of `shape`."""
    shifts = np.zeros((shape[0] // STRIDE + 2, shape[1] // STRIDE + 2, 2), int32)
    note_shifts(shifts, places, matches)
    return shifts


@kernel
def note_shifts(shifts: ndarray, places: ndarray, matches: ndarray) -> None:
    for n in range(len(places)):
        for axis in range(2):
            shifts[-(-places[n, 0] // STRIDE), -(-places[n, 1] // STRIDE), axis] = matches[n, axis] - places[n, axis]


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


@inlined
def mismatch(guide: ndarray, y: int, x: int, j: int, i: int, limit: int, height: int) -> int:
    """Scenes lie in layers, from the ground to the sky, so a patch from another height counts as less alike."""
    return (distance(guide, y, x, j, i, limit) + PATCH**3) * (height + 4 * abs(j - y)) // height


def search(guide: ndarray, sources: ndarray, places: ndarray, matches: ndarray, turn: int, reach: int) -> None:
    """Improve each match: try the shifts of the four neighbours, then random ones ever nearer."""
    rows = guide.reshape(len(guide), -1)
    jobs = [(part, shifts_of(places, matches, guide.shape)) for part in halves(len(places))]
    for_each(
        lambda job: improve(rows, sources, places[job[0]], matches[job[0]], job[1], turn, reach),
        jobs,
        is_small=len(places) < FEW,
    )


@kernel
def improve(
    guide: ndarray, sources: ndarray, places: ndarray, matches: ndarray, shifts: ndarray, turn: int, reach: int
) -> None:
    chance = uint64(turn)
    for count in range(len(places)):
        n = count if turn % 2 == 0 else len(places) - 1 - count
        y = places[n, 0]
        x = places[n, 1]
        best_y = int(matches[n, 0])
        best_x = int(matches[n, 1])
        row, column = (y + STRIDE - 1) // STRIDE, (x + STRIDE - 1) // STRIDE
        own = best = mismatch(guide, y, x, best_y, best_x, 1 << 40, len(sources))
        radius = reach
        attempt = 0
        while radius:
            if attempt < 4:
                down, across = row + (-1, 0, 1, 0)[attempt], column + (0, -1, 0, 1)[attempt]
                j, i = y + shifts[down, across, 0], x + shifts[down, across, 1]
            else:
                chance = chance * uint64(6364136223846793005) + uint64(1442695040888963407)  # Knuth's, for speed
                j, i = best_y + within(chance >> uint64(48), radius), best_x + within(chance >> uint64(32), radius)
                radius //= 2
            attempt += 1
            if 0 <= j < len(sources) and 0 <= i < sources.shape[1] and sources[j, i]:
                # Taking a neighbour's shift is favoured, since whole pieces of texture look more natural.
                eighths = 7 if attempt <= 4 else 8
                if j == best_y and i == best_x:
                    best = min(best, own * eighths // 8)
                    continue
                cost = mismatch(guide, y, x, j, i, best * 8 // eighths + 2, len(sources))
                if cost * eighths // 8 < best:
                    own, best, best_y, best_x = cost, cost * eighths // 8, j, i
        matches[n, 0], matches[n, 1] = best_y, best_x
        shifts[row, column, 0], shifts[row, column, 1] = best_y - y, best_x - x


@inlined
def within(bits: uint64, radius: int) -> np.int64:
    """From -radius to radius, by the lowest 16 bits."""
    return (np.int64(bits & uint64(0xFFFF)) * (2 * radius + 1) >> 16) - radius


def vote(stack: ndarray, hole: ndarray, places: ndarray, matches: ndarray, focus: float) -> None:
    """Set the hole, which no match may touch, to the mean of the matched patches. `focus` gives more say to a patch's
    middle."""
    tones, is_small = np.empty((len(places), len(stack)), float32), len(places) < FEW
    for_each(lambda part: match_tones(stack, places[part], matches[part], tones[part]), halves(len(places)), is_small)
    bell = np.exp(-focus * (np.arange(PATCH) - (PATCH - 1) / 2) ** 2).astype(float32)
    top, middle, bottom = (int(row) for row in places[[0, len(places) // 2, -1], 0])
    bands = (top, middle), (middle, bottom + PATCH)
    for_each(lambda band: count_votes(stack, hole, places, matches, tones, bell, *band), bands, is_small)


@kernel
def match_tones(stack: ndarray, places: ndarray, matches: ndarray, tones: ndarray) -> None:
    """The last plane, the roughness, gets none."""
    for n in range(len(places)):
        y, x, down, across = uint64(places[n, 0]), uint64(places[n, 1]), uint64(matches[n, 0]), uint64(matches[n, 1])
        tones[n, -1] = 0
        for c in range(len(stack) - 1):
            rise = ZERO
            for j in range(1, PATCH, 2):
                for i in range(1, PATCH, 2):
                    rise += stack[c, y + uint64(j), x + uint64(i)] - stack[c, down + uint64(j), across + uint64(i)]
            tones[n, c] = clamp(rise * float32(4 / PATCH**2), -MOST_TONE, MOST_TONE)


@kernel
def count_votes(
    stack: ndarray, hole: ndarray, places: ndarray, matches: ndarray, tones: ndarray, bell: ndarray, top: int, end: int
) -> None:
    """In the rows from `top` up to `end`. Indices are unsigned, which spares a test for wrapping around."""
    weights, shares = np.zeros((end - top, hole.shape[1]), float32), np.empty(PATCH, float32)
    for n in range(len(places)):
        y, x, across = places[n, 0], uint64(places[n, 1]), uint64(matches[n, 1])
        if y + PATCH <= top or y >= end:
            continue
        outside = PATCH**2
        for j in range(PATCH):
            for i in range(PATCH):
                outside -= hole[uint64(y + j), x + uint64(i)]
        say = float32(1 + (outside / 6) ** 2)  # a patch that lies partly outside knows more, so the rim grows inward
        for j in range(max(top - y, 0), min(end - y, PATCH)):
            row, down, own_row = uint64(y + j), uint64(matches[n, 0] + j), uint64(y + j - top)
            for i in range(PATCH):
                weight = say * bell[j] * bell[i]
                weights[own_row, x + uint64(i)] += weight
                shares[i] = weight / weights[own_row, x + uint64(i)] if hole[row, x + uint64(i)] else ZERO
            for c in range(len(stack)):
                for i in range(PATCH):
                    value, old = stack[c, down, across + uint64(i)] + tones[n, c], stack[c, row, x + uint64(i)]
                    stack[c, row, x + uint64(i)] = value if shares[i] == 1 else old + shares[i] * (value - old)
