"""What a call's arguments are known by, so that the checkpoint of another call is refused.

Only documented names count. A game's functions are known by their names alone, so that they can be mended:
stored calls tell whether they still answer the same.
"""

from functools import partial
from typing import Any

import numpy as np

from eqlearn.core.digests import digest, is_leaf, members_of, public_attributes, values_bound_to
from eqlearn.games.base import Game
from eqlearn.games.program import Program

_DEPTH = 12
_GAME_NUMBERS = (
    *("action_sets", "bounds", "player_labels", "title", "payoffs", "edges", "sequence", "means", "form"),
    *("concentration", "vectorized", "deterministic", "batch_size", "measures_regret"),
)
_GAME_FUNCTIONS = "function", "rewards", "cost", "loss"
_GIVEN = {
    "Ball": ("center", "radius"),
    "Box": ("low", "high"),
    "Polytope": ("A", "b"),
    "Simplex": ("size",),
    "Quadratic": ("hessians", "given_slopes", "given_constants"),
}
"""Their other attributes are computed, and may round otherwise on another processor."""


def identity(setting: Any) -> str:
    """A digest that is the same for equal settings, in any process."""
    return digest(_plain(setting, _DEPTH))


def _plain(value: Any, depth: int) -> Any:
    if is_leaf(value):
        return value
    return [_plain(member, depth - 1) for member in _members(value)] if depth else []


def _members(value: Any) -> list[Any]:
    if (members := members_of(value, identity)) is not None:
        return members
    if isinstance(value, Game):
        return _game_members(value)
    if not _is_ours(cls := type(value)):
        if callable(value):
            return _function_members(getattr(value, "py_func", value))
        return [cls.__qualname__, *sorted(public_attributes(value).items())]
    if cls.__name__ in _GIVEN:
        return [cls.__name__, *(getattr(value, name) for name in _GIVEN[cls.__name__])]
    # Leaving out the defaults lets a class gain an option.
    given = [
        (name, part)
        for name, part in sorted(public_attributes(value).items())
        if not (isinstance(part, int | float | str | None) and part == getattr(cls, name, ...))
    ]
    return [cls.__name__ * (cls.__name__[0] != "_"), *given]


def _game_members(game: Game) -> list[Any]:
    attributes = {
        key: part for key, part in public_attributes(game).items() if part is not None and part is not False
    }
    numbers = [(key, attributes[key]) for key in _GAME_NUMBERS if key in attributes]
    if "form" in attributes:  # Its bounds are computed.
        numbers = [entry for entry in numbers if entry[0] != "bounds"]
    return [*numbers, *(_name(attributes[key]) for key in _GAME_FUNCTIONS if key in attributes)]


def _name(function: Any) -> Any:
    if isinstance(function, Program):
        return function.command
    if isinstance(function, partial):
        return _name(function.func)
    if isinstance(function, str):
        return function
    return None if _is_ours(function) else getattr(function, "__qualname__", type(function).__qualname__)


def _function_members(function: Any) -> list[Any]:
    """A function among the settings is known by its code, and by the numbers that it can read."""
    if isinstance(function, partial):
        return [function.func, function.args, function.keywords]
    numbers = [
        part
        for part in values_bound_to(function, with_globals=True)
        if isinstance(part, int | float | np.number | np.ndarray | Game)
    ]
    return [_name(function), getattr(function, "__code__", None), *numbers]


def _is_ours(definition: Any) -> bool:
    return str(getattr(definition, "__module__", "")).startswith("eqlearn.")
