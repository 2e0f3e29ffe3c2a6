"""Profiles up to the order of the players within each role."""

import math
from functools import cache, cached_property

import numpy as np

from eqlearn.core.arrays import Floats, Integers, frozen
from eqlearn.games.roles import Seating
from eqlearn.queries.tables import all_profiles


class Multisets:
    """The ways in which `players` alike can choose among `actions`, each as a sorted row of `members`."""

    def __init__(self, players: int, actions: int) -> None:
        self.players, self.actions = players, actions
        # ways[k, a]: how many sorted rows of length k + 1 end below a.
        self._ways = np.zeros((players, actions), np.int64)
        for place in range(players):
            self._ways[place] = np.cumsum(self._ways[place - 1]) if place else np.arange(actions)

    def __len__(self) -> int:
        return multiset_count(self.players, self.actions)

    def places(self, choices: Integers) -> Integers:
        """The row of `members` that each of `choices[..., player]` is, once sorted."""
        return self._ways[np.arange(self.players), np.sort(choices, axis=-1)].sum(axis=-1)  # type: ignore[no-any-return]

    @cached_property
    def members(self) -> Integers:
        members, left = np.zeros((len(self), self.players), np.int64), np.arange(len(self))
        for place in reversed(range(self.players)):
            members[:, place] = self._ways[place].searchsorted(left, "right") - 1
            left = left - self._ways[place, members[:, place]]
        return frozen(members)

    @cached_property
    def _orderings(self) -> Floats:
        """In how many orders each row can be seated."""
        orderings, run = np.ones(len(self)), np.ones(len(self))
        for place in range(1, self.players):
            run = np.where(self.members[:, place] == self.members[:, place - 1], run + 1, 1)
            orderings *= (place + 1) / run
        return orderings

    def chances(self, mix: Floats) -> Floats:
        """The probability of each row, if all draw from `mix`."""
        return mix if self.players == 1 else self._orderings * mix[self.members].prod(axis=1)

    @cached_property
    def joined(self) -> Integers:
        """[row of one player fewer, action]: the row that results when a player with that action joins."""
        fewer = multisets(self.players - 1, self.actions).members
        return np.column_stack(
            [
                self.places(np.column_stack([fewer, np.full(len(fewer), action)]))
                for action in range(self.actions)
            ]
        )


@cache
def multisets(players: int, actions: int) -> Multisets:
    return Multisets(players, actions)


def multiset_count(players: int, actions: int) -> int:
    return math.comb(players + actions - 1, players)


class Lineups:
    """A lineup has a multiset of actions for each role. Without shared roles, lineups are profiles."""

    def __init__(self, seating: Seating) -> None:
        self.seating = seating
        self.shape = tuple(map(multiset_count, seating.counts.tolist(), seating.sizes))
        self.count = math.prod(self.shape)

    @cached_property
    def by_role(self) -> list[Multisets]:
        return list(map(multisets, self.seating.counts.tolist(), self.seating.sizes))

    @cached_property
    def profiles(self) -> Integers:
        """One profile of each lineup."""
        profiles = np.zeros((self.count, len(self.seating.role_of)), np.int64)
        for ways, seats, places in zip(
            self.by_role, self.seating.members, all_profiles(self.shape).T, strict=True
        ):
            profiles[:, seats] = ways.members[places]
        return frozen(profiles)

    def places(self, profiles: Integers) -> Integers:
        """The lineup of each of `profiles[row, player]`."""
        places = np.zeros(len(profiles), np.int64)
        for ways, seats in zip(self.by_role, self.seating.members, strict=True):
            places = places * len(ways) + ways.places(profiles[:, seats])
        return places

    def chances(self, mixes: Floats) -> Floats:
        """The probability of each lineup, if all draw independently from their role's part of `mixes`."""
        chances = np.ones(1)
        for ways, mix in zip(self.by_role, np.split(mixes, self.seating.starts[1:]), strict=True):
            chances = np.outer(chances, ways.chances(mix)).ravel()
        return chances
