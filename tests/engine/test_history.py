import numpy as np
import pytest

import eqlearn as eq
from eqlearn.engine import match
from tests.engine.test_engine import DELAYS, ROUNDS, naive_replicas, three_learners
from tests.support import random_game


def test_iterates_and_outstanding_samples_are_those_of_the_naive_loop(monkeypatch):
    monkeypatch.setattr(match, "_CHUNK_ROUNDS", 25)
    game = random_game((3, 2, 4))
    history = eq.simulate(game, ROUNDS, three_learners(), DELAYS, replicas=9, rng=2, iterates=True).history
    learners, _ = next(naive_replicas(game, 9, 2))
    for player, (learner, delays) in enumerate(zip(learners, DELAYS, strict=True)):
        assert history.iterates[player] == pytest.approx(np.array(learner.strategies)[history.rounds - 1])
        waiting = [sum(s + delays[s - 1] > t for s in range(1, t)) for t in history.rounds]
        assert history.outstanding[:, player].tolist() == waiting


def test_iterates_are_recorded_only_on_request():
    assert eq.simulate(random_game((2, 2)), 10, eq.learners.Exp3()).history.iterates is None
