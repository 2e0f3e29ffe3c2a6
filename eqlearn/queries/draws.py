"""Random states and keys that follow from numbers and names alone, so that any process can make them."""

import hashlib
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from eqlearn.core.arrays import Array, row_slices
from eqlearn.games.replayable_rng import STATE_WORDS
from eqlearn.jit import kernel

_RANDOM_WORDS = STATE_WORDS - 1  # The last word holds no left-over draw, and so is 0.
_BATCH = 512


def draw_key(rng: np.random.Generator) -> Array:
    """What settles the states of all calls of one block of replicas."""
    return rng.integers(0, 2**64, 1, np.uint64)


@kernel
def splitmix(key: Any, position: Any) -> Any:
    """An output of SplitMix64 (Steele, Lea and Flood 2014), or an array of them."""
    word = key + position * np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ word >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ word >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return word ^ word >> np.uint64(31)


@kernel
def set_state(state: Array, key: Array, call: int) -> None:
    """Set `ReplayableRng.state` for this call."""
    for word in range(_RANDOM_WORDS):
        state[word] = splitmix(key[0], np.uint64(call * _RANDOM_WORDS + word))
    state[_RANDOM_WORDS] = 0


def numbered_states(key: Array, first: int, count: int) -> Array:
    """What `set_state` gives for `count` calls from `first` on."""
    positions = np.arange(first * _RANDOM_WORDS, (first + count) * _RANDOM_WORDS, dtype=np.uint64)
    return _padded(splitmix(key[0], positions).reshape(count, -1))


def states_by_round(key: Array, lanes: int) -> Iterator[Array]:
    """The states of each round's calls, made for many rounds at once."""
    rounds = max(_BATCH // lanes, 1)
    for first in itertools.count(0, rounds * lanes):
        yield from numbered_states(key, first, rounds * lanes).reshape(rounds, lanes, -1)


def keyed_states(keys: Array) -> Array:
    """A state for each of `keys`."""
    return _padded(splitmix(keys[:, None], np.arange(1, _RANDOM_WORDS + 1, dtype=np.uint64)))


def row_keys(rows: Array) -> Array:
    """64 bits that tell apart the rows along the last axis, which hold integers or float64."""
    words = (rows.view(np.uint64) if rows.dtype.kind == "f" else rows).reshape(-1, rows.shape[-1])
    columns = splitmix(np.uint64(0), np.arange(1, rows.shape[-1] + 1, dtype=np.uint64))
    keys = np.empty(len(words), np.uint64)
    for some in row_slices(*words.shape):
        keys[some] = splitmix(words[some].astype(np.uint64), columns).sum(axis=-1, dtype=np.uint64)
    return keys.reshape(rows.shape[:-1])


def text_keys(texts: Iterable[str]) -> Array:
    """64 bits for each text."""
    digests = (hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8) for text in texts)
    return np.frombuffer(b"".join(digest.digest() for digest in digests), "<u8")


def _padded(words: Array) -> Array:
    states = np.zeros((len(words), STATE_WORDS), np.uint64)
    states[:, :_RANDOM_WORDS] = words
    return states
