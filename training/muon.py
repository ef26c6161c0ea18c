"""Momentum orthogonalised by Newton-Schulz. Torch's own takes no filters."""

import torch
from torch import Tensor, nn

DECAY = 0.02


class Muon:
    """Filters of one shape are stacked, and share each product."""

    def __init__(self, filters: list[nn.Parameter], dtype: torch.dtype) -> None:
        self.groups = [[each for each in filters if each.shape == shape] for shape in {each.shape for each in filters}]
        self.momenta = [torch.stack([torch.zeros_like(each).flatten(1) for each in group]) for group in self.groups]
        self.dtype = dtype

    @torch.no_grad()
    def step(self, rate: Tensor) -> None:
        for group, momentum in zip(self.groups, self.momenta, strict=True):
            gradient = torch.stack([each.grad.flatten(1) for each in group])
            updates = self.orthogonal(gradient.lerp(momentum.lerp_(gradient, 0.05), 0.95))
            for weight, update in zip(group, updates, strict=True):
                # Through `data`, since another worker may be between its forward and backward passes.
                weight.data.addcmul_(update.reshape(weight.shape).add(weight.data, alpha=DECAY), rate, value=-1)

    def orthogonal(self, x: Tensor) -> Tensor:
        if x.shape[1] > x.shape[2]:
            return self.orthogonal(x.mT).mT
        x = (x / (x.norm(dim=(1, 2), keepdim=True) + 1e-12)).to(self.dtype)
        for _ in range(5):
            gram = x @ x.mT
            x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
        return x
