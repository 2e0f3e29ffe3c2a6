"""A match that is played a round at a time, and is told the payoffs from outside."""

from typing import Any, NamedTuple

import numpy as np

from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.core.errors import InputError
from eqlearn.engine.agenda import Agenda
from eqlearn.engine.drivers.arrivals import ArrivalScheduler, require_no_foresight
from eqlearn.engine.match import Match
from eqlearn.games.base import Game
from eqlearn.jit import Span


class Round(NamedTuple):
    """A round whose actions are chosen."""

    number: int
    weight: float
    outstanding: list[int]
    profiles: list[Array]  # [block][lane, column]
    mixed: list[Floats | None]  # [block][action, lane]
    payoffs: list[Floats]  # [block][lane, player], for the caller to fill


class ByRound(Match):
    """The players and tallies of a match, without its scorer. `played` counts the rounds that are tallied.

    With an `expected_delay`, a round is heard as soon as it is settled. Otherwise the caller must settle it
    before `delays` say that it is due, and before its chunk ends.
    """

    rests = False

    def __init__(self, game: Game, horizon: int, expected_delay: int | None, **settings: Any) -> None:
        self._expected_delay = expected_delay
        super().__init__(game, horizon, **settings)
        self.opened = self._collected = 0
        # Tallies lag behind the agenda, so they need weights of their own.
        self._weights = np.zeros(self.chunk)
        for block in self.blocks:
            block.tally = self.kernels.tally(block.context._replace(weights=self._weights))

    def _agenda(self, learners: Any, delays: Any, weights: Any, rng: np.random.Generator) -> Agenda:
        if self._expected_delay is None:
            agenda = super()._agenda(learners, delays, weights, rng)
        else:
            game, delay = self.kernels.game, self._expected_delay
            agenda = Agenda(game, self.horizon, learners, delay, weights, 1, rng, ArrivalScheduler)
        for cohort in agenda.plans:
            with cohort.blamed():
                if cohort.learner.full_information:
                    raise InputError("it needs full information, but here a player hears only its own payoff")
                if self._expected_delay:
                    require_no_foresight(cohort.learner)
        return agenda

    def open(self) -> Round:
        """Deliver what is due, and let everyone choose."""
        agenda = self.agenda
        if self.opened == agenda.prepared:
            agenda.prepare_chunk()
        index = self.opened % agenda.chunk
        self.opened += 1
        waiting = [int(cohort.outstanding[index]) for cohort in agenda.cohorts]
        chosen = Round(self.opened, float(agenda.weights[index]), waiting, [], [], [])
        for block in self.blocks:
            for player in block.players:
                player.refit()
                player.choose(Span(0, 1, index))
            actions, mixed = block.context.tape.actions[0].T, block.context.mixed
            chosen.profiles.append(actions.astype(np.int64 if actions.dtype.kind == "u" else float, "C"))
            chosen.mixed.append(None if mixed is None else mixed[0].copy())
            chosen.payoffs.append(np.zeros((len(actions), len(block.players))))
        return chosen

    def settle(self, done: Round) -> None:
        """Send a round's payoffs on their way to the players."""
        if isinstance(scheduler := self.agenda.schedulers[0], ArrivalScheduler):
            scheduler.land(done.number)
        self._write_on_tape(done)
        span = Span(0, 1, (done.number - 1) % self.agenda.chunk)
        for block in self.blocks:
            for player in block.players:
                player.post(span)

    def tally(self, done: Round) -> None:
        """Add the next round to the record."""
        index = self.played % self.chunk
        self._weights[index] = done.weight
        self._write_on_tape(done)
        for block in self.blocks:
            for step in block.tally.steps:
                step(Span(0, 1, index))
        self.played += 1
        if index + 1 == self.chunk:
            self.collect()

    def collect(self) -> None:
        """Bring the record up to date, before a look at it."""
        if count := self.played - self._collected:
            start, self._collected = self._collected % self.chunk, self.played
            for block in self.blocks:
                block.tally.collect(start, start + count)
            self.total_weight += float(self._weights[start : start + count].sum())

    def observed_delays(self) -> Integers | None:
        scheduler = self.agenda.schedulers[0]
        return scheduler.delays() if isinstance(scheduler, ArrivalScheduler) else None

    def _write_on_tape(self, done: Round) -> None:
        for block, profiles, mixed, payoffs in zip(self.blocks, *done[-3:], strict=True):
            context = block.context
            context.tape.actions[0], context.tape.losses[0] = profiles.T, self.kernels.game.losses(payoffs).T
            if context.mixed is not None:
                context.mixed[0] = mixed
