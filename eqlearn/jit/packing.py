"""A kernel's arguments as a row of 64-bit words, and the layout that says how to read them back.

Packing once makes every later call cost nanoseconds, and lets one compiled loop call kernels of any types.
"""

import ctypes
import struct
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from eqlearn.core.arrays import Array
from eqlearn.jit.marks import CLASSES, MAX_LANES, Workspace, is_jitted


class NotCompilableError(Exception):
    """An argument is a Python object, so its kernel has to be interpreted."""


class Layout(NamedTuple):
    """The type of a packed value."""

    kind: type
    parts: tuple[Any, ...] = ()
    """What else tells types apart: members' layouts, dtype and rank, having one lane, or the function."""

    def classes(self) -> set[type]:
        if not issubclass(self.kind, tuple):
            return {self.kind} if any(map(is_jitted, self.parts)) else set()
        return ({self.kind} & CLASSES).union(*(part.classes() for part in self.parts))


_INTEGER = Layout(int)


@cache
def _array_layout(dtype: np.dtype[Any], rank: int, one_lane: bool, is_workspace: bool) -> Layout:
    return Layout(Workspace if is_workspace else np.ndarray, (dtype.str, rank, one_lane))


def pack(
    value: Any, words: list[int], locate: Callable[[Array], int] = lambda array: array.ctypes.data
) -> Layout:
    """Append `value` to `words`. An array is packed as its address and shape, so it must outlive them."""
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous:
            raise TypeError("a kernel takes only C-contiguous arrays")
        words += (locate(value), *value.shape)
        one_lane = value.ndim > 1 and value.shape[-1] == 1
        return _array_layout(value.dtype, value.ndim, one_lane, isinstance(value, Workspace))
    if type(value) is tuple or type(value) in CLASSES:
        return Layout(type(value), tuple([pack(item, words, locate) for item in value]))
    if isinstance(value, range):
        if value != range(min(len(value), MAX_LANES)):
            raise TypeError(f"a kernel takes lanes from 0, and at most {MAX_LANES} of them")
        words.append(len(value))
        return Layout(range, (len(value) == 1,))
    if isinstance(value, int | np.integer | np.bool_):
        words.append(int(value))
        return _INTEGER
    if isinstance(value, float):
        words += struct.unpack("q", struct.pack("d", value))
        return Layout(float)
    if isinstance(value, np.random.Generator):
        source = value.bit_generator.ctypes
        pointers = source.state, source.next_uint64, source.next_uint32, source.next_double
        words += (ctypes.cast(pointer, ctypes.c_void_p).value or 0 for pointer in pointers)
        return Layout(np.random.Generator)
    if is_jitted(value):
        return Layout(type(value), (value,))
    if value is None:
        return Layout(type(None))
    raise NotCompilableError
