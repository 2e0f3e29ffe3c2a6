"""Bounds on what deviations gain over one distribution, from fresh samples of a simulator."""

import numpy as np

from eqlearn.analysis.sampling.betting import UpperBounds, reach, samples_needed
from eqlearn.analysis.sampling.deviations import Deviations
from eqlearn.analysis.sampling.gain_table import ControlVariates, GainTable
from eqlearn.arrays import Floats, Integers
from eqlearn.distributions import JointDistribution

Play = JointDistribution | list[Floats]
"""A joint distribution, or independent mixed strategies."""

_LEAST_DRAWS = 32
_PRIOR_VARIANCE = 0.05
_GROWTH = 0.2
_MEMORY = 0.8
"""The weight that the variance gives to all earlier looks, as control variates make later ones quieter."""
_MOST_DRAWS = 2**14
"""A vectorized simulator gets larger calls rather than many more draws than this."""
_MOST_CELLS = 2**20


class Audit:
    """Samples the deviations from `play`. Gains are in shares of each player's payoff range.

    The gap is the largest of the true gains, and which deviation has it is settled before any sampling.
    So the largest of `upper(risk)` bounds the gap with that risk, however many deviations there are.
    Bounds for each player at once take `risk / players`. Any lower bound could be the one that overshoots,
    so those take `risk / deviations.count`. Looking, and choosing what to sample next, cost nothing.

    Parameters
    ----------
    risk
        The risk that bets are tuned for. Bounds at any other are valid too.
    table
        Earlier samples at the support of `play`. They serve as control variates only, and it is added to.
    """

    def __init__(
        self, deviations: Deviations, play: Play, risk: float, table: GainTable | None = None
    ) -> None:
        self.deviations, self.play, self.risk = deviations, play, risk
        self._oracle, count = deviations.oracle, deviations.count
        self._above, self._below = UpperBounds(count), UpperBounds(count)
        self._controls = None
        if isinstance(play, JointDistribution) and len(play.weights) * count <= _MOST_CELLS:
            self._controls = ControlVariates(table or GainTable.empty(len(play.weights), count), play.weights)
        marginals = play.marginals() if isinstance(play, JointDistribution) else play
        # A deviation changes nothing when the player was going to take that action anyway.
        moving = np.concatenate([own.sum() - own for own in marginals])
        self._most: Floats = moving * (deviations.game.ranges > 0)[deviations.players]
        self.samples, self._sums, self._scatter = np.zeros(count), np.zeros(count), np.zeros(count)
        self._recent_scatter: Floats = np.full(count, _PRIOR_VARIANCE)
        self._recent_samples = np.ones(count)
        self._inflation = np.ones(count)
        self._most_members = _MOST_DRAWS if deviations.batched else 1
        self._members = 1
        self._payoff_sums, self._profiles = np.zeros(deviations.game.players), 0
        self._allowance = self._oracle.remaining

    def upper(self, risk: float) -> Floats:
        return np.minimum(self._above.at(risk), self._most)

    def lower(self, risk: float) -> Floats:
        return 0 - np.minimum(self._below.at(risk), self._most)

    @property
    def estimates(self) -> Floats:
        return np.clip(self._sums / np.maximum(self.samples, 1), -self._most, self._most)

    @property
    def errors(self) -> Floats:
        """The standard errors of the estimates."""
        spread: Floats = np.sqrt(self._scatter + _PRIOR_VARIANCE)
        return np.minimum(spread / np.maximum(self.samples, 0.1), self._most)

    @property
    def variances(self) -> Floats:
        return self._recent_scatter / self._recent_samples

    @property
    def payoffs(self) -> Floats:
        """Estimates, in the game's units. NaN until something is sampled."""
        return self._payoff_sums / (self._profiles or np.nan)

    def cost(self, room: Floats) -> float:
        """About how many queries a new audit would take, if the gains lay `room` below their goals."""
        return float(samples_needed(self.variances, room, self.risk).sum())

    def shortfall(self, goals: Floats, room: Floats) -> float:
        """About how many more queries would bring the bounds to `goals`, if the gains lay `room` below."""
        unsettled = self.upper(self.risk) > goals
        needed = samples_needed(self.variances[unsettled], np.maximum(room[unsettled], 1e-9), self.risk)
        more = np.maximum(needed - self.samples[unsettled], 0)
        return float(more.sum() + more.max(initial=0))  # The last term is for the profiles themselves.

    def narrow(self, goals: Floats) -> bool:
        """Take one more batch of the deviations whose upper bound exceeds its goal, if any can be paid for.

        When the budget will not reach the goals, it goes to the highest bounds.
        """
        upper, estimates, units = self.upper(self.risk), self.estimates, self.deviations.units
        unsettled = upper > goals
        if not unsettled.any() or self._allowance <= 0:
            return False
        room, errors, usual = goals - estimates, self.errors, 0.7 * goals
        if self.shortfall(goals, np.clip(usual, room - errors, room + errors)) > self._oracle.remaining:
            best, highest = ((own * units)[unsettled].max() for own in (estimates, upper))
            floor = min(max(best, 0), highest)
            unsettled &= (upper * units >= min((floor + highest) / 2, highest)) | (estimates * units == best)
            room = np.maximum(goals, floor / units) - estimates
        chosen = np.flatnonzero(unsettled)
        return self._sample(chosen, np.clip(usual, room - errors, room + errors)[chosen])

    def _sample(self, chosen: Integers, room: Floats) -> bool:
        deviations, cost = self.deviations, self.deviations.cost(len(chosen))
        affordable = min(self._oracle.remaining, self._allowance) // cost
        if not affordable:
            return False
        taken, variances = self.samples[chosen], self.variances[chosen]
        attainable = reach(variances, taken + affordable, self.risk)
        aim = np.maximum(room, attainable)
        size = int(max(_GROWTH * np.median(taken), _LEAST_DRAWS))
        size = min(size, affordable, deviations.most_profiles(len(chosen)))
        # Averaging the members of a draw loses nothing while the bet on their mean is well within its limit.
        harmless = np.median(np.maximum(variances / aim / 2, -np.log(self.risk) / aim / _MOST_DRAWS))
        members = max(int(min(harmless, 2 * self._members, self._most_members, size // _LEAST_DRAWS)), 1)
        draws, self._members = size // members, members

        rows, profiles = self._draw(draws * members)
        before = self._oracle.queries
        payoffs, gains = deviations.sample(profiles.reshape(draws, members, -1), chosen)
        # Remembered answers are free, but must not keep the audit going for ever.
        self._allowance -= max(self._oracle.queries - before, draws * members * cost // 16, 1)
        self._payoff_sums += payoffs.sum(axis=(0, 1))
        self._profiles += draws * members
        gains, rise, fall = gains.reshape(-1, len(chosen)), np.zeros(1), np.zeros(1)
        if self._controls is not None:
            gains, rise, fall = self._controls.adjust(rows, chosen, gains, aim)

        # Only the mean of a draw counts as a sample, since its members may have shared their noise.
        means, centre = gains.reshape(draws, members, -1).mean(axis=1), self.estimates[chosen]
        variance = variances / members * (self._inflation[chosen] if members > 1 else 1)
        self._above.add(chosen, means, 1 + rise, centre, variance, aim)
        self._below.add(chosen, -means, 1 + fall, -centre, variance, attainable)
        self._update_moments(chosen, gains, means)
        return True

    def _update_moments(self, chosen: Integers, gains: Floats, means: Floats) -> None:
        self.samples[chosen] += len(gains)
        self._sums[chosen] += gains.sum(axis=0)
        centre, members = self.estimates[chosen], len(gains) // len(means)
        scatter, of_draws = (((own - centre) ** 2).sum(axis=0) for own in (gains, means))
        self._scatter[chosen] += members**2 * of_draws
        self._recent_scatter[chosen] = _MEMORY * self._recent_scatter[chosen] + scatter + 1e-12
        self._recent_samples[chosen] = _MEMORY * self._recent_samples[chosen] + len(gains)
        if members > 1:
            self._inflation[chosen] = np.maximum(members**2 * of_draws / (scatter + 1e-12), 1)
            if members**2 * of_draws.sum() > 1.7 * scatter.sum() + 1e-12:
                self._most_members = members // 2  # The members do share noise, so more of them is a waste.

    def _draw(self, size: int) -> tuple[Integers, Integers]:
        """Places in the support, where there is one, and profiles."""
        rng = self._oracle.rng
        if isinstance(self.play, JointDistribution):
            rows = rng.choice(len(self.play.weights), size, p=self.play.weights)
            return rows, self.play.profiles[rows]
        return np.zeros(0, np.int64), draw_independently(self.play, size, rng)


def draw_independently(strategies: list[Floats], size: int, rng: np.random.Generator) -> Integers:
    """Profiles, of shape (size, N), from the product of mixed strategies. Weights need not sum to 1."""
    uniforms = rng.random((len(strategies), size))
    sums = map(np.cumsum, strategies)
    return np.array([own.searchsorted(own[-1] * u, "right") for own, u in zip(sums, uniforms, strict=True)]).T
