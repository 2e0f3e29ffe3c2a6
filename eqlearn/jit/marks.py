"""Decorators that say which code may be compiled. They only take note; `native` does the rest."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from eqlearn.core.arrays import Array

Lanes = range
"""The replicas that move in lockstep. Make `for lane in lanes` the innermost loop, and it becomes SIMD."""

MAX_LANES = 1024

KERNELS: set[Callable[..., Any]] = set()
ALLOCATING: set[Callable[..., Any]] = set()
CLASSES: set[type] = set()

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Class = TypeVar("_Class", bound=type)


class Span(NamedTuple):
    """Rows `start` to `stop` of the tape, whose row 0 is round `offset` of the current chunk."""

    start: int
    stop: int
    offset: int = 0


def kernel(function: _Function) -> _Function:
    """Let `function` be compiled. It may read and write the arrays it is given, but not allocate."""
    KERNELS.add(function)
    return function


def allocating_kernel(function: _Function) -> _Function:
    """A kernel with Numba's runtime, which it needs to call a user's function or to catch an exception."""
    ALLOCATING.add(function)
    return kernel(function)


def is_jitted(function: Any) -> bool:
    """Whether a user's function is compiled by Numba, so that a kernel can take it (but not first)."""
    return type(function).__name__ == "CPUDispatcher"


def compiled(cls: _Class) -> _Class:
    """Let kernels take this NamedTuple of arrays, numbers and other such tuples, and call its methods."""
    CLASSES.add(cls)
    return cls


def scratch(lanes: Lanes, dtype: type) -> Array:
    """An uninitialised array with an entry for each lane. A kernel may pass it on, but not return it.

    Compiled, it lies on the stack, or in a register if there is one lane.
    """
    return np.empty(lanes[-1] + 1, dtype)


class Workspace(np.ndarray[Any, Any]):
    """An array that lanes use one after another, keeping nothing in it. On a GPU, each gets its own."""


@kernel
def add_shared(array: Array, index: tuple[Any, ...], amount: float) -> None:
    """Add to an entry that other lanes add to as well. On a GPU it is atomic."""
    array[index] += amount


def no_simd() -> None:
    """Keep the enclosing loop scalar. Vectors lose if addresses are scattered, or if the loop is short."""


def methods(cls: type) -> dict[str, Callable[..., Any]]:
    members = vars(cls).items()
    return {name: member for name, member in members if inspect.isfunction(member) and name[0] != "_"}
