"""Games as the tables that `save_game` writes."""

import itertools
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from eqlearn.core.errors import InputError
from eqlearn.games.finite import FiniteGame, long_header
from eqlearn.io.names import given_names
from eqlearn.io.safe_csv import csv_text, marked
from eqlearn.io.tables.sheet import TITLE_MARK

_QUOTED = r'(?:"[^"]*+")++'
_FLOAT = r"-?\d++(?:\.\d++(?:e[-+]\d++)?|e[-+]\d\d++)"
_APART = r"[,\t ]"
_OWN_START = re.compile(
    rf'(?:"Title: [^"]*+"(?:{_QUOTED})?\n)?(?:'
    rf'""(?:{_APART}{_QUOTED})++\n{_QUOTED}(?:{_APART}{_FLOAT})++\n'
    rf"|(?:{_FLOAT}(?:{_APART}{_FLOAT})*+\n)++\Z"
    rf'|(?:"[^"]* action"{_APART})++(?:"[^"]* payoff"[,\t \n])++(?:{_QUOTED}{_APART})++{_FLOAT})'
)
"""After any title: a matrix with labels, one without, or long form."""


def is_own_table(start: str, has_windows_ends: bool) -> bool:
    """Whether a text starts as the tables that we write do, with quoted labels and numbers with a point."""
    return bool(_OWN_START.match(start)) and ('"' in start or (has_windows_ends and "0e+00" not in start))


def written_table(game: FiniteGame, delimiter: str, parse: Callable[[str], FiniteGame]) -> str:
    """Return a matrix where that holds the whole game, and long form otherwise. `parse` must give it back."""
    title = [[TITLE_MARK + game.title]] if game.title else []
    zero_sum = game.players == 2 and np.array_equal(game.payoffs[0], -game.payoffs[1])
    for layout in [_matrix_rows, _long_rows] if zero_sum else [_long_rows]:
        text = csv_text([*title, *layout(game)], delimiter)
        with suppress(InputError):
            found = parse(text)
            if given_names(found) == given_names(game) and np.array_equal(found.payoffs, game.payoffs):
                return marked(text)
    cause = "its names would not read back as they are"
    for player, labels in zip(game.player_labels, game.action_labels, strict=True):
        label, count = Counter(labels).most_common(1)[0]
        if count > 1:
            cause = f"{player!r} has {count} actions called {label!r}"
    raise InputError(f"a table cannot hold this game, because {cause}; use .nfg, .npz or .toml")


def _matrix_rows(game: FiniteGame) -> list[list[Any]]:
    (rows, columns), table = game.action_labels, game.payoffs[0].tolist()
    labelled = [[None, *columns], *([name, *payoffs] for name, payoffs in zip(rows, table, strict=True))]
    return labelled if "action_labels" in given_names(game) else list(table)


def _long_rows(game: FiniteGame) -> list[list[Any]]:
    payoffs = game.payoffs.reshape(game.players, -1).T.tolist()
    rows = zip(itertools.product(*game.action_labels), payoffs, strict=True)
    return [long_header(game.player_labels), *([*profile, *paid] for profile, paid in rows)]
