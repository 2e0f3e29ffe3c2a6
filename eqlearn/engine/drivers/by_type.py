"""Play in a Bayesian game. Each type of each player has a learner, which lives only in its own rounds.

Types do not depend on play, so they are drawn in advance. A delay in the game's rounds then becomes one in
the learner's own: it hears of a round at its first turn after the payoff has arrived.
"""

from collections import Counter

import numpy as np

from eqlearn.core.arrays import Floats, Integers, aligned_zeros, offsets
from eqlearn.core.checks import one_per_player
from eqlearn.core.errors import InputError
from eqlearn.core.memory import require_memory
from eqlearn.engine.agenda import Agenda
from eqlearn.engine.player import PlayerColumns, PlayerState
from eqlearn.engine.run import Feedback
from eqlearn.engine.tape import BlockContext, Tape
from eqlearn.feedback.delays import NEVER, DelaysLike, Listed, for_players
from eqlearn.games.base import DiscreteGame
from eqlearn.games.bayesian import BayesianGame
from eqlearn.jit import Span
from eqlearn.jit.streams import draw_seeds
from eqlearn.learners.base import Learner, LearnersLike
from eqlearn.queries.source import PayoffSource

_TAPE_ENTRIES, _BATCH_ENTRIES = 2**22, 2**16


class TypeLearner:
    """One type of one player. `tape` has a row for each turn of its current chunk."""

    def __init__(
        self, actions: int, learner: Learner | None, delays: Floats, tape: Tape, rng: np.random.Generator
    ) -> None:
        chunk, _, lanes = tape.actions.shape
        alone = DiscreteGame([actions], (0, 1))
        self.agenda = Agenda(alone, len(delays), learner, Listed(delays), None, chunk, rng)
        self.cohort, seeds = self.agenda.cohorts[0], draw_seeds(rng, lanes)
        if self.cohort.learner.full_information:
            raise InputError(
                f"{type(learner).__name__} needs full information, but a type hears only its own payoff"
            )
        context = BlockContext(range(lanes), tape, None, self.agenda.weights, seeds, 1, [], {})
        self._player = PlayerState(
            self.cohort, PlayerColumns(0, 0, 1, 0, actions), context, np.zeros(0), seeds, 1
        )
        self._turns, self._open = 0, Span(0, 0)

    def choose(self, turns: int) -> None:
        """Write the next actions on the tape. They must all lie in one chunk."""
        if self._turns == self.agenda.prepared:
            self.agenda.prepare_chunk()
            self._player.refit()
        first = self._turns % self.agenda.chunk
        self._turns, self._open = self._turns + turns, Span(first, first + turns)
        self._player.choose(self._open)

    def post(self) -> None:
        """Send the losses of those actions on their way."""
        self._player.post(self._open)


class BayesianMatch:
    """All replicas meet the same types, as they meet the same delays.

    Attributes
    ----------
    types
        [round, player].
    """

    def __init__(
        self,
        game: BayesianGame,
        source: PayoffSource,
        horizon: int,
        learners: LearnersLike,
        delays: DelaysLike,
        replicas: int,
    ) -> None:
        if not np.isfinite(game.ranges).all():
            raise InputError("learners need the range of their payoffs: to play this game, give it bounds")
        require_memory(48 * horizon * game.players, "the types and delays of this run", "play fewer rounds")
        self.game, self.horizon, self.replicas, self.played, self._source = game, horizon, replicas, 0, source
        self.types, self._firsts = game.prior.sample(horizon, source.rng), offsets(game.types)
        self._chunk = int(np.clip(_TAPE_ENTRIES // (self._firsts[-1] * replicas), 16, 2**14))
        shape = int(self._firsts[-1]) * self._chunk, 1, replicas
        self._tape = Tape(aligned_zeros(shape, np.uint32), aligned_zeros(shape))
        self._learners: dict[int, TypeLearner] = {}
        self._arrivals, self._rows = np.zeros((2, horizon, game.players), np.int64)
        self._needed = np.full(horizon, horizon)
        named = one_per_player(learners, game.players, "learners")
        for player, delay in enumerate(for_players(delays, game.players)):
            if delay.anonymous:
                raise InputError(
                    "Composite feedback would mix the payoffs of different types; give each round a delay"
                )
            delay.check_horizon(horizon)
            rounds = np.arange(horizon)
            self._arrivals[:, player] = rounds + delay.at(rounds + 1, int(source.rng.integers(2**62)))
            self._seat_types(player, named[player])
        self._needed = np.minimum.accumulate(self._needed[::-1])[::-1]

    def play(self, most: int) -> tuple[Integers, Floats]:
        """Play up to `most` rounds at once. Return their actions and payoffs [round, replica, player]."""
        game, start = self.game, self.played
        stop = min(int(self._needed[start]), start + most, start + _BATCH_ENTRIES // self.replicas + 1)
        rows = self._rows[start:stop]
        turns = Counter((rows // self._chunk).ravel().tolist())
        for learner, count in turns.items():
            self._learners[learner].choose(count)
        actions = self._tape.actions[rows, 0].swapaxes(1, 2).astype(np.int64)
        payoffs = self._ask(actions + (self.types[start:stop] * game.shape)[:, None])
        self._tape.losses[rows, 0] = game.losses(payoffs).swapaxes(1, 2)
        for learner in turns:
            self._learners[learner].post()
        self.played = stop
        return actions, payoffs

    def outstanding(self) -> Integers:
        """How many of each player's samples were on their way when the latest round was played."""
        return np.count_nonzero(self._arrivals[: self.played - 1] >= self.played, axis=0)  # type: ignore[no-any-return]

    def feedback(self) -> Feedback:
        """A payoff that arrives after the last turn of its type counts as missing."""
        counts = np.zeros((2, self._firsts[-1]), np.int64)
        for place, learner in self._learners.items():
            counts[:, place] = learner.cohort.scheduler.delivered, learner.cohort.discarded
        delivered, discarded = np.add.reduceat(counts, self._firsts[:-1], axis=1)
        waits = np.minimum(self._arrivals, self.horizon) - np.arange(self.horizon)[:, None]
        return Feedback(delivered - discarded, self.horizon - delivered, discarded, waits.sum(axis=0))

    def _seat_types(self, player: int, learner: Learner | None) -> None:
        """Make a learner for each type that occurs, and note the first round that depends on each round."""
        types, chunk = self.types[:, player], self._chunk
        by_type = np.split(types.argsort(kind="stable"), np.cumsum(np.bincount(types))[:-1])
        for place, rounds in enumerate(by_type, int(self._firsts[player])):
            if not len(rounds):
                continue
            turns, arrivals = np.arange(len(rounds)), self._arrivals[rounds, player]
            heard = rounds.searchsorted(arrivals)
            needed = np.append(rounds, self.horizon)[np.where((turns + 1) % chunk, heard, turns + 1)]
            self._needed[rounds] = np.minimum(self._needed[rounds], needed)
            self._rows[rounds, player] = place * chunk + turns % chunk
            tape = Tape(*(part[place * chunk : (place + 1) * chunk] for part in self._tape))
            delays = np.where(arrivals < NEVER, heard - turns, np.inf)
            self._learners[place] = TypeLearner(
                self.game.shape[player], learner, delays, tape, self._source.rng
            )

    def _ask(self, moves: Integers) -> Floats:
        source, flat = self._source, moves.reshape(-1, self.game.players)
        if source.game.vectorized and not source.game.batch_size:
            return source.ask_in_common(flat[None], np.zeros(1, np.int64)).reshape(moves.shape)
        return source.ask(flat).reshape(moves.shape)
