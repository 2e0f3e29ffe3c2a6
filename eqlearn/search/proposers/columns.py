"""Columns that are surveyed: profiles whose deviations have all been asked for, and their weights."""

from collections.abc import Callable

import numpy as np

from eqlearn.analysis.programs.drawing import balanced_strategies
from eqlearn.analysis.programs.highs import PackedColumns
from eqlearn.analysis.programs.master import Master, Optimum
from eqlearn.analysis.programs.rows import ConstraintRows
from eqlearn.certificates.gain_table import GainTable
from eqlearn.certificates.surveys import Surveyor
from eqlearn.core.arrays import Floats, Integers, lengthened, offsets
from eqlearn.core.errors import SolverError
from eqlearn.distributions import JointDistribution, draw_independently
from eqlearn.search.proposers.moves import Moves
from eqlearn.search.proposers.subgames import has_many_actions

Reward = Callable[[Integers, Floats], Floats]
"""What each of some profiles is worth, given its payoffs, on a scale of about 1."""

_SMOOTHING = 0.2
_MOST_OVERLAP = 16
_MOST_REPEATS = 2**16
_MOST_GAINS, _GAINS_AT_ONCE = 2**25, 2**22
_PENALTY = 1e4
"""What a gain past its slack costs, beside a reward."""


class ColumnGenerator:
    """A pool of surveyed profiles, weighted so that the sum of the gains past `slack` is least.

    Gains are in the surveyor's units, as are the parameters.

    Parameters
    ----------
    margins
        How far under its limit each block's gain is worth pushing. With any `slack`, each group's.
    slack
        What each group may gain. By default, nothing.

    Attributes
    ----------
    table
        The gains of each profile, by move and not by row.
    """

    def __init__(self, surveyor: Surveyor, margins: Floats, slack: Floats | None = None) -> None:
        self.surveyor, self.deviations = surveyor, surveyor.deviations
        rows = ConstraintRows(self.deviations, slack)
        self.master = Master(rows, 1.0, margins, lazy=rows.summed and has_many_actions(self.deviations))
        self.cost, self.moves = surveyor.full_cost, Moves(self.deviations)
        self._rows: dict[bytes, int] = {}
        self._column_rows = np.zeros(0, np.int64)  # -1 for a column that a later one has replaced.
        self.profiles = np.zeros((0, surveyor.game.players), np.int64)
        self.payoffs = np.zeros((0, surveyor.game.players))
        self.table = GainTable.empty(0, self.moves.count)
        self.support = np.zeros(0, np.int64)
        self.reward: Reward | None = None
        self._guide: Floats | None = None

    @property
    def size(self) -> int:
        return len(self._rows)

    @property
    def room(self) -> int:
        """How many more profiles fit in memory."""
        return max(_MOST_GAINS // self.moves.count - self.size, 0)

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
        size = 1 + _GAINS_AT_ONCE // self.deviations.count
        for part in np.split(profiles, range(size, len(profiles), size)):
            self.record(part, *self.surveyor.survey(part))

    def record(self, profiles: Integers, payoffs: Floats, gains: Floats, draws: int = 1) -> None:
        """Take in surveys, each of which is the mean of so many `draws`."""
        rows = np.array([self._rows.setdefault(profile.tobytes(), len(self._rows)) for profile in profiles])
        if self.size > len(self.profiles):
            size = self.size + min(self.size // 2 + 16, self.room)
            self.profiles, self.payoffs = lengthened(self.profiles, size), lengthened(self.payoffs, size)
            self.table = GainTable(*(lengthened(field, size) for field in self.table))
        self.profiles[rows] = profiles
        making = self.moves.rows_at(profiles)
        by_move = np.where(making >= 0, np.take_along_axis(gains, making, axis=1), 0)
        self.table.record(rows, np.arange(self.moves.count), by_move, draws)
        np.add.at(self.payoffs, rows, (payoffs - self.payoffs[rows]) * (draws / self.table.counts[rows, :1]))
        self.refresh(np.unique(rows))

    def refresh(self, rows: Integers) -> None:
        """Tell the master program what the table now says of these profiles."""
        changed = np.zeros(self.size + 1, bool)
        changed[rows] = True
        if len(stale := np.flatnonzero(changed[self._column_rows])):
            self.master.retire(stale)
            self._column_rows[stale] = -1
        self.master.add(self._packed(rows, self._columns(rows)), self._costs(rows))
        self._column_rows = np.concatenate([self._column_rows, rows])

    def maximise(self, reward: Reward) -> None:
        """From now on, maximise `reward` among the weights whose gains are within the slack."""
        self.reward = reward
        self.master.reprice(self._costs(np.maximum(self._column_rows, 0)), _PENALTY)

    def solve(self) -> Optimum | None:
        """Set `support`, `weights`, the `gains` that the table gives them, and their `violation`.

        If HiGHS fails, the last solution stands, and the answer is None.
        """
        if (optimum := self.master.solve()) is not None:
            used = np.flatnonzero((optimum.weights > 1e-13) & (self._column_rows >= 0))
            self.support, self.violation = self._column_rows[used], optimum.violation
            self.weights, self._multipliers = (
                optimum.weights[used] / optimum.weights[used].sum(),
                optimum.multipliers,
            )
        elif not len(self.support):
            raise SolverError("HiGHS could not reweight the profiles")
        gains, rows, ends = self._packed(self.support, self.table.select(self.support).means())
        weighted = gains * self.weights.repeat(np.diff(ends))
        self.gains = np.asarray(np.bincount(rows, weighted, self.deviations.count), np.float64)
        return optimum

    def earned(self) -> float:
        """The solution's mean reward."""
        return -float(self.weights @ self._costs(self.support))

    def distribution(self) -> JointDistribution:
        return JointDistribution(self.profiles[self.support], self.weights, self.deviations.shape)

    def propose(self, stuck: int = 0) -> Integers:
        """Profiles that are likely to improve the solution.

        Multipliers swing from one solution to the next, so half the profiles follow the running mean of the
        strategies that balance them, flattened so that rare actions get a turn. `stuck` fruitless proposals
        in a row flatten both more.
        """
        firsts, rng = offsets(self.deviations.shape), self.surveyor.source.rng
        taken = (self.profiles[self.support] + firsts[:-1]).ravel()
        marginals = np.asarray(
            np.bincount(taken, self.weights.repeat(len(firsts) - 1), firsts[-1]), np.float64
        )
        balanced = balanced_strategies(self.deviations, self._multipliers, marginals)
        self._guide = balanced if self._guide is None else self._guide + _SMOOTHING * (balanced - self._guide)
        sources = (
            np.split(source ** (1 / (1 + stuck)), firsts[1:-1]) for source in (balanced, self._guide**0.5)
        )
        return np.concatenate([draw_independently(source, self.batch // 2, rng) for source in sources])

    def lacking(self, repeats: float) -> Integers:
        """The surveys that are due, until the gains are as precise as a mean of so many `repeats`."""
        counts = self.table.counts[self.support].min(axis=1)
        if (self.weights**2 / counts).sum() * repeats <= 1:
            return self.profiles[:0]
        # A profile may have its weight by luck, so its repeats grow step by step.
        due = np.clip(np.ceil(self.weights * repeats) - counts, 0, np.minimum(2 * counts, _MOST_REPEATS))
        return np.repeat(self.profiles[self.support], due.astype(np.int64), axis=0)

    def support_by_row(self) -> GainTable:
        """The table of the support, with a column for each deviation."""
        counts, sums = (field[:, self.moves.of_row] for field in self.table.select(self.support))
        applies = self.deviations.changes(self.profiles[self.support], self.deviations.rows)
        return GainTable(np.ascontiguousarray(counts), np.ascontiguousarray(sums * applies))

    def _packed(self, rows: Integers, by_move: Floats) -> PackedColumns:
        packed = PackedColumns.of(by_move)
        return packed._replace(indices=self.moves.rows_at(self.profiles[rows])[by_move != 0])

    def _columns(self, rows: Integers) -> Floats:
        return self.table.select(rows).means()

    def _costs(self, rows: Integers) -> Floats:
        return -self.reward(self.profiles[rows], self.payoffs[rows]) if self.reward else np.zeros(len(rows))
