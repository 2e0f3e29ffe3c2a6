"""Steps: kernels bound to their arguments, and the loop that repeats them."""

import ctypes
import os
from collections.abc import Callable, Sequence
from functools import cache
from itertools import groupby
from typing import Any

import numpy as np

from eqlearn.core.arrays import Integers
from eqlearn.core.errors import SimulatorError
from eqlearn.jit.cuda.threads import Threads, ThreadStep
from eqlearn.jit.marks import KERNELS, Span, kernel
from eqlearn.jit.packing import Layout, NotCompilableError, pack

Step = Callable[[Span], None]

_INTERPRETED = os.environ.get("NUMBA_DISABLE_JIT", "0") != "0"
_Entry = ctypes.CFUNCTYPE(ctypes.c_int64)
"""With no types of arguments to convert to, a call takes half the time. An int is passed as 32 bits."""


class NativeStep:
    """A compiled kernel with its arguments. The call releases the GIL."""

    def __init__(self, function: Callable[..., None], arguments: tuple[Any, ...]) -> None:
        words = [0]
        entry = _entry(function, pack(arguments, words))
        words[0] = entry.address
        self.words = np.array(words, np.int64)
        self.address = self.words.ctypes.data
        self._call = _Entry(entry.address)
        self._pointer = ctypes.c_void_p(self.address)
        self.keep_alive: list[Any] = [arguments]

    def __call__(self, span: Span) -> None:
        start, stop, offset = span
        if not self._call(self._pointer, int(start), int(stop), int(offset)):
            raise SimulatorError("compiled code raised an exception, which is printed above")


def bind(function: Callable[..., None], *arguments: Any) -> Step:
    """The step that calls `function(span, *arguments)`: compiled if it can be, otherwise interpreted."""
    if arguments and isinstance(arguments[0], Threads):
        return ThreadStep(function, arguments[0], arguments[1:])
    if function in KERNELS and not _INTERPRETED:
        try:
            return NativeStep(function, arguments)
        except NotCompilableError:
            pass

    def interpreted(span: Span) -> None:
        with np.errstate(over="ignore"):  # The random generator wraps around on purpose.
            function(span, *arguments)

    return interpreted


def repeat(each_batch: Sequence[Step], each_window: Sequence[Step], pace: Integers) -> Step:
    """The step that plays a span of rounds, in windows of `pace[1]` cut into batches of `pace[0]`.

    It is one native call when all the steps are compiled, and a Python loop around the others if not.
    """
    steps = [*each_batch, *each_window]
    if not all(isinstance(step, NativeStep) for step in steps):
        return bind(rounds, _fused(each_batch), _fused(each_window), pace)
    return _calling(steps, rounds, _addresses(each_batch), _addresses(each_window), pace)


def invoke(step: Any, span: Span) -> None:
    """Call a step. Compiled code holds the address of its words instead, and has its own version."""
    step(span)


@kernel
def each(span: Span, steps: Sequence[Any]) -> None:
    for step in steps:
        invoke(step, span)


@kernel
def rounds(span: Span, each_batch: Sequence[Any], each_window: Sequence[Any], pace: Integers) -> None:
    batch, window = int(pace[0]), int(pace[1])
    for offset in range(span.start, span.stop, window):
        rows = min(window, span.stop - offset)
        for start in range(0, rows, batch):
            each(Span(start, min(start + batch, rows), offset), each_batch)
        each(Span(0, rows, offset), each_window)


def _fused(steps: Sequence[Step]) -> list[Step]:
    """Join neighbouring compiled steps, so that a Python loop makes one call for any number of players."""
    fused: list[Step] = []
    for native, group in groupby(steps, lambda step: isinstance(step, NativeStep)):
        members = list(group)
        fused += [_calling(members, each, _addresses(members))] if native else members
    return fused


def _addresses(steps: Sequence[Any]) -> Integers:
    return np.array([step.address for step in steps], np.int64)


def _calling(steps: Sequence[Step], function: Callable[..., None], *arguments: Any) -> Step:
    caller = NativeStep(function, arguments)
    caller.keep_alive += steps
    return caller


@cache
def _entry(function: Callable[..., None], layout: Layout) -> Any:
    from eqlearn.jit.native import compile_entry

    return compile_entry(function, layout)
