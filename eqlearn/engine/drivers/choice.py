"""Which kind of match a job needs, and how it is kept in the job's checkpoint."""

from functools import partial
from typing import Any

from eqlearn.checks import whole_number
from eqlearn.engine.arenas import arena_for
from eqlearn.engine.drivers.cluster import Spread
from eqlearn.engine.drivers.relay import Relay
from eqlearn.engine.drivers.state import horizon_of, set_state, state_of
from eqlearn.engine.match import Match
from eqlearn.errors import InputError
from eqlearn.games.simulator import SimulatorGame
from eqlearn.jobs.job import Job, can_query
from eqlearn.jobs.snapshot import OpaqueStateError


def open_match(
    job: Job, horizon: int, replicas: int = 1, spread: bool = True, device: str = "cpu", **settings: Any
) -> Match:
    """`settings` are further arguments of `Match`. Without `spread`, a compiled game is played here."""
    game = job.game
    settings.update(horizon=horizon, replicas=whole_number(replicas, "replicas"), rng=job.rng)
    if device != "cpu":
        if job.pool:
            raise InputError(f"device={device!r} cannot be combined with an executor")
        return Match(game, device=device, **settings)
    if not (job.pool or job.checkpoint or job.retries):
        return Match(game, **settings)
    calls_python = arena_for(game).calls_python
    if job.pool is None:
        return Match(job.attended(game) if calls_python else game, **settings)
    if can_query(game) and (calls_python or (job.chose_in_flight and isinstance(game, SimulatorGame))):
        return Relay(job.desk, **settings)
    if calls_python:
        raise InputError(
            f"the function of this {type(game).__name__} is called in order, so it cannot run on an "
            "executor; that takes a SimulatorGame, a ConvexGame or a SaddleGame"
        )
    return Spread(job.pool, game=game, **settings) if spread else Match(game, **settings)


def keep(job: Job, match: Match, *others: Any) -> None:
    """Resume the match from the job's checkpoint, and keep it there, with `others` that follow it."""
    if job.checkpoint is None or isinstance(match, Relay):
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
            if match.arena.game is job.game:
                raise InputError(
                    f"this run cannot have a checkpoint: {error}; only the run of a Python simulator "
                    "can do without, by replaying its answers"
                ) from None
            job.begin()
            return
    match.at_rest = job.at_rest
    job.begin(partial(state_of, match, *others))
