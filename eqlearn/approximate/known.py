"""A game whose gap can be worked out: play, and look from time to time."""

import numpy as np

from eqlearn.analysis.gaps import Gap, cce_gap
from eqlearn.approximate.play import mean_payoffs
from eqlearn.approximate.result import ApproximateCce
from eqlearn.arrays import Floats, frozen
from eqlearn.engine.match import Match
from eqlearn.progress import Report

_LEAST_ROUNDS = 100


def play_to_target(match: Match, targets: Floats, report: Report) -> ApproximateCce:
    game, stop = match.arena.game, _LEAST_ROUNDS
    while True:
        match.play_until(min(stop, match.horizon), report)
        distribution = match.distribution()
        gap = cce_gap(game, distribution)
        reached = bool((gap.per_player <= targets).all())
        if reached or match.played == match.horizon:
            break
        report(match.played, f"gap {gap.value:.3g}")
        # A look can cost as much as the table is large. Gaps fall no faster than 1 / rounds, so far from
        # the target many looks can be skipped.
        excess = (gap.per_player / np.where(targets > 0, targets, np.inf)).max()
        stop = int(match.played * np.clip(0.8 * excess, 1.2, 4)) + _LEAST_ROUNDS
    # A search for best replies may miss some, so the gains that it finds bound nothing.
    bound = gap if gap.exact else Gap(game.ranges)
    certified = bool((bound.per_player <= targets).all())
    payoffs = frozen(mean_payoffs(match))
    return ApproximateCce(
        distribution, bound.value, certified, match.played, targets, 1.0, gap.value, payoffs
    )
