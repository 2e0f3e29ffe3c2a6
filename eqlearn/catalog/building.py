"""What the families of games share."""

from typing import Any

import numpy as np

from eqlearn.core.checks import real_array, whole_number
from eqlearn.core.errors import InputError
from eqlearn.core.limits import check_shape
from eqlearn.games.finite import FiniteGame
from eqlearn.games.simulator import SimulatorGame
from eqlearn.queries.tables import payoff_table

MAX_PLAYERS = 100_000
MAX_ACTIONS = 100_000


def sizes(players: Any, actions: Any, name: str = "actions") -> tuple[int, int]:
    """Checked numbers of players and of each one's actions, which the game calls `name`."""
    counts = whole_number(players, "players", 2, MAX_PLAYERS), whole_number(actions, name, 1, MAX_ACTIONS)
    whole_number(counts[0] * counts[1], f"players times {name}", most=10**7)
    return counts


def number(value: Any, name: str, low: float = -np.inf, high: float = np.inf) -> float:
    if isinstance(value, str | bool) or real_array(value, name).ndim or not np.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}")
    if not low <= value <= high:
        raise InputError(f"{name} must lie between {low:g} and {high:g}, not {value!r}")
    return float(value)


def numbered(noun: str, count: int) -> list[str]:
    return [f"{noun} {index}" for index in range(1, count + 1)]


def tabulated(game: SimulatorGame) -> FiniteGame:
    """The table of a vectorized simulator that has no noise."""
    check_shape(game.shape)
    return FiniteGame(payoff_table(game), game.player_labels, game.action_labels, game.title)
