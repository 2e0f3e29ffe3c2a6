"""Lower and upper bounds on how far given play is from an equilibrium."""

import math
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from eqlearn.analysis.gaps import Gap, cce_gap, nash_gap
from eqlearn.analysis.sampling.audit import Audit, Play
from eqlearn.analysis.sampling.deviations import Deviations
from eqlearn.analysis.sampling.oracle import Memo, Oracle
from eqlearn.arrays import Floats, Integers, Seed, frozen
from eqlearn.checks import positive_number, real_array, whole_number
from eqlearn.distributions import JointDistribution, are_strategies, as_distribution, as_strategies
from eqlearn.errors import InputError
from eqlearn.games.base import DiscreteGame, Game, require_game
from eqlearn.games.finite import FiniteGame
from eqlearn.games.simulator import SimulatorGame
from eqlearn.io.archive import File
from eqlearn.jobs.job import CHECKPOINT_SECONDS, Job
from eqlearn.notebook import Displayed
from eqlearn.progress import Progress, reporting
from eqlearn.saving import Saveable

NOISY_QUERIES = 10**5
DETERMINISTIC_QUERIES = 10**6

_LISTED_ENTRIES = 2**22
_PRICED_ENTRIES = 2**24
_MOST_AXES = 32


@dataclass(frozen=True, eq=False)
class Certificate(Displayed, Saveable):
    """Bounds on a gap, in the game's units. All of them hold together with probability `confidence`.

    Attributes
    ----------
    estimate
        The best guess of the gap. It tends to be too high when several deviations nearly tie.
    lower_per_player, upper_per_player
        Bounds on each player's best gain, which may be negative. Queries go to the players that set the gap.
    confidence
        1 where nothing was left to chance.
    """

    lower: float
    upper: float
    estimate: float
    lower_per_player: Floats
    upper_per_player: Floats
    queries: int
    confidence: float

    @property
    def exact(self) -> bool:
        return self.confidence == 1 and self.lower == self.upper

    def __repr__(self) -> str:
        kind = "exact=True" if self.exact else f"confidence={self.confidence:g}"
        return (
            f"Certificate(lower={self.lower:.4g}, upper={self.upper:.4g}, {kind}, queries={self.queries:,})"
        )


def certify(
    game: Game,
    distribution: Any,
    confidence: float = 0.95,
    max_queries: int | None = None,
    rng: Seed = None,
    *,
    epsilon: float | None = None,
    progress: Progress = None,
    executor: Any = None,
    in_flight: int | None = None,
    retries: int | None = None,
    timeout: float | None = None,
    checkpoint: File | None = None,
    checkpoint_every: float = CHECKPOINT_SECONDS,
) -> Certificate:
    """Bound the most that any player gains by a lone deviation from `distribution`.

    The answer is exact for a known game, and for a deterministic simulator if the budget covers every
    deviation. Otherwise it comes from fresh samples, and assumes only that payoffs keep to their bounds and
    that separate calls of the simulator are independent.

    Parameters
    ----------
    distribution
        A JointDistribution or a dense array, for its CCE gap. Or a list with a mixed strategy for each
        player, for its Nash gap (exploitability).
    max_queries
        Never exceeded. By default 100,000, or a million for a deterministic simulator.
    epsilon
        Stop as soon as the gap is shown to be at most this, or above it.
    executor, in_flight, retries, timeout, checkpoint, checkpoint_every
        As in `simulate`. Every sample that is asked for is waited for, so the bound holds as it is.

    Examples
    --------
    >>> import eqlearn as eq
    >>> game = eq.SimulatorGame(lambda actions, rng: (actions + rng.random(2)) / 2, [2, 2])
    >>> found = eq.certify(game, [[0.5, 0.5], [0, 1]], max_queries=5000, rng=0)
    >>> found.lower < 0.25 < found.upper < 0.27
    True
    """
    require_game(game)
    risk = risk_of(confidence)
    goal = 0.0 if epsilon is None else positive_number(epsilon, "epsilon")
    budget = None if max_queries is None else whole_number(max_queries, "max_queries")
    independent = _lists_strategies(game, distribution)
    aims = {"confidence": confidence, "max_queries": budget, "epsilon": epsilon}
    settings = {"call": "certify", "distribution": distribution, **aims}
    job = Job(game, rng, settings, executor, in_flight, retries, timeout, checkpoint, checkpoint_every)
    if not isinstance(game, SimulatorGame):
        return _from_gap(game, (nash_gap if independent else cce_gap)(game, distribution), 0)
    play = (
        product_play(as_strategies(distribution, game.shape))
        if independent
        else as_distribution(distribution, game.shape)
    )
    budget = budget or (DETERMINISTIC_QUERIES if game.deterministic else NOISY_QUERIES)
    with job, reporting(progress, budget, "queries") as report:
        job.begin()
        if not game.deterministic:
            return _sampled(Deviations(Oracle(job.attended(game), budget, job.rng, report)), play, risk, goal)
        oracle = Memo(job.attended(game), budget, job.rng, report)
        deviations = Deviations(oracle)
        exact = exact_gains(oracle, deviations, play) if isinstance(play, JointDistribution) else None
        if exact is not None:
            oracle.spot_check()
            return _from_gap(game, Gap(exact), oracle.queries)
        return _sampled(deviations, play, risk, goal)


def risk_of(confidence: Any) -> float:
    """The probability with which a bound may fail."""
    if positive_number(confidence, "confidence") >= 1:
        raise InputError(f"confidence must lie strictly between 0 and 1, not {confidence!r}")
    return 1 - float(confidence)


def exact_gains(memo: Memo, deviations: Deviations, joint: JointDistribution) -> Floats | None:
    """Each player's best gain in a deterministic simulator, or None if the budget does not cover that."""
    game, support = memo.game, joint.weights > 0
    profiles, weights = joint.profiles[support], joint.weights[support]
    most = len(profiles) * deviations.cost(deviations.count)
    if game.profile_count <= min(most // 4, memo.remaining) and game.players < _MOST_AXES:
        table = memo.ask(all_profiles(game.shape)).T.reshape(-1, *game.shape)
        return cce_gap(FiniteGame(table), joint).per_player
    if min(most, game.profile_count) > memo.remaining and (
        most * game.players > _PRICED_ENTRIES
        or memo.price(deviations.neighbours(profiles).reshape(-1, game.players)) > memo.remaining
    ):
        return None
    return deviations.by_player(weights @ deviations.survey(profiles)[1])


def all_profiles(shape: tuple[int, ...]) -> Integers:
    """Shape (profiles, N), in the order of a flattened table."""
    strides = np.cumprod([1, *shape[:0:-1]])[::-1]
    return np.arange(math.prod(shape))[:, None] // strides % shape


def _sampled(deviations: Deviations, play: Play, risk: float, goal: float) -> Certificate:
    """Half the risk goes to the upper bound, and a quarter each to the players' and to the lower bounds."""
    oracle, audit = deviations.oracle, Audit(deviations, play, risk / 2)
    checked = False
    while True:
        lowers = deviations.by_player(audit.lower(risk / 4 / deviations.count))
        upper = max(float(deviations.by_player(audit.upper(risk / 2)).max()), 0.0)
        lower = min(float(lowers.max(initial=0)), upper)
        oracle.note = f"gap {lower:.3g} to {upper:.3g}"
        if 0 < goal < lower or not audit.narrow(goal / deviations.units):
            break
        if not checked and isinstance(oracle, Memo):
            oracle.spot_check()
            checked = True
    uppers = np.minimum(deviations.by_player(audit.upper(risk / 4 / oracle.game.players)), upper)
    estimate = float(np.clip(deviations.by_player(audit.estimates).max(), lower, upper))
    lowers = np.minimum(lowers, uppers)
    return Certificate(lower, upper, estimate, frozen(lowers), frozen(uppers), oracle.queries, 1 - risk)


def _from_gap(game: Game, gap: Gap, queries: int) -> Certificate:
    """Gains that were found by numerical search are lower bounds, and nothing more."""
    uppers = gap.per_player if gap.exact else game.ranges
    return Certificate(gap.value, Gap(uppers).value, gap.value, gap.per_player, uppers, queries, 1.0)


def _lists_strategies(game: Game, given: Any) -> bool:
    if not isinstance(given, list | tuple | np.ndarray) or not isinstance(game, DiscreteGame):
        return isinstance(given, list | tuple | np.ndarray)
    if isinstance(given, np.ndarray) and given.ndim != 2 and given.dtype != object:
        return False
    return are_strategies([real_array(row, "a distribution") for row in given], game.players)


def product_play(strategies: list[Floats]) -> Play:
    """The product of `strategies` by its support, if that is small. It allows exact sums and controls."""
    supports = [np.flatnonzero(own) for own in strategies]
    sizes = tuple(map(len, supports))
    if math.prod(sizes) * len(sizes) > _LISTED_ENTRIES:
        return strategies
    places = all_profiles(sizes).T
    profiles = np.array([support[own] for support, own in zip(supports, places, strict=True)])
    weights = reduce(np.multiply, (own[actions] for own, actions in zip(strategies, profiles, strict=True)))
    return JointDistribution(profiles.T, weights, map(len, strategies))
