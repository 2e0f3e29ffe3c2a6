"""Stored answers in the place of new queries, for a game whose `version` says that they still hold.

Under a version, every query has a key that settles its random numbers: the k-th independent answer at a
profile is keyed by the profile's labels and k, and calls that share a draw by that draw. So a version is one
fixed, random supply of answers, and the store is a cache of it. A search reads the supply as it would a
simulator, without looking ahead, so its bounds hold whether an answer was stored or is new.
"""

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.queries.draws import row_keys, splitmix, text_keys
from eqlearn.queries.records import Calls, Origin
from eqlearn.queries.samples import Samples


class Recall:
    """`question` sets apart a supply of its own, for play that may have been fitted to the usual one."""

    def __init__(self, samples: Samples, origin: Origin, question: int = 0) -> None:
        self._salt = np.array([(origin.seed + question) % 2**64], np.uint64)
        self._name_keys = [text_keys(names) for names in origin.names] if origin.discrete else None
        self._times_asked: dict[int, int] = {}
        self.calls: list[Calls] = []
        """The stored calls that this game can make again, in its own numbers."""
        keys, payoffs = [np.zeros(0, np.uint64)], [np.zeros((0, len(origin.sizes)))]
        profiles = [np.zeros((0, len(origin.sizes) if origin.discrete else sum(origin.sizes)), np.uint8)]
        for stored, _, answers in samples.batches(origin):
            if stored.version == origin.version and isinstance(answers, Calls) and len(answers.keys):
                moved, present = stored.translate(answers.profiles, origin)
                self.calls.append(
                    answers._replace(profiles=moved).select(np.flatnonzero(present.all(axis=1)))
                )
                keys.append(answers.keys[present])
                payoffs.append(answers.payoffs[present])
                profiles.append(moved[present])
        self._keys, firsts = np.unique(np.concatenate(keys), return_index=True)
        self.profiles, self.payoffs = np.concatenate(profiles)[firsts], np.concatenate(payoffs)[firsts]

    def next_keys(self, profiles: Array) -> Array:
        """The keys of one more independent answer at each of `profiles[row]`."""
        cells, times_asked = self._cells(profiles), self._times_asked
        turns = []
        for cell in cells.tolist():
            times_asked[cell] = turn = times_asked.get(cell, 0) + 1
            turns.append(turn)
        keys: Array = splitmix(splitmix(self._salt, cells), np.array(turns, np.uint64))
        return keys

    def shared_keys(self, calls: Array, states: Array) -> Array:
        """The keys [call, row] of calls whose generators start from `states`."""
        whole = splitmix(states[:, 0], row_keys(self._cells(calls)))
        keys: Array = splitmix(whole[:, None], np.arange(calls.shape[1], dtype=np.uint64))
        return keys

    def look_up(self, keys: Array) -> Floats:
        """The payoffs [..., player] under `keys`, with NaN where none are stored."""
        found = np.full((*keys.shape, self.payoffs.shape[1]), np.nan)
        if len(self._keys):
            places = np.minimum(self._keys.searchsorted(keys), len(self._keys) - 1)
            stored = self._keys[places] == keys
            found[stored] = self.payoffs[places[stored]]
        return found

    def _cells(self, profiles: Array) -> Array:
        if self._name_keys is not None:
            profiles = np.stack([keys[profiles[..., i]] for i, keys in enumerate(self._name_keys)], axis=-1)
        return row_keys(profiles)
