"""Analysers that take any game find their method by its kind."""

import importlib
import pkgutil
from collections.abc import Callable
from functools import cache, singledispatch
from typing import Any, Generic, TypeVar

from eqlearn.analysis import kinds
from eqlearn.core.errors import InputError, kind_of
from eqlearn.games.base import require_game

_Result = TypeVar("_Result")
_Method = TypeVar("_Method", bound=Callable[..., Any])


class ByKind(Generic[_Result]):
    """A job with one method for each kind of game. The files in `kinds` register theirs."""

    def __init__(self, needs: str) -> None:
        def refuse(game: Any, *arguments: Any) -> _Result:
            require_game(game)
            raise InputError(f"{needs}, not {kind_of(game)}")

        self._methods = singledispatch(refuse)

    def register(self, method: _Method) -> _Method:
        """Use `method` for the kind that its first parameter is annotated with."""
        self._methods.register(method)
        return method

    def __call__(self, game: Any, *arguments: Any) -> _Result:
        _import_kinds(getattr(game, "discrete", False))
        if getattr(game, "empirical", False):
            game.to_finite()  # Unplayed profiles have no payoffs.
        return self._methods(game, *arguments)


@cache
def _import_kinds(discrete: bool) -> None:
    for module in pkgutil.iter_modules(kinds.__path__):
        if not (discrete and module.name == "convex"):  # Its methods take longest to load.
            importlib.import_module(f"{kinds.__name__}.{module.name}")
