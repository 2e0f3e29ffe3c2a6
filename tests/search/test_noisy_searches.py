import runpy
from pathlib import Path

import numpy as np
import pytest

import eqlearn as eq
from eqlearn.certificates import choice
from eqlearn.search import loop
from eqlearn.search.proposers import table
from tests.simulators import episodes

RPS = np.array([[0.5, 0.2, 0.9], [0.8, 0.5, 0.3], [0.1, 0.7, 0.5]])
DUEL = np.array([RPS, 1 - RPS])


@pytest.fixture
def audited(monkeypatch):
    """The kinds of evidence that searches have had audited."""
    kinds, audit = set(), loop.audit
    monkeypatch.setattr(
        loop,
        "audit",
        lambda evidence, *more, **named: (
            kinds.add(type(evidence).__name__) or audit(evidence, *more, **named)
        ),
    )
    return kinds


def covers(found, gains):
    rows = found.deviations().sort_values(["player", "action"])
    return np.all((rows["low"] <= gains + 1e-12) & (gains <= rows["high"] + 1e-12))


@pytest.mark.parametrize(
    ("search", "large", "kind"),
    [
        (eq.approximate_cce, False, "TableRecord"),
        (eq.approximate_cce, True, "PlayRecord"),
        (eq.approximate_nash, False, "NashRecord"),
        (eq.approximate_nash, True, "NashRecord"),
    ],
)
def test_records_that_certify_themselves_cover_the_truth(search, large, kind, audited, monkeypatch):
    monkeypatch.setattr(choice, "_MOST_CELLS", 0 if large else 100)
    means, misses, nash = eq.FiniteGame(DUEL), 0, search is eq.approximate_nash
    for seed in range(5):
        found = search(episodes(DUEL, "duel", batch_size=32), 0.12 if nash else 0.06, 0.8, rng=seed)
        gap = eq.duality_gap(means, found.strategies) if nash else eq.cce_gap(means, found.distribution)
        gains = eq.nash_gap(means, found.strategies).by_action if nash else gap.by_action
        assert found.certified
        assert found.payoffs == pytest.approx([0.5, 0.5], abs=0.06)
        misses += gap.value > found.gap_bound or not covers(found, gains)
    assert kind in audited
    assert misses <= 1


@pytest.mark.parametrize(("shared_coin", "kind"), [(True, "PairedGains"), (False, "SharedGains")])
def test_mixed_play_is_found_under_common_random_numbers_only_if_they_cancel_much(shared_coin, kind, audited):
    chances = np.random.default_rng(0).uniform(0.2, 0.8, (12, 12))

    def play(profile, rng):
        mean, luck = chances[*profile], rng.random()
        won = float(luck < mean) if shared_coin else mean + 0.4 * (luck - 0.5)
        return won, 1 - won

    found = eq.approximate_nash(eq.SimulatorGame(play, (12, 12)), 0.08, rng=0)
    assert found.certified
    assert eq.duality_gap(eq.FiniteGame.zero_sum(chances), found.strategies).value <= found.gap_bound
    assert audited == {kind}


def test_answers_that_shared_their_luck_are_never_taken_for_independent(monkeypatch):
    """This budget ends after common random numbers are given up, with a bound from the samples in hand."""
    chances, claims, stored = np.random.default_rng(0).uniform(0.2, 0.8, (8, 8)), [], table.StoredGains
    monkeypatch.setattr(table, "StoredGains", lambda *given: claims.append(given[-1]) or stored(*given))
    monkeypatch.setattr(table.TableProposer, "_is_telling", lambda self, share: False)
    monkeypatch.setattr(table.TableProposer, "_choose_design", _give_up_at_once)
    game = eq.SimulatorGame(lambda cell, rng: (won := rng.random() < chances[*cell], 1 - won), (8, 8))
    eq.approximate_nash(game, 0.001, max_queries=3000, rng=0)
    assert claims == [False]


def _give_up_at_once(proposer, forecast):
    proposer._design = proposer._design.apart or proposer._design
    return proposer._aim()


@pytest.mark.parametrize("search", [eq.approximate_cce, eq.approximate_ce, eq.approximate_nash])
def test_any_small_budget_gives_an_answer_with_large_calls(search):
    for budget in 1, 60, 260, 300, 320, 700:
        assert search(episodes(DUEL, "duel", batch_size=256), max_queries=budget, rng=0).queries <= budget


def test_a_game_that_is_rarely_not_constant_sum_gets_no_false_duality_gap():
    """Both players are paid a bonus when they match on the last action, which a short probe can miss."""
    from eqlearn.certificates.nash_record import NashRecord
    from eqlearn.certificates.play_record import PlayRecord
    from eqlearn.certificates.scale import PayoffScale
    from eqlearn.concepts.deviations import Deviations
    from eqlearn.queries.source import Budget, PayoffSource

    shapley = np.array([np.eye(3), np.roll(np.eye(3), 1, axis=1)]) * [[[0.9, 0.6, 0.8]]]
    game = episodes(shapley, "coin", batch_size=64)
    source = PayoffSource(game, np.random.default_rng(0), Budget(20_000))
    record = PlayRecord(source, Deviations.fixed_actions((3, 3)).summed(), PayoffScale.of(game))
    bound = loop.audit(NashRecord(record, 0.05), np.array([0.05]), 0.05, source.budget)
    true_gap = eq.nash_gap(eq.FiniteGame(shapley), bound.play).per_player.sum()
    assert record.deviations.gaps(record.upper(0.02))[0] < true_gap <= bound.upper


@pytest.mark.parametrize("noise", ["coin", "shared luck"])
@pytest.mark.parametrize("budget", [1, 7, 90, 900])
def test_a_small_budget_is_spent_on_the_answer(noise, budget):
    chances = np.array(
        [[0.5, 0.05, 0.4], [0.95, 0.5, 0.7], [0.6, 0.9, 0.5]]
    )  # Uniform play has a gap of 0.15.
    means = np.array([chances, 1 - chances])
    found = eq.approximate_cce(episodes(means, noise), 1e-3, max_queries=budget, rng=0)
    gap = eq.cce_gap(eq.FiniteGame(means), found.distribution).value
    assert budget - 2 <= found.queries <= budget
    assert not found.certified
    assert gap <= min(found.gap_bound, 0.06 if budget == 900 else 1)
    assert "max_queries" in found.advice


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("noise", ["student", "log-normal"])
def test_payoffs_need_no_bounds(noise, large, monkeypatch):
    monkeypatch.setattr(choice, "_MOST_CELLS", 0 if large else 100)
    means = 1e6 + 100 * DUEL
    game = episodes(means, noise, spread=30, batch_size=32)
    found = eq.approximate_cce(game, 5, rng=0)
    checked = eq.certify(game, found.distribution, max_queries=3000, rng=0)
    gap = eq.cce_gap(eq.FiniteGame(means), found.distribution).value
    assert found.certified
    assert found.asymptotic
    assert checked.asymptotic
    assert checked.lower <= gap <= min(found.gap_bound, checked.upper)
    assert "asymptotic" in repr(found)


def test_a_vectorized_auction_with_light_noise_is_not_asked_row_by_row():
    game = runpy.run_path(Path(__file__).parents[2] / "games/noisy_auction.py")["game"]
    rows, payoffs = [], game.function
    counted = eq.SimulatorGame(
        lambda bids, rng: rows.append(len(bids)) or payoffs(bids, rng), game.shape, game.bounds, True
    )
    assert eq.approximate_cce(counted, rng=2).certified
    assert np.mean(rows) > 3


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_one_query_is_no_error():
    game = eq.SimulatorGame(lambda a, rng: DUEL[:, *a], [3, 3], (0, 1), deterministic=True)
    assert not eq.approximate_nash(game, max_queries=1, rng=0).certified


@pytest.mark.parametrize(("chance", "blur"), [(0.003, 0), (0.01, 0.3)])
def test_one_player_s_rare_prize_makes_a_search_without_bounds_look_for_another_s(chance, blur):
    def research(invests, rng):
        prizes = invests * (rng.random(invests.shape) < chance) * 3 / chance
        return prizes - invests + blur * rng.normal(size=invests.shape)

    game = eq.SimulatorGame(research, [2, 2], None, vectorized=True, batch_size=1024)
    for seed in range(20):
        found = eq.approximate_cce(game, 0.5, max_queries=30_000, rng=seed)
        assert max(2 * mix[0] for mix in found.distribution.marginals()) <= found.gap_bound + 1e-9


@pytest.mark.parametrize("settings", [{"refine": False}, {"delays": 5}, {"max_queries": 3}, {}])
def test_learners_and_defaults_work_without_bounds(settings):
    game = eq.SimulatorGame(lambda a, rng: 50 * DUEL[:, *a] + rng.standard_t(3, 2), [3, 3], None)
    found = eq.approximate_cce(game, 4 if settings else None, rng=0, **settings)
    assert eq.cce_gap(eq.FiniteGame(50 * DUEL), found.distribution).value <= found.gap_bound
    assert found.certified == ("max_queries" not in settings)


@pytest.mark.parametrize("noise", ["coin", "shared luck"])
@pytest.mark.parametrize("shape", [(3, 3), (4,) * 8])
def test_a_batch_size_gives_large_calls(shape, noise):
    effects, sizes = np.random.default_rng(0).random((len(shape), 4)), []
    means = np.array(
        [np.moveaxis(np.broadcast_to(row[: shape[0]], shape), -1, i) for i, row in enumerate(effects)]
    )
    game = episodes(DUEL if len(shape) == 2 else means, noise)
    counted = eq.SimulatorGame(
        lambda a, rng: sizes.append(len(a)) or game.function(a, rng), shape, (0, 1), True, batch_size=1024
    )
    found = eq.approximate_cce(counted, 0.02, rng=0)
    assert found.certified
    assert max(sizes) <= 1024
    assert sum(size for size in sizes if size >= 256) >= 0.9 * found.queries == 0.9 * sum(sizes)


def test_the_default_target_follows_the_stakes_and_not_the_bounds():
    means = np.random.default_rng(1).random((2, 3, 3))

    def play(profiles, rng):
        return means[:, *profiles.T].T + rng.uniform(-0.1, 0.1, profiles.shape)

    tight, loose = (
        eq.approximate_cce(eq.SimulatorGame(play, [3, 3], bounds, True), max_queries=12_000, rng=0)
        for bounds in ((-0.1, 1.1), (-600, 600))
    )
    assert loose.epsilon.max() < 2 * tight.epsilon.max() < 0.025
    assert eq.cce_gap(eq.FiniteGame(means), loose.distribution).value < 0.02 * np.ptp(means)
    assert "bounds" in loose.advice


def test_a_game_without_choices_costs_a_few_queries():
    game = eq.SimulatorGame(lambda a, rng: np.array([1, -1]) * rng.random(), [1, 1], (-1, 1))
    for found in eq.approximate_cce(game, rng=0), eq.approximate_nash(game, rng=0):
        assert (found.certified, found.gap_bound) == (True, 0)
        assert found.queries <= 100
        assert 0 < abs(found.payoffs[0] - 0.5) < 3 * found.payoff_errors[0] < 0.15


@pytest.mark.parametrize("noise", ["coin", "shared luck"])
def test_payoff_errors_are_the_size_of_the_real_ones(noise):
    scores = []
    for seed in range(6):
        found = eq.approximate_cce(
            episodes(DUEL, noise, batch_size=32 if noise == "coin" else None), 0.1, rng=seed
        )
        scores.append(
            (found.payoffs - np.tensordot(DUEL, found.distribution.to_dense())) / found.payoff_errors
        )
    assert 0.5 < np.sqrt(np.mean(np.square(scores))) < 1.6


def test_results_speak_in_the_user_s_labels(tmp_path):
    game = eq.FiniteGame([[[3, 0], [5, 1]], [[3, 5], [0, 1]]], ["Ann", "Bob"], [["quiet", "talk"]] * 2)
    eq.approximate_cce(game).save(tmp_path / "found")
    found = eq.load_run(tmp_path / "found")
    assert found.exact
    assert found.to_frame().to_dict("records") == [{"Ann": "talk", "Bob": "talk", "probability": 1.0}]
    assert found.deviations().iloc[-1].tolist() == ["Bob", "quiet", -1, -1, -1]
    assert found.payoff_errors.tolist() == [0, 0]


def test_a_seed_gives_the_same_answer_on_any_workers():
    from concurrent.futures import ThreadPoolExecutor

    for noise in "coin", "added":
        alone = eq.approximate_cce(game := episodes(DUEL, noise, spread=0.01), 0.1, rng=0)
        with ThreadPoolExecutor(5) as pool:
            pooled = eq.approximate_cce(game, 0.1, rng=0, executor=pool)
        assert (pooled.queries, pooled.gap_bound) == (alone.queries, alone.gap_bound)


@pytest.mark.parametrize(
    ("means", "epsilon"),
    [(np.linspace(0, 1, 100)[None], 0.05), (np.random.default_rng(1).random((2, 4, 4)), [0.5, 0.005])],
)
def test_an_easy_game_takes_few_queries(means, epsilon):
    found = eq.approximate_cce(episodes(means, "coin", batch_size=1024), epsilon, max_queries=50_000, rng=0)
    assert found.queries < 12_000


@pytest.mark.parametrize("seed", range(3))
def test_a_target_far_finer_than_the_range_is_reached(seed):
    prices = 3 + np.indices((6, 6, 6))
    appeal, margins = np.exp((7 - prices) / 1.5), prices - np.arange(1, 4)[:, None, None, None]
    chances = appeal / (1 + appeal.sum(axis=0))

    def day(profiles, rng):
        return rng.binomial(100, chances[:, *profiles.T].T) * margins[:, *profiles.T].T

    game = eq.SimulatorGame(day, (6, 6, 6), (0, 700), vectorized=True, batch_size=64)
    found = eq.approximate_cce(game, 0.5, max_queries=100_000, rng=seed)
    assert found.certified
    assert eq.cce_gap(eq.FiniteGame(100 * chances * margins), found.distribution).value <= found.gap_bound


def test_more_queries_narrow_the_bound_of_a_large_game():
    game = episodes(np.full((6,) + (6,) * 6, 0.5), "coin", batch_size=1024)
    assert eq.certify(game, [np.full(6, 1 / 6)] * 6, rng=0).upper < 0.025


def test_rare_prizes_set_the_default_target_and_the_scale():
    means = 0.004 * np.array([[[0, 0], [1, 1]], [[0, 0], [0, 0]]])
    game = episodes(means, "coin", batch_size=1024)
    for bounds, epsilon in ((0, 1), None), ((0, 1000), None), (None, 0.001):
        loose = eq.SimulatorGame(game.function, game.shape, bounds, True, batch_size=1024)
        found = eq.approximate_cce(loose, epsilon, max_queries=20_000, rng=1)
        assert found.epsilon.max() <= 0.001
        assert eq.cce_gap(eq.FiniteGame(means), found.distribution).value < 0.001


def test_samples_of_another_scale_do_not_mislead():
    coins = episodes(DUEL, "coin", batch_size=256)
    large = eq.SimulatorGame(
        lambda a, rng: 100 * coins.function(a, rng), [3, 3], (0, 100), True, batch_size=256
    )
    samples = eq.approximate_cce(large, 10, rng=0).samples
    assert eq.approximate_cce(coins, 0.1, max_queries=15_000, samples=samples, rng=0).certified


def test_a_full_record_does_not_ask_for_more_queries(monkeypatch):
    monkeypatch.setattr("eqlearn.certificates.play_record.MAX_ENTRIES", 10_000)
    luck = np.random.default_rng(0)  # Noise that common random numbers do not cancel.
    game = eq.SimulatorGame(lambda a, rng: luck.random(a.shape), [4] * 20, vectorized=True, batch_size=64)
    found = eq.approximate_cce(game, 0.01, rng=0)
    assert not found.certified
    assert "holds no more queries" in found.advice


def test_a_duel_is_found_from_independent_samples_and_audited_in_pairs(audited):
    hits = np.arange(1, 11) / 10
    first, second = hits[:, None], hits
    wins = first - second + np.sign(second - first) * first * second
    found = eq.approximate_nash(eq.catalog.duel(10), 0.08, rng=0)
    assert found.certified
    assert audited == {"PairedGains"}
    assert eq.duality_gap(eq.FiniteGame.zero_sum(wins), found.strategies).value <= found.gap_bound


def test_self_play_forgets_the_wild_payoffs_of_its_first_rounds():
    def profits(made, luck=0.0):
        return made * (12 - made.sum(axis=-1, keepdims=True) + luck)

    game = eq.SimulatorGame(
        lambda made, rng: profits(made, rng.uniform(-0.25, 0.25, (len(made), 1))),
        [140, 140],
        (-40_000, 40),
        vectorized=True,
        batch_size=1024,
    )
    found = eq.approximate_nash(game, 0.4, max_queries=3_000_000, rng=0)
    means = eq.FiniteGame(np.moveaxis(profits(np.indices(game.shape).T), 2, 0).mT)
    assert found.certified
    assert eq.nash_gap(means, found.strategies).per_player.sum() <= found.gap_bound
