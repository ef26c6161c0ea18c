"""The networks of the learned prior: one small U-Net in five forms, and the gauge.

edges    picture                -> facets
restore  picture, its flaws     -> facets of the clean, sharp scene
bayer    RGGB mosaic            -> correction to its bilinear interpolation
holes    diffused picture, mask -> correction
damage   a scan                 -> the log odds that each pixel is damaged
gauge    a patch                -> its flaws, and how sure it is of each

In the first four, a flat picture gives exactly zero features: the first filters sum to zero, and every later bias is a
threshold (never positive) under a ReLU.
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from bei_studio.priors.learned.layers import SHIFT_GAIN, STEM_GAIN
from bei_studio.priors.learned.networks import FEATURE_GAINS, FEATURE_MEANS, FLAW_GAIN, STANDING

EDGES = 4
CODE = 32  # numbers that describe a picture's flaws to the blocks
Levels = Sequence[tuple[int, int]]  # (width, blocks), finest first; each is half the size of the one before


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=1)
        self.second = nn.Conv2d(width, width, 3, padding=1, bias=False)
        nn.init.constant_(self.first.get_parameter("bias"), 0.01)
        self.second.weight.data *= 0.3

    def forward(self, x: Tensor, gate: Tensor | None) -> Tensor:
        threshold = self.first.get_parameter("bias").abs()
        hidden = functional.relu(functional.conv2d(x, self.first.weight, -threshold, padding=1))
        return x + self.second(hidden if gate is None else hidden * gate)


class TunedBlock(Block):
    """The flaws set only thresholds and gains, one a channel, so a flat picture still gives exactly nothing."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.tune = nn.Linear(CODE, 2 * width, bias=False)
        nn.init.zeros_(self.tune.weight)

    def forward(self, x: Tensor, code: Tensor | None) -> Tensor:
        shift, gain = self.tune(code)[..., None, None].chunk(2, 1)
        threshold = (self.first.get_parameter("bias")[:, None, None] + SHIFT_GAIN * shift).abs()
        hidden = functional.conv2d(x, self.first.weight, padding=1)
        return x + self.second(functional.relu(hidden - threshold.to(hidden.dtype)) * (1 + gain).to(hidden.dtype))


class Level(nn.Module):
    def __init__(self, levels: Levels, block: type[Block]) -> None:
        super().__init__()
        (width, count), *coarser = levels
        self.before = nn.ModuleList(block(width) for _ in range(count))
        self.inner = Level(coarser, block) if coarser else None
        if coarser:
            self.down = nn.Conv2d(width, coarser[0][0], 2, stride=2, bias=False)
            self.up = nn.Conv2d(coarser[0][0], 4 * width, 1, bias=False)
            self.after = nn.ModuleList(block(width) for _ in range(count))

    def forward(self, x: Tensor, gates: Sequence[Tensor], looks: Sequence[Tensor]) -> Tensor:
        """`gates` go to the blocks, one a level. `looks` are added to the coarser levels' inputs."""
        gate = gates[0] if gates else None
        for block in self.before:
            x = block(x, gate)
        if self.inner is not None:
            inner = self.down(x)
            inner = inner + looks[0].to(inner.dtype) if looks else inner
            x = x + functional.pixel_shuffle(self.up(self.inner(inner, gates[1:], looks[1:])), 2)
            for block in self.after:
                x = block(x, gate)
        return x


def balanced(filters: Tensor) -> Tensor:
    return STEM_GAIN * (filters - filters.mean((2, 3), keepdim=True))


class Stem(nn.Conv2d):
    def __init__(self, width: int) -> None:
        super().__init__(3, width, 3, bias=False)

    def forward(self, picture: Tensor) -> Tensor:
        with torch.autocast(picture.device.type, enabled=False):  # bfloat16 would round the pixels
            return functional.conv2d(functional.pad(picture, (1, 1, 1, 1), "replicate"), balanced(self.weight))


class Trunk(nn.Module):
    def __init__(self, levels: Levels) -> None:
        super().__init__()
        self.stem = Stem(levels[0][0])
        self.body = Level(levels, Block)

    def forward(self, picture: Tensor, gates: Sequence[Tensor] = ()) -> Tensor:
        x = self.stem(picture)
        return self.body(x * gates[0] if gates else x, gates[1:], ()).float()


class TunedTrunk(nn.Module):
    """Each level also reads the picture at its own size, which is how wide blotches of noise get seen."""

    def __init__(self, levels: Levels) -> None:
        super().__init__()
        self.code = nn.Sequential(nn.Linear(3, CODE), nn.SiLU(), nn.Linear(CODE, CODE))
        self.stems = nn.ModuleList(Stem(width) for width, _ in levels)
        self.body = Level(levels, TunedBlock)

    def forward(self, picture: Tensor, flaws: Tensor) -> Tensor:
        code = self.code(FLAW_GAIN * flaws)
        first, *looks = (stem(functional.avg_pool2d(picture, 1 << n)) for n, stem in enumerate(self.stems))
        return self.body(first.to(code.dtype), [code] * len(self.stems), looks).float()


def colour_head(width: int, planes: int) -> nn.Conv2d:
    head = nn.Conv2d(width, planes, 1, bias=False)
    head.weight.data *= 0.1
    return head


class Edges(nn.Module):
    """Returns colour (base less the picture, then a contrast per edge; RGB each) and geometry (gx, gy, offset)."""

    def __init__(self, levels: Levels, trunk: type[Trunk | TunedTrunk] = Trunk) -> None:
        super().__init__()
        self.trunk = trunk(levels)
        self.colour = colour_head(levels[0][0], 3 + 3 * EDGES)
        self.geometry = nn.Conv2d(levels[0][0], 3 * EDGES, 1)

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        x = self.trunk(*inputs)
        with torch.autocast(x.device.type, enabled=False):
            # Geometry should not depend on contrast, so it sees normalised features.
            normalised = x * torch.rsqrt((x * x).mean(1, keepdim=True) + 1e-3)
            return self.colour(x) / STEM_GAIN, self.geometry(normalised) * 2


class Fill(nn.Module):
    """Returns what to add to a rough fill."""

    def __init__(self, levels: Levels) -> None:
        super().__init__()
        self.trunk = Trunk(levels)
        self.head = colour_head(levels[0][0], 3)

    def forward(self, rough: Tensor, gates: Sequence[Tensor] = ()) -> Tensor:
        x = self.trunk(rough, gates)
        with torch.autocast(x.device.type, enabled=False):
            return self.head(x) / STEM_GAIN


class Holes(nn.Module):
    """A Fill in which the mask scales features and never adds to them, so contrast does not change what it does."""

    def __init__(self, levels: Levels) -> None:
        super().__init__()
        self.fill = Fill(levels)
        self.stem_gate = nn.Conv2d(1, levels[0][0], 3, padding=1)
        self.shapes = nn.ModuleList(
            [nn.Conv2d(1, 8, 3, padding=1), nn.Conv2d(8, 16, 4, 2, 1), nn.Conv2d(16, 32, 4, 2, 1)]
        )
        self.gates = nn.ModuleList(nn.Conv2d(8 << i, width, 1, bias=False) for i, (width, _) in enumerate(levels))

    def forward(self, rough: Tensor, missing: Tensor) -> Tensor:
        gates = [1 + self.stem_gate(missing)]
        shape = missing
        for look, gate in zip(self.shapes, self.gates, strict=True):
            shape = functional.relu(look(shape))
            gates.append(1 + gate(shape))
        return self.fill(rough, gates)


class Damage(nn.Module):
    """It works at half size, for speed, and from there weighs how far each pixel stands out: outlines stay exact."""

    def __init__(self, levels: Levels) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3 + STANDING, levels[0][0], 4, stride=2, padding=1)
        self.body = Level(levels, Block)
        self.head = nn.Conv2d(levels[0][0], 4 * (1 + STANDING), 1)
        self.head.weight.data *= 0.1
        self.gains = nn.Buffer(torch.tensor(FEATURE_GAINS)[:, None, None], persistent=False)
        self.means = nn.Buffer(torch.tensor(FEATURE_MEANS)[:, None, None], persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        features = features * self.gains - self.means
        odds, weights = (
            functional.pixel_shuffle(self.head(self.body(self.stem(features), (), ())), 2)
            .float()
            .split([1, STANDING], 1)
        )
        return odds - 4 + (weights * features[:, 3:]).sum(1, keepdim=True)


class Gauge(nn.Module):
    """Returns the three coded flaws of a patch, and the spread of each."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, 32, 4, stride=2, bias=False)
        self.body = nn.ModuleList([nn.Conv2d(32, 32, 3, 1, 1), nn.Conv2d(32, 64, 3, 2, 1), nn.Conv2d(64, 64, 3, 1, 1)])
        self.head = nn.Sequential(nn.Linear(192, 96), nn.SiLU(), nn.Linear(96, 6))

    def forward(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast(picture.device.type, enabled=False):
            x = functional.conv2d(picture, STEM_GAIN * balanced(self.stem.weight), stride=2)
            x = x * torch.rsqrt(x.abs() + 0.1)  # noise of one level and of fifty must both register
        for layer in self.body:
            x = functional.relu(layer(x))
        x = x.float().flatten(2)
        mean = x.mean(2)
        with torch.autocast(picture.device.type, enabled=False):
            flaws, spread = self.head(torch.cat([mean, (mean + 0.01).log() / 3, x.amax(2) / 4], 1)).chunk(2, 1)
        return flaws, 0.1 * spread.exp() + 0.01


NETWORKS: dict[str, Callable[[], nn.Module]] = {
    "edges": lambda: Edges(((32, 1), (64, 3))),
    "restore": lambda: Edges(((32, 1), (64, 2), (96, 2)), TunedTrunk),
    "gauge": Gauge,
    "damage": lambda: Damage(((32, 1), (64, 1), (64, 1))),
    "bayer": lambda: Fill(((16, 1), (64, 3))),
    "holes": lambda: Holes(((16, 1), (40, 1), (64, 3))),
}
