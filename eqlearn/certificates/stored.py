"""Bounds from stored samples alone, which hold for all play at once, so that play may be fitted to them.

A *line* is all profiles at which one player takes one action. A gain is a sum of linear functions of lines'
means. Two regions hold those means at all times, and each function takes the better of its two bounds:

- A box: each profile's mean by a ladder of bets, with a union over profiles. It follows the variance.
- An ellipsoid for each line, by a Gaussian mixture of bets (de la Peña, Klass and Lai 2004). The errors of
  its profiles then average out, as they do not in a box.
"""

import math

import numpy as np

from eqlearn.certificates.evidence import Evidence
from eqlearn.certificates.summed import listed
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats, Integers, offsets
from eqlearn.distributions import JointDistribution
from eqlearn.queries.draws import row_keys
from eqlearn.queries.records import ProfileSummary

MAX_TERMS = 2**22
"""Profiles in the support, times deviations."""

_MOST_ENTRIES = 2**25
"""In all the profiles that deviations lead to."""
_MEAN_BETS = 4.0 / 2.0 ** np.arange(12)
_VARIANCE_BETS = 0.9 / 2.0 ** np.arange(12)
_PRIOR_COUNTS = 16.0 ** np.arange(4)
LEAST_ASYMPTOTIC = 30


def fits_stored(deviations: Deviations, play: JointDistribution | list[Floats]) -> bool:
    if (joint := listed(play)) is None:
        return False
    support = int(np.count_nonzero(joint.weights))
    entries = min(deviations.moves, deviations.count) * len(deviations.shape)
    return support * deviations.count <= MAX_TERMS and support * entries <= _MOST_ENTRIES


def find_profiles(summary: ProfileSummary, profiles: Integers) -> Integers:
    """Where each profile is in the summary, or -1."""
    keys, wanted = row_keys(summary.profiles), row_keys(profiles)
    if not len(keys):
        return np.full(len(profiles), -1)
    order = np.argsort(keys)
    places = order[np.minimum(keys.searchsorted(wanted, sorter=order), len(keys) - 1)]
    return np.where(keys[places] == wanted, places, -1)


class StoredGains(Evidence):
    """`summary` must hold independent answers. How many each profile has may depend on what was seen.

    All rows share one event of probability `risk`, so no union over them is needed.

    Parameters
    ----------
    bounds
        [player, low or high]. If they are infinite, the bounds on gains are asymptotic.
    apart
        False if answers at different profiles may share their noise. Only the box holds then.
    """

    def __init__(
        self,
        deviations: Deviations,
        play: JointDistribution | list[Floats],
        summary: ProfileSummary,
        bounds: Floats,
        apart: bool = True,
    ) -> None:
        self.deviations, self._play, self._summary, self._bounds = deviations, play, summary, bounds
        self._apart = apart
        self.asymptotic = not np.isfinite(bounds).all()
        joint = listed(play)
        assert joint is not None, "see fits_stored"
        profiles, weights = joint.profiles[joint.weights > 0], joint.weights[joint.weights > 0]
        self._weights, self._played = weights, find_profiles(summary, profiles)
        self._rows, terms, self._players, self._coefficients = self._terms(profiles, weights)
        self._cells, firsts = find_profiles(summary, terms), offsets(deviations.shape)
        actions = terms[np.arange(len(terms)), self._players]
        pairs, self._parts = np.unique(
            self._rows * firsts[-1] + firsts[self._players] + actions, return_inverse=True
        )
        self._part_rows, self._part_lines = np.divmod(pairs, firsts[-1])
        # Row -1 stands for every profile without samples.
        self._counts = np.append(summary.counts, 0).astype(np.float64)
        middle = np.zeros(len(bounds)) + (np.nan if self.asymptotic else bounds.mean(axis=1))
        self._means = np.vstack([summary.means, middle])
        self._scatter = np.vstack([summary.scatter, np.zeros(len(bounds))])
        self._widths: dict[float, tuple[Floats, Floats]] = {}

    @property
    def play(self) -> JointDistribution | list[Floats]:
        return self._play

    @property
    def estimates(self) -> Floats:
        return self._by_row(self._coefficients * self._means[self._cells, self._players])

    @property
    def errors(self) -> Floats:
        return np.sqrt(
            self._by_row(self._coefficients**2 * self._squared_errors()[self._cells, self._players])
        )

    def upper(self, risk: float) -> Floats:
        return np.nan_to_num(self.estimates, nan=np.inf) + self._margins(risk)[1]

    def lower(self, risk: float) -> Floats:
        return np.nan_to_num(self.estimates, nan=-np.inf) - self._margins(risk)[0]

    def payoffs(self) -> tuple[Floats, Floats]:
        errors = self._weights**2 @ self._squared_errors()[self._played]
        return self._weights @ self._means[self._played], np.sqrt(errors)

    def _margins(self, risk: float) -> tuple[Floats, Floats]:
        """How far below and above its estimate each gain may lie. Each region takes half the risk."""
        if risk not in self._widths:
            size, cells = np.abs(self._coefficients), (self._cells, self._players)
            below, above = (room[cells] for room in self._box(risk / 2))
            rising, seen = self._coefficients > 0, self._counts[self._cells] > 0
            averaged = self._ellipsoid(risk / 2)
            margins = []
            for room in np.where(rising, below, above), np.where(rising, above, below):
                boxed, unseen = (
                    np.bincount(self._parts, np.where(some, size * room, 0)) for some in (seen, ~seen)
                )
                parts = np.minimum(boxed, averaged) + unseen
                margins.append(
                    np.asarray(np.bincount(self._part_rows, parts, self.deviations.count), np.float64)
                )
            self._widths[risk] = margins[0], margins[1]
        return self._widths[risk]

    def _box(self, risk: float) -> tuple[Floats, Floats]:
        """[profile, player]: how far below and above its sample mean each true mean may lie."""
        counts, (low, high) = np.maximum(self._counts, 1)[:, None], self._bounds.T
        claims = 2 * len(low) * math.prod(self.deviations.shape) * (len(_MEAN_BETS) + len(_VARIANCE_BETS))
        evidence = math.log(claims) - math.log(risk)
        if self.asymptotic:
            room = np.sqrt(2 * evidence * self._scatter) / counts
            return (np.where(self._counts[:, None] >= LEAST_ASYMPTOTIC, room, np.inf),) * 2
        units = np.where(high > low, high - low, 1)
        shares, scatter = ((self._means - low) / units).clip(0, 1), self._scatter / units**2
        rooms = [_room_above(side, counts, scatter, evidence) for side in (1 - shares, shares)]
        rooms[0][-1] = rooms[1][-1] = 0.5
        return rooms[0] * (high - low), rooms[1] * (high - low)

    def _ellipsoid(self, risk: float) -> Floats:
        """The most by which the error of each row's part on one line may exceed 0, either way."""
        if self.asymptotic or not self._apart:
            return np.full(len(self._part_rows), np.inf)
        firsts, counts = offsets(self.deviations.shape), np.maximum(self._counts[self._cells], 1)
        lines, players = self._summary.profiles + firsts[:-1], len(self._bounds)
        evidence = math.log(firsts[-1] * len(_PRIOR_COUNTS) / risk)
        halves = np.diff(self._bounds).ravel()[self._players] / 2 * (self._cells >= 0)
        widths = []
        for prior in _PRIOR_COUNTS:
            prices = np.bincount(
                lines.ravel(), np.log1p(self._summary.counts / prior).repeat(players), firsts[-1]
            )
            spread = np.bincount(self._parts, (halves * self._coefficients / counts) ** 2 * (counts + prior))
            widths.append(np.sqrt((2 * evidence + prices[self._part_lines]) * spread))
        return np.min(widths, axis=0)  # type: ignore[no-any-return]

    def _squared_errors(self) -> Floats:
        """Of each mean. A profile with one sample or none is given the variance of all payoffs."""
        counts, summary = self._counts[:, None], self._summary
        overall = summary.scatter.sum(axis=0) / max(summary.queries, 1) + (
            summary.means.var(axis=0) if summary.queries else 0
        )
        return (self._scatter + overall) / np.maximum(counts, 1) ** 2  # type: ignore[no-any-return]

    def _terms(self, profiles: Integers, weights: Floats) -> tuple[Integers, Integers, Integers, Floats]:
        """Each gain as a sum of mean payoffs: the row, profile, player and coefficient of every term."""
        places, rows, moved = self.deviations.apply(profiles, self.deviations.rows)
        # Deviations from several profiles may lead to one, and its coefficients are added before squaring.
        _, kept, merged = np.unique(row_keys(np.column_stack([rows, moved])), True, True)
        coefficients = np.concatenate(
            [np.bincount(merged, weights[places]), -weights[places]], dtype=np.float64
        )
        rows = np.concatenate([rows[kept], rows])
        return rows, np.vstack([moved[kept], profiles[places]]), self.deviations.players[rows], coefficients

    def _by_row(self, terms: Floats) -> Floats:
        return np.asarray(np.bincount(self._rows, terms, self.deviations.count), np.float64)


def _room_above(means: Floats, counts: Floats, scatter: Floats, evidence: float) -> Floats:
    """How far above these means of samples in [0, 1] the true ones may lie, if no bet has won `evidence`."""
    room = 1 - means
    for bet in _MEAN_BETS:  # No payoff in [0, 1] is more spread out than a coin with its mean (Hoeffding).
        room = np.minimum(room, np.expm1(-evidence / counts - bet * means) / math.expm1(-bet) - means)
    for bet in _VARIANCE_BETS:  # ln(1 + b x) >= b x - price x^2 for x >= -1 (Fan, Grama and Liu 2015).
        price = -math.log1p(-bet) - bet
        square = bet**2 - 4 * price * (price * scatter + evidence) / counts
        room = np.minimum(room, np.where(square > 0, (bet - np.sqrt(np.abs(square))) / (2 * price), 1))
    return room
