import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn.certificates.logged import LoggedGains
from eqlearn.certificates.ratings import rating_intervals, result_intervals
from eqlearn.concepts.deviations import Deviations
from eqlearn.search.proposers.logged import from_log
from tests.leagues import played, random_league, random_log, true_ratings, true_wins
from tests.support import ROOT

TABLES = ROOT / "tests" / "fixtures" / "tables"
LEAGUE = np.array([[0.5, 0.7, 0.4], [0.3, 0.5, 0.8], [0.6, 0.2, 0.5]])


def full_log(wins, games, seed=0):
    return played(wins, np.triu(np.full(wins.shape, games), 1), np.random.default_rng(seed))


def test_bounds_cover_the_true_gap_and_intervals_the_true_ratings():
    for seed in range(16):
        truth, log = random_league(seed)
        ranking, ratings = eq.rank(log).sort_index(), true_ratings(truth)
        assert np.all((ranking.low <= ratings + 1e-7) & (ratings - 1e-7 <= ranking.high))
        found = eq.approximate_nash(log)
        assert eq.duality_gap(truth, found.strategies).value <= found.gap_bound
        assert (found.exact, found.queries, found.samples) == (False, 0, log.samples)


@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize(("concept", "exact_gap"), [("fixed_actions", eq.cce_gap), ("swaps", eq.ce_gap)])
def test_play_that_is_fitted_to_a_log_keeps_within_its_bound(symmetric, concept, exact_gap):
    bounds = []
    for seed in range(5):
        truth, log = random_log(seed, symmetric)
        deviations = getattr(Deviations, concept)(log.shape)
        ((evidence, *_),) = from_log(log, deviations, np.full(3, 0.01), 0.05)
        gains = exact_gap(truth, evidence.play).per_player
        assert np.all(deviations.gaps(evidence.lower(0.05)) <= gains + 1e-12)
        assert np.all(gains <= deviations.gaps(evidence.upper(0.05)) + 1e-12)
        bounds.append(deviations.gaps(evidence.upper(0.05)).max())
    assert min(bounds) < 0.3


@pytest.mark.parametrize("concept", ["fixed_actions", "swaps"])
def test_pooled_seats_give_the_gains_and_payoffs_of_the_table_of_means(concept):
    rng = np.random.default_rng(0)
    for log in random_log(1, True, 40000)[1], eq.load_game(full_log(true_wins(4, rng), 50)):
        dense = rng.dirichlet(np.ones(log.profile_count)).reshape(log.shape)
        deviations = getattr(Deviations, concept)(log.shape)
        evidence = LoggedGains(log, deviations, eq.JointDistribution.from_dense(dense))
        exact = (eq.ce_gap if concept == "swaps" else eq.cce_gap)(eq.FiniteGame(log.payoffs), dense)
        assert deviations.gaps(evidence.estimates) == pytest.approx(exact.per_player)
        assert evidence.payoffs()[0] == pytest.approx([np.vdot(table, dense) for table in log.payoffs])


def test_strategies_that_a_role_shares_need_no_list_of_all_profiles():
    rng, roles = np.random.default_rng(0), ["b", "s", "b", "s", "b"]
    columns = {f"a{player}": rng.integers(0, 2 + player % 2, 3000) for player in range(5)}
    log = eq.load_game(pd.DataFrame(columns | {f"u{player}": rng.random(3000) for player in range(5)}))
    game = eq.EmpiricalGame(log.samples, (0, 1), roles=roles)
    play = [np.array([0.3, 0.7] if role == "b" else [0.2, 0.5, 0.3]) for role in roles]
    exact = eq.nash_gap(game, play).by_action
    assert eq.certify(game, play).intervals.gains == pytest.approx(exact)
    crowd = pd.DataFrame({f"a{player}": (np.arange(41) > player).astype(int) for player in range(40)})
    crowd = crowd.join(crowd.set_axis([f"u{player}" for player in range(40)], axis=1)).assign(games=10**6)
    found = eq.certify(eq.load_game(crowd, symmetric=True, bounds=(0, 1)), [[0.25, 0.75]] * 40)
    assert (found.lower, found.upper) == pytest.approx((0.25, 0.25), abs=1e-3)


@pytest.mark.parametrize("symmetric", [False, True])
def test_strategies_for_a_general_log_keep_within_their_bound(symmetric):
    found = []
    for seed in range(4):
        truth, log = random_log(seed, symmetric, 40000)
        found.append(result := eq.approximate_nash(log))
        gains = eq.nash_gap(truth, result.strategies).per_player
        assert (gains[0] if symmetric else gains.sum()) <= result.gap_bound
        assert not symmetric or np.array_equal(result.strategies[0], result.strategies[2])
    assert min(result.gap_bound for result in found) < (0.1 if symmetric else 0.5)


def test_players_who_share_an_observation_do_not_count_as_several():
    rng = np.random.default_rng(0)
    luck = rng.integers(0, 2, 40)
    log = pd.DataFrame(
        {f"a{player}": "x" for player in range(4)} | {f"u{player}": luck for player in range(4)}
    )
    game = eq.load_game(log, symmetric=True)
    assert (game.counts.item(), game.summary.scatter[0, 0]) == (40, pytest.approx(40 * luck.var()))


def test_the_bound_reflects_the_counts():
    lucky = eq.load_game(TABLES / "lucky_newcomer.csv")
    ranking = eq.rank(lucky)
    assert (ranking.index[0], ranking.games["Cedar"], ranking.low["Cedar"] < -0.3) == ("Cedar", 4, True)
    assert "Cedar" in ranking.attrs["next_pairings"][0]
    assert min(eq.approximate_nash(lucky).gap_bound, eq.approximate_cce(lucky).gap_bound) > 0.3
    few, many = (eq.approximate_nash(eq.load_game(full_log(LEAGUE, games)), 0.02) for games in (10**3, 10**5))
    assert (few.certified, many.certified, "more games" in few.advice) == (False, True, True)
    assert 5 < few.gap_bound / many.gap_bound < 15
    assert many.strategies[0] == pytest.approx([1 / 2, 1 / 6, 1 / 3], abs=0.02)


def test_certify_brackets_the_gap_of_given_play():
    found = eq.certify(eq.load_game(full_log(LEAGUE, 10**4)), [[1, 0, 0], [0, 1, 0]])
    assert 0.22 < found.lower < 0.3 < found.upper < 0.35
    assert (found.exact, found.confidence) == (False, 0.95)


def test_without_bounds_few_games_prove_nothing_and_many_an_asymptotic_bound():
    rng = np.random.default_rng(0)
    log = pd.DataFrame(rng.integers(0, 2, (4000, 2)), columns=["a1", "a2"])
    log[["u1", "u2"]] = log.to_numpy() + rng.normal(size=(4000, 2))
    few, many = (eq.approximate_cce(eq.load_game(rows), 0.1) for rows in (log[:40], log))
    assert (few.gap_bound, "bounds" in few.advice) == (np.inf, True)
    assert (many.certified, many.asymptotic) == (True, True)


def test_the_record_of_learners_is_bounded_by_the_counts_too():
    log = eq.load_game(TABLES / "arena_log.csv")
    assert eq.approximate_cce(log, 0.1, delays=5, rng=0).gap_bound > 0.2
    assert eq.approximate_nash(log, 0.1, bandit=True, rng=0).gap_bound > 0.2


@pytest.mark.parametrize(
    "analyse",
    [
        eq.solve_cce,
        eq.solve_ce,
        eq.solve_zero_sum,
        eq.price_of_anarchy,
        lambda game: eq.simulate(game, 10),
        lambda game: eq.nash_gap(game, np.eye(3)[:2]),
        lambda game: eq.duality_gap(game, np.eye(3)[:2]),
        *(
            lambda game, measure=measure: measure(game, np.eye(3) / 3)
            for measure in (eq.cce_gap, eq.ce_gap, eq.distance_to_cce, eq.distance_to_ce)
        ),
    ],
)
def test_exact_analysers_name_an_unplayed_profile(analyse):
    log = eq.load_game(pd.DataFrame({"winner": ["x", "y"], "loser": ["y", "z"]}))
    with pytest.raises(eq.InputError, match=r"no payoffs for the profile \('x', 'z'\); 2 of 3 pairs"):
        analyse(log)


def test_a_log_starts_the_search_of_a_simulator():
    def match(agents, rng):
        won = float(rng.random() < LEAGUE[agents[0], agents[1]])
        return won, 1 - won

    log = eq.load_game(TABLES / "wins_losses.csv")
    game = eq.SimulatorGame(match, [3, 3], action_labels=log.action_labels)
    held, found = len(log.samples), eq.approximate_nash(game, 0.2, samples=log.samples, rng=0)
    assert eq.duality_gap(eq.FiniteGame.zero_sum(LEAGUE), found.strategies).value <= found.gap_bound <= 0.2
    assert (len(log.samples), log.observed.queries) == (held + found.queries, held)


@settings(max_examples=10)
@given(st.integers(0, 2**32))
def test_every_league_between_the_limits_has_its_ratings_within_the_intervals(seed):
    rng = np.random.default_rng(seed)
    wins, widths = true_wins(5, rng), np.triu(rng.choice([0.01, 0.05, 0.3], (5, 5)), 1)
    lows, highs, _ = rating_intervals(wins - widths - widths.T, wins + widths + widths.T, 0.5)
    apart = rating_intervals(wins - widths - widths.T, wins + widths + widths.T, None)
    for _ in range(10):
        errors = widths * rng.choice([-1, 1], (5, 5))
        ratings = true_ratings(eq.FiniteGame.zero_sum(wins + errors - errors.T))
        assert np.all((apart.lows - 1e-7 <= lows) & (lows - 1e-7 <= ratings))
        assert np.all((ratings <= highs + 1e-7) & (highs <= apart.highs + 1e-7))


def test_the_intervals_of_results_fail_together_as_often_as_they_may():
    wins, failures = np.full((4, 4), 0.5), 0
    for seed in range(60):
        lows, highs = result_intervals(eq.load_game(full_log(wins, 1000, seed)), 0.4)
        failures += bool(((wins < lows) | (highs < wins)).any())
    assert 8 <= failures <= 24


def test_many_games_settle_the_ratings():
    cycle = eq.rank(eq.load_game(full_log(LEAGUE, 2000)))
    assert not cycle[["rating", "low", "high"]].to_numpy().any()
    wins = true_wins(6, np.random.default_rng(3))
    ranking = eq.rank(eq.load_game(full_log(wins, 10**7))).sort_index()
    assert (ranking.high - ranking.low).max() < 0.02
    assert ranking.rating.tolist() == pytest.approx(true_ratings(eq.FiniteGame.zero_sum(wins)), abs=0.005)


@pytest.mark.parametrize(
    "wins", [true_wins(5, np.random.default_rng(1)), [[0.5, 0.5, 0.9], [0.5, 0.5, 0.6], [0.1, 0.4, 0.5]]]
)
def test_clones_move_nothing(wins):
    agents = len(wins)
    before = eq.rank(eq.FiniteGame.zero_sum(wins)).sort_index()
    for original in range(agents):
        kinds = [*range(agents), original, original]
        after = eq.rank(eq.FiniteGame.zero_sum(np.array(wins)[np.ix_(kinds, kinds)])).sort_index()
        assert after.rating.tolist() == pytest.approx(before.rating.iloc[kinds].tolist(), abs=1e-6)
        assert np.bincount(kinds, after.probability) == pytest.approx(before.probability, abs=1e-6)


def test_an_agent_does_not_reach_the_top_by_avoiding_the_best():
    log = pd.DataFrame({"a": ["best", "mid"], "b": ["mid", "weak"], "wins": [700, 700], "losses": [300, 300]})
    ranking = eq.rank(eq.load_game(log))
    assert ranking.probability.tolist() == [1, 0, 0]
    assert (ranking.high["weak"], ranking.attrs["next_pairings"][0]) == (0, ("best", "weak"))


def test_agents_are_ranked_against_tasks_but_not_in_a_general_sum_game():
    ranking = eq.rank(eq.FiniteGame.zero_sum([[4, 0], [0, 4], [1, 1]]))
    assert (ranking.rating.tolist(), ranking.attrs["value"]) == ([0, 0, -1], 2)
    with pytest.raises(eq.InputError, match="not zero-sum"):
        eq.rank(eq.FiniteGame.symmetric([[3, 0], [5, 1]]))
