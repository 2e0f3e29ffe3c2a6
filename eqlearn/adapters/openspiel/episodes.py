"""One episode of an OpenSpiel game between policies and bots."""

import threading
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from eqlearn.adapters.openspiel.bots import USE_A_FACTORY, BotFactory, defined_in_python, is_bot, restart
from eqlearn.adapters.openspiel.chance import Dealer
from eqlearn.adapters.openspiel.luck import CHANCE, Luck, pick
from eqlearn.adapters.protocols import OpenSpielBot, OpenSpielGame
from eqlearn.core.arrays import Integers
from eqlearn.core.errors import InputError

if TYPE_CHECKING:
    from eqlearn.adapters.shipping import Recipe

_ROUNDING = 1e-4
"""Neural policies give float32 probabilities."""

_Decide = Callable[[Any, int], Any]


class OpenSpielEpisode:
    """The function of a simulator whose actions are `members[player]`.

    Attributes
    ----------
    private_luck
        If some randomness does not follow from `rng`: where it comes from, and what to do about it. Such
        episodes are independent only as long as that one generator runs on, so they are played one by one.
    """

    def __init__(self, game: OpenSpielGame, members: list[list[Any]]) -> None:
        self._game, self._members, self._dealer = game, members, Dealer(game)
        self._deciders = [list(map(_decider, population)) for population in members]
        self._lock = threading.Lock()
        self.private_luck = ""
        if self._dealer.uncontrolled:
            self.private_luck = (
                f"{game.get_type().short_name} samples chance from a generator of its own; "
                "register the game with a parameter rng_seed that seeds it"
            )
        elif any(is_bot(member) for population in members for member in population):
            self.private_luck = f"a Bot draws from a generator of its own; {USE_A_FACTORY}"

    def __reduce__(self) -> "Recipe":
        from eqlearn.adapters.openspiel.pickling import PolicyPickler

        if self.private_luck:
            raise InputError(f"its copies would repeat each other's episodes, as {self.private_luck}")
        if self._dealer.adds_noise:
            raise InputError("add_noise would give each copy of the game different payoffs")
        return PolicyPickler(self._game).ship(type(self), self._game, self._members)

    def __call__(self, profile: Integers, rng: np.random.Generator) -> Any:
        luck = Luck(rng, len(profile))
        if not self.private_luck:
            return self._play(profile, luck)
        with self._lock:
            return self._play(profile, luck)

    def _play(self, profile: Integers, luck: Luck) -> Any:
        state = self._dealer.start(luck.seed(CHANCE) if self._dealer.reseeds else None)
        deciders, bots = self._seat(profile, state, luck)
        while not state.is_terminal():
            if state.is_simultaneous_node():
                actions = [_act(decide, state, player, luck) for player, decide in enumerate(deciders)]
                for bot in bots.values():
                    bot.inform_actions(state, actions)
                state.apply_actions(actions)
                continue
            mover = state.current_player()
            if mover == CHANCE:
                action = pick(state.chance_outcomes(), luck.uniform(CHANCE))
            else:
                action = _act(deciders[mover], state, mover, luck)
            for player, bot in bots.items():
                if player != mover:
                    bot.inform_action(state, mover, action)
            state.apply_action(action)
        return state.returns()

    def _seat(
        self, profile: Integers, state: Any, luck: Luck
    ) -> tuple[list[_Decide], dict[int, OpenSpielBot]]:
        """Find what decides for each player, and the bots that must hear of every move."""
        deciders, bots = [], {}
        for player, index in enumerate(profile.tolist()):
            if (decide := self._deciders[player][index]) is None:
                member = self._members[player][index]
                bots[player] = (
                    member.bot(player, luck.seed(player)) if isinstance(member, BotFactory) else member
                )
                restart(bots[player], state)
                decide = partial(_ask_bot, bots[player])
            deciders.append(decide)
        return deciders, bots


def is_policy(member: object) -> bool:
    """Tell whether `member` can be in a population."""
    return is_bot(member) or isinstance(member, BotFactory) or _decider(member) is not None


def _decider(member: Any) -> _Decide | None:
    """Make a function of a policy. A bot gives None, as it is seated anew for each episode."""
    if is_bot(member):
        return None
    if callable(member):
        return member  # type: ignore[no-any-return]
    return partial(_ask_policy, member) if hasattr(member, "action_probabilities") else None


def _ask_bot(bot: OpenSpielBot, state: Any, player: int) -> int:
    return bot.step(state)


def _ask_policy(policy: Any, state: Any, player: int) -> Any:
    if not state.is_simultaneous_node():
        return policy.action_probabilities(state)
    import pyspiel

    if defined_in_python(policy, "action_probabilities") or not isinstance(policy, pyspiel.Policy):
        return policy.action_probabilities(state.information_state_string(player))
    # Only the base class offers the method that takes a player: subclasses hide it.
    return dict(pyspiel.Policy.get_state_policy(policy, state, player))


def _act(decide: _Decide, state: Any, player: int, luck: Luck) -> int:
    legal = state.legal_actions(player)
    if not legal:  # It sits out a simultaneous move.
        return 0
    answer, uniform = decide(state, player), luck.uniform(player)
    if isinstance(answer, Mapping):
        if not abs(sum(answer.values()) - 1) < _ROUNDING or min(answer.values()) < 0:
            raise InputError(
                f"after the moves {state.history()}, the policy of player {player} gave {answer}, "
                "which is not a distribution"
            )
        answer = pick(sorted(answer.items()), uniform)  # In one order, similar policies act alike.
    if getattr(answer, "ndim", 0) or answer not in legal:
        raise InputError(
            f"the policy of player {player} chose {answer!r}, but the legal actions are {legal}; "
            "return one of them, or a dict from them to probabilities"
        )
    return int(answer)
