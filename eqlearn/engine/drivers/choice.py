"""Which kind of match a job needs."""

from typing import Any

from eqlearn.core.checks import whole_number
from eqlearn.core.errors import InputError
from eqlearn.engine.checkpoints.job import Job
from eqlearn.engine.drivers.async_match import AsyncMatch
from eqlearn.engine.drivers.cluster import ClusterMatch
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
    kernels = kernels_for(game)
    simulator, calls_python = kernels.simulator, kernels.calls_python
    if job.pool is None:
        source = job.source(simulator) if calls_python and simulator else None
        return Match(game, source=source, callers=job.workers, **settings)
    if simulator and game.simulated and (calls_python or (job.workers.chosen_in_flight and game.discrete)):
        return AsyncMatch(game, job.source(simulator), **settings)
    if calls_python:
        raise InputError(
            f"the function of this {type(game).__name__} is called in order, so it cannot run on an "
            "executor; that takes a SimulatorGame, a ConvexGame or a SaddleGame"
        )
    return ClusterMatch(job.pool, game=game, **settings)
