"""Evidence that is made of other evidence."""

import numpy as np

from eqlearn.certificates.evidence import Evidence, Play
from eqlearn.concepts.deviations import split_side_risk
from eqlearn.core.arrays import Floats


class WithStored(Evidence):
    """Fresh samples beside stored ones, if there are any. Each row gets the better of the two bounds."""

    def __init__(self, fresh: Evidence, stored: Evidence | None) -> None:
        self._fresh, self._stored, self.deviations = fresh, stored, fresh.deviations
        self.asymptotic = fresh.asymptotic

    @property
    def play(self) -> Play:
        return self._fresh.play

    def upper(self, risk: float) -> Floats:
        stored, fresh = split_side_risk(risk)
        return np.minimum(self._fresh.upper(fresh), self._stored.upper(stored) if self._stored else np.inf)

    def lower(self, risk: float) -> Floats:
        stored, fresh = split_side_risk(risk)
        return np.maximum(self._fresh.lower(fresh), self._stored.lower(stored) if self._stored else -np.inf)

    @property
    def estimates(self) -> Floats:
        if self._stored is None:
            return self._fresh.estimates
        better = (self._fresh.errors < self._stored.errors) & ~np.isnan(self._fresh.estimates)
        return np.where(better, self._fresh.estimates, self._stored.estimates)

    @property
    def errors(self) -> Floats:
        return np.fmin(self._fresh.errors, self._stored.errors if self._stored else np.inf)

    def payoffs(self) -> tuple[Floats, Floats]:
        fresh = self._fresh.payoffs()
        stored = self._stored.payoffs() if self._stored else fresh
        better = fresh[1] < np.nan_to_num(stored[1], nan=np.inf)
        return np.where(better, fresh[0], stored[0]), np.where(better, fresh[1], stored[1])

    def narrow(self, goals: Floats, risk: float) -> bool:
        return self._fresh.narrow(np.where(self.upper(risk) > goals, goals, np.inf), split_side_risk(risk)[1])
