"""`simulate` for a Bayesian game: the record of play, by type."""

from collections.abc import Callable
from typing import Any

import numpy as np

from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.checks import whole_number
from eqlearn.core.errors import InputError
from eqlearn.core.limits import MAX_ROUNDS
from eqlearn.core.progress import Progress, reporting
from eqlearn.distributions import JointDistribution
from eqlearn.engine.agenda import checked_weights
from eqlearn.engine.checkpoints.job import Job
from eqlearn.engine.drivers.by_type import BayesianMatch
from eqlearn.engine.game_kernels import kernels_for
from eqlearn.engine.history import check_replica_history_fits, log_spaced
from eqlearn.engine.match import MAX_REPLICAS
from eqlearn.engine.run import ByReplica, Curve, History, Run
from eqlearn.feedback.delays import DelaysLike, leaves_delays_open
from eqlearn.games.bayesian import BayesianGame
from eqlearn.learners.base import LearnersLike
from eqlearn.queries.draws import row_keys

_ENTRIES_AT_ONCE = 2**18


class TypeRecord:
    """Weighted sums of what each type played, of payoffs, and of the profiles of actions."""

    def __init__(self, game: BayesianGame, replicas: int) -> None:
        self._game, self.weight = game, 0.0
        self._counts = [np.zeros((replicas, *shape)) for shape in zip(game.types, game.shape, strict=True)]
        self._payoffs = np.zeros((replicas, game.players))
        self._profiles, self._masses = np.zeros((0, game.players), np.int64), np.zeros(0)

    def add(self, types: Integers, actions: Integers, payoffs: Floats, weights: Floats) -> None:
        """`actions` and `payoffs` are [round, replica, player]."""
        self.weight += float(weights.sum())
        self._payoffs += np.tensordot(weights, payoffs, 1)
        replicas = np.arange(len(self._payoffs))
        for player, counts in enumerate(self._counts):
            np.add.at(counts, (replicas, types[:, player, None], actions[..., player]), weights[:, None])
        profiles = np.vstack([self._profiles, actions.reshape(-1, self._game.players)])
        _, firsts, places = np.unique(row_keys(profiles), return_index=True, return_inverse=True)
        self._profiles = profiles[firsts]
        self._masses = np.bincount(places, np.append(self._masses, weights.repeat(actions.shape[1]))).astype(
            float
        )

    def strategies(self) -> list[Floats]:
        return [_shares(counts.sum(axis=0)) for counts in self._counts]

    def by_replica(self) -> ByReplica:
        return ByReplica([_shares(counts) for counts in self._counts], self._payoffs / self.weight)

    def payoffs(self) -> Floats:
        """The fields of a `Curve`."""
        means = self._payoffs / self.weight
        return np.array([means.mean(axis=0), means.std(axis=0), means.min(axis=0), means.max(axis=0)])

    def distribution(self) -> JointDistribution:
        return JointDistribution(self._profiles, self._masses / self._masses.sum(), self._game.shape)


def _shares(counts: Floats) -> Floats:
    """A type that has not played yet counts as uniform."""
    played = np.where(counts.any(axis=-1, keepdims=True), counts, 1)
    return np.asarray(played / played.sum(axis=-1, keepdims=True))


def _stacked(looks: list[ByReplica]) -> ByReplica:
    paths = zip(*(look.strategies for look in looks), strict=True)
    return ByReplica([np.array(path) for path in paths], np.array([look.payoffs for look in looks]))


def run_by_type(
    job: Job,
    game: BayesianGame,
    progress: Progress,
    rounds: int,
    learners: LearnersLike,
    delays: DelaysLike,
    replicas: int,
    weights: Callable[[Any], Any] | None,
    device: str,
    by_replica: bool = False,
    **unsupported: object,
) -> Run:
    """The arguments are those of `simulate`. Without `weights`, all rounds weigh the same."""
    if refused := [name for name, value in (unsupported | {"device": device != "cpu"}).items() if value]:
        raise InputError(f"a Bayesian game cannot be played with {refused[0]}=; bound its gap with certify")
    horizon = whole_number(rounds, "rounds", most=MAX_ROUNDS)
    replicas = whole_number(replicas, "replicas", most=MAX_REPLICAS)
    if by_replica:
        check_replica_history_fits(horizon, replicas, sum(game.moves.shape) + game.players)
    kernels = kernels_for(game.moves)
    kernels.source = source = job.source(game.moves)
    if job.pool and leaves_delays_open(delays):
        delays = job.in_flight  # Rounds are played a batch at a time, so make batches fill the pool.
    match = BayesianMatch(game, source, horizon, learners, delays, replicas)
    job.keep_answers(kernels)
    record, looks, marks = TypeRecord(game, replicas), [], log_spaced(horizon)
    replica_looks: list[ByReplica] = []
    with reporting(progress, horizon, "rounds") as report:
        tick = job.ticking(report)
        for mark in marks.tolist():
            while (start := match.played) < mark:
                stop, batches = min(mark, start + _ENTRIES_AT_ONCE // replicas + 1), []
                while match.played < stop:
                    batches.append(match.play(stop - match.played))
                    tick(match.played)
                numbers = np.arange(start + 1, stop + 1)
                masses = np.ones(len(numbers)) if weights is None else checked_weights(weights, numbers)
                actions, payoffs = map(np.concatenate, zip(*batches, strict=True))
                record.add(match.types[start:stop], actions, payoffs, masses)
            looks.append((record.strategies(), record.payoffs(), match.outstanding()))
            if by_replica:
                replica_looks.append(record.by_replica())
    paths, curves, outstanding = zip(*looks, strict=True)
    history = History(
        rounds=marks,
        cce_gap=None,
        pooled_gap=None,
        nash_gap=None,
        regret=None,
        discounted_regret=None,
        payoffs=Curve(*np.stack(curves, axis=1)),
        strategies=[np.array(path) for path in zip(*paths, strict=True)],
        tracked={},
        outstanding=np.array(outstanding),
        by_replica=_stacked(replica_looks) if by_replica else None,
    )
    fields = record.distribution(), record.weight, history, match.feedback(), game.player_labels
    return Run(
        horizon, replicas, *fields, samples=job.samples, failures=job.failures, by_replica=record.by_replica()
    )
