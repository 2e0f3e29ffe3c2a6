import functools
import math
import signal
import threading
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn.engine import match
from eqlearn.engine.tallies import atoms
from eqlearn.learners import Exp3
from tests.naive import exp3 as naive_exp3
from tests.naive import play as naive
from tests.support import random_game, seeds, shapes

ROUNDS = 600
T = np.arange(1, ROUNDS + 1)
SCATTERED = np.random.default_rng(0).choice([1, 2, 3, 9, 70, 300, math.inf], ROUNDS)
DELAYS = [SCATTERED, np.full(ROUNDS, 5), np.ceil(T**0.75)]
STEPS = [0.4 / np.sqrt(T), np.full(ROUNDS, 0.05), 3 / (T + 40)]
OPTIONS = [{}, {"implicit_exploration": False}, {"discard_late": True}]


def three_learners():
    steps = [lambda t: 0.4 / math.sqrt(t), 0.05, lambda t: 3 / (t + 40)]
    return [Exp3(step, **options) for step, options in zip(steps, OPTIONS, strict=True)]


def naive_replicas(game, replicas, seed, delays=DELAYS):
    """Each replica's learners after play, and its profiles."""
    for streams in naive.engine_streams(seed, replicas, game.players):
        settings = zip(game.shape, STEPS, delays, OPTIONS, strict=False)
        learners = [
            naive_exp3.Exp3(actions, steps, own, **options) for actions, steps, own, options in settings
        ]
        yield (
            learners,
            naive.play(naive.table_losses(game.payoffs), learners, delays[: game.players], streams),
        )


def as_simulator(game, queries):
    def look_up(profiles, rng):
        queries.append(profiles)
        return game.payoffs[:, *profiles.T].T

    return eq.SimulatorGame(look_up, game.shape, game.bounds, vectorized=True)


@pytest.fixture(params=[2**15, 37], ids=["one chunk", "many chunks"])
def chunking(request, monkeypatch):
    monkeypatch.setattr(match, "_CHUNK_ROUNDS", request.param)


@pytest.mark.usefixtures("chunking")
@pytest.mark.parametrize("replicas", [1, 9])
@pytest.mark.parametrize("delays", [DELAYS, [own + 6 for own in DELAYS]], ids=["lone rounds", "batches"])
def test_every_action_matches_the_naive_loop(replicas, delays):
    game, queries = random_game((3, 5, 40)), []
    eq.simulate(as_simulator(game, queries), ROUNDS, three_learners(), delays, replicas, rng=1)
    played = np.concatenate(queries).reshape(ROUNDS, replicas, 3)
    for replica, (_, profiles) in enumerate(naive_replicas(game, replicas, 1, delays)):
        assert np.array_equal(played[:, replica], profiles)


@pytest.mark.usefixtures("chunking")
@pytest.mark.parametrize(
    ("shape", "replicas"), [((3, 2, 4), 1), ((3, 2, 4), 9), ((40, 30, 20), 2), ((150, 130), 2), ((5,), 2)]
)
def test_a_compiled_run_reports_what_the_naive_loop_did(shape, replicas):
    game, players = random_game(shape), len(shape)
    run = eq.simulate(game, ROUNDS, three_learners()[:players], DELAYS[:players], replicas, rng=2)
    weights = naive.common_weights(STEPS[:players])
    table, plain, discounted = np.zeros(shape), [], []
    for learners, profiles in naive_replicas(game, replicas, 2):
        np.add.at(table, tuple(np.transpose(profiles)), weights / weights.sum() / replicas)
        plain.append(naive.regrets(game.payoffs, profiles, np.ones(ROUNDS)))
        discounted.append(naive.regrets(game.payoffs, profiles, weights / weights.sum()))
        assert run.feedback.used.tolist() == [learner.used for learner in learners]
        assert run.feedback.discarded.tolist() == [learner.discarded for learner in learners]
    assert np.allclose(run.distribution.to_dense(), table, rtol=0, atol=1e-12)
    assert run.total_weight == pytest.approx(weights.sum())
    assert run.regret == pytest.approx(np.mean(plain, axis=0))
    assert run.discounted_regret == pytest.approx(np.mean(discounted, axis=0))
    assert run.history.regret.std[-1] == pytest.approx(np.std(plain, axis=0), abs=1e-9)
    assert run.history.cce_gap.high[-1] == pytest.approx(np.max(discounted, initial=0))
    assert run.payoffs == pytest.approx([(own * table).sum() for own in game.payoffs])
    for strategy, marginal in zip(run.strategies, run.distribution.marginals(), strict=True):
        assert strategy == pytest.approx(marginal)


@pytest.mark.parametrize("simulated", [False, True])
def test_the_mixed_record_averages_products_of_strategies(simulated):
    game = random_game((3, 2, 4))
    played = as_simulator(game, []) if simulated else game
    run = eq.simulate(played, ROUNDS, three_learners(), DELAYS, replicas=2, rng=3, mixed=True)
    weights = naive.common_weights(STEPS)
    tables = [
        np.einsum("t,ta,tb,tc->abc", weights / weights.sum(), *(own.strategies for own in learners))
        for learners, _ in naive_replicas(game, 2, 3)
    ]
    assert run.distribution.to_dense() == pytest.approx(np.mean(tables, axis=0))
    assert run.strategies[2] == pytest.approx(np.mean(tables, axis=0).sum(axis=(0, 1)))


@given(shapes, seeds, st.integers(1, 2000), st.booleans())
def test_the_cce_gain_is_the_discounted_regret(shape, seed, rounds, mixed):
    game = random_game(shape, seed)
    delays = [eq.delays.Geometric(1 + 5 * player) for player in range(game.players)]
    run = eq.simulate(game, rounds, delays=delays, rng=seed, mixed=mixed)
    assert eq.cce_gap(game, run.distribution).per_player == pytest.approx(run.discounted_regret, abs=1e-9)


@given(shapes, seeds)
def test_pooling_replicas_never_raises_the_gap(shape, seed):
    game = random_game(shape, seed)
    run = eq.simulate(game, 300, replicas=5, rng=seed, track={"gap": eq.cce_gap})
    assert run.history.pooled_gap == pytest.approx(run.history.tracked["gap"], abs=1e-9)
    assert np.all(run.history.pooled_gap <= run.history.cce_gap.mean + 1e-9)


@given(seeds, st.integers(1, 3000))
def test_in_a_zero_sum_game_the_nash_gains_add_up_to_the_discounted_regrets(seed, rounds):
    game = eq.FiniteGame.zero_sum(np.random.default_rng(seed).normal(size=(3, 4)))
    run = eq.simulate(game, rounds, delays=[2, eq.delays.Power(0.5)], rng=seed)
    gap = eq.nash_gap(game, run.strategies)
    assert gap.per_player.sum() == pytest.approx(run.discounted_regret.sum(), abs=1e-9)
    assert gap.value == pytest.approx(run.history.nash_gap.mean[-1], abs=1e-9)


@given(st.lists(st.integers(1, 80) | st.just(math.inf), min_size=1, max_size=120))
def test_feedback_counts_follow_their_definitions(delays):
    horizon = len(delays)
    feedback = eq.simulate(random_game((2,)), horizon, delays=np.array(delays), rng=0).feedback
    missing = sum(s + d > horizon for s, d in enumerate(delays, 1))
    total = sum(min(d, horizon - s + 1) for s, d in enumerate(delays, 1))
    assert (feedback.missing[0], feedback.used[0], feedback.total_delay[0]) == (
        missing,
        horizon - missing,
        total,
    )
    assert missing * (missing + 1) / 2 <= feedback.total_delay[0] <= horizon * (horizon + 1) / 2


@pytest.mark.usefixtures("chunking")
@pytest.mark.parametrize("delay", [1, 2, 37, 50, 120, 199, 200, 10**12])
def test_a_constant_delay_plays_like_the_same_delays_listed(delay):
    game = random_game((3, 3))
    ring, listed = (eq.simulate(game, 200, delays=own, rng=0) for own in (delay, np.full(200, delay)))
    assert np.array_equal(ring.distribution.weights, listed.distribution.weights)
    assert np.array_equal(ring.history.outstanding, listed.history.outstanding)
    assert repr(ring.feedback) == repr(listed.feedback)


def test_a_seed_gives_the_same_run_on_any_number_of_threads():
    play = functools.partial(
        eq.simulate, random_game((3, 4)), 2000, delays=eq.delays.Pareto(1.5), replicas=300
    )
    alone, together = play(rng=5, workers=1), play(rng=5, workers=2)
    assert np.array_equal(alone.distribution.weights, together.distribution.weights)
    assert np.array_equal(alone.history.regret.std, together.history.regret.std)
    assert not np.array_equal(alone.regret, play(rng=6).regret)


def test_a_user_s_weights_replace_the_common_ones():
    game, queries = random_game((2, 2)), []
    run = eq.simulate(as_simulator(game, queries), 50, rng=0, weights=lambda t: t)
    first_player = np.concatenate(queries)[:, 0]
    assert run.strategies[0][1] == pytest.approx(np.average(first_player, weights=np.arange(1, 51)))


def peak_memory(rounds):
    tracemalloc.start()
    eq.simulate(random_game((3, 3)), rounds, delays=[50, eq.delays.Lossy(0.5, 7)], rng=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_memory_does_not_grow_with_the_horizon():
    eq.simulate(random_game((3, 3)), 100, delays=50)
    assert peak_memory(4_000_000) < 1.2 * peak_memory(200_000)


def test_a_huge_simulator_keeps_a_bounded_record(monkeypatch):
    monkeypatch.setattr(atoms, "MAX_SUPPORT", 2000)
    game = eq.SimulatorGame(lambda profiles, rng: profiles / 9, [10] * 20, vectorized=True)
    run = eq.simulate(game, 3000, delays=10, replicas=16, rng=0)
    assert len(run.distribution.weights) <= 2000
    assert run.regret is None
    assert run.strategies[7].argmax() == 9
    assert np.allclose(run.distribution.marginals(), run.strategies, atol=0.06)


def test_thinning_keeps_every_expected_mass():
    rng = np.random.default_rng(0)
    points, masses = np.arange(40)[:, None], np.append(rng.exponential(size=39), 30)
    kept = np.zeros(40)
    for _ in range(4000):
        some, their_masses = atoms.thin(points, masses, 10, rng)
        assert len(some) == 10
        kept[some[:, 0]] += their_masses / 4000
    assert kept == pytest.approx(masses, abs=0.12)
    assert kept[-1] == pytest.approx(30)


def test_a_small_sparse_record_is_exact():
    queries = []

    def follow(profiles, rng):
        queries.append(profiles)
        return (profiles == 0).astype(float)

    game = eq.SimulatorGame(follow, [3] * 14, vectorized=True)
    distribution = eq.simulate(game, 2000, Exp3(0.2), rng=0).distribution
    profiles, counts = np.unique(np.concatenate(queries), axis=0, return_counts=True)
    order = np.lexsort(distribution.profiles.T[::-1])
    assert np.array_equal(distribution.profiles[order], profiles)
    assert distribution.weights[order] == pytest.approx(counts / 2000)


@pytest.mark.parametrize("replicas", [1, 256])
def test_ctrl_c_stops_an_endless_run(replicas):
    eq.simulate(random_game((3, 3)), 10, replicas=replicas)
    threading.Timer(0.2, signal.pthread_kill, (threading.main_thread().ident, signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        eq.simulate(random_game((3, 3)), 10**12, replicas=replicas, workers=2)


def test_progress_counts_up_to_the_horizon():
    calls = []
    eq.simulate(random_game((2, 2)), 5000, progress=lambda *counts: calls.append(counts))
    assert calls == sorted(calls)
    assert calls[-1] == (5000, 5000)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rounds": 0}, "rounds must be a whole number"),
        ({"rounds": 10.5}, "rounds must be a whole number"),
        ({"replicas": 10**9}, "past the limit"),
        ({"learners": [Exp3()] * 3}, "learners lists 3 entries, but the game has 2 players"),
        ({"learners": Exp3}, r"such as Exp3\(\)"),
        ({"learners": "exp3"}, "expected a learner"),
        ({"delays": [1, 2, 3]}, "delays lists 3 entries"),
        ({"rng": -1}, "rng must be"),
        ({"weights": lambda t: 5 - t}, "round 5 has 0"),
        ({"game": np.zeros((2, 2, 2))}, "wrap payoffs in FiniteGame"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(eq.InputError, match=message):
        eq.simulate(**{"game": random_game((2, 2)), "rounds": 10, **settings})
