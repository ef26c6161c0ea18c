"""Filling a hole with texture from its surroundings.

Coarse to fine, every patch over the hole looks for the intact patch most like it (PatchMatch, Barnes et al.
2009) and the patches vote on each pixel (Wexler et al. 2007). Roughness is matched along with colour (Newson
et al. 2017), or smooth patches would always win.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy import float32, int32, ndarray

from bei_studio.imaging.diffusion import diffuse, halve
from bei_studio.imaging.kernels import kernel
from bei_studio.imaging.pixels import bounds, colour_channels, extent
from bei_studio.imaging.pixels import places as pixel_places
from bei_studio.imaging.resampling import LANCZOS, sampled
from bei_studio.priors.patches import PATCH, STRIDE, redraw_guide, search, shifts_of, vote

Fill = Callable[[ndarray, ndarray], ndarray]  # from planes and an (H, W) mask of what is known
RIM_SHARE, LIKENESS = 0.01, 0.08  # a colour is background if that share of the rim is that near it
MOST_SEAM = 0.15  # more than that is an edge, and no difference in lighting
THIN, HOLD = 10, 0.5  # a hole's half-width; the layout's share in each round


def synthesise(
    planes: ndarray, known: ndarray, hole: ndarray, radius: int, lay_out: Fill, allowed: ndarray, seed: int
) -> Iterator[ndarray]:
    """Ever finer values, (C, N), for the pixels of `hole`; none if there is no intact patch to copy.

    `lay_out` fills the coarsest first. Patches come from where it is `allowed`, and of that from the background if
    there is enough of it.
    """
    colours = colour_channels(len(planes))
    rows, columns = pixel_places(hole)
    usable = allowed & background(planes[:colours], known, hole, radius)
    usable = usable if np.count_nonzero(usable) > 0.2 * np.count_nonzero(allowed) else allowed
    levels = [(with_roughness(planes, colours), known, hole, intact_patches(usable))]
    if not levels[0][3].any():
        return
    while radius >> len(levels) >= 8:
        finer, finer_known, finer_hole, _ = levels[-1]
        usable = ~halve(finer[0], ~usable)[1]
        sources = intact_patches(usable)
        if sources.mean() < 0.3 * levels[0][3].mean():  # too few to choose from, and all from far away
            break
        coarse = np.array([halve(plane, np.ones_like(finer_known))[0] for plane in finer])
        levels.append((coarse, ~halve(finer[0], ~finer_known)[1], halve(finer[0], finer_hole)[1], sources))
    low, high = (float(end(levels[min(len(levels), 2) - 1][0][:colours])) for end in (np.min, np.max))
    guided = np.array([0, colours // 2, colours - 1, len(planes)])
    gain = np.array([1, 1, 1, 4], float32) * float32(255 / max(high - low, 1e-6))
    lows = np.array([low, low, low, 0], float32)
    shifts = np.zeros((1, 1, 2), int32)
    for depth, (stack, its_known, its_hole, sources) in reversed(list(enumerate(levels))):
        places = patches_over(its_hole)
        matches = inherited(places, shifts, sources, seed)
        if depth == len(levels) - 1:
            stack[:] = diffuse(stack, its_known)
            layout = laid_out(stack[:colours], its_known, radius >> depth, lay_out).clip(low, high)
            np.copyto(stack[:colours], layout, where=~its_known)
        else:
            y, x = pixel_places(its_hole)
            stack[:, y, x] = levels[depth + 1][0][:, y >> 1, x >> 1]
            vote(stack, its_hole, places, matches, 0.1)
        guide = np.empty((*its_hole.shape, 4), np.uint8)
        redraw_guide(guide, stack, np.ones_like(its_hole), guided, lows, gain)
        rounds = min(2 + 5 * depth, 16) if len(levels) > 1 else 8
        for turn in range(rounds):
            search(guide, sources, places, matches, turn + 64 * seed, max(hole.shape) if depth else 16)
            # Averaging many patches settles the layout; in the end the nearest patch alone keeps the grain.
            vote(stack, its_hole, places, matches, 0.9 if depth == 0 and turn == rounds - 1 else 0.1)
            if depth == len(levels) - 1 and turn < rounds - 1:  # edges that the layout carried across must last
                stack[:colours] += HOLD * its_hole * (layout - stack[:colours])
            redraw_guide(guide, stack, its_hole, guided, lows, gain)
        shifts = shifts_of(places, matches, its_hole.shape)
        if depth == 0:
            hide_seam(stack, its_known, hole, places, matches)
        if depth in (0, 2, len(levels) - 2):
            yield stack[:-1, rows >> depth, columns >> depth]


@kernel
def with_roughness(planes: ndarray, colours: int) -> ndarray:
    """The planes and one more: how much their brightness changes toward the next column and the next row."""
    count, height, width = planes.shape
    stack = np.empty((count + 1, height, width), float32)
    here, below = np.zeros(width + 1, float32), np.zeros(width, float32)
    for y in range(height):
        here[:], below[:] = 0, 0
        for c in range(count):
            row, following, copy = planes[c, y], planes[c, min(y + 1, height - 1)], stack[c, y]
            share = float32((c < colours) / colours)
            for x in range(width):
                copy[x] = row[x]
                here[x] += share * row[x]
                below[x] += share * following[x]
        here[width], roughness = here[width - 1], stack[count, y]
        for x in range(width):
            roughness[x] = abs(below[x] - here[x]) + abs(here[x + 1] - here[x])
    return stack


def laid_out(colour: ndarray, known: ndarray, radius: int, fill: Fill) -> ndarray:
    """`fill`, at a size at which the hole is thin enough for edges to be carried across it."""
    if radius <= THIN or min(known.shape) < 2 * PATCH:
        return fill(colour, known)
    coarse_known = ~halve(colour[0], ~known)[1]
    coarse = laid_out(np.array([halve(plane, known)[0] for plane in colour]), coarse_known, radius // 2, fill)
    rows, columns = (np.arange(side) / 2 - 0.25 for side in known.shape)
    return sampled(np.ascontiguousarray(coarse), rows, columns, LANCZOS)


def background(colour: ndarray, known: ndarray, hole: ndarray, radius: int) -> ndarray:
    """False on things that stand near the hole: patches of a colour that little of its rim has."""
    from scipy import ndimage

    step = max(radius // 16, 2)
    small, is_hole = ndimage.uniform_filter(colour[:, ::step, ::step], (0, 3, 3)), hole[::step, ::step]
    rim = ndimage.binary_dilation(is_hole, iterations=4) & ~ndimage.binary_dilation(is_hole) & known[::step, ::step]
    if not rim.any():
        return known
    samples = small[:, rim][:, :: rim.sum() // 200 + 1]
    near, enough = LIKENESS * max(float(np.ptp(small)), 0.3), 1 + round(RIM_SHARE * (samples.shape[1] - 1))
    is_common = resembles(np.ascontiguousarray(small), samples.T.copy(), float32(len(small) * near**2), enough)
    is_thing = ndimage.binary_dilation(ndimage.binary_opening(~is_common & ~is_hole), iterations=2)
    return ~is_thing.repeat(step, 0).repeat(step, 1)[: len(hole), : hole.shape[1]]


@kernel
def resembles(colour: ndarray, samples: ndarray, limit: float32, enough: int) -> ndarray:
    """Where `enough` of the (N, C) samples differ by a sum of squares under `limit`."""
    counts, squares = np.zeros(colour.shape[1:], int32), np.empty(colour.shape[2], float32)
    for y in range(len(counts)):
        for sample in samples:
            squares[:] = 0
            for c in range(len(colour)):
                row, value = colour[c, y], sample[c]
                for x in range(len(squares)):
                    squares[x] += (row[x] - value) * (row[x] - value)
            for x in range(len(squares)):
                counts[y, x] += squares[x] < limit
    return counts >= enough


def hide_seam(stack: ndarray, known: ndarray, hole: ndarray, places: ndarray, matches: ndarray) -> None:
    """The patches also reach over the hole's rim. What they get wrong there is spread inward, and taken off."""
    box = extent(hole).grown(1).clipped(bounds(hole))
    around, rim = np.pad(hole[box.slices], 1), np.zeros_like(hole)
    rim[box.slices] = known[box.slices] & (around[:-2, 1:-1] | around[2:, 1:-1] | around[1:-1, :-2] | around[1:-1, 2:])
    inside = stack[:-1, *box.slices]
    true = inside.copy()
    # A match that lay on the rim would be read while it is written.
    is_clear = intact_patches(~rim)
    voters = ~is_clear[*places.T] & is_clear[*matches.T]
    if voters.any():
        vote(stack, rim, places[voters], matches[voters], 0.1)
    inside[:] = true + hole[box.slices] * diffuse((true - inside).clip(-MOST_SEAM, MOST_SEAM), rim[box.slices])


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


def inherited(places: ndarray, coarse_shifts: ndarray, sources: ndarray, seed: int) -> ndarray:
    """Each patch's first match: that of the coarser patch above it, or any if that one is not intact."""
    cells = np.rint((places - PATCH / 2) / 2 / STRIDE).astype(int).clip(0, np.array(coarse_shifts.shape[:2]) - 1)
    matches = (places + 2 * coarse_shifts[*cells.T]).clip(0, np.array(sources.shape) - 1)
    lost = ~sources[*matches.T]
    anywhere = np.random.default_rng(seed).choice(np.flatnonzero(sources), lost.sum())
    matches[lost] = np.transpose(np.unravel_index(anywhere, sources.shape))
    return matches.astype(int32)
