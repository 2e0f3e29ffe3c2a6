"""The longest run, and the largest payoff table that a file, the catalog or an adapter may ask for."""

import math
from collections.abc import Sequence

from eqlearn.core.errors import InputError
from eqlearn.core.memory import require_memory

MAX_PLAYERS = 63
"""A NumPy array has at most 64 axes."""
MAX_PAYOFFS = 250_000_000
MAX_ROUNDS = 10**13

_BYTES_PER_PAYOFF = 28
"""The table, and the copies that building and checking it make."""
_NO_TABLE = "describe so large a game as a PolymatrixGame or a SimulatorGame"


def check_players(players: int) -> None:
    if players > MAX_PLAYERS:
        raise InputError(f"a table for {players:,} players is past the limit of {MAX_PLAYERS} players")


def check_payoffs(count: int) -> None:
    if count > MAX_PAYOFFS:
        size = f"{count:,}" if count < 10**15 else f"about 1e{math.log10(count):.0f}"
        raise InputError(f"a table of {size} payoffs is past the limit of {MAX_PAYOFFS:,}; {_NO_TABLE}")
    require_memory(_BYTES_PER_PAYOFF * count, f"a table of {count:,} payoffs", _NO_TABLE)


def check_shape(shape: Sequence[int]) -> None:
    """Refuse a game with these numbers of actions before any memory is set aside for it."""
    check_players(len(shape))
    check_payoffs(len(shape) * math.prod(shape))
