"""Column generation in a deterministic simulator, where one survey of a profile is all that it takes."""

from typing import cast

import numpy as np

from eqlearn.analysis.programs.master import Optimum, generate
from eqlearn.certificates.evidence import KnownGains
from eqlearn.certificates.scale import seen_spreads
from eqlearn.certificates.surveys import Surveyor
from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.core.spreads import OUTLIER
from eqlearn.queries.memo import MemoSource
from eqlearn.search.proposers.columns import ColumnGenerator

ROUNDING = 1e-12
PATIENCE = 30
"""Give up after this many steps in a row that find no new profile, or no more reward."""

_INSIDE = 1 - 1e-6
_LARGEST_GAIN = 1e6
CUTOFFS = 1e3, 1e6, 1e11
"""Gains past the first are cut off there. The others are for games whose equilibria need them."""


class UnitsTooSmallError(Exception):
    """A survey showed gains too large for a linear program in the present units."""

    def __init__(self, profiles: Integers) -> None:
        super().__init__()
        self.profiles = profiles


class ExactPool(ColumnGenerator):
    """`allowed` is what each group may gain, in the surveyor's units.

    A huge penalty would hide all other gains from the program, which therefore sees none past `cutoff`. That
    understates a loss, which is safe. A profile at which it understates a gain costs too much to be played.
    Unless the units are `firm`, it gives up on them if most payoffs turn out to be far larger.
    """

    def __init__(
        self, surveyor: Surveyor, allowed: Floats, cutoff: float = CUTOFFS[0], firm: bool = False
    ) -> None:
        slack = allowed * _INSIDE
        super().__init__(
            surveyor, slack if slack.any() else np.zeros(len(surveyor.deviations.block_starts)), slack
        )
        self.allowed, self.cutoff, self.memo = allowed, cutoff, cast(MemoSource, surveyor.source)
        self._firm = firm

    @property
    def gaps(self) -> Floats:
        return self.deviations.gaps(self.gains)

    @property
    def settled(self) -> bool:
        """Whether the gains are as small as they need to be, or as rounding lets them be."""
        return (self.violation <= ROUNDING and not self._understated(self.support).any()) or self.allows(
            self.gaps
        )

    def allows(self, gaps: Floats, rounding: float = ROUNDING / 100) -> bool:
        return bool((gaps <= np.maximum(self.allowed, rounding)).all())

    def survey(self, profiles: Integers) -> None:
        payoffs, gains = self.surveyor.survey(profiles)
        if not self._firm and np.abs(gains).max(initial=0) > _LARGEST_GAIN:
            usual = seen_spreads(self.memo.game, self.memo.known()[1])
            if (usual > OUTLIER * self.surveyor.scales).any():
                raise UnitsTooSmallError(np.vstack([self.profiles[self.support], profiles]))
        self.record(profiles, payoffs, gains)

    def solve(self) -> Optimum | None:
        optimum = super().solve()
        if self.violation <= 1000 * ROUNDING and not self.allows(self.gaps):
            self.master.refactorise()
            optimum = super().solve() or optimum
        return optimum

    def extend(self, candidates: Integers) -> bool:
        """Survey the candidates that are new, as far as the budget goes, and say whether there were any."""
        fresh, spare = self.unseen(candidates)[: self.room], self.memo.spare
        if len(fresh) * self.cost > spare and not self._affords(fresh):
            fresh = fresh[: max(spare // self.cost, 1)]
            if not self._affords(fresh):
                return False
        if len(fresh):
            self.survey(fresh)
        return len(fresh) > 0

    def reduce_gap(self) -> KnownGains:
        """Add profiles until it is `settled`. Failing that, give the solution that came closest."""
        best, least = None, np.inf
        for _ in generate(
            self.solve, lambda optimum, failures: self.extend(self.propose(failures)), PATIENCE
        ):
            if (excess := (self.gaps - self.allowed).max()) < least or self.settled:
                best, least = self.evidence(), excess
                self.memo.budget.note = f"gap {self.deviations.gaps(best.estimates).max(initial=0):.3g}"
            if self.settled:
                break
        assert best is not None
        return best

    def evidence(self) -> KnownGains:
        payoffs = self.weights @ self.payoffs[self.support]
        return KnownGains(self.deviations, self.distribution(), self.gains * self.surveyor.units, payoffs)

    def _columns(self, rows: Integers) -> Floats:
        return super()._columns(rows).clip(-self.cutoff, self.cutoff)

    def _costs(self, rows: Integers) -> Floats:
        dear = self.cutoff * len(self.deviations.block_starts)
        return np.where(self._understated(rows), dear, super()._costs(rows).clip(-self.cutoff, self.cutoff))

    def _understated(self, rows: Integers) -> Array:
        return np.asarray(self.table.select(rows).means().max(axis=1) > self.cutoff)

    def _affords(self, profiles: Integers) -> bool:
        compact = profiles.astype(np.min_scalar_type(max(self.deviations.shape)))
        return self.memo.price(self.surveyor.neighbours(compact)) <= self.memo.spare
