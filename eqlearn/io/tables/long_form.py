"""Tables with a row for each observed profile."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.errors import InputError
from eqlearn.games.finite import FiniteGame
from eqlearn.io.profiles import mean_payoffs
from eqlearn.io.tables.columns import Roles, own_header
from eqlearn.io.tables.leagues import fill_diagonal
from eqlearn.io.tables.sheet import Sheet, is_summary, label
from eqlearn.io.tokens import to_number


def read_long_form(sheet: Sheet, roles: Roles) -> FiniteGame:
    labels, codes = zip(*(_actions(sheet, column, roles.headed) for column in roles.actions), strict=True)
    payoffs = sheet.numbers(roles.payoffs, roles.headed)
    shape = [len(own) for own in labels]

    def describe(profile: Sequence[int]) -> str:
        chosen = [own[action] for own, action in zip(labels, profile, strict=True)]
        # A misspelt action leaves profiles missing, and is rare.
        rows = [np.flatnonzero(own == action) for own, action in zip(codes, profile, strict=True)]
        rarest = int(np.argmin(list(map(len, rows))))
        line = sheet.lines[rows[rarest][0] + roles.headed]
        return f"{tuple(chosen)}, whose {chosen[rarest]!r} first appears on line {line}"

    profiles = np.column_stack(codes)
    is_zero_sum = len(roles.payoffs) < len(shape)
    table = _league(labels, profiles, payoffs) if is_zero_sum else None
    if table is None:
        table = mean_payoffs(profiles, payoffs, shape, describe)
    names = list(labels)
    # Rows that run through the profiles once give the actions an order of their own.
    if not np.array_equal(np.ravel_multi_index(codes, shape), np.arange(table[0].size)):
        for player, own in enumerate(labels):
            order = _natural_order(own, names[0])
            table, names[player] = table.take(order, axis=player + 1), [own[action] for action in order]
    if is_zero_sum:
        return FiniteGame.zero_sum(table[0], roles.players, names, sheet.title)
    return FiniteGame(table, roles.players, names, sheet.title)


def _actions(sheet: Sheet, column: int, headed: bool) -> tuple[list[str], Integers]:
    """A player's labels in order of appearance, and the number of its action in each row."""
    cells = sheet.columns[column][headed:]
    distinct = dict.fromkeys(cells)
    if "" in distinct:
        row = cells.index("") + headed
        if any(is_summary(other[row]) for other in sheet.columns):
            raise InputError(f"line {sheet.lines[row]} sums up the other rows; remove it")
        name = repr(sheet.top[column]) if headed else column + 1
        raise InputError(f"line {sheet.lines[row]}, column {name}: the action is missing")
    numbers: dict[str, int] = {}
    by_cell = {cell: numbers.setdefault(label(cell), len(numbers)) for cell in distinct}
    return list(numbers), np.fromiter(map(by_cell.__getitem__, cells), np.int64)


def _league(labels: Sequence[list[str]], profiles: Integers, payoffs: Floats) -> Floats | None:
    """The table, if all that it lacks is each entrant against itself, and the other results settle that."""
    (rows, columns), size = labels, len(labels[0])
    if set(rows) != set(columns) or len(profiles) < size * (size - 1):
        return None
    own_column = _places(rows, columns)
    diagonal = np.column_stack([np.arange(size), own_column])
    if (
        len(np.unique(profiles @ [size, 1])) != size * (size - 1)
        or (np.take(own_column, profiles[:, 0]) == profiles[:, 1]).any()
    ):
        return None
    padded = np.vstack([profiles, diagonal]), np.vstack([payoffs, np.zeros((size, 1))])
    matrix = mean_payoffs(*padded, [size, size], str)[0][:, own_column]
    return matrix[None, :, np.argsort(own_column)] if fill_diagonal(matrix) else None


def _natural_order(labels: list[str], first_players: list[str]) -> list[int]:
    """Numbers ascend, and actions that the first player has too are in its order."""
    numbers = np.array([to_number(name) for name in labels])
    if np.isfinite(numbers).all():
        return [int(index) for index in numbers.argsort(kind="stable")]
    return _places(first_players if set(first_players) == set(labels) else labels, labels)


def _places(wanted: list[str], labels: list[str]) -> list[int]:
    place = {name: index for index, name in enumerate(labels)}
    return [place[name] for name in wanted]


def long_rows(game: FiniteGame) -> Iterator[Sequence[Any]]:
    yield own_header(list(game.player_labels))
    payoffs = game.payoffs.reshape(game.players, -1).T.tolist()
    for profile, paid in zip(itertools.product(*game.action_labels), payoffs, strict=True):
        yield [*profile, *paid]
