"""The samples of one stencil, and the bets on its rows."""

import numpy as np

from eqlearn.analysis.continuous.movers import Movers
from eqlearn.analysis.continuous.sampler import PairedSampler
from eqlearn.certificates.betting import UpperBounds, reach, samples_needed
from eqlearn.certificates.continuous.concavity import refuse_dent
from eqlearn.certificates.continuous.fits import PayoffFit, Readings
from eqlearn.certificates.continuous.ranges import PayoffRange
from eqlearn.certificates.continuous.stencils import Stencil
from eqlearn.core.arrays import Array, Floats, Integers

_FALSE_ALARM = 1e-9
_PRIOR_SAMPLES = 64
_CAUTION = 0.5
_AIM = 0.85


class Stage:
    """Rows weigh the payoff of the play itself, in column 0, and then those at the stencil's positions.

    They are the stencil's own rows, the gain at each position, minus those gains, and the lead of the middle
    of each cross over its neighbours. A concave payoff keeps the second kind below the ceiling, and the last
    above 0: both are checked.

    Attributes
    ----------
    share
        Of the risk. A pilot has none, and so gives no bound.
    """

    def __init__(self, movers: Movers, stencil: Stencil, at_home: bool, payoff_range: PayoffRange) -> None:
        self.stencil, self._movers, self._at_home = stencil, movers, at_home
        size, (self._player,) = len(stencil.positions), movers.players
        self._threes = stencil.crosses.reshape(-1, 3)
        kinds = stencil.weights, np.eye(size), -np.eye(size), self._leads()
        self._first_gain, self._first_loss, self._first_lead = np.cumsum(list(map(len, kinds[:3])))
        self._by_position = np.vstack(kinds)
        self._weights = np.column_stack([-self._by_position.sum(axis=1), self._by_position])
        if at_home:
            self._weights[:, 0] += self._weights[:, 1]
            self._weights[:, 1] = 0
        self._weights[np.abs(self._weights) < 1e-13] = 0
        self._uses = self._weights != 0
        self._range, self._unit = payoff_range, payoff_range.width
        self._tops = self._unit * np.maximum(self._weights, 0).sum(axis=1)
        self._bounds, self._still = UpperBounds(len(self._tops), payoff_range.asymptotic), self._tops == 0
        self._tops[self._still] = 1
        self._moments, self._position_moments = np.zeros((3, len(self._tops))), np.zeros((3, size))
        self._expected, self._trust = np.zeros((2, len(self._tops))), float(_PRIOR_SAMPLES)
        self.share, self.spent, self.count = 0.0, 0, 0

    @property
    def width(self) -> int:
        """The queries of a draw that asks about everything."""
        return len(self.stencil.positions) + (not self._at_home)

    def expect(self, fit: PayoffFit, trust: float) -> None:
        """Take the fit's word on each row, as if from `trust` samples."""
        weights, positions = self._by_position, self.stencil.positions
        variances = (weights @ fit.covariances(positions) * weights).sum(axis=1)
        means, corners = weights @ fit.gains(positions), weights[: self._first_gain] @ positions
        if self.stencil.deciding == 1:  # Planes err by the curvature, which the fit may understate.
            step = np.linalg.norm(positions[1:] - positions[0], axis=1).min()
            errors = np.minimum(
                means[: self._first_gain] - fit.gains(corners), 2 * fit.curvature.max() * step**2
            )
            means[: self._first_gain] += _CAUTION * errors
        self._expected = np.array([means, np.maximum(variances, 0)])
        self._trust = max(trust, _PRIOR_SAMPLES)

    def upper(self, risk: float) -> float:
        if not (self.share and self.count):
            return np.inf
        bounds = self._at(self.share * risk / self.stencil.deciding)
        return max(
            self.stencil.ceiling(bounds[: self._first_gain]),
            bounds[self._first_gain : self._first_loss].max(),
        )

    def lower(self, risk: float) -> float:
        if not (self.share and self.count):
            return -np.inf
        return 0 - float(self._at(self.share * risk / self.width)[self._first_loss : self._first_lead].min())

    def price(self, goal: float, risk: float) -> float:
        """About how many more queries bring the bound to `goal`."""
        rows = slice(self._first_loss)
        means, variances = (moment[rows] for moment in self._guesses())
        rooms, tops = self._rooms(means, goal), self._tops[rows]
        if (rooms <= 0).any():
            return np.inf
        needed = samples_needed(
            variances / tops**2, np.maximum(rooms / tops, 1e-100), risk / self.stencil.deciding
        )
        return float(
            (np.maximum(needed - self._moments[0, rows], 1)[:, None] * self._uses[rows]).max(axis=0).sum()
        )

    def readings(self) -> Readings:
        counts, sums, squares = self._position_moments
        means = sums / counts
        return Readings(self.stencil.positions, counts, means, np.maximum(squares / counts - means**2, 0))

    def sample(
        self, sampler: PairedSampler, count: int, goal: float, risk: float, allowed: int
    ) -> Floats | None:
        """Draw up to `count` more for the rows above `goal`. Return the play's [draw, member, player]."""
        columns = self._open_columns(goal, risk)
        if (count := min(count, allowed // columns.sum())) < 1:
            return None
        rows = np.flatnonzero(~self._uses[:, ~columns].any(axis=1) & ~self._still)
        means, variances = self._guesses()
        tops, affordable = self._tops[rows], self._moments[0, rows] + allowed // columns.sum()
        rooms = self._rooms(means[: self._first_loss], goal)
        aims = _AIM * np.append(rooms, np.zeros(len(means) - len(rooms)))[rows] / tops
        centres, variances = (means[rows] / tops).clip(-0.9, 0.9), variances[rows] / tops**2 + 1e-18
        horizons = np.where(
            rows < self._first_loss, affordable, np.minimum(affordable, 8 * (self.count + count))
        )
        aims = np.maximum(aims, reach(variances, horizons, risk))
        tightest = np.argmax(np.where(rows < self._first_loss, (variances + aims) / aims**2, 0))
        before = sampler.source.used
        answers = sampler.sample(
            lambda drawn: self._profiles(drawn, columns),
            columns.sum(),
            count,
            variances[tightest] / aims[tightest] / 1.3,
        )
        draws, members = answers.shape[:2]
        payoffs = np.zeros((draws, members, len(columns)))
        payoffs[..., columns] = answers[..., self._player] - answers[:, :, :1, self._player]
        samples = payoffs @ self._weights[rows].T
        if self._range.is_known:
            most = np.full(len(rows), self._range.width / self._unit)
            self._bounds.add(rows, samples.mean(axis=1) / tops, most, centres, variances / members, aims)
        self._range.see(answers[..., self._player])
        self._moments[:, rows] += _moments(samples)
        seen, differences = columns[1:].copy(), payoffs[..., 1:] - payoffs[..., 1:2]
        seen[0], differences[..., 0] = True, payoffs[..., 1]
        self._position_moments[:, seen] += _moments(differences[..., seen])
        self.spent, self.count = self.spent + sampler.source.used - before, self.count + draws * members
        self._require_concavity()
        return answers[:, :, 0]

    def _at(self, risk: float) -> Floats:
        return np.where(self._still, 0, self._bounds.at(risk) * self._tops)

    def _guesses(self) -> tuple[Floats, Floats]:
        """Each row's mean and variance, from the fit and the samples."""
        (counts, sums, squares), (means, variances) = self._moments, self._expected
        scatter = np.maximum(squares - sums**2 / np.maximum(counts, 1), 0)
        blend = (sums + self._trust * means) / (counts + self._trust)
        return np.where(self._still, 0, blend), (scatter + _PRIOR_SAMPLES * variances) / (
            counts + _PRIOR_SAMPLES
        )

    def _rooms(self, means: Floats, goal: float) -> Floats:
        return np.append(
            self.stencil.rooms(means[: self._first_gain], goal), goal - means[self._first_gain :]
        )

    def _open_columns(self, goal: float, risk: float) -> Array:
        """Once the rows of a far cell are below the goal, its positions need no more samples."""
        unsettled = np.ones(self._first_loss, bool)
        if self.share and self.count and self.stencil.deciding == 1:
            rooms = self._rooms(self._at(self.share * risk)[: self._first_loss], goal)
            unsettled = rooms <= max(rooms.min(), 0)
        columns: Array = self._uses[: self._first_loss][unsettled].any(axis=0)
        columns[:2] = True, not self._at_home
        return columns

    def _profiles(self, rows: Integers, columns: Array) -> Floats:
        played = self._movers.cloud.profiles[rows]
        return np.concatenate(
            [played[None], self._movers.trying(played, [self.stencil.positions[columns[1:]]])[0]]
        )

    def _leads(self) -> Floats:
        positions, (behind, middle, ahead) = self.stencil.positions, self._threes.T
        back, forth = (
            np.linalg.norm(positions[ends] - positions[middle], axis=1, keepdims=True)
            for ends in (behind, ahead)
        )
        picks = np.eye(len(positions))
        return np.asarray(picks[middle] - (forth * picks[behind] + back * picks[ahead]) / (back + forth))

    def _require_concavity(self) -> None:
        leads = self._at(_FALSE_ALARM)[self._first_lead :]
        if leads.min() < 0:
            three, gains = self._threes[leads.argmin()], self.readings().means
            refuse_dent(self._movers, self.stencil.positions[three], np.append(0, gains[1:])[three])


def _moments(samples: Floats) -> Floats:
    """The count, sum and sum of squares of `samples[draw, member, column]`."""
    rows = samples.reshape(-1, samples.shape[2])
    return np.array([np.full(rows.shape[1], len(rows)), rows.sum(axis=0), (rows**2).sum(axis=0)])
