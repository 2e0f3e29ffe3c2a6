"""Live play, for a system that asks for actions and reports their payoffs when it has them."""

import threading
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Floats, Integers, Seed
from eqlearn.core.checks import finite_array, one_per_player, whole_number
from eqlearn.core.errors import InputError
from eqlearn.engine.drivers.by_round import ByRound, Round
from eqlearn.games.base import ROUNDING, Game
from eqlearn.games.convex import ConvexGame
from eqlearn.games.simulator import SimulatorGame
from eqlearn.jit import Span
from eqlearn.learners.base import Learner, LearnersLike
from eqlearn.learners.centred_tsallis import CentredTsallis, PromptTsallis
from eqlearn.sets import ConvexSet


class LiveGame:
    """The learners of a whole game. Any number of rounds may be open, and any thread may call.

    Parameters
    ----------
    actions
        Each player's number of actions, or each one's convex set.
    bounds
        (low, high) for every payoff, or one such pair for each player.
    learners
        As in `simulate`.
    rounds
        The most rounds that will be asked for. Only learners that are tuned to a horizon need it.
    expected_delay
        About how many rounds will be open at once. Only learners that are tuned to the delays need it.
    rng
        A seed or a Generator.

    Examples
    --------
    >>> import eqlearn as eq
    >>> live = eq.LiveGame([2, 3], bounds=(0, 1), rng=0)
    >>> profile, ticket = live.ask()
    >>> live.tell(ticket, [0.2, 0.9])
    >>> live.pending
    []
    """

    def __init__(
        self,
        actions: Sequence[int | ConvexSet],
        bounds: ArrayLike = (0, 1),
        learners: LearnersLike = None,
        *,
        rounds: int = 10**9,
        expected_delay: int = 1,
        rng: Seed = None,
    ) -> None:
        convex = isinstance(actions, Sequence) and any(isinstance(own, ConvexSet) for own in actions)
        build: Callable[..., Game] = ConvexGame if convex else SimulatorGame
        self._game = build(_told_from_outside, actions, bounds)
        delay = whole_number(expected_delay, "expected_delay")
        named = one_per_player(learners, self._game.players, "learners")
        prompt = [PromptTsallis() if not convex and one in (None, CentredTsallis()) else one for one in named]
        self._match = ByRound(self._game, rounds, delay, learners=prompt, rng=rng)
        self._open: dict[int, Round] = {}
        self._news = False
        self._lock = threading.Lock()

    def ask(self) -> tuple[Any, int]:
        """Open a round.

        Returns
        -------
        tuple
            A profile, as a tuple of action numbers or of points, and its ticket: the number of the round.
        """
        match = self._match
        with self._lock:
            if match.opened == match.horizon:
                raise InputError(f"all {match.horizon:,} rounds have been asked for; raise `rounds`")
            chosen = match.open()
            match.tally(chosen)  # Only actions are read from the record, and a payoff may never come.
            self._open[chosen.number], self._news = chosen, False
        row = chosen.profiles[0][0]
        profile = (
            row.tolist() if self._game.discrete else np.split(row.copy(), match.kernels.column_offsets[1:-1])
        )
        return tuple(profile), chosen.number

    def tell(self, ticket: int, payoffs: ArrayLike) -> None:
        """Report how a round ended.

        Parameters
        ----------
        ticket
            What `ask` gave with the profile.
        payoffs
            One for each player. If they are refused, the ticket stays open.
        """
        ticket = whole_number(ticket, "a ticket")
        with self._lock:
            if ticket > self._match.opened:
                raise InputError(f"ticket {ticket} is unknown: {self._match.opened:,} have been given out")
            if ticket not in self._open:
                raise InputError(f"ticket {ticket} has been told already")
            self._open[ticket].payoffs[0][0] = self._checked(payoffs, ticket)
            self._match.settle(self._open.pop(ticket))
            self._news = True

    @property
    def pending(self) -> list[int]:
        """The tickets that have not been told."""
        with self._lock:
            return list(self._open)

    @property
    def observed_delays(self) -> Integers | None:
        """After how many rounds each round was heard. One that is unheard counts up to the next round."""
        with self._lock:
            return self._match.observed_delays()

    @property
    def strategies(self) -> list[Floats]:
        """Each player's mixed strategy, or central point, given all that has been told.

        After a `tell`, this is what the next `ask` will draw from. Reading it changes no later action.
        """
        with self._lock:
            return _next_iterates(self._match) if self._news else self._started().iterates()

    @property
    def distribution(self) -> Any:
        """The weighted record of all the profiles that were asked for, as in `Run.distribution`."""
        with self._lock:
            self._started().collect()
            return self._match.distribution()

    def _started(self) -> ByRound:
        if not self._match.opened:
            raise InputError("nothing has been played yet; call ask() first")
        return self._match

    def _checked(self, payoffs: Any, ticket: int) -> Floats:
        game, values = self._game, np.atleast_1d(finite_array(payoffs, f"the payoffs of ticket {ticket}"))
        if values.shape != (game.players,):
            raise InputError(f"ticket {ticket} needs {game.players} payoff(s), not shape {values.shape}")
        for player, (value, (low, high)) in enumerate(
            zip(values.tolist(), game.bounds.tolist(), strict=True)
        ):
            if not low - ROUNDING * (high - low) <= value <= high + ROUNDING * (high - low):
                raise InputError(
                    f"ticket {ticket} pays player {player} {value}, outside its bounds ({low:g}, {high:g})"
                )
        return values

    def __repr__(self) -> str:
        counts = f"asked={self._match.opened:,}, pending={len(self._open):,}"
        return f"LiveGame(players={self._game.players}, {counts})"


class LiveLearner:
    """One learner, whom you ask for actions and tell of their payoffs in any order.

    Parameters
    ----------
    actions
        A number of actions, or a convex set.
    bounds
        (low, high) for every payoff.
    learner
        From `eq.learners`.
    rounds, expected_delay, rng
        As in `LiveGame`.

    Examples
    --------
    >>> import eqlearn as eq
    >>> seller = eq.LiveLearner(5, bounds=(0, 100), rng=0)
    >>> price, ticket = seller.ask()
    >>> seller.tell(ticket, 42.0)
    """

    def __init__(
        self,
        actions: int | ConvexSet,
        bounds: ArrayLike = (0, 1),
        learner: Learner | None = None,
        *,
        rounds: int = 10**9,
        expected_delay: int = 1,
        rng: Seed = None,
    ) -> None:
        self._live = LiveGame(
            [actions], bounds, [learner], rounds=rounds, expected_delay=expected_delay, rng=rng
        )

    def ask(self) -> tuple[Any, int]:
        """Open a round.

        Returns
        -------
        tuple
            An action number or a point, and its ticket.
        """
        (action,), ticket = self._live.ask()
        return action, ticket

    def tell(self, ticket: int, payoff: float) -> None:
        """Report how a round ended.

        Parameters
        ----------
        ticket
            What `ask` gave with the action.
        payoff
            What the action earned.
        """
        self._live.tell(ticket, payoff)

    @property
    def pending(self) -> list[int]:
        return self._live.pending

    @property
    def observed_delays(self) -> Integers | None:
        return self._live.observed_delays

    @property
    def strategy(self) -> Floats:
        """The mixed strategy, or the central point, given all that has been told."""
        return self._live.strategies[0]

    def __repr__(self) -> str:
        return repr(self._live).replace("LiveGame(players=1, ", "LiveLearner(")


def _next_iterates(match: ByRound) -> list[Floats]:
    """Learners hear only as a round opens, so copies of them play the next round."""
    players, copies = match.blocks[0].players, dict[int, Any]()
    for player in players:
        copies |= {id(player.choose): None, id(player.post): None}  # These point into the original's memory.
        copies |= {id(setting): setting for setting in (player.cohort.learner, player.cohort.role)}
    try:
        agenda, players = deepcopy((match.agenda, players), copies)
    except TypeError as error:
        raise InputError(f"a learner cannot be copied ({error}), so read its strategy after ask()") from error
    agenda.horizon += 1  # The last round may have been asked for.
    agenda.prepare_chunk()
    for player in players:
        player.refit(anew=True)
        player.choose(Span(0, 1, 0))
    return [player.strategy()[:, 0] for player in players]


def _told_from_outside(profile: Any, rng: np.random.Generator) -> Any:
    raise RuntimeError("a live game has no payoff function")
