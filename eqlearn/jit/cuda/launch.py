"""Any number of steps as one CUDA kernel. Lanes are independent, so no thread ever waits for another.

As on the CPU, a step is the address of its packed arguments. Their first word says which kind of step it is,
so a thousand players cost no more code, and no more launches, than two.
"""

import inspect
from collections.abc import Callable, Sequence
from functools import cache
from types import FunctionType
from typing import Any

import numpy as np

from eqlearn.core.arrays import Array, Integers
from eqlearn.jit.cuda.backend import cuda, target
from eqlearn.jit.cuda.rewriting import rewritten
from eqlearn.jit.cuda.threads import Threads, ThreadStep
from eqlearn.jit.marks import CLASSES, KERNELS, Span, add_shared, methods, no_simd, scratch
from eqlearn.jit.packing import Layout, pack
from eqlearn.jit.steps import invoke

_THREADS_PER_GROUP = 64

Kind = tuple[Callable[..., None], Layout]


class Launch:
    """The step that calls `driver(span, *lists of steps, *arguments)` in every thread."""

    def __init__(
        self,
        threads: Threads,
        driver: Callable[..., None],
        lists: Sequence[Sequence[ThreadStep]],
        *arguments: Any,
    ) -> None:
        self._lanes, locate = len(threads), threads.mirror.address
        kinds: dict[Kind, int] = {}
        words: list[int] = []
        starts: list[list[int]] = [[] for _ in lists]
        for positions, steps in zip(starts, lists, strict=True):
            for step in steps:
                positions.append(len(words))
                words.append(0)
                kind = step.function, pack(step.arguments, words, locate)
                words[positions[-1]] = kinds.setdefault(kind, len(kinds))
        first = locate(np.array(words, np.int64))
        addresses: list[Integers] = [first + 8 * np.array(positions, np.int64) for positions in starts]
        words = [0]
        layout = pack((*addresses, *arguments), words, locate)
        self._address = locate(np.array(words, np.int64))
        self._kernel = _kernel(driver, layout, tuple(kinds))

    def __call__(self, span: Span) -> None:
        width = min(self._lanes, _THREADS_PER_GROUP)
        target.launch(self._kernel, -(-self._lanes // width), width, self._address, self._lanes, *span)
        cuda.synchronize()


@cache
def _kernel(driver: Callable[..., None], layout: Layout, kinds: tuple[Kind, ...]) -> Any:
    for cls in CLASSES:
        for method in methods(cls).values():
            target.teach_method(method, _on_device(method))
    dispatch = target.device(lambda address, span: None)
    for number, kind in enumerate(kinds):
        dispatch = _case(number, *kind, otherwise=dispatch)
    run, unpack = _on_device(driver, dispatch), target.unpacker(layout)

    def play(address: int, lanes: int, start: int, stop: int, offset: int) -> None:
        if cuda.grid(1) < lanes:
            run(Span(start, stop, offset), *unpack(address, np.uint32(0)))

    return target.kernel(play)


def _case(number: int, function: Callable[..., None], layout: Layout, otherwise: Any) -> Any:
    run, first_word = _step(function, layout), target.first_word

    def dispatch(address: int, span: Span) -> None:
        if first_word(address) == number:
            run(address, span)
        else:
            otherwise(address, span)

    return target.device(dispatch)


@cache
def _step(function: Callable[..., None], layout: Layout) -> Any:
    run, unpack, stay_apart = _on_device(function), target.unpacker(layout), target.stay_apart

    def step(address: int, span: Span) -> None:
        stay_apart()
        lane = np.uint32(cuda.grid(1))
        run(span, (lane,), *unpack(address, lane))

    return target.device(step)


def _add_atomically(array: Array, index: tuple[int, ...], amount: float) -> None:
    cuda.atomic.add(array, index, amount)


_REPLACEMENTS: dict[Any, Any] = {
    add_shared: target.device(_add_atomically),
    no_simd: target.device(lambda: None),
    scratch: target.scratch,
}


@cache
def _on_device(function: Any, dispatch: Any = None) -> Any:
    """A device function with the code of `function`, in which each name stands for the GPU's version."""
    names, replacements = dict(function.__globals__), {**_REPLACEMENTS, invoke: dispatch}
    for name in function.__code__.co_names:
        if inspect.isfunction(value := names.get(name)):
            if value in replacements:
                names[name] = replacements[value]
            elif value in KERNELS:
                names[name] = _on_device(value, dispatch)
    twin = FunctionType(
        rewritten(function.__code__), names, None, function.__defaults__, function.__closure__
    )
    return target.device(twin)
