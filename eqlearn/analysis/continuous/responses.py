"""Best responses on convex sets."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from eqlearn.core.arrays import Floats, brief, frozen, offsets
from eqlearn.core.checks import whole_number
from eqlearn.core.errors import InputError, kind_of
from eqlearn.games.convex import ConvexGame
from eqlearn.games.quadratic import Quadratic
from eqlearn.games.replayable_rng import draw_states
from eqlearn.plays import StrategiesLike
from eqlearn.point_clouds import PointCloud, as_cloud
from eqlearn.queries.opening import plain_source
from eqlearn.queries.source import PayoffSource
from eqlearn.sets.search import search

MAX_EXPRESSIONS = 2000
"""A user's expression is built once for each point of a cloud, so larger clouds are searched instead."""
SEARCHED_POINTS = 2000
SEARCHED_POINTS_COMPILED = 2**15

_SAME_NOISE = draw_states(np.random.default_rng(0), 8)


@dataclass(frozen=True, eq=False)
class BestResponse:
    """A player's best fixed point, and what it gains by it, in the game's units.

    Attributes
    ----------
    exact
        False if the point was found by numerical search. The gain is then an estimate: the search may stop
        short, and noisy payoffs and large clouds are sampled.
    """

    point: Floats
    gain: float
    exact: bool

    def __repr__(self) -> str:
        return f"BestResponse(point={brief(self.point)}, gain={self.gain:.6g}, exact={self.exact})"


def best_response(game: ConvexGame, player: int, play: PointCloud | StrategiesLike) -> BestResponse:
    """The best reply in a ConvexGame or SaddleGame to `play`: a point for each player, or a PointCloud."""
    if not isinstance(game, ConvexGame):
        raise InputError(f"best_response needs a ConvexGame or a SaddleGame, not {kind_of(game)}")
    return respond(game, whole_number(player, "player", 0, game.players - 1), as_cloud(play, game.sets))


def payoffs_at(game: ConvexGame, profiles: Floats, source: PayoffSource | None = None) -> Floats:
    """One call, with the same noise every time."""
    if game.form is not None:
        return game.form(profiles)
    return (source or plain_source(game)).ask_from_states(profiles[None], _SAME_NOISE[:1])[0]  # type: ignore[no-any-return]


def respond(
    game: ConvexGame, player: int, cloud: PointCloud, source: PayoffSource | None = None
) -> BestResponse:
    exact = game.form is not None or (game.expression is not None and len(cloud.weights) <= MAX_EXPRESSIONS)
    if not game.sets[player].dimension:
        return BestResponse(game.sets[player].center, 0.0, exact)
    if game.form is not None:
        point, gain = _solve_quadratic(game.form, player, cloud)
    else:
        point, gain = (_solve_expression if exact else _search)(
            game, player, cloud, source or plain_source(game)
        )
    if len(cloud.weights) == 1 and gain < 0:
        point, gain = cloud.points[player][0], 0.0
    return BestResponse(frozen(point), gain, exact)


@contextmanager
def _quietly() -> Iterator[None]:
    """CVXPY advises against the many terms that a mean over points has, but a user cannot act on that."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*too many subexpressions")
        yield


def _solve_quadratic(form: Quadratic, player: int, cloud: PointCloud) -> tuple[Floats, float]:
    import cvxpy as cp

    from eqlearn.analysis.continuous.set_programs import minimiser, position_in

    region, mean = form.sets[player], np.concatenate(cloud.means())
    curvature, slope = -form.block(player, player, player), form.own_slopes(player, mean)
    scale = max(np.abs(curvature).max(), np.abs(slope).max()) or 1.0
    position, inside = position_in(region)
    objective = cp.quad_form(position, curvature / (2 * scale), assume_PSD=True) - slope / scale @ position
    point = mean[form.columns[player]] = region.point_at(minimiser(position, objective, inside))
    earned = cloud.weights @ form.own_payoffs(player, cloud.profiles)
    return point, float(form.own_payoffs(player, mean) - earned)


@_quietly()
def _solve_expression(
    game: ConvexGame, player: int, cloud: PointCloud, source: PayoffSource
) -> tuple[Floats, float]:
    import cvxpy as cp

    from eqlearn.analysis.continuous.set_programs import minimiser, position_in

    region, profiles = game.sets[player], list(zip(*cloud.points, strict=True))
    position, inside = position_in(region)

    def mean_payoff(own_points: Any) -> Any:
        terms = [payoff_expression(game, player, *pair) for pair in zip(own_points, profiles, strict=True)]
        return cloud.weights @ cp.hstack(terms)

    deviating = mean_payoff([region.center + region.basis @ position] * len(profiles))
    found = minimiser(position, -deviating / game.loss_units[player] + 0 * cp.sum(position), inside)
    point = region.point_at(found)
    position.value = region.position_of(point)
    earned = float(mean_payoff(map(cp.Constant, cloud.points[player])).value)
    _check_agreement(game, player, cloud, earned, source)
    return point, float(deviating.value) - earned


def payoff_expression(game: ConvexGame, player: int, own: Any, points: Any) -> Any:
    """The user's expression for a player's payoff, with the CVXPY expression `own` in place of its point."""
    import cvxpy as cp

    try:
        built = game.payoff_expression(player, [*points[:player], own, *points[player + 1 :]])
        payoff = cp.reshape(built, (), order="C")
    except Exception as error:
        raise InputError(f"the expression failed for player {player}: {error!r}") from error
    if not payoff.is_concave():
        raise InputError(
            f"by CVXPY's rules, the expression for player {player} is not concave in its own point"
        )
    return payoff


def _check_agreement(
    game: ConvexGame, player: int, cloud: PointCloud, claimed: float, source: PayoffSource
) -> None:
    if not _is_noisy(source, cloud):
        played = cloud.weights @ payoffs_at(game, cloud.profiles, source)[:, player]
        if not abs(played - claimed) <= 1e-6 * game.loss_units[player]:
            raise InputError(
                f"the expression pays player {player} {claimed:g} where the function pays {played:g}"
            )


def _is_noisy(source: PayoffSource, cloud: PointCloud) -> bool:
    """Whether other random numbers give other payoffs."""
    answers = source.ask_from_states(np.tile(cloud.profiles[:8], (len(_SAME_NOISE), 1, 1)), _SAME_NOISE)
    return bool((answers != answers[0]).any())


def _search(game: ConvexGame, player: int, cloud: PointCloud, source: PayoffSource) -> tuple[Floats, float]:
    profiles, weights = cloud.profiles.copy(), cloud.weights
    limit = SEARCHED_POINTS_COMPILED if game.oracle.jitted or game.oracle.vectorized else SEARCHED_POINTS
    if len(weights) > limit or _is_noisy(source, cloud):
        rows = np.searchsorted(np.cumsum(weights), (np.arange(limit) + 0.5) / limit)
        profiles, weights = profiles[rows], np.full(limit, 1 / limit)

    def payoffs() -> Floats:
        return payoffs_at(game, profiles, source)[:, player]

    earned, unit, (first, end) = payoffs(), game.loss_units[player], offsets(game.sizes)[player : player + 2]

    def loss(point: Floats) -> float:
        profiles[:, first:end] = point
        return float((weights * (earned - payoffs())).sum() / unit)

    point = game.sets[player].point_at(search(game.sets[player], loss))
    return point, float(-loss(point) * unit)
