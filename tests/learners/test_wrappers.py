"""The wrappers that play games under anonymous feedback, and the defaults that use them."""

import math

import numpy as np
import pytest

import eqlearn as eq
from eqlearn.delays import Composite
from eqlearn.engine import match
from eqlearn.learners import CompositeWrapper, Exp3, SharedBlocks, TsallisInf
from tests.naive import composite as naive
from tests.naive import exp3 as naive_exp3
from tests.naive.play import engine_streams, table_losses
from tests.support import random_game

ROUNDS = 900
ZERO_SUM = eq.FiniteGame.zero_sum([[-1, 0], [-0.2, -0.4]])


@pytest.mark.parametrize("chunk", [2**15, 7])
def test_wrappers_match_naive_ones(chunk, monkeypatch):
    monkeypatch.setattr(match, "_CHUNK_ROUNDS", chunk)
    game, inner, spans = random_game((3, 3, 2)), Exp3(lambda t: 0.8 / math.sqrt(t)), (3, 3, 4)
    learners = [CompositeWrapper(inner), CompositeWrapper(inner), SharedBlocks(inner, 10)]
    played = match.Match(game, ROUNDS, learners, [Composite(span) for span in spans], 3, 4, weights=np.sqrt)
    played.play_until(ROUNDS)
    plan_seeds = [cohort.role.seed for cohort in played.agenda.cohorts]
    coins = [1 - np.random.default_rng(seed).random(2 * ROUNDS) <= 1 / 6 for seed in plan_seeds]
    assert not np.array_equal(coins[0], coins[1])

    table, losses, t = np.zeros(game.shape), table_losses(game.payoffs), np.arange(1, ROUNDS + 1)
    for streams in engine_streams(4, 3, 3):
        inners = [naive_exp3.Exp3(actions, 0.8 / np.sqrt(t), None) for actions in game.shape]
        players = [naive.composite_wrapper(inners[i], streams[i], 3, coins[i]) for i in range(2)]
        players.append(naive.shared_blocks(inners[2], streams[2], 10))
        shares = [[[1 / span] * span] * 3 for span in spans]
        profiles = naive.play(lambda profile: 1 - np.array(losses(profile)), players, shares, ROUNDS)
        np.add.at(table, tuple(np.transpose(profiles)), np.sqrt(t))
    assert played.distribution().to_dense() == pytest.approx(table / table.sum(), abs=1e-12)


def test_each_block_is_weighted_by_the_step_of_the_inner_learner():
    run = eq.simulate(ZERO_SUM, 25, SharedBlocks(Exp3(lambda t: 1 / t), 10), Composite(2), 3)
    assert run.total_weight == pytest.approx(10 + 10 / 2 + 5 / 3)


def test_feedback_counts_what_goes_unused():
    wrapped = eq.simulate(ZERO_SUM, 200_000, CompositeWrapper(Exp3()), Composite(3), 3, rng=0).feedback
    assert wrapped.used / 200_000 == pytest.approx([3 / 6 * (5 / 6) ** 5] * 2, rel=0.02)
    assert wrapped.used[0] != wrapped.used[1]
    learners = [SharedBlocks(Exp3(0.5, discard_late=True), 10), SharedBlocks(Exp3(), 10)]
    assert eq.simulate(ZERO_SUM, 100, learners, [Composite(3), 4], 3).feedback.discarded.tolist() == [90, 27]


def test_the_wrapper_meets_its_regret_bound():
    arms, span, rounds = 2, 3, 400_000
    step = 4 * math.sqrt(span * math.log(arms) / ((4 * arms + 1) * rounds))
    learner = CompositeWrapper(Exp3(step, implicit_exploration=False))
    run = eq.simulate(eq.StochasticBandit([0.2, 0.8]), rounds, learner, Composite(span, "by_arm"), 3, rng=0)
    bound = 8 * math.sqrt(span * (4 * arms + 1) * rounds * math.log(arms))
    assert run.regret[0] < bound < 0.2 * rounds * 0.6


def test_a_zero_sum_game_converges_like_the_cube_root_of_the_horizon():
    horizons = np.array([30_000, 300_000, 3_000_000])
    runs = [
        eq.simulate(ZERO_SUM, rounds, delays=Composite(3, "last"), replicas=8, rng=0) for rounds in horizons
    ]
    gaps = np.array([run.history.cce_gap.mean[-1] for run in runs])
    assert np.polyfit(np.log(horizons), np.log(gaps), 1)[0] == pytest.approx(-1 / 3, abs=0.1)
    assert (gaps < 1.5 * (3 * 2 / horizons) ** (1 / 3)).all()
    assert eq.nash_gap(ZERO_SUM, runs[-1].strategies).value < 0.03


def test_players_agree_on_blocks_unless_they_hear_too_late_to_react():
    delays = [Composite(4), Composite(11), 3, 5000, Composite(2)]
    game, named = random_game((2, 4, 2, 2, 2)), [None, None, None, None, SharedBlocks(Exp3())]
    lineup = [cohort.learner for cohort in match.Match(game, 40_000, named, delays, 3).agenda.cohorts]
    assert lineup[:3] == [SharedBlocks(TsallisInf(), 50)] * 3
    assert not isinstance(lineup[3], SharedBlocks)
    assert lineup[4] == SharedBlocks(Exp3(), 50)


@pytest.mark.parametrize("other", [Composite(6, "last"), 1, eq.delays.Geometric(5)], ids=repr)
def test_approximate_cce_picks_valid_learners(other):
    result = eq.approximate_cce(ZERO_SUM, 0.05, max_queries=10**6, delays=[Composite(3), other], rng=0)
    assert result.certified
    assert eq.cce_gap(ZERO_SUM, result.distribution).value <= 0.05


def test_players_on_convex_sets_are_wrapped_too():
    def payoffs(points, rng):
        return [-np.sum((points[0] - [0.8, 0.2]) ** 2)]

    game = eq.ConvexGame(payoffs, [eq.sets.Box([0, 0], [1, 1])], bounds=(-2, 0))
    run = eq.simulate(game, 6000, SharedBlocks(eq.learners.Fkm(), 6), Composite(2), 3, rng=0, iterates=True)
    assert run.history.iterates[0][-1] == pytest.approx([0.8, 0.2], abs=0.15)
    with pytest.raises(eq.InputError, match="by arm needs finitely many"):
        eq.simulate(game, 10, delays=Composite(2, "by_arm"), replicas=3)
    with pytest.raises(eq.InputError, match=r"SharedBlocks\(Fkm\(\)\)"):
        eq.simulate(game, 10, eq.learners.GradientDescent(), Composite(2))
