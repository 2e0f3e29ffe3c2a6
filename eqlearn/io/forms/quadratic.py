"""The documents of quadratic games: the players' sets and the coefficients."""

from typing import Any

import numpy as np

from eqlearn.core.errors import InputError
from eqlearn.core.limits import check_payoffs
from eqlearn.games.convex import ConvexGame
from eqlearn.games.quadratic import Quadratic
from eqlearn.games.saddle import SaddleGame
from eqlearn.io.documents import Fields
from eqlearn.sets import Ball, Box, ConvexSet, Polytope, Simplex

MAX_COORDINATES = 5000

# Each set's arguments, which are also its attributes.
_SETS: dict[str, tuple[Any, list[str]]] = {
    "box": (Box, ["low", "high"]),
    "ball": (Ball, ["center", "radius"]),
    "simplex": (Simplex, ["size"]),
    "polytope": (Polytope, ["A", "b"]),
}


def read_saddle(fields: Fields) -> SaddleGame:
    sets, names = _read_players(fields)
    p, a, q, b, c = (fields.array(key, 0) for key in "PAQbc")
    return SaddleGame.quadratic(p, a, q, b, c, sets, **names)


def read_convex(fields: Fields) -> ConvexGame:
    sets, names = _read_players(fields)
    hessians, slopes, constants = (fields.array(key, 0) for key in ("hessians", "slopes", "constants"))
    return ConvexGame.quadratic(hessians, slopes, sets, constants, **names)


def _read_players(fields: Fields) -> tuple[list[ConvexSet], dict[str, Any]]:
    title, entries = fields.get("title", str, ""), fields.get("players", list)
    sets, labels, coordinates = [], [], 0
    for index, entry in enumerate(entries):
        with Fields(entry, f"player {index + 1}") as player:
            labels.append(player.get("name", str, f"Player {index}"))
            kind = player.get("set", str)
            if kind not in _SETS:
                raise InputError(f"unknown set {kind!r}; choose from {', '.join(_SETS)}")
            build, keys = _SETS[kind]
            sets.append(build(*map(player.get, keys)))
        coordinates += sets[-1].size
        _check_size(len(entries), coordinates)
    return sets, {"player_labels": labels, "title": title}


def _check_size(players: int, coordinates: int) -> None:
    """A few words can declare a simplex whose Hessian would fill the memory."""
    if coordinates > MAX_COORDINATES:
        raise InputError(f"the players' points have more than the limit of {MAX_COORDINATES:,} coordinates")
    check_payoffs(players * coordinates**2)


def write(game: ConvexGame, form: Quadratic) -> dict[str, Any]:
    _check_size(game.players, sum(game.sizes))
    players = [{"name": name, **_set(own)} for name, own in zip(game.player_labels, game.sets, strict=True)]
    slopes = form.given_slopes
    if isinstance(game, SaddleGame):
        (x, y), hessian = form.columns, form.hessians[1]
        arrays = {"P": hessian[x, x], "A": hessian[x, y], "Q": 0 - hessian[y, y]}
        kind, arrays = "saddle", {**arrays, "b": slopes[1, x], "c": slopes[1, y]}
    else:
        constants = form.given_constants
        kind, arrays = "quadratic", {"hessians": form.hessians, "slopes": slopes, "constants": constants}
    return {
        "kind": kind,
        **{key: own.tolist() for key, own in arrays.items() if own.any()},
        "players": players,
    }


def _set(region: ConvexSet) -> dict[str, Any]:
    for kind, (build, keys) in _SETS.items():
        if type(region) is build:
            return {"set": kind, **{key: np.asarray(getattr(region, key)).tolist() for key in keys}}
    raise InputError(f"a file cannot describe a {type(region).__name__}, only a {', '.join(_SETS)}")
