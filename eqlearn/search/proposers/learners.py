"""Bandit play, paid for from the job's budget."""

from functools import partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from eqlearn.certificates.pilot import measure_noise
from eqlearn.certificates.scale import PayoffScale
from eqlearn.core.arrays import Floats, Integers
from eqlearn.engine.tallies.base import WEIGHTED
from eqlearn.feedback.delays import DelaysLike, for_players, leaves_delays_open
from eqlearn.games.base import Game
from eqlearn.learners.base import LearnersLike
from eqlearn.queries.opening import QueryJob

if TYPE_CHECKING:
    from eqlearn.engine.match import Match
    from eqlearn.games.convex import ConvexGame

_WARM_UP_DELAY = 16
"""Unlike delays that occur, it is the same on any workers."""
_FULL_ENOUGH = 256
_SCALE_PROFILES = 32


class BanditPlay:
    """The learners. Each hears only its own payoffs, under the user's delays.

    Under anonymous feedback, blocks and phases are sized from the horizon, and a budget is far too long for
    one. Those learners `restart`, with a longer horizon, whenever more play is asked for.
    """

    def __init__(
        self,
        job: QueryJob,
        learners: LearnersLike,
        delays: DelaysLike,
        device: str = "cpu",
        restart: bool = True,
        scale: PayoffScale | None = None,
    ) -> None:
        self._job, self._game = job, job.game
        if not np.isfinite(job.game.ranges).all():
            self._game = _within_usual_range(job, scale or _usual_scale(job))
        self._source = job.source if job.game.simulated else None
        if self._source and self._source.game.batch_size and leaves_delays_open(delays):
            delays = min(self._source.game.batch_size, _FULL_ENOUGH)
        self._asynchronous = bool(self._source and job.workers.pool)
        if self._source and job.workers.pool and job.game.deterministic:
            self._asynchronous = False  # A memo answers a batch at a time, so make batches fill the pool.
            delays = job.workers.pool.in_flight if leaves_delays_open(delays) else delays
        elif self._asynchronous and job.game.discrete and (job.source.game.vectorized or job.game.roles):
            # Asked round by round, these would meet other noise or seats than they do without a pool.
            self._asynchronous = leaves_delays_open(delays)
        self._settings: dict[str, Any] = {
            "learners": learners,
            "delays": delays,
            "rng": job.rng,
            "device": device,
        }
        self.restarts = restart and any(delay.anonymous for delay in for_players(delays, job.game.players))
        self.match = self._open(job.budget.limit)

    @property
    def played(self) -> int:
        return self.match.played

    @property
    def can_play(self) -> bool:
        remaining = self._job.budget.remaining
        return (
            remaining > self.played if self.restarts else min(remaining, self.match.horizon - self.played) > 0
        )

    def play(self, rounds: float) -> None:
        """Play on, at least a round, as far as the budget and the horizon allow."""
        budget, wanted = self._job.budget, max(int(rounds), 1)
        if self.restarts:
            if (wanted := min(wanted, budget.remaining)) <= self.played:
                return
            self.match = self._open(wanted)
        match = self.match
        stop = match.played + min(wanted, budget.remaining, match.horizon - match.played)
        if self._source:
            match.play_until(stop, lambda played: budget.report())
            self._source.file_answers()
        else:
            budget.charge(stop - match.played)
            match.play_until(stop, lambda played: budget.report(stop - played))

    def record(self) -> Any:
        """The weighted record of play."""
        return self.match.distribution()

    def positions(self) -> tuple[list[Floats], list[Floats]]:
        """Each player's ergodic average, and each one's last iterate."""
        match = self.match
        means = match.totals().means[WEIGHTED, :, 0] / match.total_weight
        iterates = [player.strategy()[:, 0].astype(np.float64) for player in match.blocks[0].players]
        return np.split(means, match.kernels.mean_offsets[1:-1]), iterates

    def payoffs(self) -> Floats:
        """Each player's payoff, weighted as the record of play is."""
        match, game = self.match, self.match.kernels.game
        return game.bounds[:, 1] - match.totals().losses[WEIGHTED, :, 0] / match.total_weight * game.ranges

    def _open(self, horizon: int) -> "Match":
        from eqlearn.engine.drivers.async_match import AsyncMatch  # Exact searches need no round loop.
        from eqlearn.engine.match import Match

        game: Game = self._game
        if self._source and self._asynchronous:
            return AsyncMatch(game, self._source, horizon, **self._settings)
        return Match(game, horizon, source=self._source, **self._settings)


def _usual_scale(job: QueryJob) -> PayoffScale:
    if job.game.discrete:
        return measure_noise(job.source).scale
    from eqlearn.analysis.continuous.movers import random_profiles

    count = min(_SCALE_PROFILES, job.source.remaining // 4)
    profiles = random_profiles(cast("ConvexGame", job.game), count, job.rng)
    return PayoffScale.of(job.game, job.source.ask(profiles) if count else None)


def _within_usual_range(job: QueryJob, scale: PayoffScale) -> Game:
    """What the learners are told of a game that has no bounds. Payoffs beyond these are cut off."""
    bounds = np.column_stack([scale.lows - scale.units, scale.lows + 2 * scale.units])
    return job.game.seen_within(bounds)


class LazyPlay:
    """Makes the learners when they are first called for. Settings that the user chose are checked at once.

    Unless the user `wants` the learners' own play or chose anything of it, it only warms a search up.
    """

    def __init__(
        self,
        job: QueryJob,
        learners: LearnersLike,
        delays: DelaysLike,
        device: str = "cpu",
        restart: bool = True,
        wants: bool = False,
    ) -> None:
        game, chosen = job.game, learners is not None or not leaves_delays_open(delays) or device != "cpu"
        if game.simulated and game.discrete and not (chosen or wants or job.source.game.batch_size):
            delays = _WARM_UP_DELAY
        self._make = partial(BanditPlay, job, learners, delays, device, restart)
        self._play: BanditPlay | None = None
        self.scale: PayoffScale | None = None
        if chosen and np.isfinite(game.ranges).all():
            self()

    def __call__(self) -> BanditPlay:
        self._play = self._play or self._make(self.scale)
        return self._play

    def observed_delays(self) -> Integers | None:
        return self._play.match.observed_delays() if self._play else None
