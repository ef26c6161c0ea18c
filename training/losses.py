"""What each network is asked to get right. All of it is fidelity: nothing rewards invented texture."""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor, nn
from torch.nn import functional

DECIMATION_BLUR = 1 / 3
NOTICEABLE = 0.035  # a change by damage
DOUBT = 0.035, 0.022, 0.05  # the gauge is never exact, so neither are the flaws that are trained on


def error(difference: Tensor, counted: Tensor | float = 1.0, l1: float = 0.15) -> Tensor:
    """Each example's RMSE plus some L1, which keeps flat areas clean. `counted` is the share that can differ."""
    difference = difference.flatten(1)
    return (((difference**2).mean(1) / counted + 1e-6).sqrt() + l1 * difference.abs().mean(1) / counted).mean()


class Facets:
    """A network's scene, in parts with an axis for the places in a cell. Slicing them later would cost far more."""

    def __init__(self, network: nn.Module, picture: Tensor, *flaws: Tensor) -> None:
        colour, geometry = (planes.contiguous()[:, :, None] for planes in network(picture, *flaws))
        base, *self.contrasts = colour.split(3, 1)
        self.base = base + picture[:, :, None]
        self.geometries = [edge.split(1, 1) for edge in geometry.split(3, 1)]

    def blurred(self, blur: Tensor | float) -> list[list[Tensor]]:
        narrowings = [torch.rsqrt(2 + 2 * blur**2 * (gx * gx + gy * gy)) for gx, gy, _ in self.geometries]
        return [
            [part * narrowing for part in edge] for edge, narrowing in zip(self.geometries, narrowings, strict=True)
        ]

    def value(self, steps: Iterable[Tensor]) -> Tensor:
        value = self.base
        for contrast, step in zip(self.contrasts, steps, strict=True):
            value = torch.addcmul(value, contrast, torch.erf(step))
        return value

    def at_own_size(self) -> Tensor:
        return self.value(offset for *_, offset in self.blurred(DECIMATION_BLUR))[:, :, 0]

    def recaptured(self, u: Tensor, v: Tensor, scale: Tensor) -> Tensor:
        """At the places (u, v) of each cell."""
        edges, cells, total = self.blurred(DECIMATION_BLUR / scale), u.shape[-1], u.new_zeros(())
        for j in (0, 1):
            for i in (0, 1):
                x, y = functional.pad(u - i, (i, 1 - i)), functional.pad(v - j, (0, 0, j, 1 - j))
                value = self.value(offset.addcmul(gx, x).addcmul(gy, y) for gx, gy, offset in edges)
                weight = (u if i else 1 - u) * (v if j else 1 - v)
                total = total + weight * value[..., j : j + cells, i : i + cells]
        return total


def edges_loss(network: nn.Module, picture: Tensor, target: Tensor, *places: Tensor) -> Tensor:
    return error(Facets(network, picture).recaptured(*places) - target)


def restore_loss(
    network: nn.Module, picture: Tensor, flaws: Tensor, clean: Tensor, target: Tensor, *places: Tensor
) -> Tensor:
    """The error of the enlargement, and of the picture at its own size."""
    doubts = torch.stack([doubt * torch.randn_like(flaws[:, 0]) for doubt in DOUBT], 1)
    scene = Facets(network, picture, (flaws + doubts).clamp(0))
    return error(scene.recaptured(*places) - target, l1=0.6) + error(scene.at_own_size() - clean, l1=0.6)


def gauge_loss(network: nn.Module, picture: Tensor, flaws: Tensor) -> Tensor:
    """Laplace's likelihood, so that a patch which cannot tell says so."""
    read, spread = network(picture)
    return ((read - flaws).abs() / spread + spread.log()).mean()


def bayer_loss(network: nn.Module, picture: Tensor) -> Tensor:
    known = torch.zeros_like(picture)
    known[:, 0, ::2, ::2] = known[:, 1, ::2, 1::2] = known[:, 1, 1::2, ::2] = known[:, 2, 1::2, 1::2] = 1

    def spread(planes: Tensor) -> Tensor:
        p = functional.pad(planes, (1, 1, 1, 1))
        p = p[..., :-2, :] + 2 * p[..., 1:-1, :] + p[..., 2:, :]
        return p[..., :-2] + 2 * p[..., 1:-1] + p[..., 2:]

    rough = torch.where(known > 0, picture, spread(picture * known) / spread(known))
    return error((rough + network(rough) - picture) * (1 - known))


def holes_loss(network: nn.Module, rough: Tensor, missing: Tensor, picture: Tensor) -> Tensor:
    return error((rough + network(rough, missing) - picture) * missing, missing.mean((1, 2, 3)) + 0.03)


def damage_loss(network: nn.Module, scan: Tensor, change: Tensor, detail: Tensor) -> Tensor:
    """Cross-entropy, in which each mistake weighs what it would cost the picture."""
    logits = network(scan)
    is_damaged = change > NOTICEABLE + 0.6 * detail  # on busy ground a repair would do more harm than a faint mark
    crowding = functional.interpolate(functional.avg_pool2d(is_damaged.float(), 16), scale_factor=16, mode="bilinear")
    # A lone speck has few pixels, and would be drowned by a haze of them.
    calm = 0.008 / (0.008 + detail)  # where even a faint mark shows
    weight = ((2.7 + 3 * calm) * change).clamp(max=1.3) ** 1.5 * 0.5 / (0.2 + crowding)
    missed = is_damaged * weight * functional.softplus(-logits)
    needless = ~is_damaged * (0.1 + 2 * detail) * functional.softplus(logits)
    return 10 * (missed + needless).mean()


LOSSES: dict[str, Callable[..., Tensor]] = {
    "edges": edges_loss,
    "restore": restore_loss,
    "gauge": gauge_loss,
    "bayer": bayer_loss,
    "holes": holes_loss,
    "damage": damage_loss,
}
