"""Tables with a row for each observed profile."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from eqlearn.errors import InputError
from eqlearn.games.finite import FiniteGame
from eqlearn.io.profiles import mean_payoffs
from eqlearn.io.tables.columns import Roles, own_header
from eqlearn.io.tables.sheet import Sheet, is_summary, label
from eqlearn.io.tokens import to_number


def read_long_form(sheet: Sheet, roles: Roles) -> FiniteGame:
    payoffs = sheet.numbers(roles.payoffs, roles.headed)
    labels, codes = zip(*(_actions(sheet, column, roles.headed) for column in roles.actions), strict=True)
    shape = [len(own) for own in labels]

    def describe(profile: Sequence[int]) -> str:
        chosen = [own[action] for own, action in zip(labels, profile, strict=True)]
        # A misspelt action leaves profiles missing, and is rare.
        rarest = min(range(len(shape)), key=lambda player: codes[player].count(profile[player]))
        line = sheet.lines[codes[rarest].index(profile[rarest]) + roles.headed]
        return f"{tuple(chosen)}, whose {chosen[rarest]!r} first appears on line {line}"

    profiles = np.array(codes).T
    table = mean_payoffs(profiles, payoffs, shape, describe)
    in_order = np.array_equal(np.ravel_multi_index(codes, shape), np.arange(len(profiles)))
    names = list(labels)
    for player, own in enumerate(labels):
        # Numbered actions are sorted, unless the rows run through the profiles in an order of their own.
        numbers = np.array([to_number(name) for name in own])
        if not in_order and np.isfinite(numbers).all():
            order = numbers.argsort(kind="stable")
            table, names[player] = table.take(order, axis=player + 1), [own[action] for action in order]
    if len(table) < len(shape):
        return FiniteGame.zero_sum(table[0], roles.players, names, sheet.title)
    return FiniteGame(table, roles.players, names, sheet.title)


def _actions(sheet: Sheet, column: int, headed: bool) -> tuple[list[str], list[int]]:
    """A player's labels in order of appearance, and the number of its action in each row."""
    cells = sheet.columns[column][headed:]
    if "" in cells:
        row = cells.index("") + headed
        if any(is_summary(other[row]) for other in sheet.columns):
            raise InputError(f"line {sheet.lines[row]} sums up the other rows; remove it")
        name = repr(sheet.top[column]) if headed else column + 1
        raise InputError(f"line {sheet.lines[row]}, column {name}: the action is missing")
    numbers: dict[str, int] = {}
    by_cell = {cell: numbers.setdefault(label(cell), len(numbers)) for cell in dict.fromkeys(cells)}
    return list(numbers), [by_cell[cell] for cell in cells]


def long_rows(game: FiniteGame) -> Iterator[Sequence[Any]]:
    yield own_header(list(game.player_labels))
    payoffs = game.payoffs.reshape(game.players, -1).T.tolist()
    for profile, paid in zip(itertools.product(*game.action_labels), payoffs, strict=True):
        yield [*profile, *paid]
