"""How self-play samples each kind of simulator."""

from collections.abc import Callable

import numpy as np

from eqlearn.certificates.designs.roles import draw_mixed, move_seats, seat_weights
from eqlearn.certificates.evidence import Evidence
from eqlearn.certificates.scale import PayoffScale
from eqlearn.certificates.type_surveys import TypeSurveyor, relevance, spread_effort
from eqlearn.certificates.typed import TypedGains
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats, Integers, row_slices
from eqlearn.games.roles import Seating
from eqlearn.queries.source import PayoffSource

_ROWS_PER_ACTION = 4
_MARGIN = 1.5
"""Actions within so many targets of the best get the most rows."""
_LEAST_ROUND = 16


class TypeSparring:
    """A round is one draw for each type of each role. Most of its rows go to actions near the best."""

    smoothing = 0.0

    def __init__(self, surveyor: TypeSurveyor, target: float) -> None:
        self._surveyor, self.source, self.deviations = surveyor, surveyor.source, surveyor.deviations.summed()
        self.weights = np.concatenate(
            [chances * unit for chances, unit in zip(surveyor.chances, surveyor.units, strict=True)]
        )
        self._margins = _MARGIN * target / surveyor.units
        self._widths = [int(_ROWS_PER_ACTION * actions) for _, actions in surveyor.shapes]
        self.round_cost = int(np.dot(self._widths, [types for types, _ in surveyor.shapes]))

    def replies(self, mixes: Floats, guesses: Floats) -> Floats:
        surveyor, replies = self._surveyor, []
        tables = surveyor.tables(mixes)
        for role, (mix, guess) in enumerate(zip(tables, surveyor.tables(guesses), strict=True)):
            efforts = spread_effort(relevance(guess, mix, self._margins[role]), self._widths[role])
            replies.append(surveyor.sample(tables, role, np.arange(len(mix)), efforts))
        return np.concatenate(replies, axis=None)

    def strategies(self, mixes: Floats) -> list[Floats]:
        return self._surveyor.seating.by_player(self._surveyor.tables(mixes))

    def evidence(self, mixes: Floats, guesses: Floats) -> TypedGains:
        surveyor = self._surveyor
        return TypedGains(surveyor, self.deviations, surveyor.tables(mixes), surveyor.tables(guesses))


class SeatSparring:
    """A round has a query for each row, in which a seat is moved to it, and as many in which nobody is."""

    smoothing = 0.3

    def __init__(
        self,
        source: PayoffSource,
        seating: Seating,
        deviations: Deviations,
        scale: PayoffScale,
        evidence: Callable[[Floats], Evidence],
    ) -> None:
        self.source, self.deviations, self._seating, self._scale, self._evidence = (
            source,
            deviations,
            seating,
            scale,
            evidence,
        )
        self.weights, rows = scale.units[seating.firsts], deviations.count
        self._moves = np.minimum(np.arange(2 * rows), rows)
        self._rates = np.bincount(self._moves) / len(self._moves)

    @property
    def round_cost(self) -> int:
        """Rounds grow with the search, so as to fill the simulator's calls and spare Python's time."""
        source, least = self.source, len(self._moves)
        filling = min(source.game.batch_size or 0, source.used // 100)
        return least * -(
            -max(_LEAST_ROUND, 2 * source.dispatcher.chosen_in_flight, filling, source.used // 4000) // least
        )

    def replies(self, mixes: Floats, guesses: Floats) -> Floats:
        moves = np.resize(self._moves, self.round_cost)
        parts = (moves[some] for some in row_slices(len(moves), self.source.game.players))
        return guesses + sum(self._surprises(mixes, guesses, part) for part in parts) / len(moves)

    def _surprises(self, mixes: Floats, guesses: Floats, moves: Integers) -> Floats:
        seating, rng = self._seating, self.source.rng
        profiles = draw_mixed(seating, mixes, len(moves), rng)
        move_seats(seating, profiles, moves, rng)
        shares, rows = self._scale.shares(self.source.ask(profiles)), seating.rows(profiles)
        weights, _ = seat_weights(seating, mixes, self._rates, rows)
        surprises = (weights * (shares - guesses[rows])).ravel()
        return np.asarray(np.bincount(rows.ravel(), surprises, len(mixes)), np.float64)

    def strategies(self, mixes: Floats) -> list[Floats]:
        return self._seating.strategies(mixes)

    def evidence(self, mixes: Floats, guesses: Floats) -> Evidence:
        return self._evidence(mixes)
