"""A zero-sum game whose gap can be worked out or searched for: learn, and look from time to time."""

import copy
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from eqlearn.analysis.gaps import nash_gap
from eqlearn.analysis.kinds.polymatrix import first_payoff
from eqlearn.analysis.zero_sum import DualityGap, solve_zero_sum
from eqlearn.approximate.zero_sum.dynamics import (
    Dynamics,
    Extragradient,
    MatrixRegretMatching,
    NetworkRegretMatching,
    match_positions,
)
from eqlearn.approximate.zero_sum.result import ApproximateNash, Look, NashHistory
from eqlearn.arrays import Floats, frozen
from eqlearn.engine.match import Match
from eqlearn.errors import SolverError
from eqlearn.games.base import Game
from eqlearn.games.finite import FiniteGame
from eqlearn.games.polymatrix import PolymatrixGame
from eqlearn.games.saddle import SaddleGame
from eqlearn.progress import Report

_MOST_ROUNDS = 100_000
"""With full information."""
_LEAST_STRIDE = 5
"""A look costs about as much as this many such rounds."""
_GROWTH = 1.25
_COSTLY_GROWTH = 2
"""A look at a saddle game takes convex programs or searches."""


class _BudgetSpentError(Exception):
    pass


class _Meter:
    """Counts queries. If the game is a black box, `game` is a copy that pays for every call."""

    def __init__(self, game: Any, budget: int, report: Report) -> None:
        self.game, self.budget, self.queries, self.note, self._report = game, budget, 0, "", report
        self.black_box = isinstance(game, SaddleGame) and game.form is None
        if self.black_box:
            self._original, self.game = game, copy.copy(game)
            self.game.query = self._query
            self.budget -= 1  # For the value.

    def charge(self, queries: int) -> None:
        if self.queries + queries > self.budget:
            raise _BudgetSpentError
        self.queries += queries

    def report(self, pending: int = 0) -> None:
        self._report(self.queries - pending, self.note)

    def _query(self, profiles: Floats, rng: np.random.Generator) -> Floats:
        self.charge(len(profiles))
        self.report()
        return self._original.query(profiles, rng)  # type: ignore[no-any-return]


_Stage = tuple[str, list[Floats], list[Floats] | None]
"""A method's name, its strategies and its iterates."""


class _Measured(NamedTuple):
    strategies: list[Floats]
    method: str
    gap: float
    exact: bool


def known_nash(
    game: Game,
    target: float,
    budget: int,
    play: dict[str, Any] | None,
    rng: np.random.Generator,
    report: Report,
) -> ApproximateNash:
    """`play` holds the learners and delays of bandit play, or is None for full information."""
    meter = _Meter(game, budget, report)
    growth = _COSTLY_GROWTH if isinstance(game, SaddleGame) else _GROWTH
    stages = _informed(meter, growth, rng) if play is None else _bandit(meter, growth, play, rng)
    looks: list[Look] = []
    best: _Measured | None = None
    with suppress(_BudgetSpentError):
        for method, strategies, iterates in stages:
            # The budget may end in the search for either gap, so each is recorded as it comes.
            looks.append(Look(meter.queries, strategies, iterates))
            average = _measured(meter.game, strategies, method)
            looks[-1] = looks[-1]._replace(gap=average.gap)
            best = average if best is None or average.gap < best.gap else best
            if iterates is not None:
                last = _measured(meter.game, iterates, method)
                looks[-1] = looks[-1]._replace(iterate_gap=last.gap)
                best = last if play is None and last.gap < best.gap else best
            meter.note = f"gap {best.gap:.3g}"
            if best.gap <= target:
                break
    if best is None:  # The budget did not cover one look at a black box.
        looks = looks or [Look(meter.queries + 1, [own.center for own in game.action_sets])]
        best = _Measured(looks[-1].strategies, "no search", np.nan, exact=False)
    strategies, method, gap, exact = best
    # A search for best replies may miss some, so the gains that it finds bound nothing.
    bound = gap if exact else float(game.ranges[0])
    return ApproximateNash(
        strategies=[frozen(own.copy()) for own in strategies],
        gap_bound=bound,
        certified=bound <= target,
        queries=meter.queries + meter.black_box,
        value=_value(game, strategies, rng),
        epsilon=target,
        confidence=1.0,
        gap_estimate=gap,
        method=method,
        history=NashHistory.of(looks),
        game=game,
    )


def _measured(game: Game, strategies: list[Floats], method: str) -> _Measured:
    gains = nash_gap(game, strategies)
    return _Measured(strategies, method, DualityGap(gains.per_player).value, gains.exact)


def _strides(last: int, growth: float, least: int = 1) -> Iterator[int]:
    """Growing numbers of rounds that add up to `last`."""
    done = 0
    while done < last:
        yield (stride := min(max(int(done * (growth - 1)), least if done else 1), last - done))
        done += stride


def _bandit(meter: _Meter, growth: float, play: dict[str, Any], rng: np.random.Generator) -> Iterator[_Stage]:
    match = Match(meter.game, max(meter.budget, 1), rng=rng, **play)
    for stride in _strides(meter.budget, growth):
        stop = match.played + stride
        meter.charge(stride)
        match.play_until(stop, lambda played, stop=stop: meter.report(stop - played))  # type: ignore[misc]
        yield "bandit play", *match_positions(match)


def _informed(meter: _Meter, growth: float, rng: np.random.Generator) -> Iterator[_Stage]:
    """After `patience` rounds a solver is the quicker way on. A small budget keeps to the dynamics."""
    game = meter.game
    dynamics: Dynamics
    if isinstance(game, FiniteGame):
        dynamics, patience = MatrixRegretMatching(game.payoffs[0]), 200
    elif isinstance(game, PolymatrixGame):
        dynamics, patience = NetworkRegretMatching(game), 10_000
    else:
        dynamics, patience = Extragradient(game, rng), 1000
    played = 0
    for stride in _strides(min(_MOST_ROUNDS, meter.budget), growth, _LEAST_STRIDE):
        meter.charge(0 if meter.black_box else stride)
        dynamics.advance(stride)
        meter.report()
        yield dynamics.name, *dynamics.positions()
        played += stride
        if played >= patience and meter.budget > _MOST_ROUNDS:
            with suppress(SolverError):
                yield f"{dynamics.name}, then solve_zero_sum", solve_zero_sum(game).strategies, None
                return
            patience = _MOST_ROUNDS + 1


def _value(game: Any, strategies: list[Floats], rng: np.random.Generator) -> float:
    if isinstance(game, FiniteGame):
        x, y = strategies
        usual = game.payoffs[0, x.argmax(), y.argmax()]
        return float(usual + x @ (game.payoffs[0] - usual) @ y)
    if isinstance(game, PolymatrixGame):
        return first_payoff(game, strategies)
    return float(game.query(np.concatenate(strategies)[None], rng)[0, 1])
