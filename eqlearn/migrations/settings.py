"""The digests of settings in checkpoints of format 1, made of the class and attribute names of 0.1.0."""

from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from eqlearn.core.digests import digest, is_leaf, members_of, public_attributes, values_bound_to

_DEPTH = 12
_GAME = "action_sets bounds player_labels players title"
_DISCRETE = f"{_GAME} shape"
_CONTINUOUS = f"{_GAME} gradient_oracle? oracle sets signs sizes"
_SET = "center diameter dimension extents outer_radius size"
_ATTRIBUTES = {
    "Adversary": f"{_DISCRETE} function sequence",
    "FiniteGame": f"{_DISCRETE} payoffs",
    "PolymatrixGame": f"{_DISCRETE} edges nodes",
    "SimulatorGame": f"{_DISCRETE} deterministic function limits vectorized",
    "StochasticBandit": f"{_DISCRETE} concentration gaps means rewards simulator vectorized",
    "ConvexAdversary": f"{_CONTINUOUS} loss measures_regret",
    "ConvexGame": f"{_CONTINUOUS} expression form? function",
    "SaddleGame": f"{_CONTINUOUS} cost expression form?",
    "Quadratic": "center columns constants given_constants given_slopes hessians sets slopes",
    "PointFunction": "jitted vectorized",
    "Ball": f"{_SET} radius",
    "Box": f"{_SET} high low",
    "Polytope": f"{_SET} A b",
    "Simplex": _SET,
}
"""By today's class names. One with a question mark was left out if it was None."""
_OLD_NAMES = {
    "PointFunction": "Oracle",
    "_FunctionDelay": "Function",
    "_FunctionSchedule": "Function",
    "_ProvenDescentStep": "_Proven",
    "_ProvenFkmStep": "_Proven",
}


def old_digest(setting: Any) -> str:
    """The digest that 0.1.0 gave this argument."""
    return digest(_plain(setting, False, _DEPTH))


def _plain(value: Any, in_game: bool, depth: int) -> Any:
    if is_leaf(value):
        return value
    in_game = in_game or _is_game(value)
    members = (member for member in _members(value, in_game) if depth > 1 or is_leaf(member))
    return [_plain(member, in_game, depth - 1) for member in members]


def _members(value: Any, in_game: bool) -> list[Any]:
    cls = type(value)
    if (members := members_of(value, old_digest)) is not None:
        return members
    if not cls.__module__.startswith("eqlearn."):
        if callable(value):
            return _function_members(getattr(value, "py_func", value), in_game)
        return [cls.__qualname__, *_attributes(value)]
    if cls.__name__ == "Program":
        return list(value.command)
    return [_OLD_NAMES.get(cls.__qualname__, cls.__qualname__), *_attributes(value)]


def _attributes(value: Any) -> list[tuple[str, Any]]:
    ours = (cls.__name__ for cls in type(value).__mro__ if cls.__module__.startswith("eqlearn."))
    if (known := next(ours, None)) not in _ATTRIBUTES:
        return sorted(public_attributes(value).items())
    # A user's subclass may have attributes of its own.
    found = {} if type(value).__name__ == known else public_attributes(value)
    for entry in _ATTRIBUTES[known].split():
        if (part := getattr(value, name := entry.rstrip("?"))) is not None or name == entry:
            found[name] = part
    if known == "SimulatorGame":
        found["limits"] = value.bounds.T + np.outer([-1e-12, 1e-12], value.ranges)
    return sorted(found.items())


def _function_members(function: Any, in_game: bool) -> list[Any]:
    if isinstance(function, partial):
        members = _function_members(function.func, in_game)
        bound = [*function.args, *function.keywords.values()]
    else:
        members = [getattr(function, "__qualname__", type(function).__qualname__)]
        bound = values_bound_to(function, with_globals=not in_game)
        if not in_game or members[0].endswith("<lambda>"):
            members.append(getattr(function, "__code__", None))
    numbers = () if in_game else (Real, np.ndarray)
    return members + [part for part in bound if _is_game(part) or isinstance(part, numbers)]


def _is_game(value: Any) -> bool:
    return any(
        (cls.__module__, cls.__name__) == ("eqlearn.games.base", "Game") for cls in type(value).__mro__
    )
