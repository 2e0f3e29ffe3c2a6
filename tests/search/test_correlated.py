import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn.analysis import known_payoffs
from eqlearn.core.resources import MemoryRoom
from tests.analysis.test_distances import ring
from tests.search.correlated_support import first_price, naive_swap_regret, reader, revenue
from tests.simulators import deterministic_table, noisy_table, watched
from tests.support import ROOT, random_game, run_cli, seeds, shapes

SHAPLEY, PLAY = ROOT / "games" / "shapley.nfg", ROOT / "games" / "shapley-play.csv"


@settings(max_examples=10)
@given(shapes, seeds)
def test_known_and_deterministic_games_get_an_exact_ce_and_exact_swap_regrets(shape, seed):
    table = random_game(shape, seed)
    play = eq.JointDistribution.from_dense(
        np.random.default_rng(seed).dirichlet([0.3] * table.profile_count).reshape(shape)
    )
    for game in table, deterministic_table(table):
        result = eq.approximate_ce(game, rng=0)
        assert result.certified
        assert result.exact
        assert naive_swap_regret(reader(table), result.distribution) < 1e-7
        found = eq.certify(game, play, concept="ce")
        assert found.exact
        assert found.upper == pytest.approx(naive_swap_regret(reader(table), play), abs=1e-12)


@pytest.mark.parametrize("noise", ["additive", "coin"])
def test_bounds_cover_the_swap_regret_under_noise(noise):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        game, means = noisy_table(rng.random((2, 3, 3)), noise)
        result = eq.approximate_ce(game, 0.1, 0.999, rng=seed)
        assert naive_swap_regret(reader(means), result.distribution) <= result.gap_bound <= 0.1
        play = eq.JointDistribution.from_dense(rng.dirichlet(np.ones(9)).reshape(3, 3))
        found = eq.certify(game, play, 0.999, 20_000, seed, concept="ce")
        assert 0 < found.lower <= naive_swap_regret(reader(means), play) <= found.upper


@settings(max_examples=15)
@given(st.integers(2, 60) | st.integers(2, 3000), st.booleans())
def test_every_query_is_counted_and_within_the_budget(budget, deterministic):
    game, means = noisy_table(np.random.default_rng(budget).random((4, 5, 6, 4, 5)), "additive")
    game, asked = watched(deterministic_table(means) if deterministic else game)
    result = eq.approximate_ce(game, 0.05, 0.999, budget, rng=0)
    assert result.queries == len(asked) <= budget
    found = eq.equilibrium_range(game, "welfare", "ce", 0.05, 0.999, budget, rng=0)
    assert result.queries + found.queries == len(asked) <= result.queries + budget
    for end in [result] if found.exact else [result, found.lowest, found.highest]:
        assert naive_swap_regret(reader(means), end.distribution) <= end.gap_bound + 1e-12


def test_a_log_gets_a_bound_on_its_swap_regret():
    means, rng = random_game((2, 3)), np.random.default_rng(0)
    profiles = rng.integers([2, 3], size=(20_000, 2))
    chances = (reader(means)(profiles) - means.bounds[:, 0]) / means.ranges
    frame = pd.DataFrame(np.hstack([profiles, rng.random(chances.shape) < chances]), columns=list("abxy"))
    log = eq.load_game(
        frame.sort_values(["a", "b"]), actions=["a", "b"], payoffs=["x", "y"], symmetric=False, bounds=(0, 1)
    )
    result = eq.approximate_ce(log, 0.15)
    regret = naive_swap_regret(lambda rows: reader(means)(rows) / means.ranges, result.distribution)
    assert regret <= result.gap_bound <= 0.15
    assert regret <= eq.certify(log, result.distribution, concept="ce").upper < 0.2
    assert not eq.equilibrium_range(log).exact


def test_cces_of_an_auction_reach_far_lower_revenue_than_ces():
    game = first_price([1, 1])
    coarse, fine = (eq.equilibrium_range(game, revenue, concept) for concept in ("cce", "ce"))
    assert coarse.exact
    assert (fine.low, fine.high) == pytest.approx((0.8, 1))  # The lowest and the highest pure equilibrium.
    assert coarse.low == pytest.approx(1 - 2 / np.e, abs=0.01)  # The limit for continuous bids.
    sampled = eq.equilibrium_range(first_price([1, 1], noise=0.05), revenue, epsilon=0.02, rng=0)
    exact = eq.equilibrium_range(game, revenue, epsilon=0.02)
    assert sampled.certified
    assert 2 - sampled.lowest.confidence - sampled.highest.confidence == pytest.approx(0.05)
    assert "may be wider" in repr(sampled)
    assert exact.low <= sampled.low < exact.low + 0.05
    assert sampled.high > exact.high - 0.05


@pytest.mark.parametrize("concept", ["cce", "ce"])
def test_a_local_search_comes_near_the_exact_range(concept):
    game = first_price([0.9, 0.9, 0.8, 0.7], bids=10)
    exact, found = (
        eq.equilibrium_range(game, revenue, concept, max_queries=most, rng=0) for most in (None, 9999)
    )
    assert (exact.exact, found.exact, found.certified) == (True, False, True)
    assert (found.low, found.high) == pytest.approx((exact.low, exact.high), abs=0.05)


def test_a_known_game_that_is_too_large_to_list(monkeypatch):
    game = ring(4, 3)
    exact = eq.equilibrium_range(game)
    assert exact.low == pytest.approx(eq.price_of_anarchy(game).equilibrium.welfare)
    monkeypatch.setattr(known_payoffs, "MAX_TABLE_PAYOFFS", 0)
    found = eq.equilibrium_range(game, rng=0)
    assert (found.low, found.high, found.exact) == (
        pytest.approx(exact.low),
        pytest.approx(exact.high),
        False,
    )
    assert naive_swap_regret(game.payoffs_at, eq.approximate_ce(game, rng=0).distribution) < 1e-9
    with pytest.raises(eq.InputError, match="equilibrium_range"):
        eq.price_of_anarchy(game)


def test_a_table_with_many_actions_is_read_in_part():
    game = random_game((80, 80))
    result = eq.approximate_ce(game, rng=0, delays=16)
    assert result.exact
    assert 0 < result.queries < game.profile_count
    assert naive_swap_regret(reader(game), result.distribution) < 1e-9


def test_nash_is_asked_only_of_independent_play():
    game, strategies = random_game((2, 3)), [[0.25, 0.75], [0.5, 0.5, 0]]
    gaps = [
        eq.certify(game, np.outer(*strategies), concept=concept).upper for concept in ("cce", "ce", "nash")
    ]
    assert gaps == pytest.approx([eq.nash_gap(game, strategies).value] * 3)
    with pytest.raises(eq.InputError, match="correlated"):
        eq.certify(game, np.eye(2, 3) / 2, concept="nash")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda game: eq.certify(game, np.eye(2) / 2, concept="CE"), "concept must be"),
        (lambda game: eq.equilibrium_range(game, concept="nash"), "concept must be"),
        (lambda game: eq.equilibrium_range(game, "revenue"), "statistic must be"),
        (lambda game: eq.equilibrium_range(game, lambda profiles: profiles[0]), "a number for each"),
        (lambda game: eq.approximate_ce(eq.SimulatorGame(max, [3000] * 2)), "limited to 2,097,152 swaps"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(eq.InputError, match=message):
        call(random_game((2, 2)))


def test_the_commands_find_a_ce_and_check_it_by_sampling(tmp_path):
    auction, saved = f"{ROOT / 'games' / 'noisy_auction.py'}:game", tmp_path / "ce.npz"
    found = run_cli("ce", auction, "--epsilon", 15, "--seed", 0, "--json", "--save", saved)
    assert found.exit_code == 0
    assert "told" in eq.load_run(saved).deviations()
    (play := tmp_path / "ce.json").write_text(found.stdout)
    checked = run_cli("check", auction, play, "--concept", "ce", "--max-queries", 5000, "--json")
    assert json.loads(checked.stdout)["gap_lower"] <= 15
    assert "CE gap" in run_cli("ce", SHAPLEY).stdout


def test_a_noisy_search_that_cannot_fit_is_refused_before_any_query(monkeypatch):
    monkeypatch.setattr(
        "eqlearn.core.memory.memory_room", lambda: MemoryRoom(3 * 10**9, 4 * 10**9, "this box")
    )
    game = eq.SimulatorGame(lambda profile, rng: rng.random(4), [700] * 4)
    with pytest.raises(eq.InputError, match=r"1,960,000 deviations would need about 4\.5 GB") as refused:
        eq.approximate_ce(game)
    assert len(refused.value.samples) == 0
