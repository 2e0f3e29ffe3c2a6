"""OpenSpiel's bots, which unlike policies keep a memory, a seat and a random generator."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from eqlearn.adapters.protocols import OpenSpielBot
from eqlearn.core.errors import InputError, kind_of

USE_A_FACTORY = "pass eq.adapters.BotFactory(lambda player, seed: ...), which makes a bot for each episode"

_SEARCH_BOTS = {"MCTSBot", "ISMCTSBot"}
"""They play for whoever is to move, and remember nothing."""


@dataclass(frozen=True)
class BotFactory:
    """A member of a population that is played by a new OpenSpiel `Bot` in each episode.

    Unlike a bot itself, it can sit in any seat, go to worker processes and be used with `version`.

    Parameters
    ----------
    make
        `make(player, seed)` returns a bot for that seat, with all its randomness seeded by `seed`.
        `pyspiel.make_uniform_random_bot` is such a function.
    """

    make: Callable[[int, int], OpenSpielBot]

    def __post_init__(self) -> None:
        if not callable(self.make):
            raise InputError(f"BotFactory needs a function(player, seed), not {kind_of(self.make)}")

    def bot(self, player: int, seed: int) -> OpenSpielBot:
        """Make the bot of one episode."""
        made = self.make(player, seed)
        if not is_bot(made):
            raise InputError(f"the function of a BotFactory returned {kind_of(made)}, not a Bot")
        return made


def is_bot(member: object) -> bool:
    return hasattr(member, "step") and hasattr(member, "inform_action")


def defined_in_python(member: object, method: str) -> bool:
    """Tell a Python class's own method from one that it inherits from C++."""
    return inspect.isfunction(getattr(type(member), method, None))


def restart(bot: OpenSpielBot, state: Any) -> None:
    """Clear a bot's memory. OpenSpiel's C++ loop calls `restart`, and its Python loop `restart_at`."""
    bot.restart()
    if defined_in_python(bot, "restart_at"):  # The inherited one raises.
        bot.restart_at(state)


def check_seats(members: list[list[Any]], labels: list[Sequence[Any]]) -> None:
    """Refuse a bot that would play for the wrong player, or carry one player's secrets to another."""
    seats: dict[int, int] = {}
    for player, population in enumerate(members):
        for label, bot in zip(labels[player], population, strict=True):
            if not is_bot(bot) or _fits_any_seat(bot):
                continue
            seat = bot.player_id() if defined_in_python(bot, "player_id") else player
            if (seat := seats.setdefault(id(bot), seat)) != player:
                raise InputError(
                    f"policy {label!r} of player {player} is a Bot that plays for player {seat}; "
                    f"give each player a list of its own bots, or {USE_A_FACTORY}"
                )


def _fits_any_seat(bot: object) -> bool:
    holds_nothing = getattr(bot, "__dict__", None) == {} and not defined_in_python(bot, "inform_action")
    return holds_nothing or type(bot).__name__ in _SEARCH_BOTS
