"""What every learner must do. Enrol one in `FINITE` or `CONVEX`, with a naive version.

test_wrapper_contract.py then plays it under anonymous feedback too, inside each wrapper.
"""

import math
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

import eqlearn as eq
from eqlearn.engine import match
from eqlearn.learners import (
    AdaptiveExp3,
    CentredTsallis,
    Custom,
    Doubling,
    Exp3,
    Fkm,
    Gold,
    GradientDescent,
    Hedge,
    PhasedElimination,
    PhasedUcb,
    SharedBlocks,
    TsallisInf,
)
from tests.naive import anytime, centred_tsallis, composite, convex, doubling, exp3, hedge
from tests.naive import play as naive
from tests.support import random_game

ROUNDS, LANES = 150, 8
T = np.arange(1, ROUNDS + 1)
SCATTERED = np.random.default_rng(0).choice([1, 1, 2, 3, 9, 40, 90, math.inf], ROUNDS)
DELAYS = [SCATTERED, np.ceil(T**0.6), np.where(T < 60, 1, 4 + T % 3)]


def constant(step):
    return np.full(ROUNDS, step)


class Greedy:
    """A user's learner: mostly the action with the least recent loss, with newer rounds counting more."""

    def __init__(self, actions):
        self.scores = np.zeros(actions)

    def strategy(self):
        return 0.3 / len(self.scores) + 0.7 * (np.arange(len(self.scores)) == self.scores.argmin())

    def act(self, rng):
        return rng.choice(len(self.scores), p=self.strategy())

    def update(self, round_played, action, loss):
        self.scores[action] = self.scores[action] / 2 + round_played * loss


class NaiveCustom:
    def __init__(self, player):
        self.player, self.rng, self.played, self.strategies = player, None, {}, []

    def act(self, t, stream):
        self.rng = self.rng or np.random.default_rng(int(stream.uniform() * 2**53))
        self.played[t] = self.player.act(self.rng)
        self.strategies.append(self.player.strategy())
        return self.played[t]

    def update(self, s, loss):
        self.player.update(s, self.played[s], loss)


def doubled_exp3(scale, **options):
    def make(actions, delays):
        def fresh(horizon, total_delay):
            step = scale * math.sqrt(math.log(actions) / max(actions * horizon, total_delay))
            return exp3.Exp3(actions, constant(step), delays, **options)

        return doubling.Doubling(fresh, doubling.exp3_guesses(actions))

    return make


def doubled_hedge(actions, delays):
    def fresh(horizon, total_delay):
        return hedge.Hedge(actions, constant(2 * math.sqrt(math.log(actions) / total_delay)))

    return doubling.Doubling(fresh, doubling.full_information_guesses)


FINITE = {
    "Exp3": (Exp3(lambda t: 0.4 / t**0.5), lambda k, d: exp3.Exp3(k, 0.4 / T**0.5, d)),
    "Exp3, discarding": (Exp3(0.02, False, True), lambda k, d: exp3.Exp3(k, constant(0.02), d, False, True)),
    "Hedge": (Hedge(), lambda k, d: hedge.Hedge(k, constant(hedge.best_step(k, d)))),
    "Hedge, scheduled": (Hedge(lambda t: 2 / t**0.4), lambda k, d: hedge.Hedge(k, 2 / T**0.4)),
    "TsallisInf": (TsallisInf(), lambda k, d: anytime.TsallisInf(k, skipping=True)),
    "TsallisInf, simple": (TsallisInf(skipping=False), lambda k, d: anytime.TsallisInf(k, skipping=False)),
    "AdaptiveExp3": (AdaptiveExp3(), lambda k, d: anytime.AdaptiveExp3(k)),
    "AdaptiveExp3, both options": (
        AdaptiveExp3(True, True),
        lambda k, d: anytime.AdaptiveExp3(k, True, True),
    ),
    "CentredTsallis": (CentredTsallis(), centred_tsallis.CentredTsallis),
    "Doubling(Exp3)": (Doubling(Exp3()), doubled_exp3(1)),
    "Doubling(Exp3.proven)": (Doubling(Exp3.proven()), doubled_exp3(math.exp(-2) / 2, discard_late=True)),
    "Doubling(Hedge)": (Doubling(Hedge()), doubled_hedge),
    "PhasedUcb": (PhasedUcb(2, 9), lambda k, d: composite.Summing(composite.phased_ucb(k, 2, 9), k)),
    "PhasedElimination": (
        PhasedElimination(1, 4),
        lambda k, d: composite.Summing(composite.phased_elimination(k, 1, 4), k),
    ),
    "SharedBlocks(Exp3)": (
        SharedBlocks(Exp3(lambda t: 0.9 / t**0.5), 6),
        lambda k, d: composite.TimedBlocks(exp3.Exp3(k, 0.9 / T**0.5, None), 6),
    ),
    "Custom": (Custom(Greedy), lambda k, d: NaiveCustom(Greedy(k))),
}
"""Each learner, and a function of the number of actions and the delays that makes its naive version."""


def falling(t):
    return 2 / t**0.5


def weighted(learner):
    learner.steps = falling(T)
    return learner


def doubled_fkm(ball):
    def fresh(horizon, delay):
        step = 2 * min(horizon**-0.75 / ball.size, (horizon * delay) ** (-1 / 3) / math.sqrt(ball.size))
        delta = min(max(horizon**-0.25, (delay / horizon**2) ** (1 / 3)), 0.9)
        return convex.Fkm(ball, lambda t: step, delta, baseline=True)

    return doubling.Doubling(fresh, doubling.fkm_guesses(ball.size))


class Wanderer:
    """A user's learner on a ball: it plays near the point that has lost least."""

    def __init__(self, ball):
        self.ball, self.best, self.least = ball, ball.center, math.inf

    def strategy(self):
        return self.best

    def act(self, rng):
        offset = rng.uniform(-1, 1, self.ball.size) * self.ball.radius / self.ball.size
        return 0.7 * self.best + 0.3 * (self.ball.center + offset)

    def update(self, round_played, point, loss):
        if loss < self.least:
            self.best, self.least = point, loss


CONVEX = {
    "Fkm": (Fkm(falling, 0.3), lambda ball: weighted(convex.Fkm(ball, falling, 0.3, baseline=True))),
    "Doubling(Fkm)": (Doubling(Fkm()), doubled_fkm),
    "Gold": (Gold(2, 0.8, 0.5, 0.25), lambda ball: convex.Gold(ball, falling, lambda t: 0.8 / t**0.25, True)),
    "GradientDescent": (
        GradientDescent(falling),
        lambda ball: weighted(convex.GradientDescent(ball, falling)),
    ),
    "Custom on a ball": (Custom(Wanderer), lambda ball: NaiveCustom(Wanderer(ball))),
}
"""The same for convex sets, with a function of the set."""

BALLS = eq.sets.Ball([1, -1], 0.5), eq.sets.Ball([0, 0, 0], 1)
COUPLING, LARGEST_COST = np.array([[1, -0.5, 0], [0.5, 1, -1]]), 8


def cost(x, y):
    return (x**2).sum(axis=-1) + (x @ COUPLING * y).sum(axis=-1) - (y**2).sum(axis=-1)


def gradient(x, y):
    return 2 * x + y @ COUPLING.T, x @ COUPLING - 2 * y


SADDLE = eq.SaddleGame(cost, BALLS, (-LARGEST_COST, LARGEST_COST), gradient=gradient, vectorized=True)


@pytest.fixture(params=[2**15, 7], ids=["one chunk", "many chunks"])
def chunking(request, monkeypatch):
    monkeypatch.setattr(match, "_CHUNK_ROUNDS", request.param)


def is_informed(learner):
    return getattr(learner, "full_information", False)


def delays_of(players):
    return [DELAYS[player % len(DELAYS)] for player in range(players)]


@cache
def naive_replicas(names, shape):
    """The naive learners of each replica, after play. Replica 0 is the same however many there are."""
    game, delays, replicas = random_game(shape), delays_of(len(shape)), []
    for streams in naive.engine_streams(1, LANES, len(shape)):
        learners = [FINITE[name][1](*role) for name, *role in zip(names, shape, delays, strict=True)]
        informed = [i for i, learner in enumerate(learners) if is_informed(learner)]
        naive.play(naive.table_losses(game.payoffs, informed), learners, delays, streams)
        replicas.append(learners)
    return replicas


@cache
def naive_saddle_replicas(names):
    def losses(points):
        scales = np.array([1, -1]) / (2 * LARGEST_COST)
        return [
            scale * slope if is_informed(learner) else 0.5 + scale * cost(*points)
            for learner, scale, slope in zip(learners, scales, gradient(*points), strict=True)
        ]

    replicas = []
    for streams in naive.engine_streams(1, LANES, 2):
        learners = [CONVEX[name][1](ball) for name, ball in zip(names, BALLS, strict=True)]
        profiles = naive.play(losses, learners, delays_of(2), streams)
        for learner, points in zip(learners, zip(*profiles, strict=True), strict=True):
            learner.strategies = points
            if isinstance(learner, convex.Gold):
                learner.discarded = len(learner.pool)
        replicas.append(learners)
    return replicas


def check_against_naive(run, replicas):
    """Every action shapes the strategies after it, so equal averages all along mean equal play."""
    weights = naive.common_weights([getattr(learner, "steps", constant(1)) for learner in replicas[0]])
    assert run.total_weight == pytest.approx(weights.sum())
    for player, path in enumerate(run.history.strategies):
        strategies = np.mean([learners[player].strategies for learners in replicas], axis=0)
        averages = np.cumsum(weights[:, None] * strategies, axis=0) / np.cumsum(weights)[:, None]
        assert path == pytest.approx(averages[run.history.rounds - 1], abs=1e-7)


def check_discards(run, replicas):
    assert run.feedback.discarded.tolist() == [getattr(learner, "discarded", 0) for learner in replicas[0]]


def check_finite(names, shape, replicas):
    learners = [FINITE[name][0] for name in names]
    run = eq.simulate(
        random_game(shape), ROUNDS, learners, delays_of(len(shape)), replicas, rng=1, mixed=True
    )
    check_against_naive(run, naive_replicas(names, shape)[:replicas])
    check_discards(run, naive_replicas(names, shape))


@pytest.mark.usefixtures("chunking")
@pytest.mark.parametrize("replicas", [1, LANES])
@pytest.mark.parametrize("name", FINITE)
def test_self_play_matches_the_naive_version(name, replicas):
    check_finite((name,) * 3, (3, 2, 6), replicas)


@pytest.mark.usefixtures("chunking")
@pytest.mark.parametrize("replicas", [1, LANES])
@pytest.mark.parametrize("first", range(3))
def test_different_learners_share_a_game(first, replicas):
    names = tuple(FINITE)[first::3]
    check_finite(names, (2, 3, 4, 2, 3, 2)[: len(names)], replicas)


@pytest.mark.usefixtures("chunking")
@pytest.mark.parametrize("replicas", [1, LANES])
@pytest.mark.parametrize("names", list(pairwise([*CONVEX, "Fkm"])), ids=" against ".join)
def test_different_learners_on_convex_sets_match_their_naive_versions(names, replicas):
    run = eq.simulate(SADDLE, ROUNDS, [CONVEX[name][0] for name in names], delays_of(2), replicas, rng=1)
    check_against_naive(run, naive_saddle_replicas(names)[:replicas])
    check_discards(run, naive_saddle_replicas(names))


@pytest.mark.parametrize("name", [name for name in FINITE | CONVEX if not name.startswith("Custom")])
def test_a_learner_that_does_not_fit_its_action_set_is_refused_with_the_player_s_number(name):
    learner = (FINITE | CONVEX)[name][0]
    game, other, need = (
        (SADDLE, Fkm(), "finitely many") if name in FINITE else (random_game((2, 3)), Exp3(), "a convex")
    )
    with pytest.raises(eq.InputError, match=f"player 1, {type(learner).__name__}: it needs {need}"):
        eq.simulate(game, 10, [other, learner])


@pytest.mark.parametrize("name", FINITE)
def test_one_action_one_round_and_no_feedback_are_no_trouble(name):
    for rounds, delay in (1, 1), (40, 3), (40, math.inf):
        run = eq.simulate(random_game((1, 3)), rounds, FINITE[name][0], delay, LANES, rng=0, mixed=True)
        assert run.strategies[0] == pytest.approx([1])
        assert run.strategies[1].sum() == pytest.approx(1)


@pytest.mark.parametrize("name", CONVEX)
def test_one_round_and_no_feedback_are_no_trouble_on_convex_sets(name):
    for rounds, delay in (1, 1), (40, math.inf):
        run = eq.simulate(SADDLE, rounds, CONVEX[name][0], delay, LANES, rng=0)
        assert all(ball.contains(point) for ball, point in zip(BALLS, run.strategies, strict=True))


@pytest.mark.parametrize("name", FINITE | CONVEX)
def test_a_learner_keeps_nothing_from_one_run_to_the_next(name):
    game, learner = random_game((3, 4)) if name in FINITE else SADDLE, (FINITE | CONVEX)[name][0]

    def play(rounds, delay):
        return eq.simulate(game, rounds, learner, delay, rng=3, mixed=name in FINITE).strategies

    first, _, again = play(60, 2), play(90, 5), play(60, 2)
    assert np.array_equal(np.concatenate(first), np.concatenate(again))


def test_every_learner_is_enrolled():
    exported = (getattr(eq.learners, name) for name in dir(eq.learners))
    kinds = {kind for kind in exported if isinstance(kind, type) and issubclass(kind, eq.learners.Learner)}
    enrolled = {type(learner) for learner, _ in (FINITE | CONVEX).values()}
    # CompositeWrapper takes anonymous feedback only, and plays in every case of test_wrapper_contract.py.
    assert kinds - enrolled == {eq.learners.Learner, eq.learners.CompositeWrapper}
