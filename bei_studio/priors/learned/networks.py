"""Running the packaged networks. `training/networks.py` says what each does, and its export holds the two together.

They take and give planes, whose sides are multiples of 4 at the coarsest level.
"""

import functools
import threading
from collections.abc import Callable, Sequence

import numpy as np
from numpy import float32, ndarray

from bei_studio.assets import RESOURCES
from bei_studio.priors.learned.layers import STEM_GAIN, Conv, Level, Weights, balanced, listed, pixel_major, under

FLAW_GAIN = 3.0
STANDING = 4  # planes that `damage` gets beside the picture
FEATURE_GAINS, FEATURE_MEANS = [3.0] * 3 + [8.0] * STANDING, [1.5] * 3 + [0.0] * STANDING
LOADING = threading.Lock()
Network = Callable[..., list[ndarray]]


def dense(weights: Weights, x: ndarray) -> ndarray:
    """Two linear layers with a SiLU between them."""
    x = weights["0.weight"] @ x + weights["0.bias"]
    return weights["2.weight"] @ (x * (1 + np.tanh(x / 2)) / 2) + weights["2.bias"]


def halved(planes: ndarray) -> ndarray:
    rows = planes[:, ::2] + planes[:, 1::2]
    return (rows[..., ::2] + rows[..., 1::2]) / 4


class Trunk:
    def __init__(self, weights: Weights) -> None:
        stems = listed(weights, "stems") or [under(weights, "stem")]
        self.stems = [Conv(balanced(each["weight"]), reads_picture=True) for each in stems]
        self.body, self.code = Level(under(weights, "body")), under(weights, "code")

    def __call__(self, picture: ndarray, flaws: ndarray | None = None, gates: Sequence[ndarray] = ()) -> ndarray:
        seen: list[ndarray] = []
        for stem in self.stems:
            picture = halved(picture) if seen else picture
            seen.append(stem(pixel_major(picture), padding="edge"))
        if gates:
            seen[0] *= gates[0]
        guides = gates[1:] if flaws is None else [dense(self.code, FLAW_GAIN * flaws)] * len(seen)
        return self.body.run(seen[0], guides, seen[1:])


class Edges:
    def __init__(self, weights: Weights) -> None:
        self.trunk, self.colours = Trunk(under(weights, "trunk")), len(weights["colour.weight"])
        self.head = Conv(np.concatenate([weights["colour.weight"] / STEM_GAIN, 2 * weights["geometry.weight"]]))
        self.bias = 2 * weights["geometry.bias"][:, None, None]

    def __call__(self, picture: ndarray, flaws: ndarray | None = None) -> list[ndarray]:
        x = self.trunk(picture, flaws)
        colour, geometry = np.split(self.head.planes(x), [self.colours])
        geometry *= 1 / np.sqrt(np.einsum("hwc,hwc->hw", x, x) / x.shape[2] + 1e-3)
        geometry += self.bias
        return [colour, geometry]


class Fill:
    def __init__(self, weights: Weights) -> None:
        self.trunk, self.head = Trunk(under(weights, "trunk")), Conv(weights["head.weight"] / STEM_GAIN)

    def __call__(self, rough: ndarray, gates: Sequence[ndarray] = ()) -> list[ndarray]:
        return [self.head.planes(self.trunk(rough, gates=gates))]


class Holes:
    def __init__(self, weights: Weights) -> None:
        self.fill = Fill(under(weights, "fill"))
        self.stem_gate = Conv(weights["stem_gate.weight"], 1 + weights["stem_gate.bias"], reads_picture=True)
        self.shapes = [Conv(**each, reads_picture=not n) for n, each in enumerate(listed(weights, "shapes"))]
        self.gates = [Conv(each["weight"], np.ones(len(each["weight"]), float32)) for each in listed(weights, "gates")]

    def __call__(self, rough: ndarray, missing: ndarray) -> list[ndarray]:
        shape = pixel_major(missing)
        gates = [self.stem_gate(shape, padding="constant")]
        for level, (look, gate) in enumerate(zip(self.shapes, self.gates, strict=True)):
            shape = np.maximum(look(shape, 2 if level else 1, "constant"), 0)
            gates.append(gate(shape))
        return self.fill(rough, gates)


class Damage:
    def __init__(self, weights: Weights) -> None:
        self.stem, self.head = (
            Conv(weights["stem.weight"], weights["stem.bias"], True),
            Conv(weights["head.weight"], weights["head.bias"]),
        )
        self.body = Level(under(weights, "body"))

    def __call__(self, features: ndarray) -> list[ndarray]:
        gains, means = (np.array(each, float32)[:, None, None] for each in (FEATURE_GAINS, FEATURE_MEANS))
        features = features * gains - means
        found = self.head.planes(self.body.run(self.stem(pixel_major(features), 2, "constant")))
        odds = np.empty(features.shape[1:], float32)
        for phase in range(4):
            own, (first, *weights) = np.s_[phase // 2 :: 2, phase % 2 :: 2], found[phase::4]
            odds[own] = sum(
                (weight * plane[own] for weight, plane in zip(weights, features[3:], strict=True)), first - 4
            )
        return [odds[None]]


class Gauge:
    def __init__(self, weights: Weights) -> None:
        self.stem = Conv(STEM_GAIN * balanced(weights["stem.weight"]), reads_picture=True)
        self.body, self.head = (
            [Conv(each["weight"], each["bias"]) for each in listed(weights, "body")],
            under(weights, "head"),
        )

    def __call__(self, picture: ndarray) -> list[ndarray]:
        x = self.stem(pixel_major(picture), 2)
        x /= np.sqrt(abs(x) + 0.1)
        for layer, stride in zip(self.body, (1, 2, 1), strict=True):
            x = np.maximum(layer(x, stride, "constant"), 0)
        mean = x.mean((0, 1))
        flaws, spread = dense(self.head, np.concatenate([mean, np.log(mean + 0.01) / 3, x.max((0, 1)) / 4])).reshape(
            2, 3
        )
        return [flaws, 0.1 * np.exp(spread) + 0.01]


NETWORKS: dict[str, Callable[[Weights], Network]] = {
    "edges": Edges,
    "restore": Edges,
    "gauge": Gauge,
    "damage": Damage,
    "bayer": Fill,
    "holes": Holes,
}


@functools.cache
def packaged(name: str) -> Network:
    with np.load(RESOURCES / "networks" / f"{name}.npz") as weights:
        return NETWORKS[name](dict(weights))


def run(name: str, *inputs: ndarray) -> list[ndarray]:
    with LOADING:
        network = packaged(name)
    return network(*inputs)
