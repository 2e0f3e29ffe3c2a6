"""The default target for a Nash equilibrium whose gap can be worked out."""

from eqlearn.certificates.evidence import KnownGains
from eqlearn.core.arrays import Floats
from eqlearn.games.base import ROUNDING

EXACT_SHARE = 1e-9
"""The default target where the gap can be worked out, as a share of the spread of payoffs."""


def is_rounding(evidence: KnownGains, spreads: Floats) -> bool:
    """Whether every player's gains are as near 0 as the size of its own payoffs lets them be."""
    return bool((evidence.estimates <= ROUNDING * spreads[evidence.deviations.players]).all())


def exact_target(evidence: KnownGains, spreads: Floats) -> float:
    """A share of the least spread. Where only the rounding of larger payoffs is left, that is allowed."""
    rounding = ROUNDING * spreads.sum() * is_rounding(evidence, spreads)
    return float(max(EXACT_SHARE * spreads.min(), rounding))
