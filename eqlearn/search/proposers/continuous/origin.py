"""How large play is that lies near 0 in wide sets. It may be small only by the error of the search."""

import numpy as np

from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.analysis.continuous.movers import Movers
from eqlearn.core.arrays import Floats
from eqlearn.games.base import ROUNDING
from eqlearn.search.proposers.continuous.trials import mean_payoffs_after

_TO_THE_PLAY = 0.25 ** np.arange(8)
_TO_THE_EDGE = 0.25 ** np.arange(22)
_STANDARD_ERRORS, _LEAST_DRAWS = 5, 16
_NOTICEABLE = 1e-7
_PAST_THE_BEND = 4
_CROWDING = 64
"""How many times smaller than a lone player's best point the play of many is taken to be at most."""


def least_size(payoffs: ExactPayoffs, movers: Movers, queries: int) -> float | None:
    """Return the least size that the play counts as having, or None if the payoffs near 0 show no scale."""
    game = payoffs.game
    origin = movers.position_of(np.zeros(sum(game.sizes)))
    if _gains_towards_play(payoffs, movers, origin, queries):
        return 0.0
    trials, toward = [], movers.mean_position() - origin
    for region, part in movers.each():
        ray = next(ray for ray in (toward[part], -origin[part], np.ones(region.dimension)) if ray.any())
        ends = [way * region.room(origin[part], way) for way in (ray, -ray)]
        trials.append(origin[part] + np.vstack([np.outer(_TO_THE_EDGE, end) for end in ends]))
    changes, errors = _own_changes(payoffs, movers, origin, trials, queries)
    moves = [
        (tried - origin[part]) @ region.basis.T
        for (region, part), tried in zip(movers.each(), trials, strict=True)
    ]
    lengths = np.concatenate([np.linalg.norm(some, axis=1) for some in moves])
    rays = (values.reshape(-1, len(_TO_THE_EDGE)) for values in (changes, errors, lengths))
    return max(map(_size_on_a_ray, *rays)) or None


def _gains_towards_play(payoffs: ExactPayoffs, movers: Movers, origin: Floats, queries: int) -> bool:
    game, toward = payoffs.game, movers.mean_position() - origin
    trials = [origin[part] + np.outer(_TO_THE_PLAY, toward[part]) for part in movers.parts]
    doubts = ROUNDING / 100 * np.where(np.isfinite(game.ranges), game.ranges, 0)
    if game.presumed_noise_free:
        doubts += payoffs.roughness
    changes, errors = _own_changes(payoffs, movers, origin, trials, queries, _NOTICEABLE)
    return bool((changes > errors + doubts[movers.players].repeat(len(_TO_THE_PLAY))).any())


def _own_changes(
    payoffs: ExactPayoffs,
    movers: Movers,
    origin: Floats,
    trials: list[Floats],
    queries: int,
    share: float = ROUNDING / 100,
) -> tuple[Floats, Floats]:
    """Return what each trial gains its mover, and how much noise or a `share` of its payoff may explain."""
    owners = np.repeat(movers.players, list(map(len, trials)))
    means, errors = mean_payoffs_after(
        payoffs, movers, origin, trials, max(queries, _LEAST_DRAWS * len(owners))
    )
    moves = 1 + np.arange(len(owners)), owners
    return (means - means[0])[moves], (_STANDARD_ERRORS * errors + share * np.abs(means[0]))[moves]


def _size_on_a_ray(changes: Floats, errors: Floats, lengths: Floats) -> float:
    """Return where a payoff that leaves 0 along a line bends, or 0 if it does not leave along a line.

    Rounding cannot pass for three changes in a row that are in proportion to their moves.
    """
    rates = np.where(np.abs(changes) > errors, changes / _TO_THE_EDGE, np.nan)
    steady = np.abs(np.diff(rates)) < 0.2 * np.abs(rates[1:])
    if not len(straight := np.flatnonzero(steady[1:] & steady[:-1])):
        return 0.0
    rate = rates[straight[-1] + 1]
    bend = float(lengths[np.argmax(rates >= rate - abs(rate))])
    return bend / _CROWDING if rate > 0 else bend * _PAST_THE_BEND
