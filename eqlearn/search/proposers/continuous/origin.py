"""How large play is that lies near 0 in wide sets. It may be small only by the error of the search."""

import numpy as np

from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.analysis.continuous.movers import Movers
from eqlearn.core.arrays import Floats, offsets
from eqlearn.games.base import ROUNDING
from eqlearn.point_clouds import PointCloud
from eqlearn.search.proposers.continuous.trials import mean_payoffs_after

_TO_THE_PLAY = 0.25 ** np.arange(8)
_TO_THE_EDGE = 0.25 ** np.arange(22)
_STANDARD_ERRORS, _LEAST_DRAWS = 5, 16
_NOTICEABLE = 1e-7
_PAST_THE_BEND = 4
_STIR, _NOISY_STIR = 1 / 16, 1 / 2
"""Of the larger players' play. Under noise, a finer scale would put an entrant's target out of reach."""
_TELLING_PLAY, _NOISY_TELLING_PLAY = (1 / 256, np.inf), (1 / 8, 2)
"""Of the replies. Any other play may be only the error of the search."""
_CROWDING = 64
"""How many times smaller than a lone player's best point the play of many is taken to be at most."""


def least_size(payoffs: ExactPayoffs, movers: Movers, queries: int) -> float | None:
    """Return the least size that the play counts as having, or None if the payoffs near 0 show no scale."""
    origin = movers.position_of(np.zeros(sum(payoffs.game.sizes)))
    if _gains_towards_play(payoffs, movers, origin, queries):
        return 0.0
    bends = np.concatenate(_bends(payoffs, movers, origin, queries))
    return float(np.maximum(bends / _CROWDING, -bends).max(initial=0)) or None


def small_sizes(payoffs: ExactPayoffs, small: Movers, queries: int) -> Floats:
    """Return how large the replies of the `small` players get as the others stir, or 0 if they show no scale.

    Their own play would not do: where it should be 0, it shrinks with the error of the search. Replies on
    both sides of 0 show no scale, unless the play is clearly not 0.
    """
    game, profile = payoffs.game, small.cloud.profiles[0]
    others = Movers(
        game, [player for player in range(game.players) if player not in small.players], small.cloud
    )
    lengths = [
        min(np.linalg.norm(profile[columns]) / np.abs(region.basis).max(), 1) / np.sqrt(region.dimension)
        for region, columns in zip(others.sets, others.columns, strict=True)
    ]
    origin, bends = small.position_of(0 * profile), []
    is_exact = ExactPayoffs.of(payoffs.job)
    length, (least, most) = (_STIR, _TELLING_PLAY) if is_exact else (_NOISY_STIR, _NOISY_TELLING_PLAY)
    for stir in length, -length:
        stirred = others.standing(others.nearest(others.mean_position() + stir * others.by_axis(lengths)))
        movers = Movers(game, small.players, PointCloud(stirred, [1], game.sizes))
        bends.append(_bends(payoffs, movers, origin, queries // 2))
    sizes = np.zeros(len(small.players))
    for mover, (up, down) in enumerate(zip(*bends, strict=True)):
        size = np.max([up, down], initial=0) or -np.min([up, down], initial=0)
        play = np.linalg.norm(profile[small.columns[mover]])
        straddles = len(up) == 2 and (up * down < 0).all()
        if not straddles or least * size < play < most * size:
            sizes[mover] = size
    return sizes


def _bends(payoffs: ExactPayoffs, movers: Movers, origin: Floats, queries: int) -> list[Floats]:
    """Return for each mover the `_bend_on_a_ray` from `origin` through its play, and on the opposite one."""
    trials, lengths, toward = [], [], movers.mean_position() - origin
    for region, part in movers.each():
        ray = next(ray for ray in (toward[part], -origin[part], np.ones(region.dimension)) if ray.any())
        ends = [way * region.room(origin[part], way) for way in (ray, -ray)]
        moves = np.reshape([np.outer(_TO_THE_EDGE, end) for end in ends if end.any()], (-1, region.dimension))
        trials.append(origin[part] + moves)
        lengths.append(np.linalg.norm(moves @ region.basis.T, axis=1))
    changes, errors = _own_changes(payoffs, movers, origin, trials, queries)
    rays = (values.reshape(-1, len(_TO_THE_EDGE)) for values in (changes, errors, np.concatenate(lengths)))
    bends = np.array(list(map(_bend_on_a_ray, *rays)))
    return np.split(bends, offsets([len(tried) // len(_TO_THE_EDGE) for tried in trials])[1:-1])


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


def _bend_on_a_ray(changes: Floats, errors: Floats, lengths: Floats) -> float:
    """Return how far from 0 a payoff rises, or minus a few times as far as it falls along a line, or else 0.

    Rounding cannot pass for three changes in a row that are in proportion to their moves.
    """
    rates = np.where(np.abs(changes) > errors, changes / _TO_THE_EDGE, np.nan)
    steady = np.abs(np.diff(rates)) < 0.2 * np.abs(rates[1:])
    if not len(straight := np.flatnonzero(steady[1:] & steady[:-1])):
        return 0.0
    rate = rates[straight[-1] + 1]
    bend = float(lengths[np.argmax(rates >= rate - abs(rate))])
    return bend if rate > 0 else -bend * _PAST_THE_BEND
