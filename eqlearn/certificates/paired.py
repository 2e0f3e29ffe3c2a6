"""Gains from fresh samples, in which a profile and its deviations meet the same luck."""

import numpy as np

from eqlearn.certificates.betting import UpperBounds, reach, samples_needed
from eqlearn.certificates.evidence import Evidence
from eqlearn.certificates.gain_table import ControlVariates, GainTable
from eqlearn.certificates.means import MeanPayoffs
from eqlearn.certificates.scale import largest_gains
from eqlearn.certificates.summed import listed
from eqlearn.certificates.surveys import Surveyor
from eqlearn.core.arrays import Floats, Integers
from eqlearn.distributions import JointDistribution, draw_independently

_LEAST_DRAWS = 32
_PRIOR_VARIANCE = 0.05
_GROWTH = 0.2
_MEMORY = 0.8
"""The weight that the variance gives to all earlier looks, as control variates make later ones quieter."""
_MOST_DRAWS = 2**14
"""A vectorized simulator gets larger calls rather than many more draws than this."""
MOST_CONTROLS = 2**20
"""Profiles times deviations, of play that gets control variates."""


class PairedGains(Evidence):
    """Samples the deviations from fixed play. Looking, and choosing what to sample next, cost no risk.

    Inside, gains are in shares of the surveyor's units.

    Parameters
    ----------
    table
        Earlier samples at the support of `play`. They serve as control variates only, and it is added to.
    """

    def __init__(
        self, surveyor: Surveyor, play: JointDistribution | list[Floats], table: GainTable | None = None
    ) -> None:
        self._surveyor, self._play, self._joint = surveyor, play, listed(play)
        self.deviations, self._source, self._units = surveyor.deviations, surveyor.source, surveyor.units
        count, game = self.deviations.count, surveyor.game
        self.asymptotic = not np.isfinite(game.ranges).all()
        self._above, self._below = UpperBounds(count, self.asymptotic), UpperBounds(count, self.asymptotic)
        self._controls = None
        if self._joint and len(weights := self._joint.weights) * count <= MOST_CONTROLS:
            self._controls = ControlVariates(table or GainTable.empty(len(weights), count), weights)
        chances = self.deviations.chances(play if isinstance(play, list) else play.marginals())
        self._most: Floats = largest_gains(game, self.deviations, chances)
        self.samples, self._sums, self._scatter = np.zeros(count), np.zeros(count), np.zeros(count)
        self._recent_scatter: Floats = np.full(count, _PRIOR_VARIANCE)
        self._recent_samples = np.ones(count)
        self._inflation = np.ones(count)
        self._most_members = _MOST_DRAWS if surveyor.batched and not game.batch_size else 1
        self._members = 1
        self._payoffs = MeanPayoffs(game.players)
        self._allowance = self._source.remaining

    @property
    def play(self) -> JointDistribution | list[Floats]:
        return self._play

    def upper(self, risk: float) -> Floats:
        return np.minimum(self._above.at(risk), self._most) * self._units

    def lower(self, risk: float) -> Floats:
        return 0 - np.minimum(self._below.at(risk), self._most) * self._units

    @property
    def estimates(self) -> Floats:
        return self._means * self._units * (1 if self.samples.any() else np.nan)

    @property
    def errors(self) -> Floats:
        return self._errors * self._units

    def payoffs(self) -> tuple[Floats, Floats]:
        return self._payoffs.estimate()

    def is_unpromising(self, goals: Floats, risk: float, next_cost: float) -> bool:
        if not self.samples.any():
            return False
        goals = self._shares(goals)
        room, errors = goals - self._means, self._errors
        if (room + (1 + np.sqrt(2 * np.log(len(goals)))) * errors < 0).any():
            return True
        afresh = samples_needed(self._variances, np.maximum(room, 0.7 * goals), risk).sum()
        return bool(self._shortfall(goals, np.maximum(room, errors), risk) > next_cost + 1.5 * afresh)

    def narrow(self, goals: Floats, risk: float) -> bool:
        """When the budget will not reach the goals, it goes to the highest bounds."""
        units, estimates = self._units, self._means
        unsettled, upper, goals = self.upper(risk) > goals, self.upper(risk) / units, self._shares(goals)
        if not unsettled.any() or self._allowance <= 0:
            return False
        room, errors, usual = goals - estimates, self._errors, 0.7 * goals
        if (
            self._shortfall(goals, np.clip(usual, room - errors, room + errors), risk)
            > self._source.remaining
        ):
            best, highest = ((values * units)[unsettled].max() for values in (estimates, upper))
            floor = min(max(best, 0), highest)
            unsettled &= (upper * units >= min((floor + highest) / 2, highest)) | (estimates * units == best)
            room = np.maximum(goals, floor / units) - estimates
        chosen = np.flatnonzero(unsettled)
        return self._sample(chosen, np.clip(usual, room - errors, room + errors)[chosen], risk)

    @property
    def _means(self) -> Floats:
        return np.clip(self._sums / np.maximum(self.samples, 1), -self._most, self._most)

    @property
    def _errors(self) -> Floats:
        spread: Floats = np.sqrt(self._scatter + _PRIOR_VARIANCE)
        return np.minimum(spread / np.maximum(self.samples, 0.1), self._most)

    @property
    def _variances(self) -> Floats:
        return self._recent_scatter / self._recent_samples

    def _shares(self, goals: Floats) -> Floats:
        return (goals / self._units).clip(1e-100, 1e6 if self.asymptotic else 2)

    def _shortfall(self, goals: Floats, room: Floats, risk: float) -> float:
        """About how many more queries would bring the bounds to `goals`, if the gains lay `room` below."""
        unsettled = self.upper(risk) > goals * self._units
        needed = samples_needed(self._variances[unsettled], np.maximum(room[unsettled], 1e-9), risk)
        more = np.maximum(needed - self.samples[unsettled], 0)
        return float(more.sum() + more.max(initial=0))  # The last term is for the profiles themselves.

    def _sample(self, chosen: Integers, room: Floats, risk: float) -> bool:
        surveyor, source, cost = self._surveyor, self._source, self._surveyor.cost(len(chosen))
        affordable = min(source.remaining, self._allowance) // cost
        if not affordable:
            return False
        taken, variances = self.samples[chosen], self._variances[chosen]
        attainable = reach(variances, taken + affordable, risk)
        aim = np.maximum(room, attainable)
        filling = min(source.game.batch_size or 1, 256) * surveyor.batched * 9 // cost
        size = int(max(_GROWTH * np.median(taken), _LEAST_DRAWS, filling))
        size = min(size, affordable, surveyor.most_profiles(len(chosen)))
        # Averaging the members of a draw loses nothing while the bet on their mean is well within its limit.
        harmless = np.median(np.maximum(variances / aim / 2, -np.log(risk) / aim / _MOST_DRAWS))
        members = max(int(min(harmless, 2 * self._members, self._most_members, size // _LEAST_DRAWS)), 1)
        draws, self._members = size // members, members

        rows, profiles = self._draw(draws * members)
        before = source.remaining
        if members == 1:
            payoffs, gains = surveyor.sample_apart(profiles, chosen)
        else:
            payoffs, gains = surveyor.sample(profiles.reshape(draws, members, -1), chosen)
        if source.game.deterministic:  # Remembered answers are free, but must not keep this going for ever.
            self._allowance -= max(before - source.remaining, draws * members * cost // 16, 1)
            if not self.samples.any():
                source.spot_check()
        self._payoffs.add(payoffs.reshape(draws, members, -1).mean(axis=1), members)
        gains, rise, fall = gains.reshape(-1, len(chosen)), np.zeros(1), np.zeros(1)
        if self._controls is not None:
            gains, rise, fall = self._controls.adjust(rows, chosen, gains, aim)

        # Only the mean of a draw counts as a sample, since its members may have shared their noise.
        means, centre = gains.reshape(draws, members, -1).mean(axis=1), self._means[chosen]
        variance = variances / members * (self._inflation[chosen] if members > 1 else 1)
        self._above.add(chosen, means, 1 + rise, centre, variance, aim)
        self._below.add(chosen, -means, 1 + fall, -centre, variance, attainable)
        self._update_moments(chosen, gains, means)
        return True

    def _update_moments(self, chosen: Integers, gains: Floats, means: Floats) -> None:
        self.samples[chosen] += len(gains)
        self._sums[chosen] += gains.sum(axis=0)
        centre, members = self._means[chosen], len(gains) // len(means)
        scatter, of_draws = (((values - centre) ** 2).sum(axis=0) for values in (gains, means))
        self._scatter[chosen] += members**2 * of_draws
        self._recent_scatter[chosen] = _MEMORY * self._recent_scatter[chosen] + scatter + 1e-12
        self._recent_samples[chosen] = _MEMORY * self._recent_samples[chosen] + len(gains)
        if members > 1:
            self._inflation[chosen] = np.maximum(members**2 * of_draws / (scatter + 1e-12), 1)
            if members**2 * of_draws.sum() > 1.7 * scatter.sum() + 1e-12:
                self._most_members = members // 2  # The members do share noise, so more of them is a waste.

    def _draw(self, size: int) -> tuple[Integers, Integers]:
        """Places in the support, where there is one, and profiles."""
        rng = self._source.rng
        if self._joint is None:
            assert isinstance(self._play, list)
            return np.zeros(0, np.int64), draw_independently(self._play, size, rng)
        rows = rng.choice(len(self._joint.weights), size, p=self._joint.weights)
        return rows, self._joint.profiles[rows]
