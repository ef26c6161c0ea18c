"""Write a checkpoint as the weights that the app loads, once the app's kernels are seen to agree with Torch on them."""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from bei_studio.priors.learned import networks
from training.networks import NETWORKS


def example(name: str) -> list[Tensor]:
    picture = torch.rand(1, 3 + networks.STANDING * (name == "damage"), 64, 96)
    more = {"holes": [(torch.rand(1, 1, 64, 96) < 0.2).float()], "restore": [torch.rand(1, 3)]}
    return [picture, *more.get(name, [])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=NETWORKS)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    network, inputs = NETWORKS[args.name](), example(args.name)
    network.load_state_dict(torch.load(args.checkpoint, map_location="cpu")["weights"])
    weights = {name: value.contiguous().numpy() for name, value in network.state_dict().items()}
    ours, theirs = networks.NETWORKS[args.name](weights)(*(each[0].numpy() for each in inputs)), network(*inputs)
    for got, wanted in zip(ours, theirs if isinstance(theirs, tuple) else [theirs], strict=True):
        np.testing.assert_allclose(got, wanted[0].detach(), atol=2e-3)
    np.savez(args.out, **weights)


if __name__ == "__main__":
    main()
