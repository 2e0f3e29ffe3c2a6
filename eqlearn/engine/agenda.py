"""Everything that is settled before play and shared by all replicas: arrivals, parameters and weights."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from typing import Any

import numpy as np

from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.checks import one_per_player, values_by_round
from eqlearn.core.errors import InputError
from eqlearn.engine.timetable import Scheduler
from eqlearn.feedback.delays import for_players
from eqlearn.feedback.timing import DelaySequence, Timing
from eqlearn.games.base import Game
from eqlearn.learners.base import Learner, Memory, Role
from eqlearn.learners.lineup import line_up


class Cohort:
    """Players with the same learner, action set and delays, who therefore share one plan."""

    stored = ("discarded",)
    grown = ("memory", "parameters", "outstanding")

    def __init__(self, learner: Learner, role: Role, scheduler: Scheduler, first_player: int) -> None:
        self.learner, self.role, self.scheduler, self.first_player = learner, role, scheduler, first_player
        self.memory: Memory = {}
        self.parameters = np.zeros((len(scheduler.timetable.slots), 0))
        self.outstanding = np.zeros(0, np.int64)
        self.discarded = 0

    def plan(self, timing: Timing) -> Floats | None:
        """Fill `parameters` for a chunk, and return the steps that weight the learner's regret."""
        with self.blamed():
            plan = self.learner.plan(self.role, timing, self.memory)
        if self.parameters.shape[1] != len(plan.parameters):
            self.parameters = np.zeros((len(self.parameters), len(plan.parameters)))
        for column, values in enumerate(plan.parameters):
            self.parameters[: len(timing.rounds), column] = values
        self.outstanding = timing.outstanding
        self.discarded += plan.discarded
        return plan.steps

    @contextmanager
    def blamed(self, player: int | None = None) -> Iterator[None]:
        """Name the player and its learner in any complaint."""
        try:
            yield
        except InputError as error:
            blamed = self.first_player if player is None else player
            raise type(error)(f"player {blamed}, {type(self.learner).__name__}: {error}") from error


class Agenda:
    """Prepares a run one chunk at a time, so that memory does not grow with the horizon.

    Attributes
    ----------
    cohorts
        The cohort of each player.
    weights, shortest_delays
        One entry for each round of the current chunk.
    timings
        What each scheduler found for the current chunk.
    """

    stored = ("prepared", "weights", "last_weight", "schedulers", "plans")
    grown = ("shortest_delays", "last_steps")

    def __init__(
        self,
        game: Game,
        horizon: int,
        learners: Any,
        delays: Any,
        weighting: Callable[[Any], Any] | None,
        chunk: int,
        rng: np.random.Generator,
        scheduler_type: Any = Scheduler,
    ) -> None:
        self.horizon, self.chunk, self._weighting = horizon, chunk, weighting
        self.cohorts = _form_cohorts(
            game, horizon, learners, delays, partial(scheduler_type, chunk=chunk), rng
        )
        self.plans = list(dict.fromkeys(self.cohorts))
        self.schedulers = list(dict.fromkeys(cohort.scheduler for cohort in self.cohorts))
        self.weights = np.zeros(chunk)
        self.shortest_delays = np.ones(chunk, np.int64)
        self.timings: dict[Scheduler, Timing] = {}
        self.prepared = 0
        self.last_weight = 1.0
        self.last_steps: dict[int, float] = {}

    def prepare_chunk(self) -> None:
        rounds = np.arange(self.prepared + 1, min(self.prepared + self.chunk, self.horizon) + 1)
        self.timings = timings = {scheduler: scheduler.extend(rounds) for scheduler in self.schedulers}
        self.shortest_delays = reduce(np.minimum, (timing.delays for timing in timings.values()))
        steps = [cohort.plan(timings[cohort.scheduler]) for cohort in self.plans]
        chosen = (
            self._common_weights(steps)
            if self._weighting is None
            else checked_weights(self._weighting, rounds)
        )
        self.weights[: len(rounds)] = chosen
        self.prepared += len(rounds)

    def _common_weights(self, steps: Sequence[Floats | None]) -> Floats | float:
        """The slowest-decaying weights under which every player keeps its regret bound.

        Weights are valid if their ratio to each player's steps never increases, so in every round they
        fall by as much as the step that falls most.
        """
        falls = []
        for index, rates in enumerate(steps):
            if rates is None:
                continue
            before = self.last_steps.get(index, rates[0])
            self.last_steps[index] = float(rates[-1])
            if rates[-1] < before:
                falls.append(rates / before)
        if not falls:
            return self.last_weight
        if len(falls) > 1:
            ratios = (fall / np.concatenate([[1], fall[:-1]]) for fall in falls)
            falls = [np.cumprod(reduce(np.minimum, ratios))]
        weights = self.last_weight * falls[0]
        self.last_weight = float(weights[-1])
        return weights


def checked_weights(weighting: Callable[[Any], Any], rounds: Integers) -> Floats:
    weights = values_by_round(weighting, rounds, "the weight function")
    if not (valid := (weights > 0) & np.isfinite(weights)).all():
        index = np.argmin(valid)
        raise InputError(
            f"weights must be positive and finite, but round {rounds[index]} has {weights[index]}"
        )
    return weights


def _form_cohorts(
    game: Game,
    horizon: int,
    learners: Any,
    delays: Any,
    schedule: Callable[[DelaySequence], Scheduler],
    rng: np.random.Generator,
) -> list[Cohort]:
    schedulers: dict[Hashable, Scheduler] = {}
    cohorts: dict[Hashable, Cohort] = {}
    members = []
    seeds = rng.integers(2**62, size=game.players).tolist()
    named = one_per_player(learners, game.players, "learners")
    roles = []
    for action_set, delay, seed in zip(
        game.action_sets, for_players(delays, game.players), seeds, strict=True
    ):
        delay.check_horizon(horizon)
        # Delays use the seed and the next few, so a plan gets one from elsewhere.
        roles.append(
            Role(action_set, DelaySequence(delay, seed if delay.random else 0, horizon), seed ^ 2**61)
        )
    for player, (learner, role) in enumerate(zip(line_up(game, named, roles), roles, strict=True)):
        if (key := (_identity(role.delays.delay), role.delays.seed)) not in schedulers:
            schedulers[key] = schedule(role.delays)
        plan = _identity(learner), role.seed if learner.random_plan else 0
        if (kin := (plan, _identity(role.action_set), schedulers[key])) not in cohorts:
            cohorts[kin] = Cohort(learner, role, schedulers[key], player)
        members.append(cohorts[kin])
    return members


def _identity(value: Any) -> Hashable:
    """Users' objects need not be hashable; those that are not equal only themselves."""
    try:
        hash(value)
    except TypeError:
        return ("id", id(value))
    return (value,)
