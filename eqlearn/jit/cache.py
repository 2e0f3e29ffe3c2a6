"""Numba's disk cache, made optional and kept to a size. Numba finds the folder, and writes atomically."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.ccallback import CFunc

from eqlearn.jit.notice import compiling

MAX_FILES = 2000
"""Each version of a kernel leaves two files. Past this number the older half go."""


class CachedFunction(CFunc):  # type: ignore[misc]
    def enable_caching(self) -> None:
        with suppress(RuntimeError):  # No folder can be written, so every process compiles.
            super().enable_caching()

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
