"""The one rule for default targets: a share of each player's stake near the equilibrium.

`stakes/` takes the measurements in finite games, and `proposers/continuous/targets.py` in continuous ones.
"""

import numpy as np

from eqlearn.certificates.evidence import KnownGains
from eqlearn.certificates.rounding import EXACT_SHARE
from eqlearn.core.arrays import Floats
from eqlearn.games.base import ROUNDING

DEFAULT_SHARE = 1e-2
NOISE_FREE_SHARE, QUADRATIC_SHARE = 1e-4, 1e-6
"""For Nash gaps that need no samples: of a continuous function, and of a quadratic game."""

_LEAST_SHARE_OF_SPREAD = 0.2
_ALIKE = 10


def stakes_of(spreads: Floats, earnings: Floats, widest: Floats, nearness: Floats | float = 1) -> Floats:
    """Return each player's stake, from how far its choices spread its payoffs, and from the size of those.

    The stake is the spread. If players like it earn less, that is the stake, down to a fifth of the spread
    of their best actions, which is this `nearness` of the whole.
    Its likeness to others never raises a stake past the `widest` spread of its own payoffs, unless that is 0.
    """
    spreads = _pooled(spreads)
    sizes, kinds = np.unique(spreads, return_inverse=True)
    earned = np.zeros(len(sizes))
    np.maximum.at(earned, kinds, np.maximum(earnings, _LEAST_SHARE_OF_SPREAD * nearness * spreads))
    stakes = np.minimum(earned[kinds], spreads)
    return np.where(widest > 0, np.minimum(stakes, widest), stakes)


def summed_target(targets: Floats) -> float:
    """Return the target for a sum of gains: the least among the players who have anything at stake."""
    return float(min(targets[targets > 0], default=DEFAULT_SHARE))


def capped_spreads(evidence: KnownGains, spreads: Floats, widest: Floats) -> Floats:
    """Cut `spreads` to the `widest` that count, but not below what is earned: a mix may leave a plateau."""
    return np.minimum(spreads, np.maximum(widest, np.abs(evidence.payoffs()[0])))


def exact_target(evidence: KnownGains, spreads: Floats) -> float:
    """Return the target for a sum of exact gains. Where only rounding is left, that is allowed."""
    rounding = ROUNDING * float(spreads.sum()) * is_rounding(evidence, spreads)
    return max(summed_target(EXACT_SHARE * spreads), rounding)


def is_rounding(evidence: KnownGains, spreads: Floats) -> bool:
    """Say whether every player's gains are as near 0 as the size of its own payoffs lets them be."""
    return bool((evidence.estimates <= ROUNDING * spreads[evidence.deviations.players]).all())


def _pooled(sizes: Floats) -> Floats:
    """Players with sizes that are alike get the same. One with none is taken to be like the rest."""
    usual = np.quantile(sizes[sizes > 0], 0.5, method="lower") if sizes.any() else 0
    alike = (sizes == 0) | ((sizes <= _ALIKE * usual) & (sizes >= usual / _ALIKE))
    return np.where(alike, np.median(sizes[alike & (sizes > 0)]) if usual else 0, sizes)
