"""The random generators that a game can reach, and how they are kept from repeating their noise."""

import ctypes
import gc
import hashlib
import logging
import os
import pickle
import random
import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

_LIBRARIES = sys.stdlib_module_names | {
    *("eqlearn", "numpy", "scipy", "pandas", "numba", "networkx", "matplotlib", "cvxpy"),
    *("torch", "jax", "tensorflow", "sklearn", "dask", "distributed"),
}
"""Their code keeps no generator but the global ones, and leads to most objects of the process."""
_ATOMS = frozenset({int, float, bool, complex, str, bytes, type(None), CodeType, FrameType, np.float64})
_RENEWABLE = np.random.BitGenerator, np.random.RandomState, np.random.SeedSequence, random.Random


def reachable_generators(root: object) -> list[Any]:
    """The global generators, and those in attributes, closures and the globals that code names."""
    found = [np.random.get_bit_generator(), random.random.__self__]  # type: ignore[attr-defined]
    seen, waiting = {id(known): known for known in found}, list[Any]([root])
    names: set[str] = set()
    modules: list[ModuleType] = []
    while waiting:
        while waiting:
            if type(value := waiting.pop()) in _ATOMS or id(value) in seen:
                continue
            seen[id(value)] = value
            if _is_generator(value):
                found.append(value)
            if issubclass(type(value), ModuleType):
                modules += [] if _in_library(vars(value).get("__name__")) else [value]
            else:
                waiting += _parts(value, names)
        named = (vars(module)[name] for module in modules for name in names & vars(module).keys())
        waiting = [value for value in named if type(value) not in _ATOMS and id(value) not in seen]
    return found


def _parts(value: Any, names: set[str]) -> list[Any]:
    """What `value` refers to. The names that its code uses are added to `names`."""
    kind = type(value)
    if kind is FunctionType:
        parts = [value.__closure__, value.__defaults__, value.__kwdefaults__, value.__dict__]
        if not _in_library(value.__globals__.get("__name__")):
            names.update(used := set(_names_in(value.__code__)))
            parts += [space.get(name) for space in (value.__globals__, sys.modules) for name in used]
        return parts
    if issubclass(kind, type):
        return [] if _in_library(value.__module__) else [*vars(value).values(), *value.__bases__]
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


def _in_library(module: object) -> bool:
    return str(module).partition(".")[0] in _LIBRARIES


def _is_generator(value: Any) -> bool:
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


def renew(generators: list[Any]) -> None:
    """Give each a state from the operating system. Only a worker process may do this."""
    for generator in generators:
        if isinstance(generator, np.random.BitGenerator):
            with generator.lock:
                generator.state = type(generator)().state
        elif isinstance(generator, np.random.RandomState):
            renew([generator._bit_generator])
            generator.standard_normal()  # It may have one in store from before.
        elif isinstance(generator, np.random.SeedSequence):  # Its seed stays, but its children will differ.
            type(generator).__init__(
                generator, **generator.state | {"n_children_spawned": secrets.randbits(31)}
            )
        elif not samples_itself(generator):
            generator.seed()


@contextmanager
def diverted(root: object, salt: int) -> Iterator[None]:
    """Send the generators that `root` can reach another way, which follows from their states and `salt`.

    A script that seeds one and is run again would otherwise replay noise that is already among its samples.
    Those that the block does not use are put back as they were.
    """
    found = reachable_generators(root)
    if torch := sys.modules.get("torch"):
        found.append(torch.default_generator)
    undone = [undo for generator in found if (undo := _divert(generator, salt))]
    try:
        yield
    finally:
        for undo in reversed(undone):
            undo()


def _divert(generator: Any, salt: int) -> Callable[[], None] | None:
    """Return the way back, which does nothing once the generator has been used."""
    before: Any
    get: Callable[[], Any]
    put: Callable[[Any], Any]
    if isinstance(generator, np.random.RandomState):
        generator = generator._bit_generator
    if isinstance(generator, np.random.BitGenerator):
        get, put = lambda: generator.state, partial(setattr, generator, "state")
        before = get()
        put(type(generator)([*generator.random_raw(2), salt]).state)
    elif isinstance(generator, random.Random):
        before, get, put = generator.getstate(), generator.getstate, generator.setstate
        generator.seed(generator.getrandbits(128) + salt)
    elif hasattr(generator, "manual_seed"):
        before, get, put = generator.get_state(), lambda: generator.get_state().tolist(), generator.set_state
        generator.manual_seed(int(np.random.SeedSequence([*get(), salt]).generate_state(1)[0]))
    else:
        return None
    untouched = pickle.dumps(get())
    return lambda: put(before) if pickle.dumps(get()) == untouched else None


def renew_globals() -> None:
    """The same for the global generators of NumPy, Python, PyTorch and the C library."""
    np.random.seed()  # noqa: NPY002
    random.seed()
    if torch := sys.modules.get("torch"):
        torch.seed()
    if sys.platform != "win32":
        library = ctypes.CDLL(None)
        for seed in library.srand, library.srandom, library.srand48:
            seed(secrets.randbits(31))


def renew_numba() -> None:
    """The same for `np.random` and `random` in compiled code, of which each thread has its own."""
    if helpers := sys.modules.get("numba._helperlib"):
        for state in helpers.rnd_get_np_state_ptr(), helpers.rnd_get_py_state_ptr():
            helpers.rnd_seed(state, os.urandom(32))


def state_digest(generator: Any) -> bytes | None:
    """It changes when the generator is used. None if the state cannot be read."""
    try:
        if isinstance(generator, np.random.BitGenerator):
            generator = generator.state
        return hashlib.blake2b(pickle.dumps(generator), digest_size=16).digest()
    except Exception:  # Native objects raise errors of their own.
        return None
