"""The incentive constraints of a payoff table, applied by tensor contractions."""

import math
from collections.abc import Iterator
from itertools import combinations_with_replacement

import numpy as np

from eqlearn.analysis.known_payoffs import table_differences
from eqlearn.analysis.programs.constraints import Constraints
from eqlearn.analysis.programs.highs import PackedColumns
from eqlearn.analysis.programs.rows import ConstraintRows
from eqlearn.analysis.programs.scaling import largest, rounding, unit
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.memory import require_memory
from eqlearn.games.finite import FiniteGame

_ENTRIES_AT_ONCE = 2**17
_MANY_ACTIONS = 120
_WORKING_TABLES = 6
"""Arrays with an entry for each profile that the leanest method needs."""


def require_program_fits(game: FiniteGame, more_tables: int = 0) -> None:
    """Refuse a game whose program, with so many more arrays over its profiles, cannot fit."""
    needed = 8 * (game.players + _WORKING_TABLES + more_tables) * game.profile_count
    require_memory(needed, f"a program over {game.profile_count:,} profiles", "use fewer players or actions")


class Incentives(Constraints):
    """No player gains more than its `slack` by a fixed action or, with `swaps`, by swapping actions.

    Each player's payoffs lose whatever its own action does not affect, and get their own unit.
    """

    def __init__(self, game: FiniteGame, swaps: bool, slack: Floats, coarse: bool = False) -> None:
        self.shape, self.size = game.shape, game.profile_count
        require_program_fits(game)
        self.tables = np.empty(game.payoffs.shape)
        self.heights = np.broadcast_to(1.0, self.size)
        scaled_slack = np.empty(game.players)
        for player, (table, payoffs) in enumerate(zip(self.tables, game.payoffs, strict=True)):
            own = self._around(payoffs, player)
            # The median of three actions, as subtracting an outlier would round the others away.
            first, centre, last = own[:, :1], own[:, [own.shape[1] // 2]], own[:, -1:]
            reference = np.clip(centre, np.minimum(first, last), np.maximum(first, last))
            np.subtract(own, reference, out=self._around(table, player))
            scale, noise = unit(table, coarse), rounding(payoffs, game.ranges[player])
            if scale < 1e10 * noise:  # Ties that rounding broke must not be magnified into preferences.
                table[np.abs(table) <= noise] = 0
                scale = unit(table, coarse)
            most = largest(table)
            table /= scale
            scaled_slack[player] = min(slack[player], 2 * most) / scale
            if most > scale:
                tallest = np.abs(table).max(axis=player, keepdims=True)
                self.heights = np.maximum(self.heights.reshape(self.shape), tallest).ravel()
        deviations = (Deviations.swaps if swaps else Deviations.fixed_actions)(self.shape)
        self.rows = ConstraintRows(deviations, scaled_slack)

    def gains(self, p: Floats) -> Floats:
        gains = np.zeros(self.rows.count)
        for player, block in enumerate(self.rows.blocks(gains)):
            table, chances = self._around(self.tables[player], player), self._around(p, player)
            if self.rows.swaps:
                earned = np.tensordot(chances, table, ([0, 2], [0, 2]))
                block[:] = earned - earned.diagonal()[:, None]
            else:
                block[:] = self._deviating(player, p) - np.vdot(table, chances)
        return gains

    def charges(self, multipliers: Floats) -> Floats:
        blocks = self.rows.blocks(multipliers)
        if self.rows.swaps:
            charges = np.zeros(self.size)
            blocks = [block - np.diag(block.sum(axis=1)) for block in blocks]
        else:
            charges = np.array([-block.sum() for block in blocks]) @ self.tables.reshape(len(blocks), -1)
        for player, block in enumerate(blocks):
            if block.any():
                view = self._around(charges, player)
                view += _mix(block, self._around(self.tables[player], player))
        return charges

    def packed(self, cells: Integers) -> PackedColumns:
        profiles = np.column_stack(np.unravel_index(cells, self.shape))
        gains = [table_differences(table, profiles, player) for player, table in enumerate(self.tables)]
        return self.rows.columns(profiles, gains)

    def gram(self, weights: Floats) -> Floats:
        if np.count_nonzero(weights) * 8 < self.size:
            return self._gram_of_few(weights)
        if not self.rows.swaps and self.rows.count > _MANY_ACTIONS:
            # Expanding squares cancels digits, so the cells that outweigh the rest are kept out of it.
            heavy = weights * (
                weights > 100 * np.quantile(weights, max(1 - 2 * self.rows.count / self.size, 0))
            )
            return self._gram_of_few(heavy) + self._gram_expanded(weights - heavy)
        return self._gram_of_swaps(weights) if self.rows.swaps else self._gram_of_fixed(weights)

    def _gram_of_few(self, weights: Floats) -> Floats:
        gram, cells = np.zeros((self.rows.count,) * 2), np.flatnonzero(weights)
        for some in np.array_split(cells, len(cells) * self.rows.count // (32 * _ENTRIES_AT_ONCE) + 1):
            part = self.columns(some).toarray() * np.sqrt(weights[some, None])
            gram += part.T @ part
        return gram

    def _gram_of_fixed(self, weights: Floats) -> Floats:
        gram = np.zeros((self.rows.count,) * 2)
        for index, slab in self._slabs(np.sqrt(weights).reshape(self.shape)):
            part = np.empty((self.rows.count, *slab.shape))
            for player, start in enumerate(self.rows.starts[:-1]):
                rows = part[start : start + self.shape[player]]
                np.subtract(self._alternatives(player, index), self.tables[player][index], out=rows)
            part *= slab
            flat = part.reshape(len(part), -1)
            gram += flat @ flat.T
        return gram

    def _gram_expanded(self, weights: Floats) -> Floats:
        """A gain is a deviation's payoff less the payoff. Products of those terms are cheap contractions."""
        gram, starts = np.zeros((self.rows.count,) * 2), self.rows.starts
        weighted = weights.reshape(self.shape)
        for i, j in combinations_with_replacement(range(len(self.shape)), 2):
            first, second = self.tables[i], self.tables[j]
            if i == j:
                own = self._around(first, i)
                block = np.tensordot(own * self._around(weights, i).sum(1, keepdims=True), own, ([0, 2],) * 2)
            else:
                left, middle, right = (
                    np.moveaxis(each, (i, j), (-2, -1)).reshape(-1, self.shape[i], self.shape[j])
                    for each in (first, weighted, second)
                )
                block = np.tensordot(left @ middle.swapaxes(1, 2), right, ([0, 2], [0, 1]))
            block -= self._deviating(i, weighted * second)[:, None] + self._deviating(j, weighted * first)
            gram[starts[i] : starts[i + 1], starts[j] : starts[j + 1]] = block + np.vdot(
                weighted * first, second
            )
        return np.triu(gram) + np.triu(gram, 1).T

    def _gram_of_swaps(self, weights: Floats) -> Floats:
        """The swaps of a and of a' meet only in the cells that recommend both."""
        gram, starts = np.zeros((self.rows.count,) * 2), self.rows.starts
        weighted = weights.reshape(self.shape)
        for i, j in combinations_with_replacement(range(len(self.shape)), 2):
            block = gram[starts[i] : starts[i + 1], starts[j] : starts[j + 1]]
            block = block.reshape((self.shape[i],) * 2 + (self.shape[j],) * 2)
            told = [i] if i == j else [i, j]
            first, second, own = (
                np.moveaxis(each, told, range(len(told))).reshape(*(self.shape[k] for k in told), -1).copy()
                for each in (self.tables[i], self.tables[j], weighted)
            )
            for a in range(self.shape[i]):
                gains = first - first[a]
                if i == j:
                    block[a, :, a] = gains * own[a] @ gains.T
                else:
                    gains *= own[a]
                    others = second[a] - second[a][:, None]  # Both end up indexed by [a', played, the rest].
                    block[a] = (gains.swapaxes(0, 1) @ others.swapaxes(1, 2)).swapaxes(0, 1)
        return np.triu(gram) + np.triu(gram, 1).T

    def _slabs(self, values: Floats) -> Iterator[tuple[tuple[slice, ...], Floats]]:
        """Pieces of a table, cut along its first axes, whose columns of G fit in the cache."""
        cells = max(_ENTRIES_AT_ONCE // sum(self.shape), 1024)
        steps = [max(cells // math.prod(self.shape[axis + 1 :]), 1) for axis in range(len(self.shape))]
        for corner in np.ndindex(*(-(-n // step) for n, step in zip(self.shape, steps, strict=True))):
            index = tuple(slice(k * step, (k + 1) * step) for k, step in zip(corner, steps, strict=True))
            yield index, values[index]

    def _alternatives(self, player: int, index: tuple[slice, ...]) -> Floats:
        """The player's payoff for each of its actions, on a new first axis, against the others in a slab."""
        whole = self.tables[player][(*index[:player], slice(None), *index[player + 1 :])]
        return np.asarray(whole[None].swapaxes(0, player + 1))

    def _deviating(self, player: int, p: Floats) -> Floats:
        """What each of the player's actions earns against the others' part of `p`."""
        others = _mix(np.ones((1, self.shape[player])), self._around(p, player))[:, 0]
        return np.asarray(np.einsum("xay,xy->a", self._around(self.tables[player], player), others))

    def _around(self, values: Floats, player: int) -> Floats:
        """A view indexed by [earlier players, this player, later players]."""
        return values.reshape(math.prod(self.shape[:player]), self.shape[player], -1)


def _mix(matrix: Floats, values: Floats) -> Floats:
    """Apply `matrix` along the middle axis."""
    return (values[:, :, 0] @ matrix.T)[:, :, None] if values.shape[2] == 1 else matrix @ values
