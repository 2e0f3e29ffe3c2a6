"""What each action of each role pays against mixed strategies, and how that changes with them."""

from functools import cached_property, singledispatch
from typing import Protocol, Self

import numpy as np

from eqlearn.analysis.nash.lineups import Lineups, multisets
from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.errors import InputError, kind_of
from eqlearn.games.base import Game
from eqlearn.games.edge_table import as_matrix, worth_playing
from eqlearn.games.finite import FiniteGame
from eqlearn.games.polymatrix import PolymatrixGame
from eqlearn.games.roles import Seating


class Replies(Protocol):
    """Arrays have an entry for each row of `seating`. Payoffs are in shares of each role's range."""

    seating: Seating

    def payoffs(self, mixes: Floats) -> Floats: ...

    def slopes(self, mixes: Floats) -> Floats:
        """[row, row of `mixes`]: the derivatives of `payoffs`."""


class RoleTables:
    """For each role, a table [action, what the others of role 0 play, of role 1, ...], by their multisets."""

    def __init__(self, seating: Seating, tables: list[Floats]) -> None:
        self.seating, self._tables = seating, tables
        others = (seating.counts - np.eye(len(tables), dtype=np.int64)).tolist()
        self._others = [list(map(multisets, counts, seating.sizes)) for counts in others]

    @classmethod
    def of_cells(cls, cells: "RoleCells", payoffs: Floats) -> Self:
        """From a payoff for each cell."""
        parts = np.split(payoffs, cells.starts[1:])
        return cls(
            cells.seating, [part.reshape(shape) for part, shape in zip(parts, cells.shapes, strict=True)]
        )

    @classmethod
    def of_lineups(cls, lineups: Lineups, payoffs: Floats) -> Self:
        """From the payoffs [lineup, player] at `lineups.profiles`."""
        cells = RoleCells(lineups)
        by_cell = np.zeros(cells.count)
        by_cell[cells.places(lineups.profiles)] = payoffs
        return cls.of_cells(cells, by_cell)

    def payoffs(self, mixes: Floats, power: int = 1) -> Floats:
        """With `power` 2, and tables of variances, these are the variances of the payoffs."""
        by_role = zip(self._tables, self._chances(mixes), strict=True)
        return np.concatenate(
            [_averaged(table, [part**power for part in chances]) for table, chances in by_role]
        )

    def slopes(self, mixes: Floats) -> Floats:
        by_role, blocks = np.split(mixes, self.seating.starts[1:]), list[list[Floats]]()
        for table, others, chances in zip(self._tables, self._others, self._chances(mixes), strict=True):
            blocks.append(row := [])
            for ways, mix in zip(others, by_role, strict=True):
                given = _averaged(table, chances[1:])
                if ways.players > 1:
                    rest = multisets(ways.players - 1, ways.actions).chances(mix)
                    given = ways.players * rest @ given[:, ways.joined]
                row.append(given if ways.players else np.zeros((len(table), len(mix))))
                table, chances = np.tensordot(table, chances[0], (1, 0)), chances[1:]
        return np.block(blocks)

    def _chances(self, mixes: Floats) -> list[list[Floats]]:
        by_role = np.split(mixes, self.seating.starts[1:])
        return [
            [ways.chances(mix) for ways, mix in zip(others, by_role, strict=True)] for others in self._others
        ]


class RoleCells:
    """The entries of `RoleTables`, end to end. Each is one action in one lineup."""

    def __init__(self, lineups: Lineups) -> None:
        self.lineups, self.seating = lineups, lineups.seating
        roles = list(enumerate(lineups.by_role))
        self.shapes = [
            (
                ways.actions,
                *lineups.shape[:role],
                len(multisets(ways.players - 1, ways.actions)),
                *lineups.shape[role + 1 :],
            )
            for role, ways in roles
        ]
        sizes = [int(np.prod(shape)) for shape in self.shapes]
        self.starts, self.count = np.cumsum(sizes) - sizes, sum(sizes)

    @cached_property
    def lineup_of(self) -> Integers:
        """The lineup of each cell."""
        numbers = np.arange(self.lineups.count).reshape(self.lineups.shape)
        by_role = enumerate(self.lineups.by_role)
        return np.concatenate(
            [np.moveaxis(numbers.take(ways.joined.T, role), role, 0) for role, ways in by_role], axis=None
        )

    @cached_property
    def row_of(self) -> Integers:
        """The row of each cell."""
        others = np.array([np.prod(shape[1:], dtype=np.int64) for shape in self.shapes])
        return np.repeat(np.arange(len(self.seating.owners)), others[self.seating.owners])

    def places(self, profiles: Integers) -> Integers:
        """The cell [row, player] that each player of `profiles` is paid from."""
        wanted = self.seating.rows(profiles) * self.lineups.count + self.lineups.places(profiles)[:, None]
        keys, order = self._index
        return order[keys.searchsorted(wanted)]

    @cached_property
    def _index(self) -> tuple[Integers, Integers]:
        keys = self.row_of * self.lineups.count + self.lineup_of
        order = keys.argsort(kind="stable")
        return keys[order], order


class NetworkReplies:
    def __init__(self, game: PolymatrixGame) -> None:
        self.seating = Seating.apart(game)
        playable, worst = worth_playing(game.shortfalls)
        units = np.maximum.reduceat(worst * playable, self.seating.starts)[self.seating.owners]
        self._losses, self._beaten = as_matrix(game.shortfalls), 2.0 * ~playable
        self._scales = playable / np.where(units > 0, units, 1)  # The others pay less than any of these.

    def payoffs(self, mixes: Floats) -> Floats:
        return np.asarray(-(self._losses @ mixes) * self._scales - self._beaten)

    def slopes(self, mixes: Floats) -> Floats:
        return np.asarray(-self._losses.toarray() * self._scales[:, None])


@singledispatch
def replies_of(game: Game) -> Replies:
    raise InputError(
        f"a Nash equilibrium needs a payoff table, a network or a simulator, not {kind_of(game)}"
    )


replies_of.register(PolymatrixGame, NetworkReplies)


@replies_of.register
def _table_replies(game: FiniteGame) -> Replies:
    seating = Seating.of(game)
    lows = np.array([_lowest_of_note(table, player) for player, table in enumerate(game.payoffs)])
    units = np.where(game.bounds[:, 1] > lows, game.bounds[:, 1] - lows, 1)
    if not seating.shared:
        shares = (
            (table - low).clip(0) / unit for table, low, unit in zip(game.payoffs, lows, units, strict=True)
        )
        tables = [
            np.expand_dims(np.moveaxis(table, role, 0), role + 1).copy() for role, table in enumerate(shares)
        ]
        return RoleTables(seating, tables)
    lineups = Lineups(seating)
    return RoleTables.of_lineups(lineups, (game.payoffs_at(lineups.profiles) - lows).clip(0) / units)


def _lowest_of_note(table: Floats, player: int) -> float:
    """The level to which a player's lower payoffs can be raised with no change in any equilibrium.

    An action whose best is below another's worst is never played. A huge penalty on it would dwarf the rest.
    """
    others = tuple(axis for axis in range(table.ndim) if axis != player)
    worst, best = table.min(axis=others), table.max(axis=others)
    low = worst[best >= worst.max()].min()
    return float(max(worst.min(), low - (best.max() - low or np.inf)))


def _averaged(table: Floats, chances: list[Floats]) -> Floats:
    """Average the last axes of `table` away."""
    for weights in reversed(chances):
        is_sure = len(weights) == 1 and weights[0] == 1  # As for a role with no others. BLAS is slow at that.
        table = (table if is_sure else table.reshape(-1, len(weights)) @ weights).reshape(table.shape[:-1])
    return table
