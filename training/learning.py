"""Steps of learning: one for each batch on a CPU, and on a GPU several, from a pool of recent examples."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import torch
from torch import Tensor, nn

from training.losses import LOSSES
from training.muon import Muon

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
HAS_BFLOAT16 = DEVICE == "cuda" or torch.cpu._is_avx512_bf16_supported()  # without it, a CPU is far slower at them
POOL_BATCHES = 200
Batches = Iterable[Sequence[Tensor]]


class Learner:
    """Set `rate` in place, since a recorded step reads it there."""

    def __init__(self, name: str, network: nn.Module) -> None:
        self.network, self.rate = network, torch.zeros((), device=DEVICE)
        self.loss = torch.compile(LOSSES[name], disable=DEVICE == "cpu")
        inner = [p for key, p in network.named_parameters() if p.ndim == 4 and "body." in key]
        outer = [p for p in network.parameters() if all(p is not q for q in inner)]
        self.muon = Muon(inner, torch.bfloat16 if HAS_BFLOAT16 else torch.float32)
        self.adam = torch.optim.Adam(outer, self.rate.clone(), (0.9, 0.99), fused=True, capturable=DEVICE == "cuda")

    def step(self, picture: Tensor, *rest: Tensor) -> Tensor:
        self.network.zero_grad()
        with torch.autocast(DEVICE, torch.bfloat16, enabled=HAS_BFLOAT16, cache_enabled=False):
            loss = self.loss(self.network, picture.contiguous(memory_format=torch.channels_last), *rest)
        loss.backward()
        for weight in self.network.parameters():
            weight.grad.nan_to_num_(0, 0, 0)
        self.adam.param_groups[0]["lr"].copy_(0.4 * self.rate)
        self.adam.step()
        self.muon.step(self.rate)
        return loss.detach()

    def losses(self, batches: Batches, reuse: int) -> Iterator[Tensor]:
        return self.replayed(iter(batches), reuse) if DEVICE == "cuda" else (self.step(*batch) for batch in batches)

    def replayed(self, batches: Iterator[Sequence[Tensor]], reuse: int) -> Iterator[Tensor]:
        """A GPU learns far faster than examples are made, or than Python launches its kernels."""
        torch.backends.cudnn.benchmark, torch.backends.cudnn.allow_tf32 = True, False  # TF32 would round the pixels
        first = [[part.cuda() for part in batch] for batch in itertools.islice(batches, POOL_BATCHES)]
        size, pool = len(first[0][0]), [torch.cat(parts) for parts in zip(*first, strict=True)]
        del first

        def step() -> Tensor:
            chosen = torch.randint(len(pool[0]), (size,), device=DEVICE)
            return self.step(*(part[chosen] for part in pool))

        graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            for _ in range(3):  # compiling and tuning cannot be recorded
                step()
        with torch.cuda.graph(graph, stream=side):
            loss = step()
        for slot, batch in zip(itertools.cycle(range(POOL_BATCHES)), batches):
            for kept, part in zip(pool, batch, strict=True):
                kept[slot * size :][:size] = part
            for _ in range(reuse):
                graph.replay()
                yield loss
