"""Memory for the networks' features."""

import math
import weakref
from collections import deque
from contextlib import suppress

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.vectors import LANES

LARGE = 6 << 20  # floats; the allocator keeps smaller blocks for reuse by itself
SPARE: deque[ndarray] = deque(maxlen=4)


def aligned(*shape: int) -> ndarray:
    """Empty, and such that no vector straddles two lines of the cache."""
    count = math.prod(shape)
    room = recycled(count + LANES) if count > LARGE else np.empty(count + LANES, float32)
    return room[-room.ctypes.data // 4 % LANES :][:count].reshape(shape)


def recycled(count: int) -> ndarray:
    """At least so many floats, which come back once no view of them is left. Having the system map them anew for each
    tile takes up to a fifth of the time."""
    block = np.empty(0, float32)
    with suppress(IndexError):
        while len(block) < count:
            block = SPARE.pop()
    block = block if len(block) >= count else np.empty(count, float32)
    lent = np.frombuffer(block.data, float32)  # so that views hold on to this, and not to the block
    weakref.finalize(lent, SPARE.append, block)
    return lent
