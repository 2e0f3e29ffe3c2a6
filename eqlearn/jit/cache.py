"""Numba's disk cache, made optional, checked and kept small. Numba finds the folder and writes atomically."""

import hashlib
import pickle
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.ccallback import CFunc
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from eqlearn.jit.notice import compiling

MAX_FILES = 2000
"""Each version of a kernel leaves two files. Past this number the older half go."""


@cache
def machine() -> tuple[str, ...]:
    """What machine code depends on: the compiler, the platform, the CPU and its features.

    It belongs in a file's name. Two kinds of CPU that share a home folder would race for one index.
    """
    return numba.__version__, *cpu_target.target_context.codegen().magic_tuple()


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """A damaged file counts as absent, so the kernel is compiled and the file written anew."""

    def _load_index(self) -> Any:
        try:
            return dict(super()._load_index())
        except Exception:  # A damaged pickle raises errors of a dozen unrelated types.
            return {}

    def _save_data(self, name: str, data: Any) -> None:
        content = self._dump(data)
        super()._save_data(name, (hashlib.sha256(content).digest(), content))

    def _load_data(self, name: str) -> Any:
        digest, content = super()._load_data(name)
        return pickle.loads(content) if hashlib.sha256(content).digest() == digest else None


class QuickCache(FunctionCache):  # type: ignore[misc]
    """Whatever is wrong with the disk costs only the time to compile."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first load its whole compiler, and SciPy with it: a third of a short run."""
        rtsys.initialize(context)
        with suppress(Exception):
            return self._load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError, ValueError):  # The disk is full or read-only, or the index names no file.
            self._save_overload(signature, compiled)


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
