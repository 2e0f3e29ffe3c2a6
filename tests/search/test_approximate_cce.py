import runpy
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn.search.proposers.columns import ColumnGenerator
from tests.simulators import NOISES, SOURCES, deterministic_table, naive_gap, noisy_table, watched
from tests.support import DATA, ROOT, needs_data, public_files, random_game, seeds, shapes


@needs_data
def test_every_public_nfg_game_reaches_one_percent():
    for name, expected in public_files("nfg").items():
        if "malformed" not in expected:
            game = eq.load_game(DATA / name)
            result = eq.approximate_cce(game, rng=0)
            assert result.certified, name
            assert np.all(eq.cce_gap(game, result.distribution).per_player <= 0.01 * game.ranges), name


def test_the_default_target_follows_each_player_s_scale():
    game = eq.FiniteGame(random_game((4, 3, 2)).payoffs * np.reshape([1e9, 1e-9, 0], (3, 1, 1, 1)))
    result = eq.approximate_cce(game, delays=[1, 30, 5], rng=0)
    gap = eq.cce_gap(game, result.distribution)
    assert result.certified
    assert result.gap_bound == gap.value
    assert np.all(gap.per_player <= 0.01 * game.ranges)


def test_a_spent_budget_is_reported_with_the_true_gap():
    game = eq.FiniteGame.zero_sum(random_game((30, 30)).payoffs[0])
    result = eq.approximate_cce(game, 1e-9, max_queries=150, rng=0, refine=False)
    assert not result.certified
    assert result.queries <= 150
    assert result.gap_bound == eq.cce_gap(game, result.distribution).value > 1e-9


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("noise", NOISES)
def test_the_bound_covers_the_true_gap(noise, source):
    """Every other game is full of near-ties."""
    misses = 0
    for seed in range(6):
        table = np.random.default_rng(seed).random((2, 3, 2))
        game, means = noisy_table(table if seed % 2 else 0.4 + table / 10, noise, source)
        result = eq.approximate_cce(game, 0.08, 0.9, delays=8, rng=seed, refine=seed < 4)
        assert result.certified
        assert result.gap_bound <= 0.08
        assert result.payoffs == pytest.approx(
            np.tensordot(means.payoffs, result.distribution.to_dense()), abs=0.2
        )
        misses += eq.cce_gap(means, result.distribution).value > result.gap_bound
    assert misses <= 1


def test_the_auction_is_certified_in_few_queries():
    game = runpy.run_path(ROOT / "games" / "noisy_auction.py")["game"]
    result = eq.approximate_cce(game, 1.5, rng=0)
    assert result.certified
    assert result.queries < 100_000
    # Profits are linear in the values, so a draw of 0 for every value's noise gives the means.
    steady = SimpleNamespace(uniform=lambda *arguments: 0)
    means = eq.SimulatorGame(lambda bids, rng: game.function(bids, steady), game.shape, game.bounds, True)
    assert naive_gap(means, result.distribution) <= result.gap_bound <= 1.5


def test_pure_bandit_play_returns_the_learners_own_record():
    game, _ = noisy_table(np.random.default_rng(0).random((2, 3, 3)), "additive")
    result = eq.approximate_cce(game, 0.1, rng=3, delays=5, learners=eq.learners.Exp3(0.05), refine=False)
    counts = result.distribution.weights / result.distribution.weights.min()
    assert len(counts) == 9
    assert any(np.allclose(counts * least, np.round(counts * least)) for least in range(1, 500))


@settings(max_examples=60)
@given(st.integers(1, 60) | st.integers(1, 3000), st.sampled_from(SOURCES), st.booleans(), st.booleans())
def test_every_query_is_counted_and_within_the_budget(budget, source, deterministic, refine):
    game, means = noisy_table(np.random.default_rng(budget).random((4, 5, 6, 4, 5)), "additive", source)
    game, asked = watched(deterministic_table(means, game.vectorized) if deterministic else game)
    result = eq.approximate_cce(game, None, 0.999, budget, delays=4, rng=0, refine=refine)
    assert result.queries == len(asked) <= budget
    gap = eq.cce_gap(means, result.distribution)
    assert gap.value <= result.gap_bound + 1e-12
    assert not result.certified or (gap.per_player <= result.epsilon).all()
    assert not result.certified or result.gap_bound <= result.epsilon.max()
    assert not deterministic or len(asked) - len(set(asked)) <= 32


def test_a_seed_settles_the_job():
    game, _ = noisy_table(np.random.default_rng(0).random((2, 3, 3)), "rare prize")
    first, second = (eq.approximate_cce(game, 0.03, rng=7) for _ in range(2))
    assert (first.queries, first.gap_bound) == (second.queries, second.gap_bound)


@given(shapes, seeds, st.booleans())
def test_a_small_deterministic_game_is_enumerated(shape, seed, prefer_welfare):
    table = random_game(shape, seed)
    game, asked = watched(deterministic_table(table))
    result = eq.approximate_cce(game, rng=0, prefer_welfare=prefer_welfare)
    assert result.certified
    assert result.exact
    assert eq.cce_gap(table, result.distribution).value == pytest.approx(result.gap_bound, abs=1e-12)
    assert result.gap_bound < 1e-9
    assert len(set(asked)) == table.profile_count >= len(asked) - 16
    if prefer_welfare:
        assert result.payoffs.sum() == pytest.approx(eq.solve_cce(table).welfare, abs=1e-6)


def ring(profiles, rng):
    players = profiles.shape[1]
    matrices = np.random.default_rng(3).random((players, 6, 6))
    won = matrices[np.arange(players), profiles, np.roll(profiles, -1, 1)]
    return won - np.roll(won, 1, 1)


def contest(efforts, rng):
    best = efforts == efforts.max(axis=1, keepdims=True)
    return best / best.sum(axis=1, keepdims=True) * np.linspace(0.7, 1, efforts.shape[1]) - efforts / 6


@pytest.mark.parametrize("function", [ring, contest])
def test_a_huge_deterministic_game_gets_an_exact_sparse_cce(function):
    game, asked = watched(eq.SimulatorGame(function, [6] * 12, (-1, 1), vectorized=True, deterministic=True))
    result = eq.approximate_cce(game, rng=0)
    assert result.queries == len(asked) <= min(len(set(asked)) + 32, 40_000)
    assert max(naive_gap(game, result.distribution), result.gap_bound) < 1e-9
    assert len(result.distribution.weights) <= sum(game.shape) + 1
    assert result.payoffs == pytest.approx(
        result.distribution.weights @ function(result.distribution.profiles, None)
    )
    assert eq.approximate_cce(game, 0.2, rng=0).queries < result.queries


def test_overlapping_surveys_need_few_solutions_of_the_program(monkeypatch):
    solutions, solve = [], ColumnGenerator.solve
    monkeypatch.setattr(ColumnGenerator, "solve", lambda pool: solutions.append(pool) or solve(pool))
    table = eq.FiniteGame.zero_sum(np.random.default_rng(0).random((70, 70)))
    result = eq.approximate_cce(deterministic_table(table), rng=0)
    assert eq.cce_gap(table, result.distribution).value < 1e-9
    assert len(solutions) < 50


def test_welfare_can_be_preferred_in_a_huge_game():
    game = eq.SimulatorGame(contest, [6] * 12, (-1, 1), vectorized=True, deterministic=True)
    plain, rich = (eq.approximate_cce(game, rng=0, prefer_welfare=own) for own in (False, True))
    assert rich.payoffs.sum() > plain.payoffs.sum() + 0.02
    assert naive_gap(game, rich.distribution) < 1e-9


@pytest.mark.parametrize("refine", [True, False])
@pytest.mark.parametrize("players", [2, 12])
def test_a_false_claim_of_determinism_is_caught_early(players, refine):
    game, asked = watched(
        eq.SimulatorGame(lambda a, rng: rng.random(players), [3] * players, deterministic=True)
    )
    with pytest.raises(eq.SimulatorError, match="not deterministic"):
        eq.approximate_cce(game, rng=0, refine=refine)
    assert len(asked) < 500


def test_progress_counts_up_to_the_queries():
    game, seen = noisy_table(np.random.default_rng(0).random((2, 3, 3)))[0], []
    result = eq.approximate_cce(game, 0.1, rng=0, progress=lambda done, total: seen.append(done))
    assert seen == sorted(seen)
    assert seen[-1] == result.queries


@pytest.mark.parametrize(
    "wrong",
    [{"epsilon": -1}, {"confidence": 1}, {"max_queries": 0}, {"epsilon": [1]}, {"prefer_welfare": True}],
)
def test_bad_settings_are_named(wrong):
    with pytest.raises(eq.InputError, match=next(iter(wrong))):
        eq.approximate_cce(random_game((2, 2)), **wrong)


@pytest.mark.parametrize("losses", [(np.zeros((500, 2)),), (lambda t, played, rng: 1 / 0, 2)])
def test_an_adversary_is_refused_before_any_play(losses):
    with pytest.raises(eq.InputError, match=r"no equilibrium .* use simulate"):
        eq.approximate_cce(eq.Adversary(*losses))
