"""Games as the tables that `save_game` writes."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

from eqlearn.games.finite import FiniteGame, long_header
from eqlearn.io.names import given_names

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


def matrix_rows(game: FiniteGame) -> Iterator[Sequence[Any]]:
    if "action_labels" not in given_names(game):
        yield from game.payoffs[0].tolist()
        return
    rows, columns = game.action_labels
    yield [None, *columns]
    for name, payoffs in zip(rows, game.payoffs[0].tolist(), strict=True):
        yield [name, *payoffs]


def long_rows(game: FiniteGame) -> Iterator[Sequence[Any]]:
    yield long_header(game.player_labels)
    payoffs = game.payoffs.reshape(game.players, -1).T.tolist()
    for profile, paid in zip(itertools.product(*game.action_labels), payoffs, strict=True):
        yield [*profile, *paid]
