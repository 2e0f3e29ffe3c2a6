"""Column generation: profiles whose deviations have all been asked for, and the best weights on them."""

import numpy as np

from eqlearn.certificates.gain_table import GainTable
from eqlearn.certificates.surveys import Surveyor
from eqlearn.core.arrays import Floats, Integers, lengthened
from eqlearn.distributions import JointDistribution, draw_independently

MAX_DEVIATIONS = 5000
"""With more actions than this in all, the linear program is too large, and bandit play does the job."""

_SMOOTHING = 0.2
_MOST_OVERLAP = 16


class ColumnGenerator:
    """Gains are in shares of each player's range, as are the `margins` below 0 that are worth having."""

    def __init__(self, surveyor: Surveyor, margins: Floats) -> None:
        from eqlearn.search.proposers.reweighting import ReweightingProgram

        self.surveyor, deviations = surveyor, surveyor.deviations
        self.deviations, self.program = deviations, ReweightingProgram(deviations.players, margins)
        self.cost = surveyor.full_cost
        self._rows: dict[bytes, int] = {}
        self.profiles = np.zeros((0, surveyor.game.players), np.int64)
        self.payoffs = np.zeros((0, surveyor.game.players))
        self.table = GainTable.empty(0, deviations.count)
        self._wants_welfare = False
        self._guide: Floats | None = None

    @property
    def size(self) -> int:
        return len(self._rows)

    @property
    def batch(self) -> int:
        """How many profiles to add between solutions: few at first, as they may be all that is needed.

        With few players, surveys overlap and soon cost next to nothing. Larger batches then save pivots.
        """
        overlap = self.size * self.cost // max(self.surveyor.source.used, 1)
        return (4 + self.size // 64) * min(max(overlap, 1), _MOST_OVERLAP)

    def unseen(self, profiles: Integers) -> Integers:
        """Those that are not in the pool, in order and without repeats."""
        firsts = {profile.tobytes(): index for index, profile in enumerate(profiles)}
        return profiles[[index for key, index in firsts.items() if key not in self._rows]]

    def survey(self, profiles: Integers) -> None:
        """Ask for every deviation at these profiles, which may be new or repeated."""
        self.record(profiles, *self.surveyor.survey(profiles))

    def record(self, profiles: Integers, payoffs: Floats, gains: Floats) -> None:
        rows = np.array([self._rows.setdefault(profile.tobytes(), len(self._rows)) for profile in profiles])
        if self.size > len(self.profiles):
            size = 2 * self.size
            self.profiles, self.payoffs = lengthened(self.profiles, size), lengthened(self.payoffs, size)
            self.table = GainTable(*(lengthened(field, size) for field in self.table))
        self.profiles[rows], self.payoffs[rows] = profiles, payoffs
        self.table.record(rows, self.deviations.rows, gains)
        self.refresh(np.unique(rows))

    def refresh(self, rows: Integers) -> None:
        """Tell the program what the table now says of these profiles."""
        rewards = self.welfare(self.payoffs[rows]) if self._wants_welfare else None
        self.program.put(rows, self.table.select(rows).means(), rewards)

    def solve(self) -> None:
        """Set `support`, `weights`, the `gains` that the table gives them, and the program's `objective`."""
        self.support, self.weights, self._duals, self.objective = self.program.solve()
        self.gains = self.weights @ self.table.select(self.support).means()

    def distribution(self) -> JointDistribution:
        return JointDistribution(self.profiles[self.support], self.weights, self.deviations.shape)

    def propose(self, stuck: int = 0) -> Integers:
        """Profiles that are likely to improve the solution.

        When each player draws its action in proportion to its duals, the gains that the duals weigh cancel
        on average (Hart and Schmeidler 1989), so some such profile improves any solution with a positive
        gap. Duals swing from one solution to the next, so half the profiles follow their running mean,
        flattened so that rare actions get a turn. `stuck` fruitless proposals in a row flatten both more.
        """
        deviations, rng = self.deviations, self.surveyor.source.rng
        taken = (self.profiles[self.support] + deviations.block_starts).ravel()
        marginals = np.bincount(taken, np.repeat(self.weights, len(deviations.shape)), deviations.count)
        totals = np.add.reduceat(self._duals, deviations.block_starts)[deviations.players]
        duals = np.where(totals > 1e-12, self._duals / np.maximum(totals, 1e-12), marginals)
        self._guide = duals if self._guide is None else self._guide + _SMOOTHING * (duals - self._guide)
        sources = (
            np.split(source ** (1 / (1 + stuck)), deviations.block_starts[1:])
            for source in (duals, self._guide**0.5)
        )
        return np.concatenate([draw_independently(source, self.batch // 2, rng) for source in sources])

    def welfare(self, payoffs: Floats) -> Floats:
        """The sum of the payoffs, scaled to lie between 0 and 1."""
        game = self.surveyor.game
        lowest = np.where(np.isfinite(game.ranges), game.bounds[:, 0], self.payoffs[0] - self.surveyor.scales)
        return (payoffs - lowest).sum(axis=-1) / self.surveyor.scales.sum()  # type: ignore[no-any-return]

    def prefer_welfare(self, allowed: Floats) -> None:
        """From now on, maximise welfare among the weights whose gains are within `allowed`."""
        self._wants_welfare = True
        self.program.maximise(self.welfare(self.payoffs), allowed)
