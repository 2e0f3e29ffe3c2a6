import numpy as np
import pytest
from hypothesis import given

import eqlearn as eq
from tests.slow import assert_same
from tests.support import random_game, seeds


@given(seeds)
def test_live_play_equals_a_run_under_the_same_delays(seed):
    game, learner = random_game((3, 2), seed), eq.learners.Exp3(0.3)
    delays = np.random.default_rng(seed).geometric(0.2, 60)
    live, waiting = eq.LiveGame(game.shape, game.bounds, learner, rng=seed), []
    for now in range(1, 61):
        for ticket, profile in reversed(waiting):
            if ticket + delays[ticket - 1] == now:
                live.tell(ticket, game.payoffs[:, *profile])
        waiting.append(live.ask()[::-1])
    run = eq.simulate(game, 60, learner, delays, rng=seed, iterates=True)
    assert live.distribution.to_dense() == pytest.approx(run.distribution.to_dense())
    assert_same(live.strategies, [own[-1] for own in run.history.iterates])
    assert len(live.pending) == run.feedback.missing[0]
    assert_same(live.observed_delays, np.minimum(delays, np.arange(60, 0, -1)))


def test_a_lone_learner_finds_the_best_action_though_some_payoffs_never_come():
    live = eq.LiveLearner(3, bounds=(0, 100), rng=0)
    for _ in range(60):
        for action, ticket in [live.ask() for _ in range(10)][:0:-1]:
            live.tell(ticket, [20, 90, 50][action])
    assert live.strategy[1] > 0.8
    assert repr(live) == "LiveLearner(asked=600, pending=60)"


def test_a_learner_on_a_convex_set():
    live = eq.LiveLearner(eq.sets.Box([0], [1]), bounds=(-1, 0), rng=0)
    for _ in range(1000):
        point, ticket = live.ask()
        live.tell(ticket, -((point[0] - 0.8) ** 2))
    assert live.strategy == pytest.approx(0.8, abs=0.15)


def test_bad_tickets_and_payoffs_are_refused_and_change_nothing():
    live = eq.LiveLearner(2, rounds=1)
    _, ticket = live.ask()
    for wrong, message in (
        ((2, 0), "unknown"),
        (("1", 0), "ticket must"),
        ((1, 2), "outside"),
        ((1, [0, 1]), "shape"),
    ):
        with pytest.raises(eq.InputError, match=message):
            live.tell(*wrong)
    live.tell(ticket, 0.5)
    with pytest.raises(eq.InputError, match="told already"):
        live.tell(ticket, 0.5)
    with pytest.raises(eq.InputError, match="have been asked for"):
        live.ask()


@pytest.mark.parametrize(
    ("actions", "learner"),
    [(3, None), (3, eq.learners.Exp3()), (3, eq.learners.TsallisInf()), (eq.sets.Box([0], [1]), None)],
)
def test_the_strategy_follows_what_was_told_and_looking_changes_nothing(actions, learner):
    watched, unwatched = (eq.LiveLearner(actions, learner=learner, rounds=41, rng=0) for _ in range(2))
    for _ in range(10):
        asked = [watched.ask() for _ in range(3)]
        assert_same(asked, [unwatched.ask() for _ in range(3)])
        before = watched.strategy
        for action, ticket in asked:
            for live in watched, unwatched:
                live.tell(ticket, np.sum(action) / 3)
            told = watched.strategy
        assert_same(watched.ask(), unwatched.ask())
        assert_same(told, unwatched.strategy)
    assert (told != before).any()
    watched.tell(watched.ask()[1], 0)
    assert np.isfinite(watched.strategy).all()  # No round is left.


def test_the_default_learner_shows_its_news_at_once():
    seller = eq.LiveLearner(5, bounds=(0, 100), rng=0)
    for price, ticket in [seller.ask() for _ in range(50)]:
        seller.tell(ticket, 100 * (price == 0))
    assert seller.strategy[0] > 0.5
