"""Random generators that a function can reach without being given them."""

import ctypes
import dis
import gc
import inspect
import pickle
import random
import sys
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import islice, pairwise
from types import CodeType, FunctionType
from typing import Any, TypeGuard

import numpy as np

_DEPTH = 5
_MOST_OBJECTS = 2000
_MOST_ITEMS = 32
_MT19937_BYTES = 4 * 625
"""624 words, and the place among them."""
_GENERATORS = np.random.BitGenerator, np.random.Generator, np.random.RandomState, random.Random
_LIBRARIES = {"builtins", "cvxpy", "eqlearn", "numba", "numpy", "pandas", "scipy"}
_SEEDED_IF_TOLD = {"default_rng", "Random", "RandomState", "SeedSequence", "MT19937", "PCG64", "Philox"}
_NEVER_SEEDED = {"SystemRandom", "secrets", "urandom"}


class GeneratorWatch:
    """Notices draws from NumPy's and Python's global generators, and from those that `function` refers to.

    Rare noise can leave every answer the same, but not the state of the generator behind it. A function whose
    code makes a generator without a seed always counts as drawing.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        shared = np.random.get_bit_generator()  # type: ignore[attr-defined]
        self._generators = [shared, random, *_reachable_generators(function)]
        self._states = list(map(_state, self._generators))

    def drew(self) -> bool:
        """Whether any generator has moved on since the watch began."""
        return list(map(_state, self._generators)) != self._states


def _state(generator: Any) -> object:
    if isinstance(generator, np.random.MT19937):  # Its `state` takes longer to build than many calls take.
        return ctypes.string_at(generator.ctypes.state_address, _MT19937_BYTES)
    if isinstance(generator, np.random.BitGenerator):
        return pickle.dumps(generator.state)
    if isinstance(generator, np.random.Generator):
        return _state(generator.bit_generator)
    if isinstance(generator, np.random.RandomState):
        return pickle.dumps(generator.get_state(legacy=False))
    if isinstance(generator, random.SystemRandom):
        return object()  # It has no state to compare, so it always counts as drawn from.
    return generator.getstate()


def _reachable_generators(function: Callable[..., Any]) -> Iterator[Any]:
    seen: dict[int, object] = {}
    layer: list[object] = [function]
    for _ in range(_DEPTH):
        fresh = {id(item): item for item in layer[: _MOST_OBJECTS - len(seen)] if id(item) not in seen}
        seen |= fresh
        yield from (item for item in fresh.values() if isinstance(item, _GENERATORS))
        if any(_takes_entropy(item.__code__) for item in fresh.values() if _is_user_function(item)):
            yield random.SystemRandom()
        layer = [part for item in fresh.values() for part in _referents(item)]


def _referents(item: Any) -> list[object]:
    """What a function names, a container holds or an object of the user's has as attributes."""
    if inspect.isfunction(item):
        names = _names(item.__code__)
        named = [item.__globals__[name] for name in names if name in item.__globals__]
        named += [vars(module).get(name) for module in filter(_is_user_module, named) for name in names]
        cells = gc.get_referents(*(item.__closure__ or ()))
        return [*named, *cells, *(item.__defaults__ or ()), *(item.__kwdefaults__ or {}).values()]
    if isinstance(item, partial):
        return [item.func, *item.args, *item.keywords.values()]
    if isinstance(item, list | tuple | dict):
        return list(islice(item.values() if isinstance(item, dict) else item, _MOST_ITEMS))
    if inspect.ismethod(item) or inspect.isbuiltin(item):
        return [item.__self__, getattr(item, "__func__", None)]
    if type(item).__module__.partition(".")[0] in _LIBRARIES:
        return []
    return [*getattr(item, "__dict__", {}).values(), *filter(inspect.isfunction, vars(type(item)).values())]


def _names(code: Any) -> set[str]:
    return set(code.co_names).union(*map(_names, filter(inspect.iscode, code.co_consts)))


@lru_cache(_MOST_OBJECTS)
def _takes_entropy(code: CodeType) -> bool:
    """Whether the code asks the system for random bits, as `default_rng()` does with no argument."""
    steps = [step for step in dis.get_instructions(code) if step.opname not in ("PUSH_NULL", "PRECALL")]
    called_bare = {step.argval for step, call in pairwise(steps) if (call.opname, call.arg) == ("CALL", 0)}
    inner = filter(inspect.iscode, code.co_consts)
    return bool(called_bare & _SEEDED_IF_TOLD or _NEVER_SEEDED & {*code.co_names}) or any(
        map(_takes_entropy, inner)
    )


def _is_user_function(item: object) -> TypeGuard[FunctionType]:
    package = inspect.isfunction(item) and str(item.__module__).partition(".")[0]
    return bool(package) and package not in _LIBRARIES and package not in sys.stdlib_module_names


def _is_user_module(item: object) -> bool:
    return inspect.ismodule(item) and item.__name__.partition(".")[0] not in _LIBRARIES
