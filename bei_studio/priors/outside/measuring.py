"""Finding what a file does not state about its model, by running that on a small made-up picture."""

import math
from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np
from numpy import float32, ndarray

from bei_studio.priors.outside.network import NOT_PICTURES, Network, Unusable

MOST_SCALE, MOST_REACH = 8, 64
STEPS = (1, 2, 3, 4, 6, 7, 8, 12, 16, 24, 32, 64, 128)
WHITES = (1, 255)
SIDE, SHIFT = 32, 32
NEAR = 0.15  # with white at 1: a model that is fed and read rightly stays this near the picture
UNSEEN = 0.5 / 255


def measured(network: Network) -> Network:
    network = with_conventions(with_sizes(network))
    return network if network.takes_mask else replace(network, reach=reach_of(network))


def made_up(width: int, height: int) -> ndarray:
    """Edges and texture at every size, as a photograph has."""
    rng = np.random.default_rng(0)
    planes = np.full((3, height, width), 0.6)
    for side in (1, 3, 7, 19):
        coarse = rng.uniform(-0.1, 0.1, (height // side + 1, width // side + 1)) * rng.uniform(0.5, 1, (3, 1, 1))
        planes += coarse.repeat(side, 1).repeat(side, 2)[:, :height, :width]
    return planes.astype(float32)


def shape_from(network: Network, width: int, height: int) -> tuple[int, ...]:
    planes = np.resize(made_up(width, height), (network.channels, height, width))
    return network.raw(planes, *[np.zeros_like(planes[:1])] * network.takes_mask).shape


def with_sizes(network: Network) -> Network:
    """With its channels, its scale, and the least step at which it works."""
    if network.channels not in (0, 1, 3, 4):
        raise Unusable(network.name, f"{NOT_PICTURES}, since it takes {network.channels} channels")
    refusals = []
    steps = [1] if all(network.size) else sorted({math.lcm(step, network.step) for step in STEPS})
    for step, channels in product(steps, [network.channels] if network.channels else [3, 1]):
        # The two sides have no larger factor in common than the step.
        side = math.ceil(SIDE / step) * step
        width, height = network.size[0] or side + step, network.size[1] or side + step * bool(network.size[0])
        trial = replace(network, channels=channels, step=step, least=side)
        try:
            shape = shape_from(trial, width, height)
        except Unusable as error:
            refusals.append(error)
            continue
        if len(shape) != 3 or shape[0] != channels:
            gives = f"{shape[0]} channels for {channels}" if len(shape) == 3 else f"an array of the shape {shape}"
            raise Unusable(network.name, f"{NOT_PICTURES}, since it gives {gives}")
        scale = shape[2] // width
        if shape[1:] == (scale * height, scale * width) and 1 <= scale <= MOST_SCALE:
            with suppress(Unusable):  # a small picture need not be padded for most
                if not any(network.size) and shape_from(trial, step, step)[1:] == (scale * step,) * 2:
                    trial = replace(trial, least=step)
            return replace(trial, scale=scale)
        made = f"it makes {shape[2]}×{shape[1]} pixels of {width}×{height}"
        refusals.insert(0, Unusable(network.name, f"{made}, which is no whole scale from 1 to {MOST_SCALE}"))
    raise refusals[0]


def with_conventions(network: Network) -> Network:
    """With the range of values and the sense of mask under which it gives back most nearly what it is shown."""
    width, height = (side or SIDE * (2 if network.takes_mask else 1) for side in network.size)
    planes, hole = made_up(width, height), np.zeros((height, width), bool)
    hole[height // 2 :, width // 2 :][:12, :12] = True
    for white, marks_known in product(WHITES, (False, True)[: 1 + network.takes_mask]):
        trial = replace(network, whites=(white, 1), marks_known=marks_known)
        try:
            result = trial(planes, hole if network.takes_mask else None)
        except Unusable:
            if white == 1 and not marks_known:
                raise
            continue
        small = result.reshape(3, height, network.scale, width, network.scale).mean((2, 4))
        for result_white in WHITES:
            if result_white >= white and abs(small / result_white - planes)[:, hole].mean() < NEAR:
                return replace(trial, whites=(white, result_white))
    return network


def reach_of(network: Network) -> int:
    """Two windows of one picture disagree only near their sides. The receptive field would be far too much: most of
    it has no effect that shows."""
    across, down = network.size
    shift = math.lcm(network.step, min(SHIFT, max(across // 32 * 8, 1)) if across else SHIFT)
    width, height, scale = across or 2 * MOST_REACH + shift, down or SIDE, network.scale
    planes = made_up(width + shift, height)
    first, second = (network(planes[..., left : left + width]).clip(0, 1) for left in (0, shift))
    changes = abs(first[..., shift * scale :] - second[..., : -shift * scale]).max((0, 1))
    shown = np.flatnonzero(changes > UNSEEN)
    return min(math.ceil(np.minimum(shown + 1, len(changes) - shown).max(initial=0) / scale), MOST_REACH)
