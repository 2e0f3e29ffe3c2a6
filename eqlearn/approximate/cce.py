"""An approximate CCE, with a bound on its gap."""

from dataclasses import replace
from typing import Any

import numpy as np

from eqlearn.analysis.sampling.certificates import DETERMINISTIC_QUERIES, risk_of
from eqlearn.analysis.sampling.deviations import Deviations
from eqlearn.analysis.sampling.oracle import Memo, Oracle
from eqlearn.approximate.candidates import Candidates
from eqlearn.approximate.exact import exact_cce
from eqlearn.approximate.known import known_cce
from eqlearn.approximate.play import Players, RestartingPlayers, is_anonymous
from eqlearn.approximate.pool import MAX_DEVIATIONS
from eqlearn.approximate.result import ApproximateCce
from eqlearn.approximate.sampled import sampled_cce
from eqlearn.arrays import Floats, Seed, frozen
from eqlearn.checks import one_per_player, positive_number, whole_number
from eqlearn.engine.arenas import arena_for
from eqlearn.engine.gpu import on_gpu
from eqlearn.engine.match import MAX_ROUNDS
from eqlearn.errors import InputError
from eqlearn.games.adversary import Adversary
from eqlearn.games.base import Game, require_game
from eqlearn.games.convex_adversary import ConvexAdversary
from eqlearn.games.simulator import SimulatorGame
from eqlearn.io.archive import File
from eqlearn.jobs.job import CHECKPOINT_SECONDS, Job
from eqlearn.progress import Progress, reporting

__all__ = ["ApproximateCce", "approximate_cce"]

DEFAULT_SHARE = 0.01
KNOWN_GAME_QUERIES = 10**8
SIMULATOR_QUERIES = 10**7


def approximate_cce(
    game: Game,
    epsilon: Any = None,
    confidence: float = 0.95,
    max_queries: int | None = None,
    delays: Any = 1,
    rng: Seed = None,
    *,
    learners: Any = None,
    refine: bool = True,
    prefer_welfare: bool = False,
    progress: Progress = None,
    executor: Any = None,
    in_flight: int | None = None,
    retries: int | None = None,
    timeout: float | None = None,
    checkpoint: File | None = None,
    checkpoint_every: float = CHECKPOINT_SECONDS,
    device: str = "cpu",
) -> ApproximateCce:
    """Find a distribution from which no player gains more than `epsilon` by deviating, and prove it.

    Bandit learners play first. The gap of a known game is then worked out exactly. For a simulator, the
    profiles are reweighted and added to, and the result is certified with fresh samples; if the simulator
    is deterministic, the CCE is sparse and its gap exact. If `max_queries` runs out first, the best
    distribution is returned with its bound and `certified=False`.

    Parameters
    ----------
    epsilon
        One target for all, or one for each player. By default 1% of each player's payoff range, and then
        a deterministic simulator goes on to a gap of 0, up to rounding.
    confidence
        The probability with which the bound of a noisy simulator holds.
    max_queries
        Never exceeded. By default 1e6 for a deterministic simulator, 1e7 for any other game that calls a
        function, and 1e8 for a known game.
    delays, learners
        As in `simulate`. They govern the play, not the queries that refine and certify.
    refine
        False keeps to pure bandit play: the result is the learners' own record.
    prefer_welfare
        For a deterministic simulator: search on for a CCE with a higher sum of payoffs.
    executor, in_flight, retries, timeout, checkpoint, checkpoint_every
        As in `simulate`. Every sample that is asked for is waited for, so the bound holds as it is.
    device
        As in `simulate`. Only one replica plays here, so a GPU gives no speed.

    Examples
    --------
    >>> import eqlearn as eq
    >>> def contest(efforts, rng):
    ...     luck = efforts + 4 * rng.random(3)
    ...     return (luck == luck.max()) - efforts / 5
    >>> approximate_cce(eq.SimulatorGame(contest, [5] * 3, bounds=(-1, 1)), 0.1, rng=0).certified
    True
    """
    require_game(game)
    if isinstance(game, Adversary | ConvexAdversary):
        raise InputError(
            "an adversary's losses change from round to round, so it has no equilibrium to find; "
            "use simulate, which reports the regret"
        )
    targets, risk = frozen(_targets(game, epsilon)), risk_of(confidence)
    budget = query_budget(game, max_queries)
    refine = refine and isinstance(game, SimulatorGame) and sum(game.shape) <= MAX_DEVIATIONS
    if prefer_welfare and not (refine and isinstance(game, SimulatorGame) and game.deterministic):
        raise InputError(
            f"prefer_welfare needs refine=True and a deterministic simulator with at most {MAX_DEVIATIONS:,} "
            "actions in all; for a known game, use solve_cce"
        )
    aims = {
        "epsilon": epsilon,
        "confidence": confidence,
        "max_queries": budget,
        "prefer_welfare": prefer_welfare,
        "device": device,
    }
    settings = {"call": "approximate_cce", "learners": learners, "delays": delays, "refine": refine, **aims}
    with (
        Job(game, rng, settings, executor, in_flight, retries, timeout, checkpoint, checkpoint_every) as job,
        reporting(progress, budget, "queries", budget=True) as report,
    ):
        if not isinstance(game, SimulatorGame):
            return known_cce(job, budget, learners, delays, targets, job.ticking(report), device)
        on_gpu(device, arena_for(game))  # No simulator runs there, so this can only refuse.
        oracle = (Memo if game.deterministic else Oracle)(job.attended(game), budget, job.rng, report)
        kind = RestartingPlayers if is_anonymous(delays, game.players) else Players
        players = kind(oracle, budget, learners, delays, job.desk if job.pool else None)
        deviations = Deviations(oracle)
        job.begin()
        if refine and isinstance(oracle, Memo) and deviations.cost(deviations.count) <= budget:
            enough = np.zeros(game.players) if epsilon is None else targets
            return exact_cce(oracle, deviations, players, targets, enough, prefer_welfare)
        found = sampled_cce(Candidates(deviations, players, targets, risk, refine), targets, risk)
        return replace(found, observed_delays=players.match.observed_delays())


def _targets(game: Game, epsilon: Any) -> Floats:
    if epsilon is None:
        return DEFAULT_SHARE * game.ranges
    given = one_per_player(
        epsilon.tolist() if isinstance(epsilon, np.ndarray) else epsilon, game.players, "epsilon"
    )
    return np.array([positive_number(own, "epsilon") for own in given])


def query_budget(game: Game, max_queries: Any) -> int:
    """`max_queries`, checked, or the default for this kind of game."""
    if max_queries is not None:
        return whole_number(max_queries, "max_queries", most=MAX_ROUNDS)
    if isinstance(game, SimulatorGame):
        return DETERMINISTIC_QUERIES if game.deterministic else SIMULATOR_QUERIES
    return SIMULATOR_QUERIES if arena_for(game).calls_python else KNOWN_GAME_QUERIES
