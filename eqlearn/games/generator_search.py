"""The random generators that a function can reach without being given them."""

import ctypes
import gc
import hashlib
import logging
import pickle
import random
import sys
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

_LIBRARIES = sys.stdlib_module_names | {
    *("eqlearn", "numpy", "scipy", "pandas", "numba", "networkx", "matplotlib", "cvxpy"),
    *("torch", "jax", "tensorflow", "sklearn", "dask", "distributed"),
}
"""Their code keeps no generator but the global ones, and leads to most objects of the process."""
_ATOMS = frozenset({int, float, bool, complex, str, bytes, type(None), CodeType, FrameType, np.float64})
MT19937_BYTES = 4 * 625
"""624 words, and the place among them."""
_RENEWABLE = np.random.BitGenerator, np.random.RandomState, np.random.SeedSequence, random.Random


def reachable_generators(root: object) -> list[Any]:
    return list(filter(is_generator, reachable(root)))


def reachable(root: object) -> list[Any]:
    """The global generators, and all that is in attributes, closures and the globals that code names."""
    shared = np.random.get_bit_generator(), random.random.__self__  # type: ignore[attr-defined]
    seen, waiting = {id(known): known for known in shared}, list[Any]([root])
    names: set[str] = set()
    modules: list[ModuleType] = []
    while waiting:
        while waiting:
            if type(value := waiting.pop()) in _ATOMS or id(value) in seen:
                continue
            seen[id(value)] = value
            if issubclass(type(value), ModuleType):
                modules += [] if in_library(vars(value).get("__name__")) else [value]
            else:
                waiting += _parts(value, names)
        named = (vars(module)[name] for module in modules for name in names & vars(module).keys())
        waiting = [value for value in named if type(value) not in _ATOMS and id(value) not in seen]
    return list(seen.values())


def _parts(value: Any, names: set[str]) -> list[Any]:
    """What `value` refers to. The names that its code uses are added to `names`."""
    kind = type(value)
    if kind is FunctionType:
        parts = [value.__closure__, value.__defaults__, value.__kwdefaults__, value.__dict__]
        if not in_library(value.__globals__.get("__name__")):
            names.update(used := set(_names_in(value.__code__)))
            parts += [space.get(name) for space in (value.__globals__, sys.modules) for name in used]
        return parts
    if issubclass(kind, type):
        return [] if in_library(value.__module__) else [*vars(value).values(), *value.__bases__]
    if issubclass(kind, np.ndarray):
        return list(value.flat) if value.dtype == object else []
    if issubclass(kind, logging.Logger) or str(kind.__module__).startswith(("numba.", "distributed.")):
        return []
    return [kind, *gc.get_referents(value)]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def in_library(module: object) -> bool:
    return str(module).partition(".")[0] in _LIBRARIES


def is_generator(value: Any) -> bool:
    kind = type(value)
    if issubclass(kind, np.random.BitGenerator):  # A simulator may have kept the `rng` of one of our calls.
        return not type(value.seed_seq).__module__.startswith("eqlearn.")
    if issubclass(kind, _RENEWABLE):
        return not issubclass(kind, random.SystemRandom)
    return kind is getattr(sys.modules.get("torch"), "Generator", None) or samples_itself(value)


def samples_itself(value: Any) -> bool:
    """Whether this is an OpenSpiel game with a C++ generator, which Python cannot seed again."""
    kind = type(value)
    native = kind.__module__ == "pyspiel" and kind.__name__.endswith("Game")
    return native and value.get_type().chance_mode.name == "SAMPLED_STOCHASTIC"


def numba_states() -> list[int]:
    """Where this thread keeps the states of `np.random` and `random` for compiled code."""
    helpers = sys.modules.get("numba._helperlib")
    return [helpers.rnd_get_np_state_ptr(), helpers.rnd_get_py_state_ptr()] if helpers else []


def state_digest(generator: Any) -> bytes | None:
    """It changes when the generator is used. None if the state cannot be read."""
    if isinstance(generator, np.random.MT19937):  # Its `state` takes longer to build than many calls take.
        return ctypes.string_at(generator.ctypes.state_address, MT19937_BYTES)
    try:
        if isinstance(generator, np.random.BitGenerator):
            generator = generator.state
        return hashlib.blake2b(pickle.dumps(generator), digest_size=16).digest()
    except Exception:  # Native objects raise errors of their own.
        return None
