"""Lower and upper bounds on how far given play is from an equilibrium."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.analysis.gaps import cce_gap, nash_gap
from eqlearn.analysis.swaps import swap_deviations, swap_gains
from eqlearn.certificates.audit import GapBound, audit
from eqlearn.certificates.by_role import is_role_symmetric, role_evidence
from eqlearn.certificates.choice import evidence_for
from eqlearn.certificates.combined import WithStored
from eqlearn.certificates.continuous.choice import evidence_for as concave_evidence
from eqlearn.certificates.evidence import Evidence, KnownGains
from eqlearn.certificates.findings import Findings, findings_of
from eqlearn.certificates.logged import LoggedGains
from eqlearn.certificates.rounding import allowing_for_rounding
from eqlearn.certificates.stored import StoredGains, fits_stored
from eqlearn.certificates.type_surveys import TypeSurveyor
from eqlearn.certificates.typed import TypedGains
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.archive import CHECKPOINT_SECONDS, File
from eqlearn.core.arrays import Floats, Seed, frozen
from eqlearn.core.checks import positive_number, real_array, risk_of, whole_number
from eqlearn.core.errors import InputError
from eqlearn.core.progress import Progress
from eqlearn.distributions import JointDistribution, are_strategies, as_distribution, as_strategies
from eqlearn.games.base import Game, require_game
from eqlearn.games.bayesian import is_bayesian
from eqlearn.games.roles import Seating
from eqlearn.point_clouds import PointCloud, as_cloud
from eqlearn.queries.memo import memo_capacity
from eqlearn.queries.opening import QueryJob
from eqlearn.queries.samples import Samples, as_samples
from eqlearn.queries.workers import ExecutorLike, Workers

NOISY_QUERIES = 10**5
DETERMINISTIC_QUERIES = 10**6


@dataclass(frozen=True, eq=False)
class Certificate(Findings):
    """Bounds on a gap, in the game's units. All of them hold together with probability `confidence`.

    Attributes
    ----------
    estimate
        The best guess of the gap. It tends to be too high when several deviations nearly tie.
    lower_per_player, upper_per_player
        Bounds on each player's best gain, which may be negative. Queries go to the players that set the gap.
    confidence
        1 where nothing was left to chance.
    payoffs
        Each player's mean payoff in a simulator: an estimate unless `exact`.
    """

    lower: float
    upper: float
    estimate: float
    lower_per_player: Floats
    upper_per_player: Floats
    queries: int
    confidence: float
    payoffs: Floats | None = None

    @property
    def exact(self) -> bool:
        return self.confidence == 1 and self.lower == self.upper

    def __repr__(self) -> str:
        where = " on the grid" * self.on_grid
        kind = (
            "exact=True"
            if self.exact
            else f"confidence={self.confidence:g}" + ", asymptotic=True" * self.asymptotic
        )
        bounds = f"lower={self.lower:.4g}, upper={self.upper:.4g}{where}"
        return f"Certificate({bounds}, {kind}, queries={self.queries:,})"


def certify(
    game: Game,
    distribution: JointDistribution | PointCloud | Sequence[ArrayLike] | ArrayLike,
    confidence: float = 0.95,
    max_queries: int | None = None,
    rng: Seed = None,
    *,
    concept: str | None = None,
    epsilon: float | None = None,
    progress: Progress = None,
    samples: Samples | None = None,
    executor: ExecutorLike | None = None,
    in_flight: int | None = None,
    retries: int | None = None,
    timeout: float | None = None,
    checkpoint: File | None = None,
    checkpoint_every: float = CHECKPOINT_SECONDS,
) -> Certificate:
    """Bound the most that any player gains by a lone deviation from `distribution`.

    The answer is exact for a known game, and for a deterministic simulator if the budget covers every
    deviation. A noisy simulator is sampled, which assumes only that payoffs keep to their bounds and that
    separate calls are independent. With `bounds=None` the bound is asymptotic. A log is bounded from its
    observations, and a continuous game by concavity.

    Parameters
    ----------
    game
        Any game but an adversary.
    distribution
        A JointDistribution or a dense array, for its CCE gap. Or a list with a mixed strategy for each
        player, for its Nash gap (exploitability). In a `BayesianGame` each strategy has a row for each type,
        and the gap is ex ante. Players who share a role and play alike share their samples.
    confidence
        The probability with which all the bounds hold together.
    max_queries
        By default 100,000, or a million for a deterministic or Bayesian game. Only a retry in the last batch
        can exceed it.
    rng
        A seed or a Generator.
    concept
        "ce" bounds the swap regret of a distribution. "cce" and "nash" are the defaults for joint play and
        for strategies, whose gap is the same under all three. "nash" refuses play that is correlated.
    epsilon
        Stop as soon as the gap is shown to be at most this, or above it.
    progress
        By default, shown at a terminal and in a notebook. True, False, or a function(done, total) to call.
    samples, checkpoint, executor, in_flight, retries, timeout, checkpoint_every
        As in `approximate_cce`.

    Returns
    -------
    Certificate
        The gap lies between its `lower` and `upper`.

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
    default = DETERMINISTIC_QUERIES if game.deterministic or game.bayesian else NOISY_QUERIES
    wanted = default if max_queries is None else whole_number(max_queries, "max_queries")
    limit = min(wanted, memo_capacity(game, wanted))
    play: Any = _under_concept(game, distribution, concept)
    independent, sampled = game.bayesian or _lists_strategies(game, play), game.simulated and game.discrete
    swaps = swap_deviations(game.sizes) if concept == "ce" and not independent else None
    if is_bayesian(game):
        play = game.checked_strategies(play)
    elif game.discrete and not game.adversarial:
        play = (as_strategies if independent else as_distribution)(play, game.sizes)
    seating = Seating.of(game)
    if swaps or not (sampled and seating.shared and is_role_symmetric(seating, play)):
        seating = Seating.apart(game)
    workers, store = Workers(executor, in_flight, retries, timeout), as_samples(samples, checkpoint, game)
    if continuous := not game.discrete and not game.adversarial:
        play = as_cloud(play, game.action_sets)
    question = _digest(play) if sampled or continuous else 0

    def work(job: QueryJob) -> GapBound:
        evidence: Evidence
        if is_bayesian(game):
            surveyor = TypeSurveyor(game, job.source, seating)
            evidence = TypedGains(surveyor, surveyor.deviations, [play[first] for first in seating.firsts])
        elif seating.shared:
            evidence = role_evidence(
                job.source, seating, Deviations.by_role(game.sizes, seating.firsts), play
            )
        elif sampled:
            evidence = _simulated(job, swaps or Deviations.fixed_actions(game.sizes), play)
        elif game.empirical:
            evidence = LoggedGains(game, swaps or Deviations.fixed_actions(game.sizes), play)
        elif swaps:
            evidence = KnownGains(swaps, play, swap_gains(game, play), np.full(game.players, np.nan))
        elif continuous:
            evidence = concave_evidence(ExactPayoffs(job), play, follows_gradient=True, target=goal or np.inf)
        else:
            gap = (nash_gap if independent else cce_gap)(game, play)
            evidence = KnownGains.from_gap(game, play, gap, np.full(game.players, np.nan))
        targets = np.full(len(seating.counts), goal)
        if goal and game.discrete:
            evidence = allowing_for_rounding(job, evidence, targets)[0]
        bound = audit(evidence, targets, risk, job.budget, two_sided=True)
        if sampled and evidence.certain:
            job.source.spot_check()
        return bound

    job = QueryJob(game, limit, rng, progress, workers, store, checkpoint_every, question)
    bound = job.run(work)
    if limit < wanted and not bound.evidence.certain:
        logging.getLogger("eqlearn").warning(
            "max_queries was lowered to %s, as memory holds no more answers of this game", f"{limit:,}"
        )
    lowers, uppers = (by_role[seating.role_of] for by_role in bound.by_group())
    lower = float(lowers.max(initial=0))
    return Certificate(
        lower,
        bound.upper,
        float(np.fmax(bound.estimate, lower)),
        frozen(lowers),
        frozen(uppers),
        job.budget.spent,
        1.0 if bound.evidence.certain else 1 - risk,
        **findings_of(game, bound, store, job.failures),
    )


def _simulated(job: QueryJob, deviations: Deviations, play: JointDistribution | list[Floats]) -> Evidence:
    """Under a version, what other questions have stored counts too, by the bound that holds for all play."""
    versioned = job.game.version is not None and not job.game.roles and fits_stored(deviations, play)
    summary = job.samples.summary(job.source.origin, trusted=True) if versioned else None
    fresh = evidence_for(job.source, deviations, play)
    if fresh.certain or not versioned:
        return fresh
    return WithStored(fresh, summary and StoredGains(deviations, play, summary, job.game.bounds))


def _under_concept(game: Game, play: Any, concept: str | None) -> Any:
    """The play, checked against `concept`. For "nash", a product distribution becomes its strategies."""
    if concept not in (None, "cce", "ce", "nash"):
        raise InputError(f'concept must be "cce", "ce" or "nash", not {concept!r}')
    if concept in (None, "cce") or game.bayesian or _lists_strategies(game, play):
        return play
    if not game.discrete:
        raise InputError(f'concept="{concept}" needs a point for each player, or finitely many actions')
    joint = as_distribution(play, game.sizes)
    if concept == "ce":
        return joint
    profiles, places = np.unique(joint.profiles, axis=0, return_inverse=True)
    strategies = joint.marginals()
    product = np.prod([mix[actions] for mix, actions in zip(strategies, profiles.T, strict=True)], axis=0)
    if np.abs(np.bincount(places.ravel(), joint.weights) - product).sum() > 1e-9:
        raise InputError(
            'concept="nash" needs independent play, and this distribution is correlated: '
            'use "cce" or "ce", or pass its marginals()'
        )
    return strategies


def _lists_strategies(game: Game, given: Any) -> bool:
    if not isinstance(given, list | tuple | np.ndarray) or not game.discrete:
        return isinstance(given, list | tuple | np.ndarray)
    if isinstance(given, np.ndarray) and given.ndim != 2 and given.dtype != object:
        return False
    return are_strategies([real_array(row, "a distribution") for row in given], game.players)


def _digest(play: JointDistribution | PointCloud | list[Floats]) -> int:
    arrays = play if isinstance(play, list) else [play.profiles, play.weights]
    return int.from_bytes(
        hashlib.blake2b(b"".join(array.tobytes() for array in arrays), digest_size=8).digest()
    )
