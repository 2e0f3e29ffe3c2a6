"""A game's title and labels, which not every format has a place for."""

import warnings
from collections.abc import Sequence
from typing import Any, TypeVar

from eqlearn.games.base import DiscreteGame

_AnyGame = TypeVar("_AnyGame", bound=DiscreteGame)


def counted(count: int, first: int, prefix: str = "") -> tuple[str, ...]:
    return tuple(f"{prefix}{first + index}" for index in range(count))


def described(game: _AnyGame, reading: str) -> _AnyGame:
    """Note on `game` how its table was read."""
    game.reading = reading
    return game


def left_out(headings: Sequence[str], most: int = 8) -> list[str]:
    """Return the part of a reading, if any, that names the columns which it does not use."""
    names = [repr(heading[:40]) for heading in headings if heading]
    more = f" and {len(names) - most:,} more" * (len(names) > most)
    return [f"leaving out {', '.join(names[:most])}{more}"] * bool(names)


def given_names(game: DiscreteGame) -> dict[str, Any]:
    """The arguments that give a game these names, leaving out those that it would have by default."""
    names = {
        "title": (game.title, ""),
        "player_labels": (game.player_labels, counted(game.players, 0, "Player ")),
        "action_labels": (game.action_labels, tuple(counted(actions, 0) for actions in game.shape)),
    }
    return {key: value for key, (value, default) in names.items() if value != default}


def warn_of_lost_names(game: DiscreteGame, suffix: str) -> None:
    if lost := given_names(game):
        warnings.warn(
            f"a {suffix} file holds only payoffs, so it leaves out the game's {', '.join(lost)}; "
            ".nfg, .npz and .toml keep them",
            stacklevel=3,
        )
