"""Joint play on a network, known by its moments, and a short list of profiles that has the same ones."""

from typing import NamedTuple

import numpy as np

from eqlearn.core.arrays import Floats, Integers, offsets
from eqlearn.distributions import JointDistribution
from eqlearn.games.edge_table import EdgeTable, as_matrix, row_players, segments
from eqlearn.games.polymatrix import PolymatrixGame
from eqlearn.jit import Span, bind, compiled, kernel

_DEPTH = 10
"""The last profile weighs exp(-this) times the first, which sets how closely the moments are met."""
_LEAST_SCALE = 32
_SCALE_PER_ACTION = 8
"""Weights fall by a factor of e over so many profiles, for each action of a player."""
_MOST_ENTRIES = 2**24
_SWEEPS = 3
_EMPHASIS = 3
"""How much more an error in an interaction counts than one in a marginal, which is easier to make up for."""
_PIECES, _BARRIER = 6, 1e6
"""A profile takes at most one of so many pieces of what is left of an action's probability. The others can
then make up for whatever that action met, however rare it is."""
_ENTRIES_PER_CALL = 2**23
"""Compiled code cannot be interrupted, so it is called in pieces."""


class Moments(NamedTuple):
    """All that payoffs and gains on a network depend on."""

    marginals: Floats  # [action of any player]
    shortfalls: Floats  # [player]: its highest payoff less its mean payoff

    def best_gains(self, game: PolymatrixGame) -> Floats:
        """What each player gains by its best fixed action."""
        table = game.shortfalls
        return self.shortfalls - np.minimum.reduceat(
            as_matrix(table) @ self.marginals, table.first_actions[:-1]
        )


def condensed_sizes(game: PolymatrixGame) -> list[int]:
    """Growing numbers of profiles to try in `condense`, up to as many as are worth their memory."""
    least = _least_scale(game)
    most = max(_MOST_ENTRIES // game.players, 4 * least)
    return sorted({min(_DEPTH * effort * least, most) for effort in (4, 16, 64, 256)})


def condense(game: PolymatrixGame, moments: Moments, draws: Integers) -> JointDistribution:
    """Change actions in `draws`, a sample of some joint play, until the sample has that play's moments.

    A plain sample errs by 1 / sqrt(size). Here each profile makes up for the errors of those before it, as in
    herding (Welling 2009), and weighs a little less, so that errors
    which can be made up for fall geometrically. The caller checks the result.
    """
    profiles = np.array(draws, np.int64, order="C")
    weights = np.exp(-np.linspace(0, min(_DEPTH, len(profiles) / _least_scale(game)), len(profiles)))
    weights /= weights.sum()
    later = np.append(np.cumsum(weights[:0:-1])[::-1], 0)
    herd = bind(_herd, _Herder.of(game, moments), profiles, weights, later)
    step = _ENTRIES_PER_CALL // (len(game.shortfalls.entries) + 1) + 1
    for first in range(0, len(profiles), step):
        herd(Span(first, min(first + step, len(profiles))))
    return JointDistribution(profiles, weights, game.shape)


def _least_scale(game: PolymatrixGame) -> int:
    return max(_LEAST_SCALE, _SCALE_PER_ACTION * max(game.shape))


@compiled
class _Herder(NamedTuple):
    """A shortfall is a linear function of the marginals, plus an interaction: 0 for independent play."""

    table: EdgeTable  # of interactions
    first_incoming: Integers  # [player + 1]
    incoming: Integers  # the edges, sorted by opponent
    payees: Integers  # [edge]: the player whom it pays
    marginals: Floats  # [action]: wanted
    interactions: Floats  # [player]: wanted
    marginal_errors: Floats  # [action]: weighted sums over the profiles so far
    interaction_errors: Floats  # [player]
    changes: Floats  # [action of one player]: working space
    costs: Floats

    @classmethod
    def of(cls, game: PolymatrixGame, moments: Moments) -> "_Herder":
        table, marginals = game.shortfalls, moments.marginals
        owners, firsts = row_players(table), table.first_actions[:-1]
        independent = np.add.reduceat(marginals * (as_matrix(table) @ marginals), firsts)
        entries = _interactions(table, marginals)
        players = np.repeat(owners, np.diff(table.rows))
        units = 1e-6 * np.where(moments.shortfalls > 0, moments.shortfalls, game.loss_units)
        np.maximum.at(units, players, np.abs(entries))
        units /= _EMPHASIS
        return cls(
            table._replace(entries=entries / units[players]),
            offsets(np.bincount(table.opponents, minlength=game.players).tolist()),
            np.argsort(table.opponents, kind="stable"),
            np.repeat(np.arange(game.players), np.diff(table.first_edges)),
            np.ascontiguousarray(marginals),
            (moments.shortfalls - independent) / units,
            np.zeros(len(owners)),
            np.zeros(game.players),
            np.zeros(max(game.shape)),
            np.zeros(max(game.shape)),
        )

    def interaction(self, profile: Integers, player: int, action: int) -> float:
        table, total = self.table, 0.0
        start = table.rows[table.first_actions[player] + action]
        for edge in range(table.first_edges[player], table.first_edges[player + 1]):
            total += table.entries[start + table.columns[edge] + profile[table.opponents[edge]]]
        return total

    def add(self, profile: Integers, weight: float) -> None:
        for action in range(len(self.marginals)):
            self.marginal_errors[action] -= weight * self.marginals[action]
        for player in range(len(profile)):
            self.marginal_errors[self.table.first_actions[player] + profile[player]] += weight
            excess = self.interaction(profile, player, profile[player]) - self.interactions[player]
            self.interaction_errors[player] += weight * excess

    def improve(self, profile: Integers, player: int, weight: float, later: float) -> bool:
        """Give a player the action with the least squared errors, and say whether that is a new one."""
        table, held = self.table, profile[player]
        first, actions = (
            table.first_actions[player],
            table.first_actions[player + 1] - table.first_actions[player],
        )
        self.marginal_errors[first + held] -= weight
        present, error = self.interaction(profile, player, held), self.interaction_errors[player] / weight
        for action in range(actions):
            surplus = self.marginal_errors[first + action]
            overdrawn = max(surplus + _PIECES * weight - later * self.marginals[first + action], 0.0)
            self.changes[action] = self.interaction(profile, player, action) - present
            self.costs[action] = (2 * surplus + _BARRIER * overdrawn) / weight + (
                error + self.changes[action]
            ) ** 2
        for edge in self.incoming[self.first_incoming[player] : self.first_incoming[player + 1]]:
            payee, start = self.payees[edge], self.start(profile, edge)
            error = self.interaction_errors[payee] / weight - table.entries[start + held]
            for action in range(actions):
                self.costs[action] += (error + table.entries[start + action]) ** 2
        best = held
        for action in range(actions):
            best = action if self.costs[action] < self.costs[best] else best
        self.marginal_errors[first + best] += weight
        if best != held:
            self.interaction_errors[player] += weight * self.changes[best]
            for edge in self.incoming[self.first_incoming[player] : self.first_incoming[player + 1]]:
                start = self.start(profile, edge)
                change = table.entries[start + best] - table.entries[start + held]
                self.interaction_errors[self.payees[edge]] += weight * change
            profile[player] = best
        return bool(best != held)

    def start(self, profile: Integers, edge: int) -> int:
        """Where the edge's entries for its payee's action begin."""
        table, payee = self.table, self.payees[edge]
        return int(table.rows[table.first_actions[payee] + profile[payee]] + table.columns[edge])


@kernel
def _herd(span: Span, herder: _Herder, profiles: Integers, weights: Floats, later: Floats) -> None:
    for row in range(span.start, span.stop):
        herder.add(profiles[row], weights[row])
        for _ in range(_SWEEPS):
            changed = 0
            for player in range(profiles.shape[1]):
                changed += herder.improve(profiles[row], player, weights[row], later[row])
            if not changed:
                break


def _interactions(table: EdgeTable, marginals: Floats) -> Floats:
    """The entries, with the means of each matrix's rows and columns taken out."""
    if not len(table.entries):
        return table.entries
    rows, edges, starts = segments(table)
    widths, against = np.diff(starts, append=len(table.entries)), as_matrix(table).indices
    centred = table.entries - np.repeat(np.add.reduceat(table.entries * marginals[against], starts), widths)
    first_columns = offsets(np.diff(table.first_actions)[table.opponents].tolist())
    columns = np.repeat(first_columns[edges] - starts, widths) + np.arange(len(centred))
    centred -= np.bincount(columns, centred * np.repeat(marginals[rows], widths))[columns]
    return np.asarray(centred)
