"""Rows that are generated, and stored answers that guide, in deterministic simulators."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn.analysis.programs.drawing import balanced_strategies
from eqlearn.concepts.deviations import Deviations
from eqlearn.distributions import JointDistribution
from eqlearn.search.proposers import exact_cce, subgames
from tests.search.correlated_support import chase, naive_swap_regret, reader, scrambled
from tests.simulators import naive_gap, watched
from tests.support import random_game, seeds, shapes

SEARCHES = [eq.approximate_cce, eq.approximate_ce]


def simulator(shape, function=scrambled, bounds=(0, 1), **settings):
    return eq.SimulatorGame(function, shape, bounds, vectorized=True, deterministic=True, **settings)


def true_gap(search, game, result):
    if search is eq.approximate_cce:
        return naive_gap(game, result.distribution)
    return naive_swap_regret(lambda profiles: game.function(profiles, None), result.distribution)


@given(shapes, seeds, st.booleans())
def test_weighted_gains_cancel_against_balanced_strategies(shape, seed, swaps):
    game, rng = random_game(shape, seed), np.random.default_rng(seed)
    deviations = (Deviations.swaps if swaps else Deviations.fixed_actions)(shape)
    multipliers = rng.random(deviations.count) * (rng.random(deviations.count) < 0.5)
    balanced = balanced_strategies(deviations, multipliers, 1 / np.repeat(shape, shape))
    profiles = np.indices(shape).reshape(len(shape), -1).T
    chances = balanced[profiles + np.cumsum([0, *shape[:-1]])].prod(axis=1)
    places, rows, moved = deviations.apply(
        JointDistribution(profiles, chances, shape).profiles, deviations.rows
    )
    gains = (reader(game)(moved) - reader(game)(profiles[places]))[
        np.arange(len(rows)), deviations.players[rows]
    ]
    assert (chances[places] * multipliers[rows]) @ gains == pytest.approx(0, abs=1e-6)


def test_thousands_of_actions_get_an_exact_cce():
    game = simulator([3000, 3000], chase)
    result = eq.approximate_cce(game, rng=0, delays=500)
    assert result.queries < 300_000
    assert max(result.gap_bound, naive_gap(game, result.distribution)) < 1e-9


def test_a_cce_with_a_large_support_comes_from_the_whole_table(monkeypatch):
    monkeypatch.setattr(subgames, "_FEW_ROWS", 0)
    monkeypatch.setattr(exact_cce, "_LARGE_POOL", 8)
    game = simulator([60, 60], lambda profiles, rng: np.abs(scrambled(profiles)[:, :1] - [0, 1]))
    result = eq.approximate_cce(game, rng=0, delays=16)
    assert 3600 <= result.queries <= 3632
    assert max(result.gap_bound, naive_gap(game, result.distribution)) < 1e-9


@pytest.mark.parametrize("budget", [130, 400, 1500, None])
def test_subgames_report_the_gap_of_the_whole_game(budget):
    game, asked = watched(simulator([60, 60]))
    result = eq.approximate_ce(game, max_queries=budget, rng=0, delays=16)
    assert result.queries == len(asked) <= (budget or 3632)
    assert result.gap_bound == pytest.approx(naive_swap_regret(scrambled, result.distribution), abs=1e-12)
    assert budget or result.gap_bound < 1e-9


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(
    ("shape", "settings"),
    [([4] * 6, {}), ([4] * 6, {"epsilon": 0.02}), ([3] * 9, {"prefer_welfare": True}), ([40, 45], {})],
)
def test_the_same_question_under_a_version_costs_only_spot_checks(search, shape, settings):
    game, asked = watched(simulator(shape))
    game.version = "v1"
    first, stored = search(game, rng=0, delays=16, **settings), set(asked)
    again = search(game, rng=1, delays=16, samples=first.samples, **settings)
    assert again.certified
    assert set(asked) == stored
    assert again.queries <= 16 + first.queries / 50


@pytest.mark.parametrize("search", SEARCHES)
def test_stored_answers_guide_a_search_and_never_enter_its_gap(search):
    game, asked = watched(simulator([5] * 7))
    first, stored = search(game, rng=0, delays=16), set(asked)
    guided = search(game, rng=1, delays=16, samples=first.samples)
    assert set(asked) == stored
    assert guided.queries < first.queries
    for changed in simulator([5] * 7, lambda profiles, rng: 1 - scrambled(profiles)), simulator([6] * 7):
        result = search(changed, rng=2, delays=16, samples=first.samples)
        assert max(result.gap_bound, true_gap(search, changed, result)) < 1e-9


@pytest.mark.parametrize("search", SEARCHES)
def test_a_simulator_needs_no_bounds(search):
    game = simulator([4] * 6, lambda profiles, rng: 1e6 * scrambled(profiles) * np.arange(1, 7) - 3e7, None)
    result = search(game, rng=0, delays=16, prefer_welfare=True)
    assert result.certified
    assert result.exact
    assert max(result.gap_bound, true_gap(search, game, result)) < 1e-3
