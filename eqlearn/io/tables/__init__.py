"""Payoff tables as spreadsheets and scripts save them: one matrix, or a row for each observed profile."""

import warnings
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from eqlearn.core.errors import InputError
from eqlearn.games.finite import FiniteGame
from eqlearn.io.names import given_names
from eqlearn.io.safe_csv import csv_text, marked
from eqlearn.io.tables.columns import find_roles
from eqlearn.io.tables.long_form import long_rows, read_long_form
from eqlearn.io.tables.matrix import matrix_rows, read_matrix
from eqlearn.io.tables.sheet import TITLE_MARK, read_sheet

__all__ = ["format_table", "parse_table"]


def parse_table(text: str) -> FiniteGame:
    sheet = read_sheet(text).without_row_numbers()
    roles = find_roles(sheet)
    return read_long_form(sheet, roles) if roles else read_matrix(sheet)


def format_table(game: FiniteGame, delimiter: str) -> str:
    """A matrix where that holds the whole game, and long form otherwise. Both are read back to be sure."""
    title: list[Iterable[Any]] = [[TITLE_MARK + game.title]] if game.title else []
    zero_sum = game.players == 2 and np.array_equal(game.payoffs[0], -game.payoffs[1])
    for layout in [matrix_rows, long_rows] if zero_sum else [long_rows]:
        text = csv_text([*title, *layout(game)], delimiter)
        if _reads_back(text, game):
            return marked(text)
    cause = "its names would not read back as they are"
    for player, labels in zip(game.player_labels, game.action_labels, strict=True):
        label, count = Counter(labels).most_common(1)[0]
        if count > 1:
            cause = f"{player!r} has {count} actions called {label!r}"
    raise InputError(f"a table cannot hold this game, because {cause}; use .nfg, .npz or .toml")


def _reads_back(text: str, game: FiniteGame) -> bool:
    try:
        with warnings.catch_warnings(action="error"):
            found = parse_table(text)
    except (InputError, UserWarning):
        return False
    return given_names(found) == given_names(game) and np.array_equal(found.payoffs, game.payoffs)
