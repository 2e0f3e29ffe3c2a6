import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eqlearn as eq
from benchmarks.harness import shared_module
from eqlearn import delays
from eqlearn.engine import match
from eqlearn.learners import CentredTsallis, Exp3, SharedBlocks
from tests.naive import centred_tsallis
from tests.naive import play as naive
from tests.support import DATA, needs_data, random_game, seeds, shapes

ZERO_SUM = eq.FiniteGame.zero_sum(np.random.default_rng(1).random((5, 5)))
SHAPLEY = eq.FiniteGame([np.eye(3), np.roll(np.eye(3), 1, axis=1)])


def as_simulator(game, bounds, queries):
    def look_up(profiles, rng):
        queries.append(profiles)
        return game.payoffs[:, *profiles.T].T

    return eq.SimulatorGame(look_up, game.shape, bounds, vectorized=True)


def mean_gap(game, rounds, learner=None, delay=1):
    return eq.simulate(game, rounds, learner, delay, replicas=8, rng=0).history.cce_gap.mean[-1]


@pytest.mark.parametrize(("replicas", "chunk"), [(1, 37), (8, 2**15)])
def test_every_action_matches_the_naive_version(replicas, chunk, monkeypatch):
    monkeypatch.setattr(match, "_CHUNK_ROUNDS", chunk)
    game, queries, t = random_game((2, 5, 40)), [], np.arange(1, 3001)
    scattered = np.random.default_rng(0).choice([1, 2, 3, 9, 70, 300, math.inf], len(t))
    own_delays = [scattered, np.where(t < 2000, t, 1), np.full(len(t), 5)]
    run = eq.simulate(
        as_simulator(game, game.bounds, queries), len(t), None, own_delays, replicas, rng=1, mixed=True
    )
    played, strategies = np.concatenate(queries).reshape(len(t), replicas, 3), []
    for replica, streams in enumerate(naive.engine_streams(1, replicas, 3)):
        learners = list(map(centred_tsallis.CentredTsallis, game.shape, own_delays))
        profiles = naive.play(naive.table_losses(game.payoffs), learners, own_delays, streams)
        assert np.array_equal(played[:, replica], profiles)
        strategies.append(np.hstack([learner.strategies for learner in learners]))
    weights = naive.common_weights([learner.steps for learner in learners])
    assert weights[-1] < 0.7
    assert run.total_weight == pytest.approx(weights.sum())
    assert np.hstack(run.strategies) == pytest.approx(weights @ np.mean(strategies, axis=0) / weights.sum())


def test_a_windfall_from_a_rare_action_is_clipped_as_in_the_naive_version():
    rounds, played = 2000, []

    def payoff(action, t):
        return 1.0 if action and t > 1000 else 0.01 * (action == 0)

    def windfall(profiles, rng):
        played.append(tuple(profiles[0]))
        return [[payoff(profiles[0, 0], len(played))]]

    eq.simulate(eq.SimulatorGame(windfall, [3], vectorized=True), rounds, rng=0)
    learner, clock = centred_tsallis.CentredTsallis(3, [1] * rounds), iter(range(1, rounds + 1))
    streams = naive.engine_streams(0, 1, 1)[0]
    assert played == naive.play(
        lambda profile: [1 - payoff(profile[0], next(clock))], [learner], [[1] * rounds], streams
    )
    assert learner.clipped > 0
    assert learner.chances[0] < 0.01


@pytest.mark.parametrize("bounds", [(-50, 50), (-1, 200), (-1e4, 1)])
def test_loose_bounds_change_no_action(bounds):
    tight, loose = [], []
    eq.simulate(as_simulator(ZERO_SUM, (-1, 1), tight), 3000, delays=20, rng=0)
    eq.simulate(as_simulator(ZERO_SUM, bounds, loose), 3000, delays=20, rng=0)
    assert np.array_equal(np.concatenate(tight), np.concatenate(loose))


@pytest.mark.parametrize("game", [ZERO_SUM, SHAPLEY], ids=["zero-sum", "Shapley"])
@pytest.mark.parametrize(
    ("delay", "gap"),
    [
        (1, 0.008),
        (100, 0.008),
        (10_000, 0.05),
        (delays.Power(0.5), 0.008),
        (delays.Power(0.75), 0.03),
        (delays.Linear(0.1), 0.04),
        (delays.Geometric(300), 0.01),
        (delays.Pareto(0.5), 0.01),
        (delays.Lossy(0.9, 20), 0.02),
    ],
    ids=str,
)
def test_it_learns_under_any_delays(game, delay, gap):
    assert mean_gap(game, 200_000, delay=delay) < gap


@pytest.mark.parametrize("delay", [delays.Linear(), delays.LogLinear()], ids=str)
def test_it_gains_on_uniform_play_even_if_delays_outgrow_the_round(delay):
    games = [eq.FiniteGame.zero_sum(matrix) for matrix in np.random.default_rng(2).random((6, 4, 4))]
    gaps = [
        eq.nash_gap(game, eq.simulate(game, 10**6, delays=delay, rng=0).strategies).value for game in games
    ]
    uniform = [eq.nash_gap(game, np.full((2, 4), 0.25)).value for game in games]
    assert sum(gaps) < 0.7 * sum(uniform)


@pytest.mark.parametrize("delay", [1, 10_000, delays.Geometric(5000), delays.Lossy(0.5, 900)], ids=str)
def test_steady_delays_leave_the_weights_uniform(delay):
    assert eq.simulate(ZERO_SUM, 50_000, delays=delay, rng=0).total_weight == 50_000


def test_it_prefers_a_rare_large_payoff_if_its_mean_is_higher():
    def lottery(profiles, rng):
        return np.where(profiles == 0, 25.0 * (rng.random(profiles.shape) < 0.04), 0.5)

    game = eq.SimulatorGame(lottery, [4], (0, 25), vectorized=True)
    assert eq.simulate(game, 200_000, delays=50, replicas=8, rng=0).strategies[0][0] > 0.8


@given(shapes, seeds, st.floats(-1e9, 1e9))
def test_constant_payoffs_leave_play_uniform(shape, seed, payoff):
    game = eq.FiniteGame(np.full((len(shape), *shape), payoff))
    run = eq.simulate(game, 200, delays=delays.Geometric(5), rng=seed, mixed=True)
    for actions, strategy in zip(shape, run.strategies, strict=True):
        assert strategy == pytest.approx(np.full(actions, 1 / actions))


def test_it_beats_exp3_with_a_quarter_of_the_rounds():
    assert mean_gap(ZERO_SUM, 25_000, CentredTsallis()) < mean_gap(ZERO_SUM, 100_000, Exp3())


def test_it_learns_inside_a_wrapper():
    run = eq.simulate(ZERO_SUM, 400_000, SharedBlocks(CentredTsallis()), delays.Composite(4), rng=0)
    assert eq.cce_gap(ZERO_SUM, run.distribution).value < 0.02


@needs_data
@pytest.mark.parametrize("delay", [1, 100])
def test_it_beats_the_recorded_gaps_of_tsallis_inf_with_a_quarter_of_the_rounds(delay):
    recorded = json.loads((DATA.parent / "bench" / "reference-gaps.json").read_text())
    tables = shared_module("suite").tables().values()
    gaps = [max(mean_gap(eq.FiniteGame(table), 25_000, delay=delay), 0.001) for table in tables]
    assert np.exp(np.log(gaps).mean()) < recorded[f"tsallis_inf, delay {delay}"]["geometric_mean"]


@pytest.mark.parametrize("slow", [eq.delays.Linear(), eq.delays.LogLinear()], ids=repr)
@pytest.mark.parametrize("prompt_opponent", [False, True])
def test_it_beats_uniform_play_under_the_longest_delays(slow, prompt_opponent):
    rng, ratios = np.random.default_rng(4), []
    for actions in 2, 2, 2, 2, 3, 3, 5, 10:
        game = eq.FiniteGame.zero_sum(rng.random((actions, actions)))
        run = eq.simulate(game, 100_000, delays=[slow, 1 if prompt_opponent else slow], rng=rng)
        uniform = np.full((2, actions), 1 / actions)
        ratios.append(eq.duality_gap(game, run.strategies).value / eq.duality_gap(game, uniform).value)
    assert np.median(ratios) < 0.6
