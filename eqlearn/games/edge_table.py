"""The matrices of a polymatrix game in one flat array, for kernels and for sparse algebra."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from eqlearn.core.arrays import Array, Floats, Integers, offsets
from eqlearn.jit import compiled

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_LOOKUPS_AT_ONCE = 2**18


class Edge(NamedTuple):
    """`payoff[a, b]` is what `player` gets from playing a when `opponent` plays b. Both count from 0."""

    player: int
    opponent: int
    payoff: Floats


@compiled
class EdgeTable(NamedTuple):
    """A player's actions are rows, and each row holds its entries against all opponents side by side.

    So one round reads a single row for each player, and the table is a CSR matrix as it stands.
    """

    first_actions: Integers  # [player + 1]
    first_edges: Integers  # [player + 1]
    opponents: Integers  # [edge]
    columns: Integers  # [edge]: where its entries start within a row
    rows: Integers  # [action + 1]: where the row starts in `entries`
    entries: Floats


def edge_table(edges: Sequence[Edge], shape: Sequence[int]) -> EdgeTable:
    """`edges` must be sorted by player."""
    players, opponents = (np.array([edge[end] for edge in edges], np.int64) for end in (0, 1))
    first_edges = np.searchsorted(players, np.arange(len(shape) + 1))
    across = offsets([shape[opponent] for opponent in opponents])
    blocks = [
        np.concatenate([edge.payoff for edge in edges[first:end]], axis=1).ravel()
        for first, end in pairwise(first_edges.tolist())
        if first < end
    ]
    return EdgeTable(
        offsets(shape),
        first_edges,
        opponents,
        across[:-1] - across[first_edges[players]],
        offsets(np.repeat(np.diff(across[first_edges]), shape).tolist()),
        np.concatenate([[], *blocks]),
    )


def row_players(table: EdgeTable) -> Integers:
    """The player that each action belongs to."""
    return np.repeat(np.arange(len(table.first_actions) - 1), np.diff(table.first_actions))


def segments(table: EdgeTable) -> tuple[Integers, Integers, Integers]:
    """The row, the edge and the first entry of every row of every matrix, in the order of `entries`."""
    owners = row_players(table)
    degrees = np.diff(table.first_edges)[owners]
    rows = np.repeat(np.arange(len(owners)), degrees)
    edges = np.arange(len(rows)) - (np.cumsum(degrees) - degrees - table.first_edges[owners])[rows]
    return rows, edges, table.rows[rows] + table.columns[edges]


def as_matrix(table: EdgeTable) -> "csr_array":
    """The block matrix that takes strategies, laid end to end, to each action's expected sum of entries."""
    from scipy.sparse import csr_array

    _, edges, starts = segments(table)
    shifts = table.first_actions[table.opponents[edges]] - starts
    indices = np.arange(len(table.entries)) + np.repeat(shifts, np.diff(starts, append=len(table.entries)))
    return csr_array((table.entries, indices, table.rows), shape=(len(table.rows) - 1,) * 2)


def cells_at(table: EdgeTable, profiles: Integers) -> Integers:
    """[profile, edge]: the place in `entries` of what each edge pays."""
    cells = np.repeat(table.rows[table.first_actions[:-1] + profiles], np.diff(table.first_edges), axis=1)
    cells += table.columns + profiles[:, table.opponents]
    return cells


def sums_at(table: EdgeTable, profiles: Integers) -> Iterator[tuple[slice, Floats]]:
    """Each player's sum of entries at the (B, N) profiles, a few rows at a time."""
    degrees = np.diff(table.first_edges)
    paid = np.flatnonzero(degrees)
    size = _LOOKUPS_AT_ONCE // (len(table.opponents) + len(degrees)) + 1
    for first in range(0, len(profiles), size):
        some = profiles[first : first + size]
        sums = np.zeros(some.shape)
        sums[:, paid] = np.add.reduceat(table.entries[cells_at(table, some)], table.first_edges[paid], axis=1)
        yield slice(first, first + size), sums


def worth_playing(shortfalls: EdgeTable) -> tuple[Array, Floats]:
    """Say which actions are not beaten by another whatever the opponents do, and give the worst of each.

    A huge penalty on one of the rest would dwarf all other differences.
    """
    (rows, _, starts), owners = segments(shortfalls), row_players(shortfalls)
    least, most = (
        np.bincount(rows, extreme.reduceat(shortfalls.entries, starts), len(owners)).astype(np.float64)
        for extreme in (np.minimum, np.maximum)
    )
    return least <= np.minimum.reduceat(most, shortfalls.first_actions[:-1])[owners], most
