"""Which kind of match a job needs, and how it is kept in the job's checkpoint."""

from functools import partial
from typing import Any

from eqlearn.core.checks import whole_number
from eqlearn.core.errors import InputError
from eqlearn.engine.checkpoints.job import Job
from eqlearn.engine.checkpoints.snapshot import OpaqueStateError
from eqlearn.engine.drivers.async_match import AsyncMatch
from eqlearn.engine.drivers.cluster import ClusterMatch
from eqlearn.engine.drivers.state import horizon_of, set_state, state_of
from eqlearn.engine.game_kernels import kernels_for
from eqlearn.engine.match import Match


def open_match(job: Job, horizon: int, replicas: int = 1, device: str = "cpu", **settings: Any) -> Match:
    """`settings` are further arguments of `Match`."""
    game = job.game
    settings.update(horizon=horizon, replicas=whole_number(replicas, "replicas"), rng=job.rng)
    if device != "cpu":
        if job.pool:
            raise InputError(f"device={device!r} cannot be combined with an executor")
        return Match(game, device=device, **settings)
    calls_python = kernels_for(game).calls_python
    if job.pool is None:
        return Match(game, source=job.source() if calls_python and game.simulated else None, **settings)
    if game.simulated and (calls_python or (job.workers.chosen_in_flight and game.discrete)):
        return AsyncMatch(game, job.source(), **settings)
    if calls_python:
        raise InputError(
            f"the function of this {type(game).__name__} is called in order, so it cannot run on an "
            "executor; that takes a SimulatorGame, a ConvexGame or a SaddleGame"
        )
    return ClusterMatch(job.pool, game=game, **settings)


def keep(job: Job, match: Match, *others: Any) -> None:
    """Resume the match from the job's checkpoint, and keep it there, with `others` that follow it."""
    if job.checkpoint is None or isinstance(match, AsyncMatch):
        job.begin()
        return
    if (snapshot := job.checkpoint.saved[0]) and horizon_of(snapshot) == match.horizon:
        try:
            set_state(match, snapshot, *others)
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(
                f"the checkpoint {job.checkpoint.path} does not fit this run: {error}"
            ) from error
    else:
        try:
            state_of(match, *others)
        except OpaqueStateError as error:
            if match.kernels.source is None:
                raise InputError(
                    f"this run cannot have a checkpoint: {error}; only the run of a Python simulator "
                    "can do without, by replaying its answers"
                ) from None
            job.begin()
            return
    match.at_rest = job.at_rest
    job.begin(partial(state_of, match, *others))
