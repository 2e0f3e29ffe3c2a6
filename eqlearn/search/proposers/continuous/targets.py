"""The default target of a continuous game, which follows the payoffs at stake near some play."""

from contextlib import suppress

import numpy as np

from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.analysis.continuous.movers import Movers
from eqlearn.analysis.continuous.sampler import PairedSampler
from eqlearn.core.arrays import Floats
from eqlearn.point_clouds import PointCloud
from eqlearn.queries.source import BudgetSpentError

QUADRATIC_SHARE, NOISE_FREE_SHARE, SAMPLED_SHARE = 1e-6, 1e-4, 1e-2

_SHORT_MOVE = 0.25


class Targets:
    """The `given` targets, or else `share` of the stakes: one for each player, or one if `summed`."""

    def __init__(self, payoffs: ExactPayoffs, given: Floats | None, summed: bool, share: float) -> None:
        self._payoffs, self.given, self.summed, self._share = payoffs, given, summed, share
        players = payoffs.game.players
        self.latest = np.zeros(1 if summed else players) if given is None else given

    def near(self, profile: Floats, queries: int = 0) -> Floats:
        """Measure the stakes at `profile`, with about so many `queries` if there is noise."""
        if self.given is None:
            with suppress(BudgetSpentError):
                stakes = self._share * _stakes(self._payoffs, profile, queries)
                self.latest = np.array([len(stakes) * stakes.min()]) if self.summed else stakes
        return self.latest


def _stakes(payoffs: ExactPayoffs, profile: Floats, queries: int) -> Floats:
    """Each payoff's size, kept between how much short and long moves of one player change it."""
    game = payoffs.game
    movers = Movers(game, range(game.players), PointCloud([profile], [1], game.sizes))
    position, trials = movers.mean_position(), []
    for region, part in movers.each():
        directions = payoffs.rng.normal(size=(min(region.dimension, 2), region.dimension))
        ends = np.array([ray * region.room(0 * ray, ray) for ray in np.vstack([directions, -directions])])
        trials.append(np.vstack([position[part] + _SHORT_MOVE * (ends - position[part]), ends]))
    standing = movers.standing(position)
    profiles = (
        np.concatenate([standing[None], movers.trying(standing, trials)[0]]) if trials else standing[None]
    )
    short = np.concatenate([[True], *(np.arange(len(tried)) < len(tried) / 2 for tried in trials)])
    if ExactPayoffs.of(payoffs.job):
        means, errors = payoffs.ask(profiles[:, 0]), np.zeros(game.players)
    else:
        count = max(queries // len(profiles), 1)
        sampler = PairedSampler(payoffs.job.source, movers.cloud)
        answers = sampler.sample(lambda rows: profiles[:, rows], len(profiles), count, 8).mean(axis=1)
        means, errors = (
            answers.mean(axis=0),
            (answers - answers[:, :1]).std(axis=0).max(axis=0) / np.sqrt(len(answers)),
        )
    spreads = np.array([np.ptp(means[short], axis=0), np.ptp(means, axis=0)])
    stakes = np.clip(np.abs(means[0]), *np.maximum(spreads - 3 * errors, spreads / 4))
    fallback = stakes[stakes > 0].min() if stakes.any() else np.abs(means).max() or 1.0
    return np.where(stakes > 0, stakes, fallback)
