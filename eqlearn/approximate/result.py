"""The result of `approximate_cce`."""

from dataclasses import dataclass
from typing import Any

from eqlearn.arrays import Floats, Integers
from eqlearn.notebook import Displayed
from eqlearn.saving import Saveable


@dataclass(frozen=True, eq=False)
class ApproximateCce(Displayed, Saveable):
    """A distribution with a bound on its CCE gap, in the game's units.

    Attributes
    ----------
    gap_bound
        With probability `confidence`, no player gains more than this by deviating from `distribution`.
    certified
        Whether every player's gain is shown, with that same confidence, to be within its `epsilon`.
    queries
        How many times the game was played, in all stages.
    confidence
        1 where the bound leaves nothing to chance.
    gap_estimate
        The best guess of the gap, or NaN if there is none. It equals `gap_bound` where the gap is exact.
    payoffs
        Each player's mean payoff: an estimate, unless the game is a table or an exact gap was found for a
        deterministic simulator.
    observed_delays
        Those of the learners' play, as in `Run`.
    """

    distribution: Any
    gap_bound: float
    certified: bool
    queries: int
    epsilon: Floats
    confidence: float
    gap_estimate: float
    payoffs: Floats
    observed_delays: Integers | None = None

    @property
    def exact(self) -> bool:
        """Whether `gap_bound` is the gap itself."""
        return self.confidence == 1 and self.gap_bound == self.gap_estimate

    def __repr__(self) -> str:
        chance = f"confidence={self.confidence:g}, " * (self.confidence < 1)
        return (
            f"ApproximateCce(gap_bound={self.gap_bound:.4g}, certified={self.certified}, {chance}"
            f"queries={self.queries:,}, distribution={self.distribution!r})"
        )
