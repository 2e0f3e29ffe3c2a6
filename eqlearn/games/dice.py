"""The Generator that simulators draw from, which can be rewound to give common random numbers."""

import ctypes
from typing import NamedTuple

import numpy as np

from eqlearn.arrays import Array
from eqlearn.jit import compiled

STATE_WORDS = 5
"""SFC64 keeps three random words, a counter, and a word for half of a draw that is left over."""


@compiled
class Dice(NamedTuple):
    """`state` is the generator's own memory. Assigning to it is quick, and possible in a kernel."""

    rng: np.random.Generator
    state: Array


def make_dice(seed: Array) -> Dice:
    bits = np.random.SFC64(seed)
    memory = (ctypes.c_uint64 * STATE_WORDS).from_address(bits.ctypes.state_address)
    return Dice(np.random.Generator(bits), np.ctypeslib.as_array(memory))


def draw_states(rng: np.random.Generator, count: int) -> Array:
    """Independent values for `Dice.state`, one in each row."""
    states = rng.integers(0, 2**64, (count, STATE_WORDS), np.uint64)
    states[:, -1] = 0
    return states
