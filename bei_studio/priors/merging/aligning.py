"""Finding how a frame has moved, to a fraction of a pixel: as a whole first, then cell by cell."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.resampling import CUBIC, GAUSSIAN, sampled, sampled_at, smoothed
from bei_studio.scene.burst import View
from bei_studio.scene.motion import Motion

SMOOTHING = 0.9  # against aliasing, which does not move with the picture
COARSEST, SEARCHED = 24, 256  # the shorter side of the last level; the longer one at which the shift is searched for
WHOLE_POINTS, LOCAL_POINTS = 30_000, 700_000
CELL = 8  # points along a cell's side
LOCAL_LEVELS, WHOLE_STEPS, LOCAL_STEPS = 4, 12, 3
LOCAL_GAIN = 0.55  # a cell keeps a shift of its own only if that leaves less of the difference than this


def pyramid(view: View) -> list[ndarray]:
    """The grey picture, smoothed, at its own size and at ever half of that."""
    whole = view.observation.box
    grey = np.empty((1, *whole.size[::-1]), float32)
    for box in whole.tiles((whole.right, 256)):
        window = box.grown(4).clipped(whole)
        planes = view.planes(window)[0].mean(0, keepdims=True)
        grey[:, *box.slices] = smoothed(planes, SMOOTHING)[:, *box.within(window).slices]
    levels = [grey]
    while min(levels[-1].shape[1:]) >= 2 * COARSEST:
        rows, columns = (np.arange(side // 2) * 2 + 0.5 for side in levels[-1].shape[1:])
        levels.append(sampled(levels[-1], rows, columns, GAUSSIAN, (1.5, 1.5)))
    return levels


class Points(NamedTuple):
    """A lattice over one level of a frame. Places and slopes count in the pixels of the full size."""

    rows: ndarray
    columns: ndarray
    values: ndarray
    slopes: ndarray
    factor: int
    spacing: int

    @classmethod
    def of(cls, levels: list[ndarray], level: int, most: int) -> Points:
        grey, factor = levels[level][0], 1 << level
        stride = int(np.ceil((grey.size / most) ** 0.5))
        rows, columns = (np.arange(stride // 2, side, stride) for side in grey.shape)

        def at(down: int, across: int) -> ndarray:
            return grey.take(rows + down, 0, mode="clip").take(columns + across, 1, mode="clip")

        slopes = np.array([at(1, 0) - at(-1, 0), at(0, 1) - at(0, -1)]) / (2 * factor)
        return cls(
            (rows + 0.5) * factor - 0.5, (columns + 0.5) * factor - 0.5, at(0, 0), slopes, factor, stride * factor
        )

    def seen_in(self, reference: list[ndarray], motion: Motion) -> tuple[ndarray, ndarray]:
        """What the reference shows where the points land, and whether that is clear of both frames' sides."""
        grey = reference[self.factor.bit_length() - 1]
        rows, columns = (motion.places(self.rows, self.columns) + 0.5) / self.factor - 0.5
        is_inside = (rows > 1) & (rows < grey.shape[1] - 2) & (columns > 1) & (columns < grey.shape[2] - 2)
        is_inside[[0, -1]] = is_inside[:, [0, -1]] = False
        return sampled_at(grey, rows.ravel(), columns.ravel(), CUBIC).reshape(rows.shape), is_inside

    def slopes_in_reference(self, motion: Motion) -> ndarray:
        return np.einsum("ji,jyx->iyx", np.linalg.inv(motion.matrix[:, :2]).astype(float32), self.slopes)


def searched(reference: list[ndarray], frame: list[ndarray]) -> Motion:
    """The shift at which the two correlate best, however far it is."""
    level = next((n for n, grey in enumerate(frame) if max(grey.shape) <= SEARCHED), len(frame) - 1)
    shape = np.array(frame[level].shape[1:])
    fading = np.sqrt(np.outer(*map(np.hanning, shape)))
    ours, theirs = (np.fft.rfft2((each[level][0] - each[level].mean()) * fading) for each in (reference, frame))
    product = ours * theirs.conj()
    match = np.fft.irfft2(product / (abs(product) ** 0.7 + 1e-12), fading.shape)
    shift = (np.array(np.unravel_index(match.argmax(), shape)) + shape // 2) % shape - shape // 2
    return Motion(np.c_[np.eye(2), shift << level])


def fitted(reference: list[ndarray], points: Points, motion: Motion) -> tuple[Motion, ndarray]:
    """Gauss-Newton steps on the affine map, and on a gain and an offset. What moves by itself counts little."""
    middle, reach = np.array([points.rows.mean(), points.columns.mean()]), max(points.rows[-1], points.columns[-1], 1)
    y, x = (points.rows[:, None] - middle[0]) / reach, (points.columns - middle[1]) / reach
    light, weight = np.array([1.0, 0.0]), None
    for _ in range(WHOLE_STEPS):
        seen, is_inside = points.seen_in(reference, motion)
        if is_inside.sum() < 16:
            break
        own, seen = points.values[is_inside], seen[is_inside]
        if weight is None:
            gain = (seen.std() + 1e-4) / (own.std() + 1e-4)
            light = np.array([gain, np.median(seen - gain * own)])
        slopes = light[0] * points.slopes_in_reference(motion)
        terms = np.array([*((slope * by)[is_inside] for slope in slopes for by in (y, x, 1)), -own, 0 * own - 1])
        difference = light[0] * own + light[1] - seen
        # Aliasing leaves more at an edge, and edges are what tells the motion.
        usual = (2 * np.median(abs(difference))) ** 2 + (0.15 * points.factor) ** 2 * (slopes**2).sum(0)[is_inside]
        weight = 1 / (1 + difference**2 / (usual + 1e-10)) ** 2
        normal = (terms * weight) @ terms.T
        step = np.linalg.solve(normal + np.diag(1e-4 * normal.diagonal() + 1e-9), terms @ (weight * difference))
        change, light = step[:6].reshape(2, 3), light + step[6:]
        matrix = motion.matrix + np.c_[change[:, :2] / reach, change[:, 2] - change[:, :2] @ middle / reach]
        if not 0.25 < np.linalg.det(matrix[:, :2]) < 4:
            break
        motion = Motion(matrix)
        if abs(change).max() < 0.004 * points.factor:
            break
    return motion, light


def pooled(values: ndarray, spread: float = 0.7) -> ndarray:
    """(N, H, W) at the points, as means around each cell."""
    sums = np.add.reduceat(values, np.arange(0, values.shape[1], CELL), 1)
    sums = np.add.reduceat(sums, np.arange(0, values.shape[2], CELL), 2)
    return smoothed(sums.astype(float32) / CELL**2, spread)


def flowed(reference: list[ndarray], points: Points, motion: Motion, light: ndarray) -> Motion:
    """Lucas and Kanade's steps in each cell."""
    cell = CELL * points.spacing
    middles = ((np.arange(-(-side // CELL)) + 0.5) * cell - 0.5 for side in points.values.shape)
    motion = Motion(motion.matrix, motion.shifts(*middles), cell)
    gain, offset = light.astype(float32)
    own, (down, across) = gain * points.values + offset, gain * points.slopes_in_reference(motion)
    yy, xy, xx = pooled(np.array([down * down, down * across, across * across]))

    def differences(motion: Motion) -> ndarray:
        seen, is_inside = points.seen_in(reference, motion)
        difference = (own - seen) * is_inside
        return pooled(np.array([down * difference, across * difference, difference**2]))

    rigid = differences(Motion(motion.matrix))
    y, x, left = differences(motion) if motion.flow.any() else rigid
    for _ in range(LOCAL_STEPS):
        damping = 0.02 * (xx + yy) + 0.3 * left / points.factor**2 + 1e-12
        step = np.array([(xx + damping) * y - xy * x, (yy + damping) * x - xy * y])
        step /= (xx + damping) * (yy + damping) - xy * xy
        motion = replace(motion, flow=motion.flow + step.clip(-points.factor, points.factor))
        y, x, left = differences(motion)
    kept = smoothed((left / (rigid[2] + 1e-12))[None], 0.5)
    return replace(motion, flow=motion.flow * ((LOCAL_GAIN - kept) / 0.15).clip(0, 1))


def likeness(reference: list[ndarray], points: Points, motion: Motion) -> float:
    """The correlation of the two frames' detail, where they overlap."""
    seen, is_inside = points.seen_in(reference, motion)
    if is_inside.mean() < 0.15:
        return 0
    pair = np.array([seen, points.values])
    ours, theirs = (pair - smoothed(pair, 3))[:, is_inside]
    return float((ours * theirs).sum() / (np.sqrt((ours**2).sum() * (theirs**2).sum()) + 1e-12))


def motion_of(reference: list[ndarray], frame: list[ndarray]) -> tuple[Motion, float]:
    """From the frame to the reference, and how alike that leaves them."""
    levels = range(len(frame) - 1, -1, -1)
    lattices = [Points.of(frame, level, WHOLE_POINTS) for level in levels]
    judge = lattices[min(2, len(lattices) - 1)]

    def from_start(motion: Motion) -> Motion:
        for points in lattices[:3]:
            motion = fitted(reference, points, motion)[0]
        return motion

    # A turn spoils the search, and a pattern that repeats misleads it.
    found = searched(reference, frame)
    starts = [found, Motion()] if abs(found.matrix[:, 2]).max() > 2 * lattices[0].factor else [found]
    motion = max(map(from_start, starts), key=lambda motion: likeness(reference, judge, motion))
    for points in lattices[3:] or lattices[-1:]:
        motion, light = fitted(reference, points, motion)
    for level in levels[-LOCAL_LEVELS:]:
        motion = flowed(reference, Points.of(frame, level, LOCAL_POINTS), motion, light)
    return motion, likeness(reference, judge, motion)
