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
from training.learning import DEVICE, Learner
from training.networks import NETWORKS

CHECKPOINT_SECONDS = 60
WARM_UP_STEPS = 100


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
    parser.add_argument("--reuse", type=int, default=6, help="steps that a GPU takes for each new batch")
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def save(network: nn.Module, seconds: float, path: Path) -> None:
    partial = path.with_suffix(".partial")
    weights = {name: value.clone() for name, value in network.state_dict().items()}
    torch.save({"weights": weights, "seconds": seconds}, partial)
    partial.replace(path)


def work(rank: int, network: nn.Module, args: argparse.Namespace, seconds: float) -> None:
    """One single-threaded worker. All update the same weights with no locks, which beats threads on a CPU."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(1000 * (args.seed + int(seconds)) + rank)  # a resumed run sees new examples
    learner = Learner(args.name, network)
    batches = DataLoader(Stream(args.name, split(args.pictures)[0], args.marks), args.batch, num_workers=args.loaders)
    losses = learner.losses(batches, args.reuse)
    next(losses)  # the clock starts once all is loaded and compiled
    began, reported, recent = time.time() - seconds, time.time(), []
    for step, loss in enumerate(losses, 1):
        remaining = 1 - (time.time() - began) / (60 * args.minutes)
        if remaining <= 0:
            break
        learner.rate.fill_(args.rate * remaining * min(1, step / WARM_UP_STEPS))
        recent.append(loss.clone())
        if time.time() > reported + CHECKPOINT_SECONDS:
            print(f"{1 - remaining:.0%} worker {rank} step {step} loss {torch.stack(recent).nanmean():.5f}", flush=True)
            reported, recent = time.time(), []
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
    if args.workers == 1:
        work(0, network, args, seconds)
    else:
        torch.multiprocessing.spawn(work, (network, args, seconds), args.workers)
    save(network, 60 * args.minutes, args.checkpoint)


if __name__ == "__main__":
    main()
