"""Ever better distributions for an audit to judge. Nothing here affects whether a certificate is valid."""

import math
from collections.abc import Iterator

import numpy as np

from eqlearn.analysis.programs.master import Optimum, generate
from eqlearn.certificates.betting import samples_needed
from eqlearn.certificates.choice import sampled_evidence
from eqlearn.certificates.evidence import Evidence
from eqlearn.certificates.gain_table import GainTable
from eqlearn.certificates.pilot import Noise
from eqlearn.certificates.summed import summed_gains
from eqlearn.certificates.surveys import Surveyor
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats
from eqlearn.distributions import JointDistribution
from eqlearn.queries.source import PayoffSource
from eqlearn.search.loop import Proposal
from eqlearn.search.proposers.columns import ColumnGenerator
from eqlearn.search.proposers.learners import BanditPlay

_ROUNDS_PER_ACTION = 8
_PILOT_PROFILES = 12
_ERRORS_PER_GOAL = 3
"""Profiles are repeated until a goal is this many standard errors of a reweighted gain."""
_SHARE_OF_AUDIT = 0.35
"""Finding a candidate is worth about this share of what its audit will cost."""
_REWEIGHTINGS = 4


def is_worth_reweighting(noise: float, variance: float, goal: float, risk: float) -> bool:
    """Whether so little `noise` is left in a gain that single surveys can be taken at their word."""
    audit = samples_needed(np.array(variance), np.array(goal), risk)
    return bool(_ERRORS_PER_GOAL**2 * noise / goal**2 < _SHARE_OF_AUDIT * audit)


class PairedProposer:
    """Starts with a little play, and a pilot survey that measures the noise.

    If common random numbers remove most of the noise, reweighting surveyed profiles is the cheap way on.
    If not, or if that keeps failing, it is more play, since one round of it informs every player.

    Attributes
    ----------
    goals
        The target of each deviation, in shares of its player's range.
    audit_cost
        About how many queries it takes to certify a good record of play.
    """

    def __init__(
        self,
        source: PayoffSource,
        deviations: Deviations,
        noise: Noise,
        learners: BanditPlay,
        targets: Floats,
        risk: float,
        refine: bool,
    ) -> None:
        surveyor, self._noise = Surveyor(source, deviations, noise.scale.units), noise
        self._surveyor, self._learners, self._source, self._risk = surveyor, learners, surveyor.source, risk
        self._targets, self._count = targets, surveyor.deviations.count
        shares = np.where(targets > 0, targets / surveyor.scales, 1)
        self.goals = shares[surveyor.deviations.players].clip(1e-100, 2)
        self.audit_cost = float(self._source.remaining)
        self._pool: ColumnGenerator | None = None
        self._audited: list[GainTable] = []
        self._repeats = 0.0
        self._start(refine)

    def __iter__(self) -> Iterator[Proposal]:
        yield from self.reweighted(_REWEIGHTINGS)
        yield from self.played()

    def reweighted(self, most: int) -> Iterator[Proposal]:
        """Up to `most` reweightings, if the noise allows. Each leaves half the budget for its audit."""
        source, pool, cost = self._source, self._pool, 0
        while pool and len(self._audited) < most and source.remaining >= 2 * pool.cost:
            before = source.used
            stop = before + source.remaining // 2
            limit = before + 2 ** len(self._audited) * int(self.audit_cost + 100 * pool.cost)
            if not self._reweight(pool, min(stop, limit)) and stop > limit:
                return
            cost += source.used - before
            self._audited.append(pool.table.select(pool.support))
            evidence = self._evidence(pool.distribution(), self._audited[-1])
            yield Proposal(evidence, self._targets, math.inf if source.remaining < 3 * cost else 2 * cost)

    def played(self) -> Iterator[Proposal]:
        """The learners' record, after ever more play. Each leaves half the budget for its audit."""
        source, learners = self._source, self._learners
        while True:
            record = self._play(source.used + source.remaining // 2)
            last = source.remaining < 4 * learners.played or not learners.can_play
            yield Proposal(self._evidence(record), self._targets, math.inf if last else 2 * learners.played)
            if last or source.remaining < self._surveyor.full_cost:
                return

    def _evidence(self, joint: JointDistribution, table: GainTable | None = None) -> Evidence:
        surveyor = self._surveyor
        cheap = min(len(joint.weights) * surveyor.full_cost, math.prod(joint.shape)) <= 2 * self.audit_cost
        return (summed_gains(surveyor, joint) if cheap else None) or sampled_evidence(
            self._source, surveyor.deviations, joint, self._noise, table
        )

    def _start(self, refine: bool) -> None:
        surveyor, source = self._surveyor, self._source
        self._learners.play(min(_ROUNDS_PER_ACTION * self._count, source.remaining // 8))
        source.spot_check()
        if 8 * _PILOT_PROFILES * surveyor.full_cost > source.remaining:
            return
        profiles = np.tile(self._learners.record().sample(_PILOT_PROFILES, source.rng), (2, 1))
        payoffs, gains = surveyor.survey(profiles)
        noise = (np.subtract(*np.split(gains, 2)) ** 2).mean(axis=0) / 2
        self._price_audit(gains.var(axis=0), self.goals)
        self._repeats = _ERRORS_PER_GOAL**2 * float((noise / self.goals**2).mean())
        if refine and self._repeats * self._count < _SHARE_OF_AUDIT * self.audit_cost:
            self._pool = ColumnGenerator(surveyor, self.goals[surveyor.deviations.block_starts].clip(max=1))
            self._pool.record(profiles, payoffs, gains)
            self._repeats = min(self._repeats, source.remaining / 16 / self._count)

    def _price_audit(self, variances: Floats, room: Floats) -> None:
        game = self._source.game
        self.audit_cost = float(samples_needed(variances, room, self._risk).sum())
        if game.deterministic:
            self.audit_cost = min(self.audit_cost, math.prod(game.sizes))

    def _play(self, stop: int) -> JointDistribution:
        """Triple the play, and again until it has had its share beside the audit that its record needs."""
        surveyor, source, learners = self._surveyor, self._source, self._learners
        while True:
            rounds = min(2 * (before := learners.played), stop - source.used)
            learners.play(rounds)
            record: JointDistribution = learners.record()
            if rounds <= 0 or source.used + learners.played // 4 >= stop or learners.played == before:
                return record
            size = max(learners.played // (16 * self._count), 2 * _PILOT_PROFILES)
            size = min(size, 256, surveyor.most_profiles(self._count))
            if size * surveyor.full_cost < min(learners.played, stop - source.used) // 4:
                gains = surveyor.survey(record.sample(size, source.rng))[1]
                variances = gains.var(axis=0)
                room = self.goals - np.minimum(gains.mean(axis=0) + 2 * np.sqrt(variances / size), 0)
                self._price_audit(variances, room)
            if learners.played > _SHARE_OF_AUDIT * self.audit_cost:
                return record

    def _reweight(self, pool: ColumnGenerator, stop: int) -> bool:
        """Add profiles until the gains look small, and repeat those with weight until that is no accident."""
        if self._audited:
            for field, seen in zip(pool.table, self._audited[-1], strict=True):
                field[pool.support] = seen
            pool.refresh(pool.support)
            self._repeats = max(3 * self._repeats, 32)

        def improve(optimum: Optimum, failures: int) -> bool:
            profiles = pool.propose() if (pool.gains > self.goals / 2).any() else pool.lacking(self._repeats)
            if len(profiles := profiles[: max(stop - self._source.used, 0) // pool.cost]):
                pool.survey(profiles)
            return len(profiles) > 0

        # Remembered answers use nothing up, so the rounds are limited too.
        for _ in generate(pool.solve, improve, rounds=max(stop - self._source.used, 0) // pool.cost + 1):
            if (pool.gains <= self.goals / 2).all() and not len(pool.lacking(self._repeats)):
                return True
        return False
