"""From frames to a burst: each is aligned and given the reference's exposure, or left out for a cause."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.boxes import Box
from bei_studio.imaging.kernels import in_parallel
from bei_studio.imaging.progress import Step, Steps
from bei_studio.imaging.resampling import smoothed
from bei_studio.priors.merging.aligning import motion_of, pyramid
from bei_studio.scene.burst import Burst, Samples, View

LEAST_LIKENESS, LEAST_TRUST = 0.4, 0.1
PATCH, PATCHES, BLOCK = 96, 12, 6
UNALIGNED, DIFFERENT, REPEATED = "it cannot be aligned", "it differs nearly everywhere", "it repeats another"


def patches(burst: Burst, view: View) -> list[Samples]:
    boxes = view.observation.box.tiles((PATCH, PATCH))
    chosen: list[Box] = [boxes[n] for n in np.random.default_rng(0).permutation(len(boxes))[:PATCHES]]
    return [each for box in chosen if (each := burst.samples(view, box)) and each.is_inside.any()]


def exposure(seen: list[Samples]) -> tuple[ndarray, ndarray]:
    """For each channel, the line from a frame's values to the reference's. What has moved counts little."""
    own, wanted = (
        np.concatenate([smoothed(getattr(each, name), 1.5)[:, each.is_inside][:, ::5] for each in seen], 1)
        for name in ("values", "expected")
    )
    is_telling = (np.maximum(own, wanted) < 0.96) + float32(1e-6)
    gain, offset = np.ones((len(own), 1), float32), np.median(wanted - own, 1, keepdims=True)
    for _ in range(8):
        error = gain * own + offset - wanted
        weight = is_telling / (1 + (error / (2 * np.median(abs(error), 1, keepdims=True) + 1e-4)) ** 2) ** 2
        means = [np.average(each, 1, weight, keepdims=True) for each in (own, wanted)]
        spreads = [
            np.average((each - mean) ** 2, 1, weight, keepdims=True) + 1e-5
            for each, mean in zip((own, wanted), means, strict=True)
        ]
        gain = np.sqrt(spreads[1] / spreads[0])  # both are noisy, so a regression would flatten it
        offset = means[1] - gain * means[0]
    return gain[:, 0].astype(float32), offset[:, 0].astype(float32)


def noise_between(seen: list[Samples]) -> float:
    """From the blocks that differ least, since the others also differ in detail."""
    found = []
    for each in seen:
        rows, columns = (side // BLOCK for side in each.is_inside.shape)
        counted = each.known & each.is_inside & (each.values > 0) & (each.values != each.expected)
        squares, counts, whole = (
            part[:, : rows * BLOCK, : columns * BLOCK].reshape(len(part), rows, BLOCK, columns, BLOCK).sum((0, 2, 4))
            for part in ((each.values - each.expected) ** 2 * counted, counted, each.known)
        )
        found.append((squares / counts.clip(1))[counts > 0.7 * whole])
    variances = np.concatenate(found)
    return float(np.sqrt(np.quantile(variances, 0.1) / 1.5)) if len(variances) else 0.0


def gathered(reference: View, others: Mapping[int, View]) -> Steps[Burst]:
    levels, alone = pyramid(reference), Burst((reference,))

    def aligned(number: int) -> tuple[View, float] | str:
        view = others[number]
        pixels, earlier = view.observation.pixels, [reference, *(others[n] for n in others if n < number)]
        for other in (each.observation.pixels for each in earlier):
            if np.array_equal(pixels[::37], other[::37], equal_nan=True) and np.array_equal(pixels, other, True):
                return REPEATED  # its noise would count twice
        motion, likeness = motion_of(levels, pyramid(view))
        view = replace(view, motion=motion)
        seen = patches(alone, view) if likeness > LEAST_LIKENESS else []
        if not seen:
            return UNALIGNED
        view = replace(view, exposure=exposure(seen))
        seen = patches(alone, view)
        return view, noise_between(seen)

    kept: dict[int, tuple[View, float]] = {}
    left_out: dict[int, str] = {}
    for count, (number, found) in enumerate(zip(others, in_parallel(aligned, others), strict=True), 1):
        if isinstance(found, str):
            left_out[number] = found
        else:
            kept[number] = found
        yield Step(count / len(others))
    noise = float(np.median([noise for _, noise in kept.values()])) if kept else 0.0
    for number, (view, _) in list(kept.items()):
        if np.concatenate([each.trust(noise)[each.is_inside] for each in patches(alone, view)]).mean() < LEAST_TRUST:
            left_out[number] = DIFFERENT
            del kept[number]
    return Burst((reference, *(view for view, _ in kept.values())), noise, tuple(sorted(left_out.items())))
