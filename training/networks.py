"""The networks of the learned prior: one small U-Net in three forms.

edges  picture                -> facets
bayer  RGGB mosaic            -> correction to its bilinear interpolation
holes  diffused picture, mask -> correction

A flat picture gives exactly zero features: the first filters sum to zero, and every later bias is a
threshold (never positive) under a ReLU.
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

EDGES = 4
STEM_GAIN = 8.0  # pixels differ by far less than 1, and features should not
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


class Level(nn.Module):
    def __init__(self, levels: Levels) -> None:
        super().__init__()
        (width, count), *coarser = levels
        self.before = nn.ModuleList(Block(width) for _ in range(count))
        self.inner = Level(coarser) if coarser else None
        if coarser:
            self.down = nn.Conv2d(width, coarser[0][0], 2, stride=2, bias=False)
            self.up = nn.Conv2d(coarser[0][0], 4 * width, 1, bias=False)
            self.after = nn.ModuleList(Block(width) for _ in range(count))

    def forward(self, x: Tensor, gates: Sequence[Tensor] = ()) -> Tensor:
        gate = gates[0] if gates else None
        for block in self.before:
            x = block(x, gate)
        if self.inner is not None:
            x = x + functional.pixel_shuffle(self.up(self.inner(self.down(x), gates[1:])), 2)
            for block in self.after:
                x = block(x, gate)
        return x


class Trunk(nn.Module):
    def __init__(self, levels: Levels) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, levels[0][0], 3, bias=False)
        self.body = Level(levels)

    def stem_weight(self) -> Tensor:
        return STEM_GAIN * (self.stem.weight - self.stem.weight.mean((2, 3), keepdim=True))

    def forward(self, picture: Tensor, gates: Sequence[Tensor] = ()) -> Tensor:
        with torch.autocast(picture.device.type, enabled=False):  # bfloat16 would round the pixels
            x = functional.conv2d(functional.pad(picture, (1, 1, 1, 1), "replicate"), self.stem_weight())
        return self.body(x * gates[0] if gates else x, gates[1:]).float()


def colour_head(width: int, planes: int) -> nn.Conv2d:
    head = nn.Conv2d(width, planes, 1, bias=False)
    head.weight.data *= 0.1
    return head


class Edges(nn.Module):
    """Returns colour (base less the picture, then a contrast per edge; RGB each) and geometry (gx, gy, offset)."""

    def __init__(self, levels: Levels) -> None:
        super().__init__()
        self.trunk = Trunk(levels)
        self.colour = colour_head(levels[0][0], 3 + 3 * EDGES)
        self.geometry = nn.Conv2d(levels[0][0], 3 * EDGES, 1)

    def forward(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        x = self.trunk(picture)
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


NETWORKS: dict[str, Callable[[], nn.Module]] = {
    "edges": lambda: Edges(((32, 1), (64, 3))),
    "bayer": lambda: Fill(((16, 1), (64, 3))),
    "holes": lambda: Holes(((16, 1), (40, 1), (64, 3))),
}
