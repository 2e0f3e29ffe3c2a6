"""Sure bounds on what best replies gain, from the secants of a function without noise."""

from contextlib import suppress
from typing import cast

import numpy as np

from eqlearn.analysis.continuous.ascent import Ascent
from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.analysis.continuous.fields import SecantField
from eqlearn.analysis.continuous.movers import Movers
from eqlearn.analysis.continuous.responses import SETTLED, follow_gradient
from eqlearn.certificates.continuous.concavity import ConcavityCheck
from eqlearn.certificates.continuous.intervals import interval_ceiling, interval_cost
from eqlearn.certificates.evidence import Evidence
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats
from eqlearn.point_clouds import PointCloud
from eqlearn.queries.source import BudgetSpentError

_REPEATS = 240
_REPEATS_WITH_GRADIENT = 8
"""Questions that are asked a second time, in case the function has rare noise from a hidden source."""
_SUSPECTS = 240
_SUSPECTS_WITH_GRADIENT = 40
"""The most questions for each player that look for a payoff that is not concave, after the random lines."""
_HOPELESS = 0.8


class ReplyCeiling:
    """Cuts of one player's mean payoff against a cloud.

    Attributes
    ----------
    rounding
        That of the payoff at the play, once it has been measured there.
    """

    def __init__(self, payoffs: ExactPayoffs, movers: Movers, follows_gradient: bool) -> None:
        self._payoffs, self._movers, (self.player,) = payoffs, movers, movers.players
        self._follows_gradient, self._check = follows_gradient, ConcavityCheck(payoffs, movers)
        self._ascent: Ascent | None = None
        self.lowest, self.highest, self.rounding = -np.inf, np.inf, np.inf
        self._can_enclose = movers.dimension == len(movers.cloud.weights) == 1

    @property
    def cost(self) -> int:
        """The queries of the next step."""
        if self._is_settled:
            return interval_cost(self._payoffs)
        probes = 0 if self._ascent else self._check.cost
        return (2 * self._movers.dimension + 1 + probes) * len(self._movers.cloud.weights)

    @property
    def can_step(self) -> bool:
        return (self._can_enclose or not self._is_settled) and self.cost <= self._payoffs.job.budget.remaining

    @property
    def _is_settled(self) -> bool:
        return bool(self._ascent and self._ascent.settled(SETTLED * self._payoffs.spreads[self.player]))

    def step(self) -> None:
        """Bracket the best mean payoff more tightly, between `lowest` and `highest`."""
        payoffs, check, first = self._payoffs, self._check, self._ascent is None
        if self._is_settled:
            self._can_enclose = False
            ceiling, self.rounding = interval_ceiling(payoffs, self._movers, check)
            self.lowest = float(check.values.max())
            self.highest = max(min(self.highest, ceiling), self.lowest)
            return
        if self._ascent is None:
            self._field = SecantField(self._movers, payoffs, strict=True)
        ascent = self._ascent or Ascent(self._field, self._start(), payoffs.rng)
        cut = ascent.step()
        if first:
            check.probe(cut.position, cut.payoffs[0])
        check.add(cut, self._field.crosses[0])
        self._ascent = ascent
        self._bracket(ascent)

    def cross_examine(self, suspects: int, repeats: int) -> None:
        """Spend at most `suspects` queries on checking concavity, and about `repeats` on asking again."""
        ascent, rows = cast(Ascent, self._ascent), len(self._movers.cloud.weights)
        self._check.probe_suspects(ascent.position, suspects // rows)
        self._check.repeat(-(-repeats // rows))
        self._bracket(ascent)

    def _bracket(self, ascent: Ascent) -> None:
        self.lowest = float(self._check.values.max())
        self.highest = max(ascent.ceiling + self._check.excess, self.lowest)

    def _start(self) -> Floats:
        payoffs, start = self._payoffs, self._movers.mean_position()
        if not self._follows_gradient:
            return start
        allowed = (payoffs.job.budget.remaining / self._movers.game.players - self.cost) / 2
        return follow_gradient(
            payoffs.job, self._movers, start, SETTLED * payoffs.spreads[self.player], allowed
        )


class SecantGains(Evidence):
    """A row for each player. `cloud` is `play` as a distribution.

    Parameters
    ----------
    follows_gradient
        Whether the first cuts are made where the game's gradient leads, rather than at the play itself.
    """

    certain = True

    def __init__(
        self,
        payoffs: ExactPayoffs,
        deviations: Deviations,
        play: PointCloud | list[Floats],
        cloud: PointCloud,
        follows_gradient: bool,
    ) -> None:
        self.deviations, self._play, self._payoffs, self._cloud = deviations, play, payoffs, cloud
        game = payoffs.game
        free = np.array([region.dimension > 0 for region in game.sets]) & (game.ranges > 0)
        self._ceilings = [
            ReplyCeiling(payoffs, Movers(game, [player], cloud), follows_gradient)
            for player in np.flatnonzero(free).tolist()
        ]
        self._upper: Floats = np.where(free, game.ranges, 0)
        self._estimates = np.where(free, np.nan, 0)
        self._lower: Floats = 0 - self._upper if len(cloud.weights) > 1 else np.zeros(game.players)
        self._earned, self._sizes = np.full((2, game.players), np.nan)
        with suppress(BudgetSpentError):
            answers = payoffs.ask(cloud.profiles)
            self._earned, self._sizes = cloud.weights @ answers, np.abs(answers).max(axis=0)

    @property
    def play(self) -> PointCloud | list[Floats]:
        return self._play

    def upper(self, risk: float) -> Floats:
        return self._upper

    def lower(self, risk: float) -> Floats:
        return self._lower

    @property
    def estimates(self) -> Floats:
        return self._estimates

    def payoffs(self) -> tuple[Floats, Floats]:
        return self._earned, 0 * self._earned

    def is_unpromising(self, goals: Floats, risk: float, next_cost: float) -> bool:
        return bool((self.deviations.gaps(self._lower) > _HOPELESS * self.deviations.gaps(goals)).any())

    def narrow(self, goals: Floats, risk: float) -> bool:
        with suppress(BudgetSpentError):
            able = [
                ceiling for ceiling in self._ceilings if ceiling.can_step and np.isfinite(self._earned).all()
            ]
            needed = [ceiling for ceiling in able if self._upper[ceiling.player] > goals[ceiling.player]]
            chosen = needed or (able if len(self.deviations.group_starts) == 1 else [])
            fresh = [ceiling for ceiling in chosen if ceiling.highest == np.inf]
            for place, ceiling in enumerate(chosen):
                if ceiling.can_step:
                    ceiling.step()
                    if ceiling in fresh:
                        ceiling.cross_examine(*self._checks(chosen[place + 1 :]))
                    self._take_in(ceiling)
            return bool(chosen)
        return False

    def _checks(self, waiting: list[ReplyCeiling]) -> tuple[int, int]:
        """The queries that one player can have for suspects, and for repeats."""
        steered, players = self._payoffs.game.gradient_oracle, len(self._ceilings)
        suspects, repeats = (
            (_SUSPECTS_WITH_GRADIENT, _REPEATS_WITH_GRADIENT) if steered else (_SUSPECTS, _REPEATS)
        )
        spare = self._payoffs.job.budget.remaining - sum(ceiling.cost for ceiling in waiting)
        share = max(spare, 0) // 4 // players
        return min(suspects, share), max(min(repeats // players, share), min(spare, 2))

    def _take_in(self, ceiling: ReplyCeiling) -> None:
        player = ceiling.player
        error = self._payoffs.rounding(player, np.array([self._sizes[player], ceiling.lowest]))
        least = 0 if len(self._cloud.weights) == 1 else -np.inf
        self._estimates[player] = max(ceiling.lowest - self._earned[player], least)
        self._lower[player] = max(self._estimates[player] - 2 * error, least)
        error = min(error, ceiling.rounding)
        bound = max(ceiling.highest - self._earned[player] + error, least)
        self._upper[player] = min(bound, self._payoffs.game.ranges[player])


def first_cost(payoffs: ExactPayoffs, cloud: PointCloud) -> int:
    """About the queries that the first bound on every player's gain takes."""
    everyone = (Movers(payoffs.game, [player], cloud) for player in range(payoffs.game.players))
    costs = (ReplyCeiling(payoffs, movers, False).cost for movers in everyone if movers.dimension)
    return sum(costs) + len(cloud.weights) + _REPEATS_WITH_GRADIENT
