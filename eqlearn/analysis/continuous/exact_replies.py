"""Best replies where a form or an expression gives the payoffs, and what doubt is left of them."""

import math
from typing import NamedTuple

import numpy as np

from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.analysis.continuous.expressions import expression_values
from eqlearn.analysis.continuous.movers import random_position
from eqlearn.analysis.continuous.quadratic_replies import quadratic_reply
from eqlearn.core.arrays import Floats
from eqlearn.core.errors import InputError
from eqlearn.games.convex import ConvexGame
from eqlearn.point_clouds import PointCloud

_OF_THE_PAYOFF, _OF_THE_CHANGE = 1e-8, 1e-11
"""A doubt is negligible within the first share of a gain or a payoff, or the second if both are 0."""
_OF_A_CLEAR_GAIN = 1e-3
_JOINT_MOVES = 4


class SolvedReply(NamedTuple):
    """`doubt` is the most by which another point could gain more. It is negligible if `exact`."""

    point: Floats
    gain: float
    doubt: float
    exact: bool

    @property
    def stated_gain(self) -> float:
        """An exact gain is rounded up, so that it can serve as a bound."""
        return self.gain + self.doubt if self.exact else self.gain


class GainScale(NamedTuple):
    """What a player's gain is large or small beside. Neither follows the bounds, nor the width of wide sets.

    Attributes
    ----------
    change
        How much moves as large as the play change its payoff, but no more than the payoff or else 1.
    payoff
        The size of its payoff, but no more than `change`, nor than the change if all go as near 0 as they
        can. So an added constant does not count.
    """

    change: float
    payoff: float


def solved_reply(game: ConvexGame, player: int, cloud: PointCloud, scale: GainScale) -> SolvedReply:
    """Find a best reply, as precisely as can be verified."""
    region, aim = game.sets[player], _OF_THE_PAYOFF * scale.payoff
    if not region.dimension:
        return SolvedReply(region.center, 0.0, 0.0, True)
    if game.form:
        point, gain, doubt = quadratic_reply(game.form, player, cloud, aim)
    else:
        from eqlearn.analysis.continuous.expression_replies import ExpressionReply

        point, gain, doubt = ExpressionReply(game, player, cloud).find(aim)
    if len(cloud.weights) == 1 and gain < 0:
        stay = region.moved(cloud.points[player][0], np.zeros(region.dimension))
        point, gain, doubt = stay, 0.0, max(gain + doubt, 0)
    return SolvedReply(point, gain, doubt, _is_negligible(doubt, abs(gain), scale))


def _is_negligible(doubt: float, gain: float, scale: GainScale) -> bool:
    if 10 * max(gain, scale.payoff) <= doubt:
        return doubt <= _OF_THE_CHANGE * min(scale.change, 1)
    if gain > _OF_THE_PAYOFF * scale.payoff and doubt > _OF_A_CLEAR_GAIN * gain:
        return False
    return doubt <= _OF_THE_PAYOFF * max(gain, scale.payoff)


def gain_scales(game: ConvexGame, cloud: PointCloud) -> list[GainScale]:
    """Measure each player's scale at the cloud's mean. Sizes below 1 may be 0 but for an error."""
    points, rng = cloud.means(), np.random.default_rng(0)
    size, profiles = max(*(math.hypot(*point) for point in points), 1), [np.concatenate(points)]
    profiles.append(np.concatenate([region.nearest_to_zero for region in game.sets]))
    for _ in range(_JOINT_MOVES):
        ends = [region.points_at(random_position(region, rng)) for region in game.sets]
        moves = [end - point for end, point in zip(ends, points, strict=True)]
        shortened = [move / max(np.linalg.norm(move) / size, 1) for move in moves]
        profiles.append(profiles[0] + np.concatenate(shortened))
    payoffs = known_payoffs(game, np.array(profiles))
    sizes, (to_zero, *others) = np.abs(payoffs[0]), np.abs(payoffs[1:] - payoffs[0])
    changes = np.minimum(np.median(others, axis=0), np.maximum(sizes, 1))
    return list(map(GainScale, changes.tolist(), np.min([sizes, changes, to_zero], axis=0).tolist()))


def known_payoffs(game: ConvexGame, profiles: Floats) -> Floats:
    """Return the payoffs [row, player] by the game's form or expression."""
    return game.form(profiles) if game.form else expression_values(game, profiles)


def require_agreement(payoffs: ExactPayoffs, profiles: Floats) -> None:
    """Refuse an expression that a function without noise contradicts, as far as the budget allows a look."""
    game = payoffs.game
    if not game.presumed_noise_free:
        return
    if not len(profiles := profiles[: payoffs.job.budget.remaining // 2]):
        return
    claimed, paid = expression_values(game, profiles), payoffs.ask(profiles)
    tolerances = 1e-6 * np.minimum(game.loss_units, np.abs(paid).max(axis=0))
    tolerances += 1e-12 * np.where(np.isfinite(game.loss_units), game.loss_units, 1)
    if (wrong := ~(np.abs(paid - claimed) <= tolerances)).any():
        row, player = np.argwhere(wrong)[0]
        again = [row] * min(64, payoffs.job.budget.remaining)
        payoffs.repeat(profiles[again], paid[again])
        raise InputError(
            f"the expression pays player {player} {claimed[row, player]:g} where the function pays "
            f"{paid[row, player]:g}, {game.where(profiles[row])}"
        )
