"""Train one network for a given time. Run the same command again to resume it."""

import argparse
import os
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader, IterableDataset

from training.examples import EXAMPLES, Example, Pictures, split
from training.losses import LOSSES
from training.muon import Muon
from training.networks import NETWORKS

CHECKPOINT_SECONDS = 120
WARM_UP_STEPS = 100
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
HAS_BFLOAT16 = DEVICE == "cuda" or torch.cpu._is_avx512_bf16_supported()  # without it, a CPU is far slower at them


class Stream(IterableDataset[Example]):
    def __init__(self, name: str, paths: list[Path], marks: list[Path]) -> None:
        self.name, self.paths, self.marks = name, paths, marks

    def __iter__(self) -> Iterator[Example]:
        pictures = Pictures(self.paths, np.random.default_rng(torch.initial_seed()), self.marks)
        while True:
            yield EXAMPLES[self.name](pictures)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=NETWORKS)
    parser.add_argument("pictures", type=Path, help="a folder of sharp photographs")
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("--minutes", type=float, required=True, help="the rate falls to zero over this time")
    parser.add_argument("--start-from", type=Path, help="exported weights to fine-tune")
    parser.add_argument("--marks", type=Path, nargs="+", default=[], help="for damage: columns of 200×200 opacity maps")
    parser.add_argument("--batch", type=int, default=16)
    parser.add_argument("--rate", type=float, default=0.003)
    parser.add_argument("--workers", type=int, default=1 if DEVICE == "cuda" else os.cpu_count())
    parser.add_argument("--loaders", type=int, default=0, help="processes that make examples; a GPU needs several")
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def save(network: nn.Module, seconds: float, path: Path) -> None:
    partial = path.with_suffix(".partial")
    weights = {name: value.clone() for name, value in network.state_dict().items()}
    torch.save({"weights": weights, "seconds": seconds}, partial)
    partial.replace(path)


def work(rank: int, network: nn.Module, args: argparse.Namespace, began: float, seed: int) -> None:
    """One single-threaded worker. All update the same weights with no locks, which beats threads on a CPU."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed + rank)
    inner = [p for name, p in network.named_parameters() if p.ndim == 4 and "body." in name]
    outer = [p for p in network.parameters() if all(p is not q for q in inner)]
    muon = Muon(inner, torch.bfloat16 if HAS_BFLOAT16 else torch.float32)
    adam = torch.optim.Adam(outer, betas=(0.9, 0.99), fused=True)
    batches = DataLoader(Stream(args.name, split(args.pictures)[0], args.marks), args.batch, num_workers=args.loaders)
    reported, losses = time.time(), []
    for step, (picture, *rest) in enumerate(batches, 1):
        remaining = 1 - (time.time() - began) / (60 * args.minutes)
        if remaining <= 0:
            break
        picture = picture.to(DEVICE, memory_format=torch.channels_last)
        with torch.autocast(DEVICE, torch.bfloat16, enabled=HAS_BFLOAT16):
            loss = LOSSES[args.name](network, picture, *(part.to(DEVICE) for part in rest))
        if not loss.isfinite():
            continue
        loss.backward()
        rate = args.rate * remaining * min(1, step / WARM_UP_STEPS)
        adam.param_groups[0]["lr"] = 0.4 * rate
        adam.step()
        muon.step(rate)
        network.zero_grad()
        losses.append(loss.item())
        if time.time() > reported + CHECKPOINT_SECONDS:
            print(f"{1 - remaining:.0%} worker {rank} step {step} loss {np.mean(losses):.5f}", flush=True)
            reported, losses = time.time(), []
            if rank == 0:
                save(network, reported - began, args.checkpoint)


def main() -> None:
    args = arguments()
    torch.manual_seed(args.seed)
    network, seconds = NETWORKS[args.name](), 0.0
    if args.checkpoint.exists():
        saved = torch.load(args.checkpoint, map_location="cpu")
        network.load_state_dict(saved["weights"])
        seconds = saved["seconds"]
    elif args.start_from:
        network.load_state_dict({name: torch.from_numpy(value) for name, value in np.load(args.start_from).items()})
    network.to(DEVICE, memory_format=torch.channels_last).share_memory()
    seed = 1000 * (args.seed + int(seconds))  # a resumed run sees new examples
    torch.multiprocessing.spawn(work, (network, args, time.time() - seconds, seed), args.workers)
    save(network, 60 * args.minutes, args.checkpoint)


if __name__ == "__main__":
    main()
