"""Ever better distributions for an audit to judge. Nothing here affects whether a certificate is valid."""

from typing import NamedTuple

import numpy as np

from eqlearn.analysis.sampling.betting import samples_needed
from eqlearn.analysis.sampling.deviations import Deviations
from eqlearn.analysis.sampling.gain_table import GainTable
from eqlearn.analysis.sampling.oracle import Memo
from eqlearn.approximate.play import Players
from eqlearn.approximate.pool import Pool
from eqlearn.arrays import Floats
from eqlearn.distributions import JointDistribution

_ROUNDS_PER_ACTION = 8
_PILOT_PROFILES = 12
_ERRORS_PER_GOAL = 3
"""Profiles are repeated until a goal is this many standard errors of a reweighted gain."""
_SHARE_OF_AUDIT = 0.35
"""Finding a candidate is worth about this share of what its audit will cost."""
_REWEIGHTINGS = 4


class Candidate(NamedTuple):
    distribution: JointDistribution
    last: bool
    """Whether the budget is too short for another."""
    table: GainTable | None = None


class Candidates:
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
        self, deviations: Deviations, players: Players, targets: Floats, risk: float, refine: bool
    ) -> None:
        self.deviations, self.players, self._oracle, self._risk = deviations, players, deviations.oracle, risk
        shares = np.where(targets > 0, targets / deviations.game.loss_units, 1)
        self.goals = shares[deviations.players].clip(1e-100, 2)
        self.audit_cost = float(self._oracle.budget)
        self._pool: Pool | None = None
        self._audited: list[GainTable] = []
        self._repeats = self._reweighting_cost = 0.0
        self._start(refine)

    @property
    def next_cost(self) -> float:
        """About how many queries the next candidate will take to find."""
        return 2 * (self._reweighting_cost if self._pool else self.players.match.played)

    def next(self) -> Candidate:
        """It leaves half the remaining budget, or more, for the audit."""
        oracle, pool, before = self._oracle, self._pool, self._oracle.queries
        stop = before + oracle.remaining // 2
        if pool and len(self._audited) < _REWEIGHTINGS:
            limit = before + 2 ** len(self._audited) * int(self.audit_cost + 100 * pool.cost)
            settled = self._reweight(pool, min(stop, limit))
            self._reweighting_cost += oracle.queries - before
            if settled or stop <= limit:
                self._audited.append(pool.table.select(pool.support))
                last = oracle.remaining < 3 * self._reweighting_cost
                return Candidate(pool.distribution(), last, self._audited[-1])
        self._pool = None
        return Candidate(self._play(stop), oracle.remaining < 4 * self.players.match.played)

    def _start(self, refine: bool) -> None:
        deviations, oracle = self.deviations, self._oracle
        record = self.players.play(min(_ROUNDS_PER_ACTION * deviations.count, oracle.remaining // 8))
        if isinstance(oracle, Memo):
            oracle.spot_check()
        if 8 * _PILOT_PROFILES * deviations.cost(deviations.count) > oracle.remaining:
            return
        profiles = np.tile(record.sample(_PILOT_PROFILES, oracle.rng), (2, 1))
        payoffs, gains = deviations.survey(profiles)
        noise = (np.subtract(*np.split(gains, 2)) ** 2).mean(axis=0) / 2
        self._price_audit(gains.var(axis=0), self.goals)
        self._repeats = _ERRORS_PER_GOAL**2 * float((noise / self.goals**2).mean())
        if refine and self._repeats * deviations.count < _SHARE_OF_AUDIT * self.audit_cost:
            self._pool = Pool(deviations, self.goals[deviations.firsts].clip(max=1))
            self._pool.record(profiles, payoffs, gains)
            self._repeats = min(self._repeats, oracle.remaining / 16 / deviations.count)

    def _price_audit(self, variances: Floats, room: Floats) -> None:
        game = self.deviations.game
        self.audit_cost = float(samples_needed(variances, room, self._risk).sum())
        if game.deterministic:
            self.audit_cost = min(self.audit_cost, game.profile_count)

    def _play(self, stop: int) -> JointDistribution:
        """Triple the play, and again until it has had its share beside the audit that its record needs."""
        deviations, oracle = self.deviations, self._oracle
        while True:
            rounds = min(2 * (before := self.players.match.played), stop - oracle.queries)
            record, match = self.players.play(rounds), self.players.match
            if rounds <= 0 or oracle.queries + match.played // 4 >= stop or match.played == before:
                return record
            size = max(match.played // (16 * deviations.count), 2 * _PILOT_PROFILES)
            size = min(size, 256, deviations.most_profiles(deviations.count))
            if size * deviations.cost(deviations.count) < min(match.played, stop - oracle.queries) // 4:
                gains = deviations.survey(record.sample(size, oracle.rng))[1]
                variances = gains.var(axis=0)
                room = self.goals - np.minimum(gains.mean(axis=0) + 2 * np.sqrt(variances / size), 0)
                self._price_audit(variances, room)
            if match.played > _SHARE_OF_AUDIT * self.audit_cost:
                return record

    def _reweight(self, pool: Pool, stop: int) -> bool:
        """Add profiles until the gains look small, and repeat those with weight until that is no accident."""
        if self._audited:
            for field, seen in zip(pool.table, self._audited[-1], strict=True):
                field[pool.support] = seen
            pool.refresh(pool.support)
            self._repeats = max(3 * self._repeats, 32)
        pool.solve()
        for _ in range((stop - self._oracle.queries) // pool.cost):
            counts = pool.table.counts[pool.support].min(axis=1)
            if (pool.gains > self.goals / 2).any():
                profiles = pool.propose()
            elif (pool.weights**2 / counts).sum() * self._repeats > 1:
                # A profile may have its weight by luck, so its repeats grow step by step.
                lacking = np.clip(np.ceil(pool.weights * self._repeats) - counts, 0, 2 * counts)
                profiles = np.repeat(pool.profiles[pool.support], lacking.astype(np.int64), axis=0)
            else:
                return True
            if not len(profiles := profiles[: (stop - self._oracle.queries) // pool.cost]):
                break
            pool.survey(profiles)
            pool.solve()
        return False
