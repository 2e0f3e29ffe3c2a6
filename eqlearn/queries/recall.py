"""Stored answers in the place of new queries, for a game whose `version` says that they still hold.

Under a version, every query has a key that settles its random numbers: the k-th independent answer at a
profile is keyed by the profile's labels and k. Calls of one row that share a draw are keyed by that draw, and
larger ones by all that the draw compares and k. So a version is one fixed, random supply of answers, and the
store is a cache of it. A search reads the supply as it would a simulator, without looking ahead, so its
bounds hold whether an answer was stored or is new.
"""

import numpy as np

from eqlearn.core.arrays import Array, Floats, Integers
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
        return self._next_keys(self._cells(profiles))

    def next_comparison_keys(self, calls: Array, draws: Integers, by_row: bool) -> tuple[Array, Array]:
        """Keys of one more of each comparison [draw, row], and those of its answers [call, row].

        A comparison is of all the calls of a draw or, if `by_row`, of one row of each.
        """
        order = draws.argsort(kind="stable")
        firsts = draws[order].searchsorted(np.arange(draws.max() + 1))
        places = np.empty((len(draws), 1), np.uint64)
        places[order, 0] = np.arange(len(draws)) - firsts[draws[order]] + 1
        if not by_row:
            places = places * np.uint64(calls.shape[1]) + np.arange(calls.shape[1], dtype=np.uint64)
        compared = np.add.reduceat(splitmix(self._cells(calls), places)[order], firsts)
        compared = compared if by_row else compared.sum(axis=1, keepdims=True)
        keys = self._next_keys(compared.ravel()).reshape(compared.shape)
        return keys, splitmix(keys[draws], places)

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

    def _next_keys(self, questions: Array) -> Array:
        times_asked, turns = self._times_asked, []
        for question in questions.tolist():
            times_asked[question] = turn = times_asked.get(question, 0) + 1
            turns.append(turn)
        keys: Array = splitmix(splitmix(self._salt, questions), np.array(turns, np.uint64))
        return keys

    def _cells(self, profiles: Array) -> Array:
        if self._name_keys is not None:
            profiles = np.stack([keys[profiles[..., i]] for i, keys in enumerate(self._name_keys)], axis=-1)
        return row_keys(profiles)
