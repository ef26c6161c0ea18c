"""Numba's disk cache, without the third of a second that it takes to open."""

from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class KernelCache(FunctionCache):
    """Numba loads its whole compiler, and much of SciPy, before it reads a cached kernel. Running one takes only
    the runtime; on a miss, the compiler loads itself."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)
