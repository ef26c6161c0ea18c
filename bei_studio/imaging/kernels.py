"""What every Numba kernel shares: compiler options, threads and a fast erf."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, cast

import numba
import numpy as np
from numpy import float32

from bei_studio.imaging.kernel_cache import hasten

CORES = int(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
# No reassociation: it could round a flat picture unevenly.
OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "nnan", "ninf", "nsz", "afn"},
}
ZERO, HALF, ONE = np.array([0, 0.5, 1], float32)
ERF_LIMIT = float32(2.9)
ERF_TERMS = tuple(
    np.array(
        [
            -4.96164034e-7,
            1.98772832e-5,
            -3.46953457e-4,
            3.51322419e-3,
            -0.0233053081,
            0.108717144,
            -0.373929977,
            1.12803376,
        ],
        float32,
    )
)

# Freeing one large block makes glibc keep smaller ones for reuse. Mapping them anew doubles a solver's time.
np.empty(30 << 20, np.uint8)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, and keep the result on disk. Kernels are serial: `in_parallel` spreads them."""
    compiled = numba.njit(**OPTIONS)(function)
    with suppress(RuntimeError):  # no folder is writable, so every run compiles
        compiled.enable_caching()
        hasten(compiled)
    return cast(Function, compiled)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A part of a kernel that has to vectorise with its caller's loop."""
    return cast(Function, numba.njit(inline="always", **OPTIONS)(function))


def part[Function: Callable[..., Any]](function: Function) -> Function:
    """A part of a kernel that LLVM inlines, which compiles far sooner than Numba's own inlining."""
    options: dict[str, Any] = OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


def in_parallel[Item, Result](job: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result]:
    """`map` on all cores. It works only a little ahead of its reader, so closing it cancels the rest."""
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(CORES) as pool:
        try:
            for item in items:
                pending.append(pool.submit(job, item))
                if len(pending) >= 2 * CORES:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


@inlined
def clamp(value: float32, low: float32, high: float32) -> float32:
    return min(max(value, low), high)


def for_each[Item](job: Callable[[Item], object], items: Iterable[Item], is_small: bool = False) -> None:
    """Work that `is_small` is done sooner than threads are started for it."""
    deque(map(job, items) if is_small else in_parallel(job, items), maxlen=0)


def finish[Result](steps: Iterable[Result]) -> Result:
    """Run a generator of progress to its end, and return the last thing it yields."""
    return deque(steps, maxlen=1).pop()


@inlined
def erf(x: float32) -> float32:
    """A minimax odd polynomial, within 1e-4 everywhere. Unlike math.erf it vectorises."""
    x = clamp(x, -ERF_LIMIT, ERF_LIMIT)
    s, (a, b, c, d, e, f, g, h) = x * x, ERF_TERMS
    return x * (h + s * (g + s * (f + s * (e + s * (d + s * (c + s * (b + s * a)))))))
