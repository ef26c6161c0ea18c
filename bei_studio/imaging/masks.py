"""A mask as a frozen value. One made from another shares its unchanged blocks, so a history of them stays small."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, reduce

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from bei_studio.imaging.boxes import Box, Size
from bei_studio.imaging.pixels import extent

SIDE = 256


@dataclass(frozen=True)
class Mask:
    shape: tuple[int, ...]  # (H, W), or (H, W, C) for one that differs by channel
    blocks: frozenset[tuple[Box, bytes]] = field(default=frozenset(), repr=False)  # packed bits; none is all false

    @classmethod
    def of(cls, array: ArrayLike) -> Mask:
        bits = np.asarray(array).astype(bool, copy=False)
        if bits.ndim not in (2, 3):
            raise ValueError(f"A mask must have the shape (height, width) or the picture's, not {bits.shape}.")
        bits = bits[..., 0] if bits.shape[2:] == (1,) else bits
        empty = cls(bits.shape)
        return empty.painted(empty.box, bits)

    def __bool__(self) -> bool:
        return bool(self.blocks)

    def __or__(self, other: Mask) -> Mask:
        return self._combined(other, np.bitwise_or)

    def __and__(self, other: Mask) -> Mask:
        return self._combined(other, np.bitwise_and)

    def __sub__(self, other: Mask) -> Mask:
        return self._combined(other, lambda mine, theirs: mine & ~theirs)

    @property
    def box(self) -> Box:
        return Box(0, 0, self.shape[1], self.shape[0])

    @cached_property
    def extent(self) -> Box:
        """The smallest box around all that is masked."""
        boxes = [
            extent(np.atleast_3d(self._unpacked(block, bits)).max(2)).moved(block.left, block.top)
            for block, bits in self.blocks
        ]
        return reduce(Box.joined, boxes) if boxes else Box(0, 0, 0, 0)

    @cached_property
    def places(self) -> tuple[ndarray, ...]:
        """An index to all that is masked, for a mask that is not empty."""
        found = []
        for block, bits in sorted(self.blocks):
            own = self._unpacked(block, bits)
            rows, columns, *channels = np.unravel_index(np.flatnonzero(own), own.shape)
            found.append(np.array([rows + block.top, columns + block.left, *channels], np.int32))
        return tuple(np.concatenate(found, 1))

    def require_size(self, size: Size) -> None:
        if self.box.size != size:
            raise ValueError(f"The mask is {self.shape[1]}×{self.shape[0]} but the picture is {size[0]}×{size[1]}.")

    def cut(self, box: Box | None = None) -> ndarray:
        """The part `box`, or all of it, as an array."""
        box = box or self.box
        out = np.zeros((*box.size[::-1], *self.shape[2:]), bool)
        for block, bits in self.blocks:
            if (part := block.clipped(box)).area:
                out[part.within(box).slices] = self._unpacked(block, bits)[part.within(block).slices]
        return out

    def painted(self, box: Box, bits: ndarray) -> Mask:
        """This mask with `bits` in `box`."""
        blocks = dict(self.blocks)
        for block in self.box.tiles((SIDE, SIDE), box):
            part = block.clipped(box)
            new = bits[part.within(box).slices]
            if part != block:
                whole = self._unpacked(block, blocks.get(block, b"\0"))
                whole[part.within(block).slices] = new
                new = whole
            blocks.pop(block, None)
            if new.any():
                blocks[block] = np.packbits(new).tobytes()
        return Mask(self.shape, frozenset(blocks.items()))

    def _combined(self, other: Mask, combine: Callable[[ndarray, ndarray], ndarray]) -> Mask:
        both, blocks = (dict(self.blocks), dict(other.blocks)), set()
        for block in both[0].keys() | both[1].keys():
            bits = combine(*(np.frombuffer(each.get(block, b"\0"), np.uint8) for each in both))
            if bits.any():
                same = (each[block] for each in both if each.get(block) == bits.tobytes())  # to share its memory
                blocks.add((block, next(same, bits.tobytes())))
        return Mask(self.shape, frozenset(blocks))

    def _unpacked(self, block: Box, bits: bytes) -> ndarray:
        shape = *block.size[::-1], *self.shape[2:]
        return np.unpackbits(np.frombuffer(bits, np.uint8), count=math.prod(shape)).view(bool).reshape(shape)
