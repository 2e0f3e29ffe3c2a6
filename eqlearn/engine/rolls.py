"""A random state for each call of a simulator, from its number alone, so that any worker can make it."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from eqlearn.arrays import Array
from eqlearn.games.dice import STATE_WORDS
from eqlearn.jit import kernel

_RANDOM_WORDS = STATE_WORDS - 1  # The last word holds no left-over draw, and so is 0.
_BATCH = 512


def draw_key(rng: np.random.Generator) -> Array:
    """What settles the states of all calls of one block of replicas."""
    return rng.integers(0, 2**64, 1, np.uint64)


@kernel
def _splitmix(key: Any, position: Any) -> Any:
    """An output of SplitMix64 (Steele, Lea and Flood 2014), or an array of them."""
    word = key + position * np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ word >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ word >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return word ^ word >> np.uint64(31)


@kernel
def roll(state: Array, key: Array, call: int) -> None:
    """Set `Dice.state` for this call."""
    for word in range(_RANDOM_WORDS):
        state[word] = _splitmix(key[0], np.uint64(call * _RANDOM_WORDS + word))
    state[_RANDOM_WORDS] = 0


def rolls(key: Array, first: int, count: int) -> Array:
    """What `roll` gives for `count` calls from `first` on."""
    positions = np.arange(first * _RANDOM_WORDS, (first + count) * _RANDOM_WORDS, dtype=np.uint64)
    states = np.zeros((count, STATE_WORDS), np.uint64)
    states[:, :_RANDOM_WORDS] = _splitmix(key[0], positions).reshape(count, -1)
    return states


def rolls_by_round(key: Array, lanes: int) -> Iterator[Array]:
    """The states of each round's calls, made for many rounds at once."""
    rounds = max(_BATCH // lanes, 1)
    for first in itertools.count(0, rounds * lanes):
        yield from rolls(key, first, rounds * lanes).reshape(rounds, lanes, -1)
