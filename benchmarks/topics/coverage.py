"""How often a bound on a noisy simulator misses, in 200 runs each at 95% confidence.

A run misses if the true gap exceeds its bound, or any deviation's true gain lies outside its interval. In
`certify`, the gain of every deviation ties just above `epsilon`, so "at most epsilon" is always false.
Searches get games in which all deviations tie at an equilibrium, and stop as soon as the bound looks good.
Each row names the evidence that most of its runs ended with.
"""

from collections import Counter
from unittest import mock

import numpy as np

import eqlearn as eq
from benchmarks.harness import Row
from eqlearn.certificates import choice, findings
from tests.simulators import episodes

RUNS, CONFIDENCE = 200, 0.95
CYCLE = 0.5 + 0.3 * (np.roll(np.eye(4), 1, axis=0) - np.roll(np.eye(4), 1, axis=1))
DUEL = np.array([CYCLE, 1 - CYCLE])
GAINING = 0.4 + 0.1001 * np.array([np.indices((6, 6))[player] > 0 for player in (0, 1)])
PURE = [np.eye(6)[0]] * 2


def certifying(game, seed):
    return eq.certify(game, PURE, CONFIDENCE, 1500, seed, epsilon=0.1), PURE


def finding_cce(game, seed, epsilon=0.12, **settings):
    return (found := eq.approximate_cce(game, epsilon, CONFIDENCE, rng=seed, **settings)), found.distribution


def finding_nash(game, seed):
    return (found := eq.approximate_nash(game, 0.25, CONFIDENCE, rng=seed)), found.strategies


def on_a_small_budget(game, seed):
    return finding_cce(game, seed, 1e-3, max_queries=400)


def after_a_first_answer(game, seed):
    """The population grows by a copy of the first answer's favourite, so it depends on the reused samples."""
    first, _ = finding_cce(episodes(DUEL, "duel", version="v1", batch_size=32), seed)
    agents = [0, 1, 2, 3, first.distribution.marginals()[0].argmax()]
    game.means[:] = DUEL[np.ix_([0, 1], agents, agents)]
    return finding_cce(game, seed, samples=first.samples)


def misses(job, means, noise, large=False, **settings):
    game, missed, kinds = episodes(means, noise, **settings), 0, Counter()
    game.means, intervals = means, findings.GainIntervals.of

    def noted(game, bound):
        design = getattr(bound.evidence, "_design", None)
        kinds[" on ".join(type(part).__name__ for part in (bound.evidence, design) if part)] += 1
        return intervals(game, bound)

    with (
        mock.patch.object(findings.GainIntervals, "of", noted),
        mock.patch.object(choice, "_MOST_CELLS", 0 if large else 100),
    ):
        for seed in range(RUNS):
            found, play = job(game, seed)
            truth = eq.FiniteGame(means)
            gains = (eq.nash_gap if isinstance(play, list) else eq.cce_gap)(truth, play)
            gap = gains.per_player.sum() if job is finding_nash else gains.value
            outside = (gains.by_action < found.intervals.lows - 1e-12) | (
                gains.by_action > found.intervals.highs + 1e-12
            )
            missed += gap > (found.upper if job is certifying else found.gap_bound) + 1e-12 or outside.any()
    case = f"{job.__name__.replace('_', ' ')}, {noise} noise: {kinds.most_common(1)[0][0]}"
    return Row(case, 100 * missed / RUNS, "% missed", 100 - 100 * CONFIDENCE, "allowed")


def rows():
    quick = {"batch_size": 32}
    for large in False, True:
        for noise in "coin", "rare prize", "student", "log-normal":
            yield misses(certifying, GAINING, noise, large, **quick)
        for noise in "duel", "student", "log-normal":
            yield misses(finding_cce, DUEL, noise, large, **quick)
        yield misses(finding_nash, DUEL, "duel", large, **quick)
    for noise in "shared luck", "shared by a batch":
        yield misses(certifying, GAINING, noise)
        yield misses(finding_cce, DUEL, noise)
    yield misses(on_a_small_budget, DUEL, "rare prize", **quick)
    yield misses(on_a_small_budget, DUEL, "duel", **quick)
    yield misses(after_a_first_answer, np.zeros((2, 5, 5)), "duel", version="v1", **quick)
