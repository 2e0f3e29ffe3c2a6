"""The program of a CE, without the profiles that comparisons of payoffs rule out.

If a swap loses at none of the profiles that remain, no CE plays those at which it gains. That takes in
iterated strict dominance, and unravels a traveler's dilemma or a price war. A solver cannot do this by
itself: its proof would need multipliers that grow by a factor at each step.
"""

import numpy as np

from eqlearn.analysis.known_payoffs import table_differences
from eqlearn.analysis.programs.constraints import Constraints
from eqlearn.analysis.programs.highs import PackedColumns
from eqlearn.analysis.programs.rows import ConstraintRows
from eqlearn.analysis.programs.scaling import rounding, unit
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Array, Floats, Integers, row_slices
from eqlearn.core.memory import fits
from eqlearn.games.finite import FiniteGame

_SAMPLED_LINES, _BEST_ACTIONS = 64, 8
_CLEAR = 1000
"""A gain rules a profile out if it is so many times what counts as a tie."""
_MOST_ENTRIES, _BYTES_PER_ENTRY = 2 * 10**7, 60


class Pruned(Constraints):
    """The swaps that gain anywhere in `cells`, in units of what they gain and lose there."""

    def __init__(self, game: FiniteGame, cells: Integers, ties: list[float], coarse: bool = False) -> None:
        self.size = len(cells)
        profiles, swaps = np.column_stack(np.unravel_index(cells, game.shape)), Deviations.swaps(game.shape)
        differences, wanted = [], []
        for player, (table, tie) in enumerate(zip(game.payoffs, ties, strict=True)):
            gains, told = table_differences(table, profiles, player), profiles[:, player]
            gains[np.abs(gains) <= tie] = 0
            tempting = _count_by_action(told, gains > 0) > 0
            gains *= tempting[told]
            differences.append(gains / unit(gains, coarse))
            # Obeying keeps one advice's loss from offsetting another's gain, and gives each player a row.
            tempting[told, told] = True
            wanted.append(tempting.ravel())
        kept = np.concatenate(wanted)
        self.rows = ConstraintRows(swaps.only(kept))
        self.heights = np.max([np.abs(gains).max(axis=1, initial=1) for gains in differences], axis=0)
        self._matrix = ConstraintRows(swaps).columns(profiles, differences).as_matrix(swaps.count)[:, kept]
        self._matrix.eliminate_zeros()

    def gains(self, p: Floats) -> Floats:
        return np.asarray(p @ self._matrix)

    def charges(self, multipliers: Floats) -> Floats:
        return np.asarray(self._matrix @ multipliers)

    def packed(self, cells: Integers) -> PackedColumns:
        some = self._matrix[cells]
        return PackedColumns(some.data, some.indices.astype(np.int64), some.indptr.astype(np.int64))

    def gram(self, weights: Floats) -> Floats:
        return np.asarray((self._matrix.T @ self._matrix.multiply(weights[:, None])).toarray())


def ties_of(game: FiniteGame) -> list[float]:
    """For each player, the difference that is rounding. Actions with huge costs do not widen it."""
    best = (np.sort(lines)[:, -_BEST_ACTIONS:] for lines in _sampled_lines(game))
    return [rounding(payoffs, spread) for payoffs, spread in zip(best, game.ranges, strict=True)]


def possible_cells(game: FiniteGame, ties: list[float]) -> Integers | None:
    """The cells that a CE may play, or None if too many remain for a program of their own to pay."""
    samples = zip(_sampled_lines(game), ties, strict=True)
    if all(np.count_nonzero(_losses(lines.T, tie) == 0) == lines.shape[1] for lines, tie in samples):
        return None
    if not fits(16 * game.payoffs.size):
        return None
    possible = np.ones(game.shape, bool)
    players = [_Swaps(table, player, ties[player]) for player, table in enumerate(game.payoffs)]
    count = 0
    while count != (count := int(possible.sum())):
        for player in players:
            if len(profiles := player.rule_out(possible)):
                for each in players:
                    each.forget(profiles)
    entries = count * sum(game.shape)
    pays = 0 < count < possible.size and entries <= _MOST_ENTRIES and fits(_BYTES_PER_ENTRY * entries)
    return np.flatnonzero(possible) if pays else None


class _Swaps:
    """One player's swaps [told, played], with the number of remaining profiles at which each loses."""

    def __init__(self, table: Floats, player: int, tie: float) -> None:
        self._table, self._player, self._tie = table, player, tie
        self._by_action = np.ascontiguousarray(np.moveaxis(table, player, 0))
        self._losses = _losses(self._by_action.reshape(len(self._by_action), -1), tie)
        np.fill_diagonal(self._losses, -1)  # As for every swap that has been used.

    def rule_out(self, possible: Array) -> Integers:
        """Clear the profiles at which a swap gains that loses nowhere, and return them."""
        told, played = np.nonzero(self._losses == 0)
        self._losses[told, played] = -1
        view, payoffs = np.moveaxis(possible, self._player, 0), self._by_action
        actions, starts = np.unique(told, return_index=True)
        beaten = np.zeros((len(actions), *view.shape[1:]), bool)
        for row, (action, better) in enumerate(zip(actions, np.split(played, starts[1:]), strict=False)):
            beaten[row] = view[action] & (payoffs[better].max(axis=0) - payoffs[action] > _CLEAR * self._tie)
        view[actions] &= ~beaten
        places = np.argwhere(beaten)
        return np.insert(places[:, 1:], self._player, actions[places[:, 0]], axis=1)

    def forget(self, profiles: Integers) -> None:
        for some in row_slices(len(profiles), len(self._losses)):
            losing = table_differences(self._table, profiles[some], self._player) < -self._tie
            self._losses -= _count_by_action(profiles[some, self._player], losing)


def _losses(payoffs: Floats, tie: float) -> Integers:
    """[told, played]: in how many columns of `payoffs[action, column]` the swap loses."""
    return np.array([np.count_nonzero(payoffs - own < -tie, axis=1) for own in payoffs])


def _count_by_action(told: Integers, flags: Array) -> Integers:
    """[told, played]: the sum of the `flags[profile, played]` of the profiles with each advice."""
    order, counts = np.argsort(told, kind="stable"), np.zeros((flags.shape[1],) * 2, np.int64)
    actions, starts = np.unique(told[order], return_index=True)
    counts[actions] = np.add.reduceat(flags[order], starts, dtype=np.int64)
    return counts


def _sampled_lines(game: FiniteGame) -> list[Floats]:
    """For each player, its payoffs [profile, action] against a few profiles of the others."""
    drawn = np.random.default_rng(0).integers(game.shape, size=(_SAMPLED_LINES, game.players)).T
    return [
        np.atleast_2d(np.moveaxis(table, player, -1)[tuple(np.delete(drawn, player, 0))])
        for player, table in enumerate(game.payoffs)
    ]
