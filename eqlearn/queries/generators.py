"""How the generators that a game can reach are kept from repeating their noise."""

import ctypes
import os
import pickle
import random
import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from eqlearn.games.generator_search import numba_states, reachable_generators, samples_itself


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
    for state in numba_states():
        sys.modules["numba._helperlib"].rnd_seed(state, os.urandom(32))
