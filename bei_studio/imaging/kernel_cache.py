"""Numba's disk cache, without the third of a second that it takes to open."""

from contextlib import suppress
from typing import Any


def hasten(compiled: Any) -> None:
    """Numba loads its whole compiler, and much of SciPy, before it reads a cached kernel. Running one takes only the
    runtime; on a miss, the compiler loads itself. This leans on internals, so if they change it steps aside."""
    with suppress(AttributeError):
        cache = compiled._cache
        usual = cache.load_overload

        def load(signature: Any, context: Any) -> Any:
            try:
                from numba.core.runtime import rtsys

                rtsys.initialize(context)
                return cache._load_overload(signature, context)
            except Exception:
                return usual(signature, context)

        cache.load_overload = load
