"""Numba's disk cache, made optional and kept to a size. Numba finds the folder, and writes atomically."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.ccallback import CFunc
from numba.core.runtime import rtsys

from eqlearn.jit.notice import compiling

MAX_FILES = 2000
"""Each version of a kernel leaves two files. Past this number the older half go."""


class QuickCache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first load its whole compiler, and SciPy with it: a third of a short run."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


class CachedFunction(CFunc):  # type: ignore[misc]
    def enable_caching(self) -> None:
        with suppress(RuntimeError):  # No folder can be written, so every process compiles.
            self._cache = QuickCache(self._pyfunc)

    def _compile_uncached(self) -> Any:
        if self._cache.cache_path is not None:
            prune(Path(self._cache.cache_path))
        with compiling():
            return super()._compile_uncached()


def prune(folder: Path) -> None:
    files = list(folder.glob("native.*.nb[ci]"))
    if len(files) > MAX_FILES:
        with suppress(OSError):  # Another process is pruning too.
            for file in sorted(files, key=lambda file: file.stat().st_mtime)[: -MAX_FILES // 2]:
                file.unlink()
