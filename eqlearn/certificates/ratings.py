"""Intervals for ratings against an equilibrium mix that is itself uncertain.

Every mean result gets an interval, and all of those hold together. Then no agent can beat the true mix even
at the low ends of its results, which confines that mix to a polytope. A rating is bounded by its extremes
over the polytope, each a linear program. Nothing is assumed of a pair that has not played, nor that the
equilibrium is unique or moves smoothly with the results.
"""

from typing import NamedTuple

import numpy as np

from eqlearn.analysis.matrices.minimax import minimax
from eqlearn.analysis.programs.highs import is_solved, with_rows
from eqlearn.certificates.stored import LEAST_ASYMPTOTIC
from eqlearn.core.arrays import Array, Floats
from eqlearn.queries.empirical import EmpiricalGame

_MOST_ROWS = 120
"""Leaving out an agent's constraint only widens the polytope, so the weakest are left out of a large one."""
_TOLERANCE = 1e-7
_BERNSTEIN_SHARE = 0.1


class RatingIntervals(NamedTuple):
    """`contenders` marks the agents that may belong to the true mix."""

    lows: Floats
    highs: Floats
    contenders: Array


def result_intervals(game: EmpiricalGame, risk: float) -> tuple[Floats, Floats]:
    """Return matrices between which all the first player's true mean results lie, but for `risk`."""
    from scipy.special import betaincinv, stdtrit

    _, counts, means, scatter = game.summary
    (low, high), means, scatter = game.observation_bounds[0], means[:, 0], scatter[:, 0]
    # A league lists each pair twice, and the lower end of one is the upper end of the other.
    each = risk / max(len(counts) * (2 if game.even is None else 1), 1)
    variances = scatter / np.maximum(counts - 1, 1)
    if np.isinf(low):
        errors = -stdtrit(np.maximum(counts - 1, 1), each) * np.sqrt(variances / counts)
        rooms = [np.where(counts >= LEAST_ASYMPTOTIC, errors, np.inf)] * 2
    else:
        unit = (high - low) or 1.0
        shares = ((means - low) / unit).clip(0, 1)
        # Maurer and Pontil's empirical Bernstein bound suits results that stay far inside their bounds.
        evidence = np.log(2 / (_BERNSTEIN_SHARE * each))
        with np.errstate(divide="ignore"):
            bernstein = np.sqrt(2 * variances * evidence / counts) + 7 * unit * evidence / (3 * (counts - 1))
        # Clopper and Pearson's is exact for wins and losses. Otherwise its risk is e times more (Bentkus).
        are_coins = np.allclose(scatter, unit**2 * counts * shares * (1 - shares))
        level, rooms = (1 - _BERNSTEIN_SHARE) * each / (1 if are_coins else np.e), []
        for side in shares, 1 - shares:
            wins = np.floor(side * counts + 1e-9)
            least = betaincinv(np.maximum(wins, 1), counts - wins + 1, level) * (wins > 0)
            rooms.append(np.minimum((high - low) * (side - least), bernstein))
    lows = game.table_of((means - rooms[0])[:, None], 0, low)
    highs = game.table_of((means + rooms[1])[:, None], 0, high)
    if game.even is not None:
        np.fill_diagonal(lows, game.even)
        np.fill_diagonal(highs, game.even)
    return lows, highs


def rating_intervals(lows: Floats, highs: Floats, even: float | None) -> RatingIntervals:
    """Bound each row's result against any optimal mix of the columns, less the value of the game.

    The bounds hold for every matrix between `lows` and `highs`. With `even`, for every league between them.
    """
    agents = len(lows)
    ends = np.append(lows, highs)
    ends = ends[np.isfinite(ends)]
    if not len(ends) or (even is None and len(ends) < 2 * lows.size):
        return RatingIntervals(np.full(agents, -np.inf), np.zeros(agents), np.ones(agents, bool))
    least, most = (_value(lows), _value(highs)) if even is None else (even, even)
    unit = np.ptp(ends) or 1.0
    floors, ceilings = (lows - most) / unit, (highs - least) / unit
    contenders, tops = np.ones(agents, bool), np.zeros(agents)
    while True:
        columns = contenders if even is not None else np.ones(lows.shape[1], bool)
        mixes = _PossibleMixes(floors[:, columns])
        tops = np.minimum(tops, [-mixes.least(-row, enough=0.0) for row in ceilings[:, columns]])
        # An agent that surely falls short of the value has no part in the mix, which shrinks the polytope.
        left = tops >= -_TOLERANCE
        if even is None or not left.any() or np.array_equal(left, contenders):
            break
        contenders = left
    # In a league, an agent's rating is below 0 only if the mix leaves it out.
    places = np.where(contenders & (even is not None), np.cumsum(contenders) - 1, -1)
    bottoms = [mixes.least(row, without=place) for row, place in zip(floors[:, columns], places, strict=True)]
    tops = np.where(left, 0.0, tops)
    return RatingIntervals(unit * np.minimum(bottoms, tops), unit * tops, left)


def _value(matrix: Floats) -> float:
    rows, columns = minimax(matrix)
    return float(rows @ matrix @ columns)


class _PossibleMixes:
    """The mixes p with `floors @ p <= 0`. HiGHS keeps its basis from one objective to the next."""

    def __init__(self, floors: Floats) -> None:
        binding = floors[(floors.max(axis=1) > 0) & np.isfinite(floors).all(axis=1)]
        binding = binding[np.argsort(-binding.mean(axis=1), kind="stable")[:_MOST_ROWS]]
        self._size, self._alone = floors.shape[1], (binding <= 0).all(axis=0)
        self._columns = np.arange(self._size, dtype=np.int32)
        self._known = np.empty((0, self._size))
        rows = np.vstack([binding, np.ones(self._size)])
        self._highs = with_rows(
            np.append(np.full(len(binding), -np.inf), 1), np.eye(1, len(rows), len(binding))[0]
        )
        self._highs.addCols(
            self._size,
            *np.zeros((2, self._size)),
            np.full(self._size, np.inf),
            rows.size,
            len(rows) * self._columns,
            np.tile(np.arange(len(rows)), self._size),
            rows.T.ravel(),
        )

    def least(self, costs: Floats, enough: float = -np.inf, without: int = -1) -> float:
        """Return the least `costs @ p`, or any that is at most `enough`. p may be `without` one agent."""
        allowed = self._columns != without
        cheapest = float(costs[allowed].min(initial=np.inf))
        if np.isinf(cheapest) or (self._alone & allowed & (costs <= max(cheapest, enough))).any():
            return cheapest
        if (self._known @ costs <= enough).any():
            return enough
        self._highs.changeColsCost(self._size, self._columns, costs)
        self._highs.changeColsBounds(
            self._size, self._columns, np.zeros(self._size), np.where(allowed, np.inf, 0)
        )
        self._highs.run()
        if not is_solved(self._highs):
            return np.inf if without >= 0 and self._highs.getModelStatus().name == "kInfeasible" else cheapest
        mix = np.array(self._highs.getSolution().col_value)
        if without < 0:
            self._known = np.vstack([self._known, mix])
        return float(costs @ mix)
