"""Games as TOML or JSON documents. The key `kind` says which sort of game one holds."""

from collections.abc import Callable
from functools import singledispatch
from typing import Any

import numpy as np

from eqlearn.core.errors import InputError
from eqlearn.games.base import Game
from eqlearn.games.convex import ConvexGame
from eqlearn.games.finite import FiniteGame
from eqlearn.games.polymatrix import PolymatrixGame
from eqlearn.io.documents import VERSION, Fields
from eqlearn.io.forms import empirical, polymatrix, quadratic
from eqlearn.io.names import given_names
from eqlearn.queries.empirical import EmpiricalGame


def _read_finite(fields: Fields) -> FiniteGame:
    if fields.get("zero_sum", bool, False):
        return FiniteGame.zero_sum(fields.get("payoffs", list), **fields.names())
    return FiniteGame(fields.get("payoffs", list), **fields.names(), players_axis=0)


_READERS: dict[str, Callable[[Fields], Game]] = {
    "finite": _read_finite,
    "empirical": empirical.read,
    "polymatrix": polymatrix.read,
    "saddle": quadratic.read_saddle,
    "quadratic": quadratic.read_convex,
}


def from_document(document: Any, where: str = "") -> Game:
    with Fields.versioned(document, where) as fields:
        kind = fields.get("kind", str)
        if kind not in _READERS:
            raise InputError(f"unknown kind {kind!r}; choose from {', '.join(_READERS)}")
        try:
            with np.errstate(over="raise"):
                return _READERS[kind](fields)
        except FloatingPointError:
            raise InputError("the payoffs are too large for a float; rescale them") from None


def to_document(game: Game) -> dict[str, Any]:
    # The content fills in the kind, which keeps its place near the top of the file.
    return {
        "version": VERSION,
        "kind": None,
        **({"title": game.title} if game.title else {}),
        **_content(game),
    }


@singledispatch
def _content(game: Game) -> dict[str, Any]:
    raise _not_numbers(game)


_content.register(PolymatrixGame, polymatrix.write)
_content.register(EmpiricalGame, empirical.write)


@_content.register
def _finite_content(game: FiniteGame) -> dict[str, Any]:
    return {"kind": "finite", **given_names(game), "payoffs": game.payoffs.tolist()}


@_content.register
def _convex_content(game: ConvexGame) -> dict[str, Any]:
    if game.form is None:
        raise _not_numbers(game)
    return quadratic.write(game, game.form)


def _not_numbers(game: Game) -> InputError:
    return InputError(f"a {type(game).__name__} is not made of numbers alone; keep it in a Python module")
