import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn import catalog
from tests.support import run_cli
from tests.types_and_roles import TypedCoins, random_strategies, typed_gains

VALUES, BIDS = (np.arange(8) + 0.5) / 8, np.arange(16) / 16


def auction_gains(game, strategies):
    return typed_gains(game, lambda actions, types: game.function(actions, types, None), strategies)


def coin_game(seed=0, shared=False, **options):
    function, joint = TypedCoins((2, 3), (3, 2), seed, shared), np.array([[0.3, 0.1, 0], [0.05, 0.15, 0.4]])
    return eq.BayesianGame(function, [3, 2], [2, 3], **{"prior": joint, "vectorized": True} | options)


@pytest.fixture(scope="module")
def found():
    return eq.approximate_nash(catalog.private_first_price(2, 8, 16), 0.01, rng=0)


def test_first_price_bids_are_half_the_value(found):
    first, second = found.strategies
    assert found.certified
    assert np.array_equal(first, second)
    assert auction_gains(found.game, found.strategies)[0] <= found.gap_bound <= 0.01
    assert np.abs(first @ BIDS - VALUES / 2).max() < 1 / 16
    assert found.payoffs == pytest.approx([1 / 6] * 2, abs=0.03)


def test_results_name_their_types_wherever_they_go(found, tmp_path):
    assert list(found.to_frame().iloc[17])[:3] == ["Bidder 1", "0.1875", "0.0625"]
    assert list(found.deviations()) == ["player", "type", "action", "gain", "low", "high"]
    found.save(tmp_path / "found.npz")
    again = eq.load_run(tmp_path / "found.npz")
    line = again.plot()[1].lines[0]
    assert line.get_xydata() == pytest.approx(np.column_stack([VALUES, found.strategies[0] @ BIDS]))
    assert "type 0.0625" in again._repr_html_()
    eq.export_csv(found.game, found, tmp_path / "bids.csv")
    eq.export_csv(found.game, found.history, tmp_path / "history.csv")
    assert len((tmp_path / "bids.csv").read_text().splitlines()) == 1 + 2 * 8 * 16
    done = run_cli("nash", "private_all_pay:types=3:bids=4", "--epsilon", "0.05", "--seed", "0")
    assert (done.exit_code, "Sum of best gains at most" in done.stdout) == (0, True)


def test_the_bound_of_a_search_sums_over_players_without_roles():
    game = coin_game()
    result = eq.approximate_nash(game, 0.03, rng=0)
    assert result.certified
    assert typed_gains(game, game.function.means, result.strategies).sum() <= result.gap_bound


@given(st.integers(0, 10**6), st.sampled_from([None, (-1, 2), (0, 1)]), st.booleans(), st.booleans())
@settings(max_examples=12, deadline=None, derandomize=True)
def test_certificates_bracket_each_players_gain(seed, bounds, correlated, vectorized):
    prior = {} if correlated else {"prior": [[0.2, 0.8], [0.5, 0, 0.5]]}
    game = coin_game(seed, bounds=bounds, vectorized=vectorized, **prior)
    strategies = random_strategies(game, np.random.default_rng(seed))
    gains = typed_gains(game, game.function.means, strategies)
    bounds = eq.certify(game, strategies, 0.999, 6000, seed)
    assert (bounds.lower_per_player <= gains).all()
    assert (gains <= bounds.upper_per_player).all()
    assert bounds.queries <= 6000
    assert bounds.upper - bounds.lower < 0.5


def test_rows_of_one_call_may_share_their_noise():
    """Here a call is one sample, however many rows it has."""
    game = coin_game(shared=True)
    strategies = random_strategies(game, np.random.default_rng(0))
    gap = typed_gains(game, game.function.means, strategies).max()
    runs = [eq.certify(game, strategies, 0.8, 3000, seed) for seed in range(20)]
    assert sum(run.lower <= gap <= run.upper for run in runs) >= 16


def test_a_seat_that_wins_ties_is_dealt_at_random():
    def auction(bids, values, rng):
        return (bids.argmax(axis=1)[:, None] == np.arange(2)) * (values - bids / 4)

    game = eq.BayesianGame(auction, [3, 3], [2, 2], None, (-1, 1), vectorized=True, symmetric=True)
    bounds = eq.certify(game, [np.eye(3)[[0, 0]]] * 2, max_queries=30_000, rng=0)
    # The high type wins half the ties, and would get 3/4 by bidding 1. In fixed seats it gains 0 or 3/8.
    assert 0.1 < bounds.lower <= (0.75 - 0.5) / 2 <= bounds.upper < 0.15


def test_versions_and_executors_change_the_cost_and_not_the_answer():
    game = coin_game(version="v1")
    first = eq.approximate_nash(game, 0.2, rng=0)
    again = eq.approximate_nash(game, 0.2, samples=first.samples)
    with ThreadPoolExecutor(2) as pool:
        pooled = eq.approximate_nash(pickle.loads(pickle.dumps(game)), 0.2, rng=0, executor=pool)
    assert len(first.samples) == first.queries > 20 * again.queries
    assert again.gap_bound == first.gap_bound == pooled.gap_bound
    assert "type 1: 2" in set(first.samples.to_frame()["Player 0"])


@pytest.mark.parametrize("limit", [1, 40, 700])
def test_a_small_budget_is_kept_and_ends_uncertified(limit):
    result = eq.approximate_nash(coin_game(), 0.001, max_queries=limit, rng=0)
    assert (result.certified, result.queries <= limit, result.strategies[1].shape) == (False, True, (3, 2))


def test_each_type_learns_its_own_action_from_late_feedback():
    game = eq.BayesianGame(lambda a, t, rng: 1.0 * (a == t), [3, 3], [3, 2], vectorized=True)
    run = eq.simulate(game, 6000, delays=[20, eq.delays.Geometric(30)], replicas=2, rng=0)
    assert np.diag(run.strategies[0]).min() > 0.9
    assert np.diag(run.strategies[1]).min() > 0.9
    assert run.history.outstanding[-1, 0] == 19
    assert (run.feedback.used + run.feedback.missing).tolist() == [6000, 6000]
    assert run.distribution.marginals()[1] == pytest.approx([0.5, 0.5, 0], abs=0.05)
    assert eq.plots.actions_by_type(game, run).lines[1].get_ydata() == pytest.approx([0, 1], abs=0.1)


def test_no_type_hears_of_a_round_before_its_delay_is_over(tmp_path):
    def played(liked, **options):
        asked = []

        def pays(actions, types, rng):
            asked.append(int(actions[0]))
            return [1.0 * (actions[0] == liked)]

        eq.simulate(eq.BayesianGame(pays, [2], [3]), 120, eq.learners.Exp3(0.5), 50, rng=0, **options)
        return asked

    first, second = played(0, checkpoint=tmp_path / "run"), played(1)
    assert first[:50] == second[:50]
    assert first[50:70] != second[50:70]
    assert len(played(0, checkpoint=tmp_path / "run")) < 40


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: coin_game(prior=[[0.5, 0.5], [0.5, 0.5]]), "player 1 has 3 types"),
        (lambda: coin_game(prior=np.full((3, 2), 1 / 6)), r"joint array of shape \(2, 3\)"),
        (lambda: coin_game(prior=np.full((2, 3), 0.1)), "sum to 1"),
        (lambda: coin_game(symmetric=True), "same number of actions"),
        (lambda: eq.BayesianGame(print, [2, 2], [2]), "types lists 1"),
        (lambda: eq.BayesianGame(print, [2, 2], [2, 2], [[1, 0], [0, 1]], symmetric=True), "prior differs"),
        (lambda: eq.BayesianGame(print, [10**4] * 2, [10**4] * 2), "limit"),
        (lambda: eq.certify(coin_game(), [[1, 0, 0], [1, 0]]), "2 types and 3 actions"),
        (lambda: eq.certify(coin_game(), [np.ones((2, 3)), np.ones((3, 2))]), "type 0 must sum to 1"),
        (lambda: eq.approximate_cce(coin_game()), "use approximate_nash"),
        (lambda: eq.solve_cce(coin_game()), "BayesianGame"),
        (lambda: eq.approximate_nash(coin_game(), delays=3), "use simulate"),
        (lambda: eq.simulate(coin_game(), 10, mixed=True), "mixed"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(eq.InputError, match=cause):
        call()


def test_a_fault_names_the_actions_and_the_types():
    game = eq.BayesianGame(lambda actions, types, rng: 2.0 * types, [1, 1], [2, 1], [[0, 1], [1]])
    with pytest.raises(eq.SimulatorError, match=r"at profile \(0, 0\) with types \(1, 0\)"):
        eq.simulate(game, 5)
