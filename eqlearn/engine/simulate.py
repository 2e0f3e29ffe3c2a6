"""Let learners play."""

from collections.abc import Callable, Mapping
from typing import Any

from eqlearn.core.archive import CHECKPOINT_SECONDS, File
from eqlearn.core.arrays import Seed
from eqlearn.core.errors import InputError
from eqlearn.core.progress import Progress, reporting
from eqlearn.engine.bayesian_run import run_by_type
from eqlearn.engine.checkpoints.job import Job
from eqlearn.engine.drivers.async_match import AsyncMatch
from eqlearn.engine.drivers.choice import open_match
from eqlearn.engine.history import HistoryRecorder, ReplicaRecorder, Tracked, log_spaced
from eqlearn.engine.run import Run
from eqlearn.feedback.delays import DelaysLike
from eqlearn.games.base import Game
from eqlearn.games.bayesian import is_bayesian
from eqlearn.learners.base import LearnersLike
from eqlearn.queries.workers import ExecutorLike, Workers


def simulate(
    game: Game,
    rounds: int,
    learners: LearnersLike = None,
    delays: DelaysLike = 1,
    replicas: int = 1,
    rng: Seed = None,
    workers: int | None = None,
    *,
    mixed: bool = False,
    weights: Callable[[Any], Any] | None = None,
    track: Tracked | None = None,
    iterates: bool = False,
    by_replica: bool = False,
    progress: Progress = None,
    executor: ExecutorLike | None = None,
    in_flight: int | None = None,
    retries: int | None = None,
    timeout: float | None = None,
    checkpoint: File | None = None,
    checkpoint_every: float = CHECKPOINT_SECONDS,
    device: str = "cpu",
) -> Run:
    """Play `game` for `rounds` rounds, with each player hearing only its own payoff, late.

    In a `BayesianGame` each type of each player has a learner of its own.

    Parameters
    ----------
    game
        Any game. A simulator needs bounds.
    rounds
        How many rounds to play.
    learners, delays
        One value for everyone, or a list with one for each player. See `eq.learners` and `eq.delays`.
    replicas
        Independent runs, under the same delays. They cost far less than as many separate calls.
    rng
        A seed or a Generator. The result does not depend on `workers`.
    workers
        The most threads to use, each on blocks of up to 128 replicas. By default, one for each core.
    mixed
        Record the product of the players' mixed strategies in each round, instead of the profile that
        was drawn. It has the same mean and less variance, but a round costs O(profiles).
    weights
        A function of t that replaces the weights that the learners' steps call for.
    track
        Functions of (game, distribution) to evaluate along the way, by name. See `History.tracked`.
    iterates
        Also record where the learners stand, and not only their averages. See `History.iterates`.
    by_replica
        Keep each replica's numbers along the way, and not only at the end, and evaluate `track` on each
        replica's own record too. See `ByReplica`.
    progress
        By default, a bar at a terminal and in a notebook. True, False, or a function(done, total) to call.
    executor, in_flight
        A `concurrent.futures.Executor` or a Dask client, and how many queries to keep running on it: by
        default, enough to keep all workers busy. Each result is heard when it lands, unless `delays` is
        other than 1. A compiled game sends its replicas there instead, for the same result as here.
    retries, timeout
        How often a query is repeated if it fails, or takes more than `timeout` seconds on the executor.
        By default twice with an executor, and never without.
    checkpoint, checkpoint_every
        A file that is written every so many seconds, and when the run ends or fails. The same call resumes.
    device
        "cuda" plays each replica in a thread of an NVIDIA GPU. It is meant for thousands of replicas.

    Returns
    -------
    Run
        The record of play, its history, and what became of the feedback.

    Examples
    --------
    >>> import eqlearn as eq
    >>> pennies = eq.FiniteGame.zero_sum([[1, -1], [-1, 1]])
    >>> run = eq.simulate(pennies, 100_000, delays=[1, eq.delays.Geometric(20)], rng=0)
    >>> eq.cce_gap(pennies, run.distribution).value < 0.1
    True
    """
    if weights is not None and not callable(weights):
        raise InputError(f"weights must be a function of the round t, not {weights!r}")
    play: dict[str, Any] = {
        "learners": learners,
        "delays": delays,
        "replicas": replicas,
        "mixed": mixed,
        "weights": weights,
    }
    looks = {"track": list(track) if isinstance(track, Mapping) else [], "iterates": iterates}
    settings: dict[str, Any] = {"rounds": rounds, "device": device, **play, **looks}
    if by_replica:  # Only then, so that checkpoints from before this option keep their settings.
        settings["by_replica"] = True
    if (apart := by_replica and bool(track)) and device == "cuda":
        raise InputError(
            'device="cuda" keeps one record of play for all replicas; leave out track or by_replica'
        )
    pool = Workers(executor, in_flight, retries, timeout)
    with Job(game, rng, settings, pool, checkpoint, checkpoint_every) as job:
        if is_bayesian(game):
            return run_by_type(job, game, progress, **settings)
        match = open_match(job, rounds, workers=workers, device=device, apart=apart, **play)
        recorder = (ReplicaRecorder if by_replica else HistoryRecorder)(match, track or {}, iterates)
        marks = log_spaced(match.horizon).tolist()
        if isinstance(match, AsyncMatch):
            match.run_ahead(marks if iterates else [])
        job.keep(match, recorder)
        with reporting(progress, match.horizon, "rounds") as report:
            for mark in marks[len(recorder.rounds) :]:
                match.play_until(mark, job.ticking(report))
                recorder.look()
    return Run(
        match.horizon,
        match.replicas,
        match.distribution(),
        match.total_weight,
        recorder.history(),
        match.feedback(),
        game.player_labels,
        match.observed_delays(),
        job.samples,
        job.failures,
        recorder.by_replica(),
    )
