"""The ex-ante gains of strategies in a Bayesian game.

A role's gain is a sum over its types of the best of many actions. Every draw is of one random type, and all
carry one bet. The log-wealth of any plan, which is an action for each type, is then the sum of its rows'. The
best plan is fixed before sampling, so its bound needs no union over types or plans.
"""

import math
from typing import NamedTuple

import numpy as np

from eqlearn.certificates.betting import BOLDEST, LEAST_ASYMPTOTIC
from eqlearn.certificates.evidence import Evidence
from eqlearn.certificates.means import MeanPayoffs
from eqlearn.certificates.type_surveys import TypeSurveyor, relevance, spread_effort
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.distributions import draw_independently

_LEAST_DRAWS = 64
_MOST_ENTRIES = 2**20
_RISK_SHARE = 0.45
"""How much of the room below the goal is planned for the risk. The rest is for noise."""
_WIDENING = 1.5


class _Plan(NamedTuple):
    """For each group: the draws that it should have in the end, and the margin that their risk will take."""

    draws: Floats
    margins: Floats


class TypedGains(Evidence):
    """A draw gives each row of its type a gain in [-1, 1], in units of the `masses` of its group.

    Parameters
    ----------
    mixes
        The strategy of each role.
    guesses
        What each action is thought to pay each type of each role. They only steer the effort.
    """

    def __init__(
        self,
        surveyor: TypeSurveyor,
        deviations: Deviations,
        mixes: list[Floats],
        guesses: list[Floats] | None = None,
    ) -> None:
        self.deviations, self._surveyor, self._mixes = deviations, surveyor, mixes
        self.asymptotic, self._source = not surveyor.scale.bounded, surveyor.source
        self._block_groups = deviations.groups[deviations.block_starts]
        self._block_roles = surveyor.seating.role_of[deviations.players[deviations.block_starts]]
        varies = surveyor.game.ranges[surveyor.seating.firsts] > 0
        self._weights = np.concatenate(surveyor.chances) * (surveyor.units * varies)[self._block_roles]
        self._masses = self._by_group(self._weights)
        groups, blocks, rows = len(self._masses), len(self._weights), deviations.count
        self._draws, self._stakes, self._plan_costs, self._plan_sums, self._plan_squares = np.zeros(
            (5, groups)
        )
        self._costs_above, self._costs_below, self._sums, self._squares, self._noises = np.zeros((5, rows))
        self._visits, self._recent_visits = np.zeros((2, blocks))
        self._guesses = np.zeros(rows) if guesses is None else np.concatenate(guesses, axis=None)
        self._payoffs = [MeanPayoffs(1) for _ in mixes]
        self._rows_per_action, self._trial = 1.0, (1.0, math.inf)

    @property
    def play(self) -> list[Floats]:
        return self._surveyor.seating.by_player(self._mixes)

    def upper(self, risk: float) -> Floats:
        return self._row_bounds(self._costs_above, risk)

    def lower(self, risk: float) -> Floats:
        return 0 - self._row_bounds(self._costs_below, risk / 2)

    def upper_gaps(self, risk: float) -> Floats:
        """The risks of a group's blocks are pooled."""
        evidence = -np.log(risk * self.deviations.block_counts)
        return np.maximum(self._bounds(self.deviations.gaps(self._costs_above) + evidence), 0)

    def lower_gaps(self, risk: float) -> Floats:
        """By the gains of whichever plan looked best before each draw. It has half the risk of the rows."""
        evidence = -np.log(risk / 2 * np.bincount(self.deviations.groups))
        return np.maximum(0 - self._bounds(self._plan_costs + evidence), 0)

    @property
    def estimates(self) -> Floats:
        gains: Floats = self._means * self._weights[self.deviations.blocks]
        return gains * (1 if self._draws.any() else np.nan)

    @property
    def errors(self) -> Floats:
        visits = np.maximum(self._visits, 1)[self.deviations.blocks]
        spreads = np.sqrt(np.maximum(self._squares - self._sums**2 / visits, 0) + 1 / visits)
        return spreads / visits * self._weights[self.deviations.blocks]  # type: ignore[no-any-return]

    def payoffs(self) -> tuple[Floats, Floats]:
        scale, role_of = self._surveyor.scale, self._surveyor.seating.role_of
        shares, errors = np.hstack([role.estimate() for role in self._payoffs])[:, role_of]
        varies = self._surveyor.game.ranges > 0
        return scale.lows + np.where(varies, shares, 0) * scale.units, np.where(
            varies, errors, 0
        ) * scale.units

    def is_unpromising(self, goals: Floats, risk: float, next_cost: float) -> bool:
        draws = np.maximum(self._draws, 1)
        least = (self._plan_sums - 2 * np.sqrt(self._plan_squares)) / draws * self._masses
        return bool((least > 0.75 * self._targets(goals)).any())

    def narrow(self, goals: Floats, risk: float) -> bool:
        targets, uppers = self._targets(goals), self.upper_gaps(risk)
        highest = uppers >= 0.9 * uppers.max() if not targets.any() else True
        unsettled = (uppers > targets) & highest & (self._masses > 0)
        evidence = -np.log(risk * self.deviations.block_counts)
        plan = self._planned(targets, evidence)
        self._widen(plan, unsettled)
        steps = np.minimum(
            0.5 * self._draws, np.maximum(0.2 * (plan.draws - self._draws), 0.05 * self._draws)
        )
        steps = np.minimum(
            np.maximum(steps, _LEAST_DRAWS), _MOST_ENTRIES // max(self._surveyor.seating.sizes) + 1
        )
        variances = (self._plan_squares + 0.25) / (self._draws + 1)
        bets = np.minimum(np.sqrt(2 * evidence / (variances * plan.draws)), BOLDEST)
        sampled = False
        for group in np.flatnonzero(unsettled).tolist():
            if count := min(int(steps[group]), self._source.remaining // self._widths().max()):
                self._sample(group, count, bets[group], plan.margins[group])
                sampled = True
        return sampled

    @property
    def _means(self) -> Floats:
        return self._sums / np.maximum(self._visits, 1)[self.deviations.blocks]

    def _targets(self, goals: Floats) -> Floats:
        """Only a group's sum matters here. A type that never occurs has no part in it."""
        return self._by_group(self.deviations.by_block(goals) * (self._weights > 0))

    def _by_group(self, by_block: Floats) -> Floats:
        return np.add.reduceat(by_block, self.deviations.group_starts)

    def _widths(self) -> Integers:
        """The queries in a draw of each role."""
        return np.array([int(self._rows_per_action * size) for size in self._surveyor.seating.sizes])

    def _bounds(self, costs: Floats, groups: Integers | slice = slice(None)) -> Floats:
        masses = self._masses[groups]
        bounds = masses * costs / np.maximum(self._stakes[groups], 1e-100)
        if self.asymptotic:
            return np.where(
                self._draws[groups] < LEAST_ASYMPTOTIC * self.deviations.block_counts[groups], np.inf, bounds
            )
        return np.minimum(bounds, masses)

    def _row_bounds(self, costs: Floats, risk: float) -> Floats:
        bounds = self._bounds(costs - math.log(risk), self.deviations.groups)
        limits = self._weights[self.deviations.blocks]
        return np.where(limits > 0, bounds if self.asymptotic else np.minimum(bounds, limits), 0)

    def _planned(self, targets: Floats, evidence: Floats) -> _Plan:
        masses = np.maximum(self._masses, 1e-100)
        gains = np.maximum(self._plan_sums / np.maximum(self._draws, 1), 0)
        rooms = np.maximum(np.maximum(np.abs(targets / masses - gains), 0.3 * targets / masses), 1e-12)
        wanted = np.maximum(evidence / (BOLDEST * _RISK_SHARE * rooms), 1.3 * self._draws)
        affordable = self._draws + self._source.remaining / self._widths().max() / len(masses)
        draws = np.maximum(np.where(targets > 0, np.minimum(wanted, affordable), affordable), 1)
        return _Plan(draws, evidence / (BOLDEST * draws))

    def _widen(self, plan: _Plan, unsettled: Array) -> None:
        """Give draws more scenarios while noise would lift the best actions by more than the risk does."""
        deviations, blocks = self.deviations, self.deviations.blocks
        if not unsettled.any() or self._draws[unsettled].min() < 4 * deviations.block_counts.max():
            return
        chances = self._weights / np.maximum(self._masses, 1e-100)[self._block_groups]
        variances = self._noises / np.maximum(self._recent_visits, 1)[blocks]
        visits = np.maximum(chances * plan.draws[self._block_groups], 1)
        lifted = self._means + variances / 2 + 1.5 * np.sqrt(variances / visits[blocks])
        lifts = self._by_group(chances * (deviations.by_block(lifted) - deviations.by_block(self._means)))
        noise, (width, earlier) = float(variances.mean()), self._trial
        if self._rows_per_action > 8 * width:
            # If the rows of a call share their noise, more of them are a waste.
            self._trial = (self._rows_per_action, noise) if noise < 0.6 * earlier else (math.inf, 0)
            self._rows_per_action = self._rows_per_action if noise < 0.6 * earlier else width
        elif earlier and (lifts > 1.2 * plan.margins)[unsettled].any():
            self._trial = (width, noise) if earlier == math.inf else self._trial
            if self._widths().max() * _WIDENING * _LEAST_DRAWS < min(self._source.remaining, 2**24):
                self._rows_per_action *= _WIDENING

    def _sample(self, group: int, count: int, bet: float, margin: float) -> None:
        surveyor, deviations = self._surveyor, self.deviations
        drawn = draw_independently([self._weights * (self._block_groups == group)], count, self._source.rng)[
            :, 0
        ]
        known = self._sums + 4 * self._guesses
        beliefs = surveyor.tables(known / (self._visits[deviations.blocks] + 4))
        for role in np.unique(self._block_roles[drawn]).tolist():
            blocks, mix = drawn[self._block_roles[drawn] == role], self._mixes[role]
            types = deviations.told[deviations.block_starts[blocks]]
            efforts = spread_effort(
                relevance(beliefs[role], mix, max(4 * margin, 1e-9)), self._widths()[role]
            )
            shares = surveyor.sample(self._mixes, role, types, efforts)
            following = (shares * mix[types]).sum(axis=1, keepdims=True)
            self._payoffs[role].add(following)
            gains = shares - following
            self._add_rows(blocks, gains, bet)
            planned = gains[np.arange(len(types)), beliefs[role].argmax(axis=1)[types]]
            self._plan_costs[group] += self._cost(-bet * planned).sum()
            self._plan_sums[group] += planned.sum()
            self._plan_squares[group] += planned @ planned
        self._draws[group] += count
        self._stakes[group] += count * bet

    def _add_rows(self, blocks: Integers, gains: Floats, bet: float) -> None:
        """Take in `gains[draw, action]`, where each draw is of one of `blocks`."""
        deviations = self.deviations
        rows = (deviations.block_starts[blocks, None] + np.arange(gains.shape[1])).ravel()
        visits, gains = np.bincount(blocks, minlength=len(self._visits)), gains.ravel()

        def by_row(values: Floats) -> Floats:
            return np.bincount(rows, values, deviations.count)  # type: ignore[return-value]

        self._costs_above += by_row(self._cost(bet * gains))
        self._costs_below += by_row(self._cost(-bet * gains))
        self._sums += by_row(gains)
        self._squares += by_row(gains**2)
        self._visits += visits
        kept = np.where(visits > 0, 0.3, 1)
        self._noises = kept[deviations.blocks] * self._noises + by_row((gains - self._means[rows]) ** 2)
        self._recent_visits = kept * self._recent_visits + visits

    def _cost(self, lost: Floats) -> Floats:
        """What a bet that loses this share of its wealth takes from its logarithm. See `betting`."""
        return lost + lost**2 / 2 if self.asymptotic else -np.log1p(-lost)
