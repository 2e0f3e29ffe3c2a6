"""Names for array types, and the helpers that several layers share."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Seed = int | np.random.Generator | np.random.SeedSequence | None

_CACHE_LINE = 64
_ENTRIES_AT_ONCE = 2**20
_AnyArray = TypeVar("_AnyArray", bound=Array)


def frozen(array: _AnyArray) -> _AnyArray:
    """Make `array` read-only, so that a checked input or a result stays as it was."""
    array.flags.writeable = False
    return array


def offsets(sizes: Sequence[int] | Integers) -> Integers:
    """Where each of `sizes` starts when they lie end to end, and then where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> Array:
    """Zeros that start on a cache line, so that no vector of lanes straddles two."""
    size, width = math.prod(shape), np.dtype(dtype).itemsize
    padded = np.zeros(size + _CACHE_LINE // width, dtype)
    return padded[-padded.ctypes.data % _CACHE_LINE // width :][:size].reshape(shape)


def lengthened(array: Array, length: int) -> Array:
    """A copy of `array` with zeros appended along the first axis, up to `length`."""
    longer = aligned_zeros((length, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


def row_slices(count: int, width: int) -> Iterator[slice]:
    """Slices of `count` rows, few enough at a time that rows of `width` entries take little memory."""
    step = _ENTRIES_AT_ONCE // max(width, 1) + 1
    return (slice(first, min(first + step, count)) for first in range(0, count, step))


def brief(values: Array) -> str:
    """One short line for a `repr`."""
    shown = [f"{value:.4g}" for value in values.ravel()[:8]]
    return f"[{', '.join(shown)}{', ...' if values.size > len(shown) else ''}]"


def generator_in(state: dict[str, Any]) -> np.random.Generator:
    """A generator with this `bit_generator.state`."""
    kinds = np.random.PCG64, np.random.PCG64DXSM, np.random.SFC64, np.random.Philox, np.random.MT19937
    bits: Any = {kind.__name__: kind for kind in kinds}[state["bit_generator"]](0)
    bits.state = state
    return np.random.Generator(bits)


def even_groups(rows: Array, most: int) -> list[Array]:
    """Split `rows` evenly into groups of up to `most`: arrays [group, row, ...] of one or two sizes."""
    groups = -(-len(rows) // most)
    size, larger = divmod(len(rows), max(groups, 1))
    parts = (rows[: larger * (size + 1)], size + 1), (rows[larger * (size + 1) :], size)
    return [part.reshape(-1, length, *rows.shape[1:]) for part, length in parts if len(part)]
