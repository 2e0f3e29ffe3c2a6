"""How far a distribution is from the set of coarse correlated, or of correlated, equilibria."""

import math
from dataclasses import dataclass

import numpy as np

from eqlearn.analysis.dense import as_vector, from_vector
from eqlearn.analysis.distance_bounds import bound_distance
from eqlearn.analysis.known_payoffs import as_table, is_enumerable, require_known_payoffs
from eqlearn.analysis.programs.candidates import Verdict
from eqlearn.analysis.programs.checked import minimise
from eqlearn.analysis.programs.constraints import Restricted
from eqlearn.analysis.programs.incentives import Incentives
from eqlearn.analysis.programs.objectives import NORMS, LinearCost, Metric, RelativeEntropy
from eqlearn.analysis.zero_sum import require_metric
from eqlearn.core.arrays import Floats
from eqlearn.core.errors import SolverError
from eqlearn.core.hooks import Displayed
from eqlearn.distributions import JointDistribution, as_distribution
from eqlearn.games.base import Game
from eqlearn.games.finite import FiniteGame
from eqlearn.plays import DistributionLike

_METRICS: dict[str, type[Metric]] = {**NORMS, "kl": RelativeEntropy}


@dataclass(frozen=True, eq=False)
class Distance(Displayed):
    """The distance from a distribution to a set of equilibria, which lies between `lower` and `upper`.

    Attributes
    ----------
    distance
        The distance to `nearest`, which is an equilibrium. In a game too large to enumerate none may be
        found; `nearest` is then None, and this is the farthest that two distributions can be apart.
    exact
        Whether the bounds meet, to the solvers' tolerance. If not, `nearest` is only the nearest that was
        found: the game is too large to enumerate, or an outlier hides its other payoffs in rounding.
    """

    distance: float
    nearest: JointDistribution | None
    metric: str
    lower: float
    exact: bool = True

    @property
    def upper(self) -> float:
        return self.distance

    def __float__(self) -> float:
        return self.distance

    def __repr__(self) -> str:
        if self.exact:
            return f"Distance(distance={self.distance:.6g}, metric={self.metric!r})"
        return (
            f"Distance(lower={self.lower:.6g}, upper={self.upper:.6g}, metric={self.metric!r}, exact=False)"
        )


def distance_to_cce(game: Game, distribution: DistributionLike, metric: str = "l1") -> Distance:
    """Find the distance to the nearest coarse correlated equilibrium, and that equilibrium.

    Parameters
    ----------
    game
        A game with finitely many actions, whose payoffs are known or deterministic.
    distribution
        A JointDistribution or a dense array.
    metric
        "l1", "l2", "linf" or "kl", which is KL(nearest || distribution) in nats. That is infinite if every
        equilibrium leaves the distribution's support; `nearest` then leaves it the least.

    Returns
    -------
    Distance
    """
    return _distance(game, distribution, metric, swaps=False)


def distance_to_ce(game: Game, distribution: DistributionLike, metric: str = "l1") -> Distance:
    """Find the distance to the nearest correlated equilibrium, and that equilibrium.

    Parameters
    ----------
    game, distribution, metric
        As in `distance_to_cce`.

    Returns
    -------
    Distance
    """
    return _distance(game, distribution, metric, swaps=True)


def _distance(game: Game, distribution: DistributionLike, metric: str, swaps: bool) -> Distance:
    known = require_known_payoffs(game)
    require_metric(metric, _METRICS)
    if not is_enumerable(known):
        lower, upper, nearest = bound_distance(
            known, as_distribution(distribution, known.shape), metric, swaps
        )
        return Distance(upper, nearest, metric, lower, exact=False)
    found = _project(as_table(known), as_vector(distribution, known.shape), metric, swaps)
    return Distance(found.value, from_vector(found.p, known.shape), metric, found.lower, found.exact)


def _project(game: FiniteGame, target: Floats, metric: str, swaps: bool) -> Verdict:
    def incentives(coarse: bool) -> Incentives:
        return Incentives(game, swaps, np.zeros(game.players), coarse)

    if metric != "kl" or target.all():
        return minimise(lambda coarse: (incentives(coarse), _METRICS[metric](target)), bounds=True)
    leaving = minimise(lambda coarse: (incentives(coarse), LinearCost((target == 0).astype(np.float64))))
    support, p = np.flatnonzero(target), np.zeros(len(target))
    if leaving.value <= 1e-10:
        inside = RelativeEntropy(target[support])
        try:
            found = minimise(lambda coarse: (Restricted(incentives(coarse), support), inside), bounds=True)
            p[support] = found.p
            return found._replace(p=p)
        except SolverError:
            if not leaving.value:  # Otherwise the little that leaves is needed, to weigh an outlier.
                raise
    return leaving._replace(value=math.inf, lower=math.inf)
