"""Gaps of a stochastic bandit, from its means."""

from typing import Any

import numpy as np

from eqlearn.analysis.gaps import Gap, find_cce_gap, find_nash_gap
from eqlearn.core.arrays import frozen
from eqlearn.distributions import as_distribution, as_strategies
from eqlearn.games.bandit import StochasticBandit


@find_cce_gap.register
def _bandit_cce_gap(game: StochasticBandit, distribution: Any) -> Gap:
    return _bandit_nash_gap(game, as_distribution(distribution, game.shape).marginals())


@find_nash_gap.register
def _bandit_nash_gap(game: StochasticBandit, strategies: Any) -> Gap:
    best = np.array(as_strategies(strategies, game.shape)) @ game.gaps
    return Gap(frozen(best), by_action=frozen(best - game.gaps))
