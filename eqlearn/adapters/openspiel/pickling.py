"""OpenSpiel's C++ policies, which do not pickle, sent to worker processes as tables."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import pyspiel

from eqlearn.adapters.openspiel.bots import USE_A_FACTORY
from eqlearn.adapters.protocols import OpenSpielGame
from eqlearn.adapters.shipping import ReseedingPickler
from eqlearn.core.errors import InputError

MAX_HISTORIES = 200_000
"""Of a game that is walked to write a policy down."""


class WrittenPolicy(pyspiel.Policy):  # type: ignore[misc]
    """A table by player and information state. In some games, two players' states have the same string."""

    def __init__(self, table: dict[tuple[int, str], Any]) -> None:
        super().__init__()
        self._table = table

    def get_state_policy(self, state: Any, player: int | None = None) -> Any:
        if isinstance(state, str):
            return next((chances for (_, known), chances in self._table.items() if known == state), [])
        player = state.current_player() if player is None else player
        return self._table.get((player, state.information_state_string(player)), [])


class PolicyPickler(ReseedingPickler):
    """Finds C++ policies wherever they are, inside a function or a Python policy too."""

    def __init__(self, game: OpenSpielGame) -> None:
        super().__init__()
        self._game = game

    def reducer_override(self, part: Any) -> Any:
        if isinstance(part, pyspiel.Bot):
            raise InputError(f"copies of a Bot would all repeat its random numbers; {USE_A_FACTORY}")
        if type(part) is pyspiel.UniformPolicy:
            return pyspiel.UniformPolicy, ()
        if type(part) is pyspiel.TabularPolicy:
            return pyspiel.TabularPolicy, (part.policy_table(),)
        if isinstance(part, pyspiel.Policy) and type(part).__module__ == pyspiel.__name__:
            return WrittenPolicy, (self._written_down(part),)
        if isinstance(part, pyspiel.Policy) and not isinstance(
            part, pyspiel.TabularPolicy | pyspiel.UniformPolicy
        ):
            return _blank_policy, (type(part),), vars(part)
        return super().reducer_override(part)

    def _written_down(self, policy: Any) -> dict[tuple[int, str], Any]:
        """Ask a policy that hides its contents, such as a solver's `average_policy()`, at every decision."""
        table = {}
        for (player, information), state in self._decisions.items():
            with suppress(pyspiel.SpielError):  # It may be the policy of one seat only.
                table[player, information] = pyspiel.Policy.get_state_policy(policy, state, player)
        return table

    @cached_property
    def _decisions(self) -> dict[tuple[int, str], Any]:
        """A state for each player and information state."""
        kind, decisions = self._game.get_type(), {}
        if kind.provides_information_state_string and kind.chance_mode.name != "SAMPLED_STOCHASTIC":
            histories = _histories(self._game.new_initial_state())
            for state in itertools.islice(histories, MAX_HISTORIES):
                for player in range(self._game.num_players()):
                    if state.is_simultaneous_node() or state.current_player() == player:
                        decisions[player, state.information_state_string(player)] = state
            if next(histories, None) is None:
                return decisions
        raise InputError(
            f"a C++ policy must travel as a table, and {kind.short_name} has no list of information states "
            f"within {MAX_HISTORIES:,} histories; pass a TabularPolicy, as from tabular_average_policy(), "
            "or a function"
        )


def _blank_policy(kind: Any) -> Any:
    """Make an instance of a Python subclass of the C++ `Policy`, for pickle to fill."""
    policy = kind.__new__(kind)
    pyspiel.Policy.__init__(policy)
    return policy


def _histories(start: Any) -> Iterator[Any]:
    """Walk a game's tree depth first. A simultaneous node's actions are its joint ones."""
    path = [iter([start])]
    while path:
        if (state := next(path[-1], None)) is None:
            path.pop()
        else:
            yield state
            path.append(map(state.child, state.legal_actions()))
