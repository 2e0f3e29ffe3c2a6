"""Notices that a function draws random numbers: rare noise can leave every answer the same."""

import ctypes
import dis
import inspect
import random
from collections.abc import Callable
from itertools import pairwise
from types import CodeType, FunctionType
from typing import Any

from eqlearn.games.generator_search import (
    MT19937_BYTES,
    in_library,
    is_generator,
    numba_states,
    reachable,
    state_digest,
)

_SEARCHED_AT = 1, 2, 8, 64
"""A search can be slow, but a function may make its generator in a later call."""
_SEEDED_IF_TOLD = {"default_rng", "Random", "RandomState", "SeedSequence", "MT19937", "PCG64", "Philox"}
_NEVER_SEEDED = {"SystemRandom", "secrets", "urandom"}


class GeneratorWatch:
    """Watches the global generators, and those that `function` can reach.

    A function whose code makes a generator without a seed always counts as drawing.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._starts, self._unseeded = function, 0, False
        self._generators: list[Any] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._function,)  # Another process has other generators.

    def start(self) -> Callable[[], bool]:
        """Return a function that says whether any generator has moved on since now."""
        self._starts += 1
        if self._starts in _SEARCHED_AT or not self._generators:
            found = reachable(self._function)
            self._unseeded = any(map(_is_unseeded, found))
            self._generators = list(filter(is_generator, found))
        generators = self._generators
        before = _states(generators)
        return lambda: self._unseeded or _states(generators) != before


def _states(generators: list[Any]) -> list[bytes | None]:
    compiled = (ctypes.string_at(address, MT19937_BYTES) for address in numba_states())
    return [*map(state_digest, generators), *compiled]


def _is_unseeded(value: Any) -> bool:
    if type(value) is not FunctionType:
        return issubclass(type(value), random.SystemRandom)
    return not in_library(value.__module__) and _takes_entropy(value.__code__)


def _takes_entropy(code: CodeType) -> bool:
    """Whether the code asks the system for random bits, as `default_rng()` does with no argument."""
    steps = [step for step in dis.get_instructions(code) if step.opname not in ("PUSH_NULL", "PRECALL")]
    called_bare = {step.argval for step, call in pairwise(steps) if (call.opname, call.arg) == ("CALL", 0)}
    inner = filter(inspect.iscode, code.co_consts)
    return bool(called_bare & _SEEDED_IF_TOLD or _NEVER_SEEDED & {*code.co_names}) or any(
        map(_takes_entropy, inner)
    )
