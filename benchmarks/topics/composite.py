"""Composite anonymous feedback: whole calls of `simulate`, in nanoseconds for each round of each replica.

Phased UCB plays five Bernoulli arms. There are two baselines in plain Python. The tight loop is written for
this one case: it spends nothing on empty parts and keeps no history. The general one is the tests' naive
version, which takes any players and shares and records play. The later rows compare a long span with 10.
"""

import math
import random
from functools import partial

import eqlearn as eq
from benchmarks.harness import Row, seconds
from tests.naive import composite as naive

MEANS = [0.7, 0.5, 0.5, 0.5, 0.5]
PYTHON_ROUNDS = 200_000


def tight_loop(rounds, span, split):
    parts = {"even": [(lag, 1 / span) for lag in range(span)], "last": [(span - 1, 1.0)]}[split]
    arms, uniform = range(len(MEANS)), random.Random(0).random
    phase = math.ceil(math.sqrt(2 * (span - 1) * rounds / len(arms)))
    paid, sums, pulls = [0.0] * (rounds + span), [0.0 for _ in arms], [0 for _ in arms]

    def index(arm):
        return sums[arm] / pulls[arm] + math.sqrt(math.log(rounds) / pulls[arm]) if pulls[arm] else math.inf

    for t in range(rounds):
        if t % phase == 0:
            arm = max(arms, key=index)
        reward = 1.0 if uniform() < MEANS[arm] else 0.0
        for lag, share in parts:
            paid[t + lag] += share * reward
        sums[arm] += paid[t]
        pulls[arm] += 1
    return pulls


def general_loop(rounds, span, split):
    shares = {"even": [1 / span] * span, "last": [0.0] * (span - 1) + [1.0]}[split]
    player, uniform = naive.phased_ucb(len(MEANS), span, rounds), random.Random(0).random
    naive.play(lambda arms: [float(uniform() < MEANS[arms[0]])], [player], [[shares] * len(MEANS)], rounds)


def nanoseconds(span, split, replicas):
    rounds = 4_000_000 if replicas == 1 else 200_000
    setting = eq.learners.PhasedUcb(), eq.delays.Composite(span, split), replicas
    job = partial(eq.simulate, eq.StochasticBandit(MEANS), rounds, *setting, rng=0, workers=1)
    return seconds(job, budget=10) / rounds / replicas * 1e9


def rows():
    for span, split in (10, "last"), (10, "even"), (100, "even"):
        baselines = {
            name: seconds(partial(loop, PYTHON_ROUNDS, span, split)) / PYTHON_ROUNDS * 1e9
            for name, loop in (("tight Python loop", tight_loop), ("general Python loop", general_loop))
        }
        for replicas in 1, 128:
            case = f"span {span}, {split}, {replicas} replica{'s' * (replicas > 1)}"
            ours = nanoseconds(span, split, replicas)
            yield from (Row(case, ours, "ns", theirs, name) for name, theirs in baselines.items())
    for split in "first", "last", "even":
        short = nanoseconds(10, split, 1)
        for span in 1000, 100_000:
            yield Row(
                f"span {span:,}, {split}, 1 replica", nanoseconds(span, split, 1), "ns", short, "span 10"
            )
