"""What each action pays one type of a Bayesian game, against given strategies.

A *draw* picks a seat for the type and tries all its actions against the same few *scenarios*: types and
actions of the others. Only whole draws count as independent. So the rows of a vectorized call may share their
noise, and the scenarios may be spread evenly on purpose, which makes their mean far steadier.
"""

from functools import cache, cached_property

import numpy as np

from eqlearn.certificates.scale import PayoffScale
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats, Integers, offsets
from eqlearn.games.bayesian import BayesianGame
from eqlearn.games.roles import Seating
from eqlearn.queries.source import PayoffSource

_ENTRIES_AT_ONCE = 2**17
_MOST_EVEN_DIMENSIONS = 4
_PILOT = 256


class TypeSurveyor:
    """Arrays of a role are [type, action], and payoffs are in shares of `scale`.

    Attributes
    ----------
    deviations
        A row for each role, type and action, which `told` tells apart by type. A group for each role.
    chances
        The prior of each role.
    """

    def __init__(self, game: BayesianGame, source: PayoffSource, seating: Seating) -> None:
        self.game, self.source, self.seating = game, source, seating
        self.chances = [game.prior.marginals[player] for player in seating.firsts]
        self.shapes = [(game.types[player], game.shape[player]) for player in seating.firsts]
        self.deviations = Deviations.by_type(game.shape, game.types, seating.firsts)
        seen = None if np.isfinite(game.ranges).all() else self.pilot
        self.scale = PayoffScale.of(game, seen).allowing_for(source.prizes)
        self.units = self.scale.units[seating.firsts]
        # Each player's moves, a type with an action, fill the start of a row.
        self._move_counts = np.multiply(game.types, game.shape)
        self._is_move = np.arange(self._move_counts.max()) < self._move_counts[:, None]
        self._type_chances = np.zeros(self._is_move.shape)
        self._type_chances[self._is_move] = np.concatenate(
            list(map(np.repeat, game.prior.marginals, game.shape))
        )

    @cached_property
    def pilot(self) -> Floats:
        """A few payoffs [row, player] of uniform play."""
        game, source = self.game, self.source
        if not (count := min(_PILOT, source.remaining // 4)):
            return np.zeros((0, game.players))
        actions = source.rng.integers(game.shape, size=(count, game.players))
        return source.ask(game.prior.sample(count, source.rng) * game.shape + actions)

    def tables(self, by_row: Floats) -> list[Floats]:
        """Views of `by_row`, one for each role."""
        ends = offsets([types * actions for types, actions in self.shapes])
        return [
            part.reshape(shape) for part, shape in zip(np.split(by_row, ends[1:-1]), self.shapes, strict=True)
        ]

    def sample(self, mixes: list[Floats], role: int, types: Integers, efforts: Integers) -> Floats:
        """Return the mean payoffs [draw, action] of a draw for each of `types`, against each role's `mixes`.

        `efforts[type, action]` is the number of scenarios, at least 1. Every type has the same total.
        """
        step = max(_ENTRIES_AT_ONCE // (int(efforts[0].sum()) * self.game.players), 1)
        step = max(step, 2 * self.source.dispatcher.in_flight)
        parts = (types[first : first + step] for first in range(0, len(types), step))
        return np.concatenate([self._sample(mixes, role, part, efforts[part]) for part in parts])

    def _sample(self, mixes: list[Floats], role: int, types: Integers, efforts: Integers) -> Floats:
        (draws, actions), player, depth = efforts.shape, int(self.seating.firsts[role]), int(efforts.max())
        seats, every = self.seating.draw_seats(np.full(draws, role), self.source.rng), np.arange(draws)
        moves = self._scenarios(self.seating.by_player(mixes), player, types, depth)
        moves[every, :, player] = moves[every, :, seats]

        counts = efforts.ravel()
        starts = np.cumsum(counts) - counts
        shifts = np.repeat(every * depth, actions) - starts
        scenarios = np.arange(counts.sum()) + np.repeat(shifts, counts)
        calls = moves.reshape(draws * depth, -1).take(scenarios, axis=0).reshape(draws, -1, self.game.players)
        calls[every, :, seats] = np.repeat(types[:, None] * actions + np.arange(actions), counts).reshape(
            draws, -1
        )
        payoffs = self._ask(calls, scenarios)[every, :, seats]
        means = np.add.reduceat(payoffs.ravel() - self.scale.lows[player], starts) / counts
        return self.scale.clip(means.reshape(draws, actions) / self.units[role])

    def _ask(self, calls: Integers, scenarios: Integers) -> Floats:
        source, players = self.source, self.game.players
        if source.game.batch_size:
            return source.ask(calls.reshape(-1, players)).reshape(calls.shape)
        if source.game.vectorized:
            return source.ask_in_common(calls, np.arange(len(calls)))
        return source.ask_in_common(calls.reshape(-1, 1, players), scenarios).reshape(calls.shape)

    def _scenarios(self, strategies: list[Floats], player: int, types: Integers, depth: int) -> Integers:
        """Draw the others' moves [draw, scenario, player]. Each scenario has their true distribution."""
        game, joint = self.game, self.game.prior.joint
        others = [other for other in range(game.players) if other != player]
        points = _even_points(len(types), depth, len(others) + (joint is not None), self.source.rng)
        moves = np.zeros((len(types), depth, game.players), np.int64)
        if joint is None:
            chances = self._type_chances.copy()
            chances[self._is_move] *= np.concatenate(strategies, axis=None)
            drawn = _quantiles(chances[others], np.arange(len(others))[:, None, None], points)
            moves[..., others] = np.minimum(np.moveaxis(drawn, 0, -1), self._move_counts[others] - 1)
        elif others:
            given = np.moveaxis(joint, player, 0)
            cells = _quantiles(given.reshape(len(given), -1), types[:, None], points[0])
            theirs = np.unravel_index(cells, given.shape[1:])
            for other, kinds, uniforms in zip(others, theirs, points[1:], strict=True):
                moves[..., other] = kinds * game.shape[other] + _quantiles(strategies[other], kinds, uniforms)
        return moves


def spread_effort(weights: Floats, width: int) -> Integers:
    """Share out `width` rows among the actions of each type: one each, and the rest by `weights`.

    Equal weights at the top get equal numbers, so that those actions meet the very same scenarios.
    """
    actions = weights.shape[1]
    efforts = 1 + ((width - actions) * weights / weights.sum(axis=1, keepdims=True)).astype(np.int64)
    ranks = weights.argsort(axis=1).argsort(axis=1)
    return efforts + (ranks < width - efforts.sum(axis=1, keepdims=True))  # type: ignore[no-any-return]


def relevance(payoffs: Floats, mixes: Floats, margin: float | Floats) -> Floats:
    """Weights for `spread_effort`: 1 if an action is played much, or lies within `margin` of the best."""
    shortfalls = payoffs.max(axis=1, keepdims=True) - payoffs
    weights: Floats = np.maximum(margin / np.maximum(shortfalls, 1e-300), 10 * mixes)
    return weights.clip(max=1)


def _quantiles(weights: Floats, rows: Integers, uniforms: Floats) -> Integers:
    """The entries of `weights[rows]` at which their running sums pass these shares of their totals."""
    sums = np.cumsum(weights, axis=1)
    levels = sums / np.where(sums[:, -1:] > 0, sums[:, -1:], 1) + np.arange(len(sums))[:, None]
    places: Integers = levels.ravel().searchsorted(rows + uniforms, "right") - rows * weights.shape[1]
    return places.clip(max=weights.shape[1] - 1)


def _even_points(draws: int, depth: int, dimensions: int, rng: np.random.Generator) -> Floats:
    """[dimension, draw, point]: each point is uniform, and those of a draw keep apart from each other."""
    if dimensions > _MOST_EVEN_DIMENSIONS:
        return rng.random((dimensions, draws, depth))
    points = rng.random((dimensions, draws, 1)) + _strides(dimensions)[:, None, None] * np.arange(depth)
    return points - np.floor(points)


@cache
def _strides(dimensions: int) -> Floats:
    """Those of a Kronecker sequence: powers of the root of x^(d + 1) = x + 1, the golden ratio if d = 1."""
    root = 2.0
    for _ in range(64):
        root = (1 + root) ** (1 / (dimensions + 1))
    return root ** -np.arange(1.0, dimensions + 1)
