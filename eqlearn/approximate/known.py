"""A game whose gap can be worked out: play, and look from time to time."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from eqlearn.analysis.gaps import Gap, cce_gap
from eqlearn.approximate.play import is_anonymous, mean_payoffs
from eqlearn.approximate.result import ApproximateCce
from eqlearn.arrays import Floats, frozen
from eqlearn.engine.drivers.choice import keep, open_match
from eqlearn.engine.drivers.state import horizon_of
from eqlearn.engine.match import Match
from eqlearn.jobs.job import Job
from eqlearn.progress import Report

_LEAST_ROUNDS = 100
_FIRST_HORIZON, _GROWTH = 1000, 3


def known_cce(
    job: Job, budget: int, learners: Any, delays: Any, targets: Floats, report: Report, device: str
) -> ApproximateCce:
    """One match, or under anonymous feedback ever longer ones."""
    saved = job.checkpoint.saved[0] if job.checkpoint else None
    horizon, spent = _FIRST_HORIZON if is_anonymous(delays, job.game.players) else budget, 0
    while True:
        if budget - spent < (1 + _GROWTH) * horizon:
            horizon = budget - spent
        match = open_match(job, horizon, learners=learners, delays=delays, spread=False, device=device)
        if not saved or horizon_of(saved) <= horizon:
            found, reached = _play_to_target(job, match, targets, partial(_report_after, report, spent))
            if reached or spent + horizon == budget:
                return replace(found, queries=spent + found.queries, observed_delays=match.observed_delays())
        horizon, spent = _GROWTH * horizon, spent + horizon


def _report_after(report: Report, spent: int, done: int, note: str = "") -> None:
    report(spent + done, note)


def _play_to_target(job: Job, match: Match, targets: Floats, report: Report) -> tuple[ApproximateCce, bool]:
    game, look = match.arena.game, {"round": _LEAST_ROUNDS}
    keep(job, match, look)
    while True:
        match.play_until(min(look["round"], match.horizon), report)
        distribution = match.distribution()
        gap = cce_gap(game, distribution)
        reached = bool((gap.per_player <= targets).all())
        if reached or match.played == match.horizon:
            break
        report(match.played, f"gap {gap.value:.3g}")
        # A look can cost as much as the table is large. Gaps fall no faster than 1 / rounds, so far from
        # the target many looks can be skipped.
        excess = (gap.per_player / np.where(targets > 0, targets, np.inf)).max()
        look["round"] = int(match.played * np.clip(0.8 * excess, 1.2, 4)) + _LEAST_ROUNDS
    # A search for best replies may miss some, so the gains that it finds bound nothing.
    bound = gap if gap.exact else Gap(game.ranges)
    certified = bool((bound.per_player <= targets).all())
    payoffs = frozen(mean_payoffs(match))
    found = ApproximateCce(
        distribution, bound.value, certified, match.played, targets, 1.0, gap.value, payoffs
    )
    return found, reached
