"""Column generation in a noisy simulator, for any deviations. No bound's validity rests on it."""

import math
from collections.abc import Iterator

import numpy as np

from eqlearn.analysis.programs.master import Optimum, generate
from eqlearn.certificates.choice import has_small_table, sampled_evidence
from eqlearn.certificates.gain_table import GainTable
from eqlearn.certificates.paired import MOST_CONTROLS
from eqlearn.certificates.pilot import Noise
from eqlearn.certificates.scale import seen_spreads
from eqlearn.certificates.surveys import Surveyor
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.spreads import OUTLIER
from eqlearn.distributions import JointDistribution
from eqlearn.queries.source import PayoffSource
from eqlearn.queries.tables import all_profiles
from eqlearn.search.loop import Proposal
from eqlearn.search.proposers.columns import ColumnGenerator
from eqlearn.search.proposers.learners import LazyPlay
from eqlearn.search.proposers.rewards import Pursuit, promising

_ROUNDS_PER_ACTION = 8
_FIRST_PROFILES = 12
_ERRORS_PER_ROOM = 4
"""Profiles are repeated until the room under a target is this many standard errors of a gap."""
_MOST_DRAWS = 1024
_PAYOFFS_AT_ONCE = 2**20


class NoisyColumns:
    """Reweights surveyed profiles, and repeats those with weight until their gains are no accident.

    Parameters
    ----------
    aim
        The share of the `targets` that the gains may use up. The rest is room for the audit.
    """

    def __init__(
        self,
        source: PayoffSource,
        deviations: Deviations,
        noise: Noise,
        learners: LazyPlay,
        targets: Floats,
        aim: float,
        pursuit: Pursuit | None = None,
    ) -> None:
        self._source, self._noise, self._learners = source, noise, learners
        self._targets, self._pursuit = targets, pursuit
        # In shares of very loose bounds, gains would lie under the solver's tolerance.
        scales = np.minimum(noise.scale.units, OUTLIER * seen_spreads(source.game, noise.answers))
        surveyor = Surveyor(source, deviations, scales)
        self._shrinking = (scales / noise.scale.units)[deviations.players]
        goals = np.where(targets > 0, targets / surveyor.scales, 1).clip(1e-12, 2)
        self._pool = ColumnGenerator(surveyor, aim * goals, aim * goals)
        self._enough, room = (aim + (1 - aim) / 4) * goals, (1 - aim) * goals.min()
        room *= self._shrinking.min()
        self._repeats = float(np.nan_to_num(noise.paired, nan=1) * (_ERRORS_PER_ROOM / room) ** 2)
        self._highest, self._idle, self._stop = -math.inf, 0, 0

    def __iter__(self) -> Iterator[Proposal]:
        source, pool, began = self._source, self._pool, self._source.used
        if source.remaining < 4 * _FIRST_PROFILES * pool.cost:
            self._learners().play(source.remaining // 4)
            yield self._proposal(self._learners().record(), math.inf)
            return
        self._start()
        while True:
            self._stop = source.used + source.remaining // 2
            for _ in generate(pool.solve, self._improve):
                pass
            cost = source.used - began
            last = source.remaining < 3 * cost or not pool.room
            yield self._proposal(pool.distribution(), math.inf if last else 2 * cost)
            if last or source.remaining < 4 * pool.cost:
                return
            self._repeats = max(3 * self._repeats, 32)

    def _proposal(self, play: JointDistribution, next_cost: float) -> Proposal:
        pool, table = self._pool, None
        if 0 < len(pool.support) * pool.deviations.count <= MOST_CONTROLS:
            counts, sums = pool.support_by_row()
            table = GainTable(counts, sums * self._shrinking)
        evidence = sampled_evidence(self._source, pool.deviations, play, self._noise, table)
        return Proposal(evidence, self._targets, next_cost)

    def _start(self) -> None:
        source, pool, shape = self._source, self._pool, self._pool.deviations.shape
        if has_small_table(pool.deviations) and (affordable := source.remaining // 8 // math.prod(shape)):
            self._survey_table(int(min(self._repeats / 8 + 1, affordable, _MOST_DRAWS)))
        else:
            self._learners().play(min(_ROUNDS_PER_ACTION * sum(shape), source.remaining // 8))
            pool.survey(self._learners().record().sample(_FIRST_PROFILES, source.rng))

    def _survey_table(self, draws: int) -> None:
        """One pass over the table, under common random numbers, is a survey of every profile."""
        source, pool, deviations = self._source, self._pool, self._pool.deviations
        profiles = all_profiles(deviations.shape)
        means, at_once = np.zeros(profiles.shape), _PAYOFFS_AT_ONCE // profiles.size + 1
        at_once = min(at_once, source.game.batch_size or at_once)
        for done in range(0, draws, at_once):
            members = min(at_once, draws - done)
            rows_per_call = members if source.game.batch_size else 1
            calls = np.tile(profiles[:, None], (members // rows_per_call, rows_per_call, 1))
            payoffs = source.ask_in_common(calls, np.arange(len(calls)) // len(profiles))
            means += payoffs.reshape(-1, len(profiles), *calls.shape[1:]).sum(axis=(0, 2)) / draws
        gains = deviations.gains_in(means.T.reshape(-1, *deviations.shape), profiles)
        pool.record(profiles, means, gains / pool.surveyor.units, draws)

    def _improve(self, optimum: Optimum, failures: int) -> bool:
        pool = self._pool
        affordable = min((self._stop - self._source.used) // pool.cost - 1, pool.room)
        if affordable <= 0:
            return False
        if (pool.deviations.gaps(pool.gains) > self._enough).any():
            profiles = pool.propose()
        elif self._pursuit and not pool.reward:
            pool.maximise(self._pursuit.reward(pool))
            return True
        elif self._pursuit and pool.reward and self._may_find_more(self._pursuit.patience):
            profiles = promising(pool, pool.reward)
        elif not len(profiles := self._lacking()):
            return False
        pool.survey(profiles[:affordable])
        return True

    def _may_find_more(self, patience: int) -> bool:
        pool = self._pool
        if (earned := pool.earned()) > self._highest + 1e-3:
            self._highest, self._idle = earned, 0
        self._idle += 1
        return self._idle <= patience and pool.size < math.prod(pool.deviations.shape)

    def _lacking(self) -> Integers:
        """The errors of a group's blocks add up, so each block in use calls for more repeats."""
        pool, deviations = self._pool, self._pool.deviations
        possible = deviations.chances(pool.distribution().marginals()) > 0
        return pool.lacking(self._repeats * max(deviations.gaps(possible.astype(np.float64)).max(), 1))
