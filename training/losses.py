"""What each network is asked to get right. All of it is fidelity: nothing rewards invented texture."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.networks import EDGES

DECIMATION_BLUR = 1 / 3


def error(difference: Tensor, counted: Tensor | float = 1.0) -> Tensor:
    """Each example's RMSE plus a little L1, which keeps flat areas clean. `counted` is the share that can differ."""
    difference = difference.flatten(1)
    return (((difference**2).mean(1) / counted + 1e-6).sqrt() + 0.15 * difference.abs().mean(1) / counted).mean()


def facet_value(colour: Tensor, geometry: Tensor, x: Tensor, y: Tensor, blur: Tensor) -> Tensor:
    value = colour[:, :3]
    for k in range(EDGES):
        gx, gy, offset = (geometry[:, 3 * k + i, None] for i in range(3))
        narrowing = torch.rsqrt(2 + 2 * blur**2 * (gx * gx + gy * gy))
        value = value + colour[:, 3 + 3 * k : 6 + 3 * k] * torch.erf((gx * x + gy * y + offset) * narrowing)
    return value


def edges_loss(network: nn.Module, picture: Tensor, target: Tensor, u: Tensor, v: Tensor, scale: Tensor) -> Tensor:
    """The error of the scene, recaptured at the places (u, v) of each cell."""
    colour, geometry = network(picture)
    colour = torch.cat([colour[:, :3] + picture, colour[:, 3:]], 1)
    colour, geometry = (planes.contiguous()[:, :, None, None] for planes in (colour, geometry))
    cells, difference = picture.shape[-1] - 1, -target
    for j in (0, 1):
        for i in (0, 1):
            near = (..., slice(j, j + cells), slice(i, i + cells))
            weight = (u if i else 1 - u) * (v if j else 1 - v)
            value = facet_value(colour[near], geometry[near], u - i, v - j, DECIMATION_BLUR / scale)
            difference = difference + weight * value
    return error(difference)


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


LOSSES: dict[str, Callable[..., Tensor]] = {"edges": edges_loss, "bayer": bayer_loss, "holes": holes_loss}
