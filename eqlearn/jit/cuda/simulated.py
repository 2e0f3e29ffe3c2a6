"""The counterpart of `lowering` for Numba's CUDA simulator, where a thread is a thread of Python's."""

import ctypes
import math
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import numpy as np
from numba import cuda

from eqlearn.jit.marks import Workspace
from eqlearn.jit.marks import scratch as scratch
from eqlearn.jit.packing import Layout


def device(function: Callable[..., Any]) -> Any:
    return function


def kernel(function: Callable[..., None]) -> Any:
    return cuda.jit(function)


def address(array: Any) -> int:
    return int(array.ctypes.data)


def launch(function: Any, groups: int, width: int, *arguments: int) -> None:
    function[groups, width](*arguments)


def teach_method(method: Callable[..., Any], twin: Any) -> None:
    """Python finds methods by itself."""


def stay_apart() -> None:
    """Python inlines nothing."""


def first_word(address: int) -> int:
    return ctypes.c_int64.from_address(int(address)).value


def unpacker(layout: Layout) -> Any:
    def unpack(address: int, lane: int) -> Any:
        np.seterr(over="ignore")  # For this thread alone. The random generator wraps around on purpose.
        return _read(layout, map(first_word, count(int(address) + 8, 8)), int(lane))

    return unpack


def _read(layout: Layout, words: Iterator[int], lane: int) -> Any:
    if issubclass(layout.kind, tuple):
        return tuple.__new__(layout.kind, [_read(part, words, lane) for part in layout.parts])
    if issubclass(layout.kind, np.ndarray):
        dtype, rank, _ = layout.parts
        start, *shape = (next(words) for _ in range(rank + 1))
        size = math.prod(shape) * np.dtype(dtype).itemsize
        start += lane * size if layout.kind is Workspace else 0
        return np.ndarray(shape, dtype, (ctypes.c_char * size).from_address(start))
    if layout.kind is type(None):
        return None
    return float(np.int64(next(words)).view(np.float64)) if layout.kind is float else next(words)
