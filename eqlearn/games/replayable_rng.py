"""The Generator that simulators draw from, which can be rewound to give common random numbers."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence

from eqlearn.core.arrays import Array
from eqlearn.jit import compiled

STATE_WORDS = 5
"""SFC64 keeps three random words, a counter, and a word for half of a draw that is left over."""
COUNTER = 3
"""The word that every draw raises by one."""

_spare = threading.local()


@compiled
class ReplayableRng(NamedTuple):
    """`state` is the generator's own memory. Assigning to it is quick, and possible in a kernel."""

    rng: np.random.Generator
    state: Array


class _SeedOfState(ISpawnableSeedSequence):
    """A seed sequence that follows from its generator's state, so that `rng.spawn` is rewound with it."""

    def __init__(self) -> None:
        self.state = np.zeros(STATE_WORDS, np.uint64)

    def _sequence(self) -> np.random.SeedSequence:
        sequence = np.random.SeedSequence(self.state.tolist())
        self.state[COUNTER : COUNTER + 1] += np.uint64(1)  # A use counts as a draw, and the next differs.
        return sequence

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return self._sequence().generate_state(n_words, dtype)

    def spawn(self, n_children: int) -> Any:
        return self._sequence().spawn(n_children)

    def __getattr__(self, name: str) -> Any:
        if name not in ("entropy", "spawn_key", "pool", "pool_size", "n_children_spawned"):
            raise AttributeError(name)
        return getattr(self._sequence(), name)

    def __reduce__(self) -> tuple[Any, ...]:
        return np.random.SeedSequence, (self.state.tolist(),)


def make_rng() -> ReplayableRng:
    """Set its `state` before each call."""
    seed = _SeedOfState()
    bits = np.random.SFC64(seed)
    memory = (ctypes.c_uint64 * STATE_WORDS).from_address(bits.ctypes.state_address)
    seed.state = np.ctypeslib.as_array(memory)
    return ReplayableRng(np.random.Generator(bits), seed.state)


def take_rng() -> ReplayableRng:
    """This thread's own, as making one costs more than a call. A simulator that calls us gets another."""
    return vars(_spare).pop("rng", None) or make_rng()


def return_rng(replayable: ReplayableRng) -> None:
    _spare.rng = replayable


@contextmanager
def borrowed_rng() -> Iterator[ReplayableRng]:
    yield (replayable := take_rng())
    return_rng(replayable)


def draw_states(rng: np.random.Generator, count: int) -> Array:
    """Independent values for `ReplayableRng.state`, one in each row."""
    states = rng.integers(0, 2**64, (count, STATE_WORDS), np.uint64)
    states[:, -1] = 0
    return states
