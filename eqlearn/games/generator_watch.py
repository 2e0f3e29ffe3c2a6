"""Random generators that a function can reach without being given them."""

import ctypes
import gc
import inspect
import pickle
import random
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

_DEPTH = 5
_MOST_OBJECTS = 2000
_MOST_ITEMS = 32
_MT19937_BYTES = 4 * 625
"""624 words, and the place among them."""
_GENERATORS = np.random.BitGenerator, np.random.Generator, np.random.RandomState, random.Random
_LIBRARIES = {"builtins", "cvxpy", "eqlearn", "numba", "numpy", "pandas", "scipy"}


class GeneratorWatch:
    """Notices draws from NumPy's and Python's global generators, and from those that `function` refers to.

    Rare noise can leave every answer the same, but not the state of the generator behind it.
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


def _is_user_module(item: object) -> bool:
    return inspect.ismodule(item) and item.__name__.partition(".")[0] not in _LIBRARIES
