"""Train one network for a given time. Run the same command again to resume it."""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, IterableDataset

from training.examples import EXAMPLES, Example, Pictures, split
from training.losses import LOSSES
from training.networks import NETWORKS

CHECKPOINT_SECONDS = 120
WARM_UP_STEPS = 100


class Stream(IterableDataset[Example]):
    def __init__(self, name: str, paths: list[Path]) -> None:
        self.name, self.paths = name, paths

    def __iter__(self) -> Iterator[Example]:
        pictures = Pictures(self.paths, np.random.default_rng(torch.initial_seed()))
        while True:
            yield EXAMPLES[self.name](pictures)


class Muon(torch.optim.Optimizer):
    """Momentum orthogonalised by Newton-Schulz. Torch's own takes no filters, and needs fast bfloat16."""

    def __init__(self, filters: list[nn.Parameter], rate: float) -> None:
        super().__init__(filters, {"lr": rate})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            x = weight.grad.lerp(momentum.lerp_(weight.grad, 0.05), 0.95).flatten(1)
            x = x / (x.norm() + 1e-12)
            for _ in range(5):
                gram = x @ x.T
                x = 3.4445 * x + (-4.775 * gram + 2.0315 * gram @ gram) @ x
            weight.mul_(1 - 0.02 * group["lr"]).sub_(x.view(weight.shape), alpha=group["lr"])


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=NETWORKS)
    parser.add_argument("pictures", type=Path, help="a folder of sharp photographs")
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("--minutes", type=float, required=True, help="the rate falls to zero over this time")
    parser.add_argument("--start-from", type=Path, help="weights to fine-tune")
    parser.add_argument("--batch", type=int, default=16)
    parser.add_argument("--rate", type=float, default=0.003)
    parser.add_argument("--loaders", type=int, default=0, help="processes that make examples; a GPU needs several")
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def main() -> None:
    args = arguments()
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(args.seed)
    torch.set_flush_denormal(True)
    network = NETWORKS[args.name]().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    inner = [p for name, p in network.named_parameters() if p.ndim == 4 and ".body." in name]
    outer = [p for p in network.parameters() if all(p is not q for q in inner)]
    optimisers = Muon(inner, args.rate), torch.optim.Adam(outer, betas=(0.9, 0.99), fused=True)
    steps, seconds = 0, 0.0
    if args.checkpoint.exists():
        saved = torch.load(args.checkpoint, map_location=device)
        network.load_state_dict(saved["weights"])
        steps, seconds = saved["steps"], saved["seconds"]
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
    elif args.start_from:
        network.load_state_dict(torch.load(args.start_from, map_location=device))
    torch.manual_seed(args.seed + steps)  # a resumed run sees new examples

    batches = DataLoader(Stream(args.name, split(args.pictures)[0]), args.batch, num_workers=args.loaders)
    began = time.monotonic() - seconds
    saved_at = seconds
    losses: list[Tensor] = []
    for batch in batches:
        steps = steps + 1
        seconds = time.monotonic() - began
        remaining = max(0, 1 - seconds / (60 * args.minutes))
        with torch.autocast(device, torch.bfloat16, enabled=device == "cuda"):
            loss = LOSSES[args.name](network, *(part.to(device) for part in batch))
        loss.backward()
        for optimiser, share in zip(optimisers, (1, 0.3), strict=True):
            optimiser.param_groups[0]["lr"] = share * args.rate * remaining * min(1, steps / WARM_UP_STEPS)
            optimiser.step()
        network.zero_grad()
        losses.append(loss.detach())
        if seconds > saved_at + CHECKPOINT_SECONDS or not remaining:
            states = [optimiser.state_dict() for optimiser in optimisers]
            partial = args.checkpoint.with_suffix(".partial")
            torch.save(
                {"weights": network.state_dict(), "optimisers": states, "steps": steps, "seconds": seconds}, partial
            )
            partial.replace(args.checkpoint)
            print(f"{1 - remaining:.0%} step {steps} loss {torch.stack(losses).mean():.5f}", flush=True)
            saved_at, losses = seconds, []
        if not remaining:
            break


if __name__ == "__main__":
    main()
