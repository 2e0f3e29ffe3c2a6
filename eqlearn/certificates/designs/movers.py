"""Fixed play in a game of any size, without common random numbers."""

import numpy as np

from eqlearn.certificates.betting import PLANNED, Terms
from eqlearn.certificates.designs.base import Design, Forecast, term_powers
from eqlearn.certificates.scale import PayoffScale
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats
from eqlearn.distributions import JointDistribution, draw_from, draw_independently
from eqlearn.queries.source import PayoffSource


class MoverDesign(Design):
    """Each query is drawn from play, and then at most one player is moved to another action.

    If play is a product, a query in which nobody moves is also a sample of each action that it holds.
    """

    def __init__(
        self,
        source: PayoffSource,
        deviations: Deviations,
        scale: PayoffScale,
        play: JointDistribution | list[Floats],
    ) -> None:
        super().__init__(source, deviations, scale)
        self._play, marginals = play, play if isinstance(play, list) else play.marginals()
        self._changes = deviations.chances(marginals)
        self._shares = np.concatenate(marginals)
        self._free = self._shares * isinstance(play, list)
        # Counts, sums and sums of squares, for each row and then for each player when nobody moves.
        self._moments = np.zeros((3, deviations.count + len(marginals)))

    def forecast(self) -> Forecast:
        (means, bases), (noises, base_noises), counts = self._guesses()
        players, changes = self.deviations.players, self._changes
        errors = noises / counts[0] + (base_noises / counts[1])[players]
        gains = (
            np.clip(means - bases[players], -changes, changes)
            if self.scale.bounded
            else means - bases[players]
        )
        return Forecast(
            gains,
            np.sqrt(errors),
            np.maximum(noises, base_noises[players]),
            self.scale.jumps(means),
            changes,
        )

    def plan(self, stakes: Floats, variances: Floats) -> float:
        (means, bases), (noises, base_noises), _ = self._guesses()
        players, free = self.deviations.players, self._free
        stakes = stakes * (self._changes > 0)
        carried = stakes * self.scale.jumps(means) / PLANNED
        shared = base_noises[players] / variances * (stakes > 0)
        least = max(1.1 * shared.max(), (stakes * self.scale.jumps(1 - bases)[players]).max() / PLANNED, 1e-9)
        unmoved = least * np.geomspace(1, 300, 24)[:, None]
        needed = np.maximum(
            noises * np.maximum(1 - 2 * free, 0) / variances / (1 - shared / unmoved), carried
        )
        moved = np.maximum(needed - unmoved * free, 0)
        best = (unmoved[:, 0] + moved.sum(axis=1)).argmin()
        rates = np.append(moved[best], unmoved[best])
        self._chances = rates / rates.sum()
        return float(rates.sum())

    def sample(self, count: int) -> tuple[Terms, Floats]:
        deviations, rng, play = self.deviations, self.source.rng, self._play
        players, firsts, everyone = (
            deviations.players,
            deviations.block_starts,
            np.arange(len(deviations.shape)),
        )
        (means, bases), _, _ = self._guesses()
        unmoved, seen = self._chances[-1], self._chances[:-1] + self._chances[-1] * self._free
        profiles = draw_from(play, count, rng)
        movers = draw_independently([self._chances], count, rng)[:, 0]
        moves, still = np.flatnonzero(movers < deviations.count), movers == deviations.count
        profiles[moves, players[movers[moves]]] = deviations.actions[movers[moves]]
        shares, rows = self.scale.shares(self.source.ask(profiles)), profiles + firsts
        informs = np.tile(still[:, None] & isinstance(play, list), len(firsts))
        informs[moves, players[movers[moves]]] = True

        elsewhere = -(shares - bases) * (still / unmoved)[:, None]
        here = elsewhere + np.where(informs, (shares - means[rows]) / np.maximum(seen[rows], 1e-300), 0)
        powers = term_powers(deviations, rows, here, elsewhere)
        informative = np.bincount(rows[informs], minlength=len(means)).astype(np.float64)
        rises, falls = self._extremes(means, bases, seen, unmoved)
        places = np.concatenate([rows[informs], np.tile(everyone, still.sum()) + len(means)])
        values = np.concatenate([shares[informs], shares[still].ravel()])
        for k, total in enumerate(self._moments):
            total += np.bincount(places, values**k, len(total))
        return Terms(count, means - bases[players], powers, rises, falls, informative), shares[still]

    def _extremes(self, means: Floats, bases: Floats, seen: Floats, unmoved: float) -> tuple[Floats, Floats]:
        """A term is the row's part, the base's part, or their sum, which is largest at a payoff's bound."""
        rises, falls = np.array(self.scale.reach(means)) / np.maximum(seen, 1e-300)
        base_rises, base_falls = np.array(self.scale.reach(bases))[:, self.deviations.players] / unmoved
        both = (rises - base_rises) * (self._free > 0), (base_falls - falls) * (self._free > 0)
        highest, lowest = (
            np.max([rises, base_falls, *both], axis=0),
            np.min([-falls, -base_rises, *both], axis=0),
        )
        return np.where(seen > 0, highest, np.inf), np.where(seen > 0, -lowest, np.inf)

    def _guesses(self) -> tuple[list[Floats], list[Floats], list[Floats]]:
        """Means, variances and counts, each for the rows and then for the players."""
        counts, sums, squares = self._moments
        owners = np.append(self.deviations.players, np.arange(len(self.deviations.shape)))
        total, first, second = (np.bincount(owners, moment)[owners] for moment in self._moments)
        usual = (first + 0.5e-3) / (total + 1e-3)
        pooled = np.maximum(second / np.maximum(total, 1) - usual**2, 0) + 0.1 / (1 + total) ** 2
        means = self.scale.clip((sums + usual) / (counts + 1))
        noises = (np.maximum(squares - sums**2 / np.maximum(counts, 1), 0) + 4 * pooled) / (counts + 4)
        return tuple(np.split(values, [self.deviations.count]) for values in (means, noises, counts + 1))  # type: ignore[return-value]
