"""A noisy simulator whose table is small: guess the table, and sample it where its equilibrium plays."""

import math
from collections.abc import Iterator
from functools import reduce

import numpy as np

from eqlearn.certificates.betting import stakes_needed
from eqlearn.certificates.designs.base import Forecast, TableDesign
from eqlearn.certificates.evidence import Evidence
from eqlearn.certificates.nash_record import NashRecord
from eqlearn.certificates.shared import SharedGains, batch_size
from eqlearn.certificates.stored import StoredGains, fits_stored
from eqlearn.certificates.table_record import CLOSING_MARGIN, TableRecord, plan_record
from eqlearn.core.arrays import Array, Floats
from eqlearn.distributions import JointDistribution
from eqlearn.queries.records import Calls, ProfileSummary
from eqlearn.search.loop import Proposal
from eqlearn.search.proposers.paired_audit import PairedAudit
from eqlearn.search.proposers.steering import least_gains

_GROWTH = 0.25
_FINDING = 1.2
"""Finding play is worth this many times what its audit will cost."""
_WARM_UP = 0.1
"""The share of a record's cost that is spent before it starts."""
_DOUBT, _LEAST_ROOM = 0.8, 0.3
"""Play is audited once every row has this share of its goal as room, after so many standard errors."""
_MIXED = 2.5
"""With this many actions in use for each player, a record is cheaper than finding and auditing apart."""
_RECORD_WORTH = 0.6
"""Times the root of the actions in use: how much dearer an audit a record makes up for, by finding play."""
_STRAYING = 0.3
"""The share of exploring under common random numbers that goes to play that may yet matter."""
_LAST_AUDIT = 0.25
"""When the target is out of reach, the share of the budget that is worth a bound that says something."""
_TELLING_RECORD, _TELLING_AUDIT = 0.5, 2
"""A bound says something if a record could bring it within these multiples of the gap of uniform play."""
_NEARLY = 3
"""A bound within this many targets is always worth having."""
_BOUND_OVER_ERROR = 2.5
_OVERRUN = 1.4
"""How much further than a paired audit one from shared queries has been seen to overrun its plan."""


class TableProposer:
    """Samples until the guessed equilibrium is worth an audit of its own, or a record is worth starting.

    If the budget cannot even show that the answer beats uniform play, it all goes to the answer, and the
    bound comes from the same samples.

    Parameters
    ----------
    product
        Whether to offer a strategy for each player. A record can do so only if the game looks `constant_sum`.
    pairing
        A way to audit such strategies, which is taken where it is cheaper than the design's own.
    """

    def __init__(
        self,
        design: TableDesign,
        targets: Floats,
        risk: float,
        product: bool = False,
        constant_sum: bool = False,
        pairing: PairedAudit | None = None,
    ) -> None:
        self._design, self._source, self._deviations = design, design.source, design.deviations
        self._targets, self._risk, self._product = targets, risk, product
        self._may_record, self._pairing = constant_sum or not product, pairing
        players, counts = self._deviations.players, self._deviations.block_counts[self._deviations.groups]
        goals = (targets[self._deviations.groups] / counts / design.scale.units[players]).clip(1e-12, 2)
        self._goals = np.where(self._source.game.ranges[players] > 0, goals, 1)
        self._evidence, self._loosening = math.log(1.5 * counts.max() / risk), 1.0
        self._answers: list[ProfileSummary] = []
        self._failed_audits, self._always_apart = 0, design.serves_all

    def __iter__(self) -> Iterator[Proposal]:
        source, goals, start = self._source, self._goals, 0
        source.observers.append(self._keep)
        while True:
            forecast = self._choose_design(self._aim())
            design, spent = self._design, source.used - start
            paired = self._is_pairing_cheaper(forecast)
            audit_cost = self._audit_cost(forecast, goals) / (_OVERRUN if paired else 1)
            record_cost = self._price_record(forecast)
            mixed = (
                not paired and self._may_record and design.serves_all and _is_mixed(design, forecast, goals)
            )
            if source.remaining <= 2 * (not design.serves_all):
                yield Proposal(self._from_samples(), self._targets)
            elif audit_cost <= min(_FINDING * spent, source.remaining, record_cost if mixed else math.inf):
                yield Proposal(self._audit(paired), self._targets, source.used * (2 if paired else 0.5))
                start, self._failed_audits = source.used // 2, self._failed_audits + 1
            elif (
                mixed
                and spent >= _WARM_UP * record_cost
                and (self._loosening == 1 or (not self._product and self._is_telling(_TELLING_RECORD)))
            ):
                record = TableRecord(design, least_gains, self._loosening)
                evidence = NashRecord(record, self._targets[0]) if self._product else record
                yield Proposal(evidence, self._targets, math.inf if self._loosening > 1 else record_cost)
            elif source.remaining <= _LAST_AUDIT * (source.used + source.remaining) and self._is_telling(
                _TELLING_AUDIT
            ):
                yield Proposal(self._audit(paired), self._targets)
            else:
                self._explore(
                    forecast, mixed, _GROWTH * source.used * (1 if source.used < audit_cost / 2 else 0.5)
                )

    def _aim(self) -> Forecast:
        design, shape = self._design, self._deviations.shape
        design.refresh()
        play = least_gains(design, 0 * self._goals, self._goals)
        if self._product:
            marginals = JointDistribution.from_dense(play.reshape(shape)).marginals()
            play = reduce(np.multiply.outer, marginals).ravel()
        design.aim(play)
        return design.forecast()

    def _choose_design(self, forecast: Forecast) -> Forecast:
        """Give up common random numbers once mixed play proves slow to find, unless they save much."""
        design, apart = self._design, self._design.apart
        if apart is None or not self._may_record or (in_use := _actions_in_use(design, forecast)) < _MIXED:
            return forecast
        rooms = np.maximum(self._goals - forecast.gains, self._goals)
        if self._source.used < (paired_cost := self._plan_audit(forecast, rooms)):
            return forecast
        apart.refresh()
        apart.aim(design.play)
        self._design = apart
        worth = _RECORD_WORTH * math.sqrt(in_use * (1 + self._failed_audits / 2))
        if self._plan_audit(apart.forecast(), rooms) < worth * paired_cost:
            return self._aim()
        self._design = design
        return forecast

    def _offer(self) -> JointDistribution | list[Floats]:
        joint = JointDistribution.from_dense(self._design.play.reshape(self._deviations.shape))
        return joint.marginals() if self._product else joint

    def _audit(self, paired: bool) -> Evidence:
        play = self._offer()
        if paired and self._pairing and isinstance(play, list):
            return self._pairing.evidence(self._design, play)
        return SharedGains(self._design, play)

    def _is_pairing_cheaper(self, forecast: Forecast) -> bool:
        if not (self._pairing and self._design.serves_all and isinstance(play := self._offer(), list)):
            return False
        rooms = np.maximum(self._goals - forecast.gains, self._goals)
        paired = self._pairing.cost(self._design, play, forecast, rooms, self._evidence)
        return paired < _OVERRUN * self._plan_audit(forecast, rooms)

    def _plan_audit(self, forecast: Forecast, rooms: Floats) -> float:
        return self._design.plan(*stakes_needed(forecast.variances, rooms, forecast.jumps, self._evidence))

    def _audit_cost(self, forecast: Forecast, goals: Floats) -> float:
        rooms = goals - forecast.gains - _DOUBT * forecast.errors
        return self._plan_audit(forecast, rooms) if (rooms > _LEAST_ROOM * goals).all() else math.inf

    def _price_record(self, forecast: Forecast) -> float:
        """What a record would cost, with its goals loosened as far as the budget demands."""
        for _ in range(6):
            cost = plan_record(self._design, forecast, self._goals * self._loosening, self._risk).cost
            strain = cost * CLOSING_MARGIN / max(self._source.remaining, 1)
            before, self._loosening = self._loosening, max(self._loosening * math.sqrt(strain), 1)
            if abs(self._loosening / before - 1) < 0.1:
                break
        return cost

    def _is_telling(self, share: float) -> bool:
        """Whether the bound that the budget can reach is within this share of the gap of uniform play."""
        design, deviations = self._design, self._deviations
        tables = design.means.reshape(-1, *deviations.shape)
        earnings = [
            np.moveaxis(table, i, 0).reshape(table.shape[i], -1).mean(axis=1)
            for i, table in enumerate(tables)
        ]
        uniform = np.concatenate([earned - earned.mean() for earned in earnings])
        return bool(self._loosening < _NEARLY or self._loosening < share * (uniform / self._goals).max())

    def _explore(self, forecast: Forecast, mixed: bool, size: float) -> None:
        """Sample the rows that could be the best, each as closely as the goal or the budget calls for."""
        if not self._design.serves_all and _actions_in_use(self._design, forecast) >= _MIXED:
            self._stray(forecast)
        if self._loosening > 1 or not mixed:
            goals = self._goals * max(self._loosening / _BOUND_OVER_ERROR, 1)
            self._plan_audit(forecast, np.maximum(goals - forecast.gains - forecast.errors / 2, goals))
        source, before = self._source, self._source.used
        self._design.sample(
            min(batch_size(source, size), max(source.remaining // 2, min(source.remaining, 32)))
        )
        if source.used == before:  # Too few queries remain for any plan.
            source.ask(self._design.profiles[np.full(source.remaining, self._design.play.argmax())])

    def _stray(self, forecast: Forecast) -> None:
        """Paired samples tell only of the profiles that are played, so play some that might enter, too."""
        design = self._design
        odds = np.exp(np.minimum(forecast.gains, 0) / (forecast.errors + self._goals)) + 1e-300
        mixes = [part / part.sum() for part in np.split(odds, self._deviations.block_starts[1:])]
        design.aim((1 - _STRAYING) * design.play + _STRAYING * reduce(np.multiply.outer, mixes).ravel())
        design.forecast()

    def _keep(self, profiles: Array, payoffs: Floats) -> None:
        self._answers.append(Calls(profiles[:, None], payoffs[:, None], np.zeros(0), np.zeros(0)).summary())
        if len(self._answers) > 16:
            self._answers = [ProfileSummary.pooled(self._answers)]

    def _from_samples(self) -> Evidence:
        play, design = self._offer(), self._design
        if not self._answers or not fits_stored(self._deviations, play):
            return SharedGains(design, play)
        summary = ProfileSummary.pooled(self._answers)
        return StoredGains(self._deviations, play, summary, self._source.game.bounds, self._always_apart)


def _is_mixed(design: TableDesign, forecast: Forecast, goals: Floats) -> bool:
    """Whether several actions of each player must tie, so that any error in the table shows as a gain."""
    return _actions_in_use(design, forecast) >= _MIXED and bool((forecast.gains > -goals).any())


def _actions_in_use(design: TableDesign, forecast: Forecast) -> float:
    """The mean over players of the inverse of the chance that two of a player's draws agree."""
    return float((1 / np.bincount(design.deviations.players, (1 - forecast.chances) ** 2)).mean())
