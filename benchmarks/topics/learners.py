"""Nanoseconds per player and round of each learner for finite actions, beside Exp3 in the same setting.

Two players in a random game, with delay 50, on one thread. A time is that of a whole `simulate` call, with
its planning and its record of play, but without compilation. Hedge's includes scoring every action.
A game of different learners is set beside the mean of the same learners playing on their own.
"""

import numpy as np

import eqlearn as eq
from benchmarks.harness import Row, seconds
from eqlearn.learners import AdaptiveExp3, CentredTsallis, Custom, Doubling, Exp3, Hedge, TsallisInf

LEARNERS = {
    "CentredTsallis": CentredTsallis(),
    "Doubling(Exp3)": Doubling(Exp3()),
    "AdaptiveExp3": AdaptiveExp3(),
    "TsallisInf": TsallisInf(),
    "Hedge": Hedge(),
}
SETTINGS = [(10, 1, 1_000_000), (3, 128, 40_000), (10, 128, 40_000), (100, 128, 20_000)]
"""Actions, replicas and rounds."""


class Uniform:
    """Does next to nothing, so that its time is that of the adapter."""

    def __init__(self, actions):
        self.actions = actions

    def act(self, rng):
        return int(rng.random() * self.actions)

    def update(self, round_played, action, loss):
        pass


def nanoseconds(learners, actions, replicas, rounds, players=2):
    game = eq.FiniteGame(np.random.default_rng(7).random((players, *[actions] * players)))

    def play(rounds=rounds):
        eq.simulate(game, rounds, learners, 50, replicas, rng=7, workers=1, progress=False)

    play(100)
    return seconds(play, budget=1.0) * 1e9 / (rounds * replicas * players)


def rows():
    for actions, replicas, rounds in SETTINGS:
        exp3 = nanoseconds(Exp3(), actions, replicas, rounds)
        for name, learner in LEARNERS.items():
            ours = nanoseconds(learner, actions, replicas, rounds)
            yield Row(
                f"{name}, {actions} actions, {replicas} replica{'s' * (replicas > 1)}",
                ours,
                "ns",
                exp3,
                "Exp3",
            )
    ours, exp3 = nanoseconds(Custom(Uniform), 10, 128, 1000), nanoseconds(Exp3(), 10, 128, 40_000)
    yield Row("Custom, in plain Python, 10 actions, 128 replicas", ours, "ns", exp3, "Exp3")

    mixture = [Exp3(), Doubling(Exp3()), AdaptiveExp3(), TsallisInf()]
    for replicas, rounds in (1, 300_000), (128, 10_000):
        *alone, together = (nanoseconds(own, 3, replicas, rounds, players=4) for own in [*mixture, mixture])
        yield Row(
            f"four different learners, 3 actions, {replicas} replica{'s' * (replicas > 1)}",
            together,
            "ns",
            np.mean(alone),
            "apart",
        )
