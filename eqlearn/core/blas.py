"""Keeping BLAS to one thread where its work comes in small pieces."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_first_caller = threading.Lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """After each call, BLAS threads spin on cores that are needed next, and NumPy's and SciPy's compete.

    The limit holds for the whole process, so only the first of several callers sets and restores it.
    """
    if not _first_caller.acquire(blocking=False):
        yield
        return
    before = {}
    try:
        before = {library: library.num_threads for library in _libraries("scipy.linalg" in sys.modules)}
        for library in before:
            library.set_num_threads(1)
        yield
    finally:
        for library, threads in before.items():
            library.set_num_threads(threads)
        _first_caller.release()


@cache
def _libraries(scipy_loaded: bool) -> Any:
    """Those that are loaded. Finding them is slow, and only SciPy adds one that eqlearn uses."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers
