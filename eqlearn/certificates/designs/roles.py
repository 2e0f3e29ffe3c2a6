"""Where to sample if players share roles. A row is an action of a role, and any of its seats can tell of it.

Each query is drawn from play with its seats dealt at random, and then at most one seat is *moved* to another
action. So the terms are those of the game with random seating, whatever the simulator makes of seats.
"""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from eqlearn.certificates.betting import PLANNED, Terms, powers_of
from eqlearn.certificates.designs.base import Design, Forecast
from eqlearn.certificates.scale import PayoffScale
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats, Integers
from eqlearn.distributions import JointDistribution, draw_independently
from eqlearn.games.roles import Seating
from eqlearn.queries.source import PayoffSource

_NEVER_PLAYED = 1e-100
_FALL_WEIGHT = 0.8


def draw_mixed(seating: Seating, mixes: Floats, count: int, rng: np.random.Generator) -> Integers:
    """Draw profiles [query, player] in which every player follows the mix of its role."""
    by_role = np.split(mixes, seating.starts[1:])
    if not seating.shared:
        return np.ascontiguousarray(draw_independently(seating.by_player(by_role), count, rng))
    profiles = np.zeros((count, len(seating.role_of)), np.int64)
    for mix, seats in zip(by_role, seating.members, strict=True):
        profiles[:, seats] = draw_independently([mix], count * len(seats), rng).reshape(count, -1)
    return profiles


def move_seats(
    seating: Seating, profiles: Integers, rows: Integers, rng: np.random.Generator
) -> tuple[Integers, Integers]:
    """Have a random seat of each profile play its entry of `rows`, unless that is past the last row.

    Returns the profiles that were changed, by their places, and their seats.
    """
    moved = np.flatnonzero(rows < len(seating.owners))
    roles = seating.owners[rows[moved]]
    seats = seating.draw_seats(roles, rng)
    profiles[moved, seats] = rows[moved] - seating.starts[roles]
    return moved, seats


def seat_weights(seating: Seating, mixes: Floats, rates: Floats, rows: Integers) -> tuple[Floats, Floats]:
    """Importance weights under independent play. `rates` are of a move to each row, and then of none.

    Returns the weight [query, player] of each payoff as a sample of the row played, and of each query as
    a sample of play. Both count a role's seats as parts of one player.
    """
    takers = seating.counts[seating.owners] * np.maximum(mixes, _NEVER_PLAYED)
    following = 1 / (rates[-1] + (rates[:-1] / takers)[rows].sum(axis=1))
    return following[:, None] / takers[rows], following


class _Guesses(NamedTuple):
    """For each row: its mean share, the variance and number of its samples; and those of its role's play."""

    means: Floats
    noises: Floats
    counts: Floats
    bases: Floats
    base_noises: Floats
    base_counts: Floats


class RoleDesign(Design):
    """`deviations` are `Deviations.by_role`. Subclasses say how play is drawn, and what each payoff tells."""

    def __init__(
        self,
        source: PayoffSource,
        deviations: Deviations,
        scale: PayoffScale,
        seating: Seating,
        mixes: Floats,
    ) -> None:
        super().__init__(source, deviations, scale)
        self._seating, self._mixes, self._free = seating, mixes, np.zeros(len(mixes))
        self._moments, self._base_moments = np.zeros((3, len(mixes))), np.zeros((3, len(seating.counts)))

    def forecast(self) -> Forecast:
        guess, changes = self._guesses(), np.maximum(1 - self._mixes, 0)
        errors = np.sqrt(guess.noises / guess.counts + guess.base_noises / guess.base_counts)
        gains, jumps = guess.means - guess.bases, self._jumps(guess)
        gains = np.clip(gains, -changes, changes) if self.scale.bounded else gains
        # A row that loses much invites a bold bet, for which a rare high payoff costs more than its variance.
        return Forecast(gains, errors, guess.noises + 1.5 * np.maximum(-gains, 0) * jumps, jumps, changes)

    def plan(self, stakes: Floats, variances: Floats) -> float:
        """Try several numbers of queries in which nobody moves, and add the moves that each still needs."""
        guess, seating = self._guesses(), self._seating
        seats = seating.counts[seating.owners]
        carried = stakes * self._jumps(guess) / PLANNED
        # Where a row is played anyway, its noise and that of play's own payoff largely cancel.
        shared = guess.base_noises * (1 - self._free) ** seats / variances
        least = max(1.1 * shared.max(), (stakes * self._base_rises(guess)).max() / PLANNED, 1e-9)
        unmoved = least * np.geomspace(1, 300, 32)[:, None]
        needed = self.forecast().variances / variances / (1 - shared / unmoved)
        moved = np.maximum(
            np.maximum(needed - unmoved * self._free * seats, carried - unmoved * self._free), 0
        )
        best = (unmoved[:, 0] + moved.sum(axis=1)).argmin()
        rates = np.append(moved[best], unmoved[best])
        self._rates = rates / rates.sum()
        return float(rates.sum())

    def sample(self, count: int) -> tuple[Terms, Floats]:
        seating, guess, rng = self._seating, self._guesses(), self.source.rng
        profiles, movers = self._draw(count), draw_independently([self._rates], count, rng)[:, 0]
        moved = move_seats(seating, profiles, movers, rng)
        shares, rows = self.scale.shares(self.source.ask(profiles)), seating.rows(profiles)
        still = movers == len(self._mixes)
        weights, base_terms = self._weighed(guess, rows, shares, moved, still)
        powers = self._row_powers(rows, weights * (shares - guess.means[rows]), base_terms)

        informs = np.outer(still, np.full(rows.shape[1], self._free.any()))
        informs[moved] = True
        by_role = self._by_role(shares[still]) / seating.counts
        for power in range(3):
            self._moments[power] += np.bincount(rows[informs], shares[informs] ** power, len(self._mixes))
            self._base_moments[power] += (by_role**power).sum(axis=0)
        seen = self._rates[:-1] + self._rates[-1] * self._free
        rises, falls = (
            np.where(
                seen > 0,
                np.maximum(reach * (1 - self._free) / np.maximum(seen, 1e-300), base / self._rates[-1]),
                np.inf,
            )
            for reach, base in zip(
                self.scale.reach(guess.means), (self._base_rises(guess), self._base_falls(guess)), strict=True
            )
        )
        informative = np.minimum(
            np.bincount(rows[informs], minlength=len(seen)), count * seen * seating.counts[seating.owners]
        )
        return Terms(count, guess.means - guess.bases, powers, rises, falls, informative), by_role[
            :, seating.role_of
        ]

    @abstractmethod
    def _draw(self, count: int) -> Integers: ...

    @abstractmethod
    def _weighed(
        self,
        guess: _Guesses,
        rows: Integers,
        shares: Floats,
        moved: tuple[Integers, Integers],
        still: Integers,
    ) -> tuple[Floats, Floats]:
        """Return each payoff's weight for its row, and the surprise [query, role] in what play pays."""

    def _jumps(self, guess: _Guesses) -> Floats:
        """What limits a bet. A deep fall counts too, as the series that bounds its cost grows loose."""
        rises, falls = self.scale.reach(guess.means)
        return np.maximum(rises, _FALL_WEIGHT * falls)

    def _base_guesses(self, guess: _Guesses) -> Floats:
        """What a payoff of play is compared with, if it comes from each row."""
        return guess.bases

    def _base_rises(self, guess: _Guesses) -> Floats:
        """How far a payoff of play can lie below its guess, which raises the terms of the role."""
        return self._most(self.scale.reach(self._base_guesses(guess))[1])

    def _base_falls(self, guess: _Guesses) -> Floats:
        return self._most(self.scale.reach(self._base_guesses(guess))[0])

    def _most(self, by_row: Floats) -> Floats:
        return np.maximum.reduceat(by_row * (self._mixes > 0), self._seating.starts)[self._seating.owners]

    def _by_role(self, by_player: Floats) -> Floats:
        return np.column_stack([by_player[:, seats].sum(axis=1) for seats in self._seating.members])

    def _row_powers(self, rows: Integers, own_terms: Floats, base_terms: Floats) -> Floats:
        """A query's term for a row sums `own_terms` over the seats that play it, less its role's base."""
        count, owners = len(self._mixes), self._seating.owners
        pairs, places = np.unique(np.arange(len(rows))[:, None] * count + rows, return_inverse=True)
        queries, played = np.divmod(pairs, count)
        elsewhere = -base_terms[queries, owners[played]]
        here = elsewhere + np.bincount(places.ravel(), own_terms.ravel())
        taken = [np.bincount(played, power, count) for power in powers_of(here) - powers_of(elsewhere)]
        return np.asarray(taken + powers_of(-base_terms).sum(axis=1)[:, owners])

    def _guesses(self) -> _Guesses:
        seating, (counts, sums, squares) = self._seating, self._moments
        total, first, second = seating.totals(self._moments)
        usual = (first + 0.5e-3) / (total + 1e-3)
        pooled = np.maximum(second / np.maximum(total, 1) - usual**2, 0) + 0.1 / (1 + total) ** 2
        means = self.scale.clip((sums + usual) / (counts + 1))
        noises = (np.maximum(squares - sums**2 / np.maximum(counts, 1), 0) + 4 * pooled) / (counts + 4)
        plays, paid, paid_squares = self._base_moments[:, seating.owners]
        base_noises = (np.maximum(paid_squares - paid**2 / np.maximum(plays, 1), 0) + 2 * pooled) / (
            plays + 2
        )
        bases = (
            seating.totals(self._mixes * means)
            if self._free.any()
            else self.scale.clip((paid + usual) / (plays + 1))
        )
        return _Guesses(means, noises, counts + 1, bases, base_noises, plays + 1)


class MixedRoleDesign(RoleDesign):
    """For one mix in each role. A query is a sample of every action that is played in it."""

    def __init__(
        self,
        source: PayoffSource,
        deviations: Deviations,
        scale: PayoffScale,
        seating: Seating,
        strategies: list[Floats],
    ) -> None:
        super().__init__(source, deviations, scale, seating, seating.mixes(strategies))
        self._free = self._mixes

    def _draw(self, count: int) -> Integers:
        return draw_mixed(self._seating, self._mixes, count, self.source.rng)

    def _base_guesses(self, guess: _Guesses) -> Floats:
        return guess.means

    def _weighed(
        self,
        guess: _Guesses,
        rows: Integers,
        shares: Floats,
        moved: tuple[Integers, Integers],
        still: Integers,
    ) -> tuple[Floats, Floats]:
        weights, following = seat_weights(self._seating, self._mixes, self._rates, rows)
        return weights, self._by_role(shares - guess.means[rows]) * following[:, None] / self._seating.counts


class JointRoleDesign(RoleDesign):
    """For a joint distribution. Only a seat that was moved tells of its row."""

    def __init__(
        self,
        source: PayoffSource,
        deviations: Deviations,
        scale: PayoffScale,
        seating: Seating,
        joint: JointDistribution,
    ) -> None:
        super().__init__(source, deviations, scale, seating, seating.mixes(joint.marginals()))
        self._joint = joint

    def _draw(self, count: int) -> Integers:
        return self._seating.shuffled(self._joint.sample(count, self.source.rng), self.source.rng)

    def _weighed(
        self,
        guess: _Guesses,
        rows: Integers,
        shares: Floats,
        moved: tuple[Integers, Integers],
        still: Integers,
    ) -> tuple[Floats, Floats]:
        weights = np.zeros(rows.shape)
        weights[moved] = 1 / self._rates[rows[moved]]
        return weights, self._by_role(shares - guess.bases[rows]) * still[:, None] / (
            self._rates[-1] * self._seating.counts
        )
