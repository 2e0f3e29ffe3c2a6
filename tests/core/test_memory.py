import tracemalloc

import numpy as np
import pandas as pd
import pytest

import eqlearn as eq
from eqlearn.certificates import surveys
from eqlearn.concepts.deviations import Deviations
from eqlearn.core import memory
from eqlearn.core.resources import MemoryRoom
from eqlearn.engine import footprint
from eqlearn.engine.footprint import most_waiting
from eqlearn.feedback.timing import DelaySequence
from eqlearn.queries.opening import plain_source
from eqlearn.search.proposers import logged
from tests.leagues import played
from tests.networks import regular_network
from tests.support import random_game


@pytest.fixture(autouse=True)
def _four_gigabytes(monkeypatch):
    monkeypatch.setattr(memory, "memory_room", lambda: MemoryRoom(4 * 10**9, 4 * 10**9, "this machine"))


@pytest.mark.parametrize(
    ("shape", "settings", "cause"),
    [
        ((2000, 3), {"replicas": 10**6}, "1,000,000 replicas"),
        ((3, 3), {"rounds": 10**10, "delays": eq.delays.Linear()}, "the feedback that waits"),
        ((3, 3), {"rounds": 10**7, "delays": [1, 10**6], "replicas": 1000}, "the feedback that waits"),
    ],
)
def test_a_run_that_cannot_fit_is_refused_before_it_takes_memory(shape, settings, cause):
    game = random_game(shape)
    tracemalloc.start()
    with pytest.raises(eq.InputError, match=rf"{cause}.* would need about [\d,.]+ GB.* has 4.0 GB"):
        eq.simulate(game, **{"rounds": 100, **settings})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


def test_a_table_or_a_program_that_the_room_left_cannot_hold_is_refused(monkeypatch):
    with pytest.raises(eq.InputError, match=r"200,000,000 payoffs would need about 5\.6 GB"):
        eq.catalog.random_zero_sum(10_000)
    game = eq.catalog.random_zero_sum(300)
    monkeypatch.setattr(memory, "ALWAYS_FITS", 0)
    monkeypatch.setattr(memory, "memory_room", lambda: MemoryRoom(10**6, 4 * 10**9, "this container"))
    for solve in eq.solve_zero_sum, eq.approximate_cce, eq.solve_ce:
        with pytest.raises(eq.InputError, match=r"90,000 p.* this container has 4\.0 GB"):
            solve(game)


def test_a_table_that_cannot_fit_is_refused():
    with pytest.raises(eq.InputError, match=r"would need about 3,200\.0 GB"):
        eq.FiniteGame(np.broadcast_to(0.0, (2, 10**5, 10**6)))


@pytest.mark.parametrize(
    "delay", [eq.delays.Constant(70), eq.delays.Linear(), eq.delays.Power(0.75), eq.delays.LogLinear()]
)
def test_the_estimate_of_waiting_samples_is_within_a_factor_of_two(delay):
    rounds = np.arange(1, 100_001)
    arrivals = rounds + delay.at(rounds)
    kept = arrivals <= len(rounds)
    flow = np.bincount(rounds[kept], minlength=100_001) - np.bincount(arrivals[kept], minlength=100_001)
    assert 0.5 < most_waiting(DelaySequence(delay, 0, len(rounds))) / flow.cumsum().max() < 2


def test_lost_feedback_needs_no_room():
    assert most_waiting(DelaySequence(eq.delays.Lossy(0.5, 3), 0, 10**12)) <= 3


@pytest.mark.parametrize(
    ("game", "settings"),
    [
        (random_game((10, 10)), {"replicas": 1000}),
        (random_game((500, 500)), {}),
        (random_game((30, 30)), {"replicas": 300, "mixed": True}),
        (random_game((50, 50)), {"replicas": 256, "learners": eq.learners.Hedge()}),
        (random_game((3, 3)), {"rounds": 80_000, "replicas": 8, "delays": 35_000}),
        (regular_network(30, "zero-sum"), {"rounds": 10_000, "delays": eq.delays.Geometric(5)}),
    ],
)
def test_a_run_takes_about_the_memory_that_was_estimated(monkeypatch, game, settings):
    estimates, settings = [], {"rounds": 20, "rng": 0, "workers": 1, **settings}
    monkeypatch.setattr(footprint, "ALWAYS_FITS", 0)
    monkeypatch.setattr(footprint, "require_memory", lambda needed, *words: estimates.append(needed))
    eq.simulate(game, **settings)  # Compiling takes memory too.
    tracemalloc.start()
    eq.simulate(game, **settings)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0.85 < max(estimates) / peak < 2


def test_a_deterministic_search_stops_at_the_answers_that_memory_holds(monkeypatch):
    monkeypatch.setattr("eqlearn.queries.memo.ALWAYS_FITS", 0)
    monkeypatch.setattr("eqlearn.queries.memo.memory_room", lambda: MemoryRoom(0, 2 * 10**6, "this machine"))
    tables = np.random.default_rng(0).random((30, 5, 5))

    def ring(profiles, rng):
        won = tables[np.arange(30), profiles, np.roll(profiles, -1, 1)]
        return (won - np.roll(won, 1, 1) + 1) / 2

    found = eq.approximate_cce(eq.SimulatorGame(ring, [5] * 30, vectorized=True, deterministic=True), rng=0)
    assert not found.certified
    assert 0 < found.queries * 30 * 8 < 10**6
    assert "Memory holds only 1,086 answers" in found.advice


def test_certify_stops_at_the_answers_that_memory_holds(monkeypatch, caplog):
    monkeypatch.setattr("eqlearn.queries.memo.ALWAYS_FITS", 0)
    monkeypatch.setattr("eqlearn.queries.memo.memory_room", lambda: MemoryRoom(0, 2 * 10**6, "this machine"))
    game = eq.SimulatorGame(lambda profiles, rng: profiles / 4, [5] * 30, vectorized=True, deterministic=True)
    found = eq.certify(game, [np.full(5, 0.2)] * 30, max_queries=20_000, rng=0)
    assert 0 < found.queries <= 1086
    assert found.lower <= 0.5 <= found.upper
    assert "lowered to 1,086" in caplog.text


def peak_of(job):
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_large_question_to_a_deterministic_simulator_is_not_copied_whole(monkeypatch):
    monkeypatch.setattr("eqlearn.core.arrays._ENTRIES_AT_ONCE", 10_000)
    monkeypatch.setattr("eqlearn.queries.source._FIRST_ANSWERS", 0)
    game = eq.SimulatorGame(lambda a, rng: a / 9, [9] * 500, vectorized=True, deterministic=True)
    profiles, source = np.random.default_rng(0).integers(9, size=(1000, 500)), plain_source(game)
    assert peak_of(lambda: source.ask(profiles)) < 4.2 * profiles.nbytes
    assert (source.ask(profiles[::-1]) == profiles[::-1] / 9).all()
    assert source.budget.spent == 1000


def test_the_program_for_a_ce_of_a_log_has_rows_only_for_actions_that_are_played(monkeypatch):
    rows, master = [], logged.Master
    monkeypatch.setattr(logged, "MAX_TERMS", 4 * 2 * 30**2)
    monkeypatch.setattr(
        logged,
        "Master",
        lambda given, *more, **named: rows.append(given.count) or master(given, *more, **named),
    )
    wins = 1 / (1 + np.exp(np.subtract.outer(np.arange(30), np.arange(30))))
    log = played(wins, np.triu(np.full(wins.shape, 20), 1), np.random.default_rng(0))
    assert eq.approximate_ce(eq.load_game(log)).distribution.profiles.max() < 4
    assert 0 < max(rows) <= 2 * 4 * 30 + 2


@pytest.mark.parametrize("batch_size", [None, 16])
def test_a_survey_of_many_players_holds_few_answers_at_once_and_still_cancels_noise(monkeypatch, batch_size):
    monkeypatch.setattr(surveys, "_ENTRIES_ASKED_AT_ONCE", 10_000)
    monkeypatch.setattr("eqlearn.queries.source._FIRST_ANSWERS", 0)
    shape, found = [3] * 400, []
    game = eq.SimulatorGame(
        lambda a, rng: a / 4 + rng.random(a.shape) / 2, shape, vectorized=True, batch_size=batch_size
    )
    surveyor = surveys.Surveyor(plain_source(game), deviations := Deviations.fixed_actions(shape))
    profiles = np.random.default_rng(0).integers(3, size=(3, 400))
    assert peak_of(lambda: found.extend(surveyor.survey(profiles))) < 8 * 400 * deviations.moves
    assert found[1] == pytest.approx((deviations.actions - profiles[:, deviations.players]) / 4)
    assert (np.abs(found[0] - profiles / 4 - 0.25) <= 0.25).all()


@pytest.mark.parametrize("search", [eq.approximate_cce, eq.approximate_nash])
def test_a_log_of_too_many_agents_is_refused_before_its_table_is_filled(search):
    agents = [f"model-{agent}" for agent in range(6000)]
    log = eq.load_game(pd.DataFrame({"model_a": agents, "model_b": np.roll(agents, 1), "winner": "tie"}))

    def refused():
        with pytest.raises(eq.InputError, match=r"6,000 x 6,000 mean results would need about 4\.7 GB"):
            search(log, 0.1)

    assert peak_of(refused) < 50e6
