import math

import numpy as np
import pytest

import eqlearn as eq
from eqlearn.engine.match import Match
from eqlearn.games.convex_adversary import ConvexAdversary
from eqlearn.learners import Doubling, Fkm, Gold, GradientDescent, fkm
from eqlearn.learners.fkm import MAX_DELTA
from eqlearn.learners.schedules import TABLE_2
from eqlearn.sets import Ball, Box
from tests.convex_support import KINDS, interpreted, random_saddle, random_set  # noqa: F401
from tests.naive import convex as naive
from tests.naive.doubling import Doubling as NaiveDoubling
from tests.naive.doubling import fkm_guesses, full_information_guesses
from tests.naive.play import engine_streams, play

DISC, REPLICAS = Ball([0, 0], 1), 8
TARGET = np.array([2.0, -1.0, 0.5])


def pull_towards(region, target, scale, **options):
    return ConvexAdversary(
        lambda t, x: ((x - target) ** 2).sum(axis=-1) / scale,
        region,
        gradient=lambda t, x: 2 * (x - target) / scale,
        vectorized=True,
        **options,
    )


def first_parameters(learner, region, rounds, delays=1):
    agenda = Match(pull_towards(region, 0, 100), rounds, learner, delays).agenda
    agenda.prepare_chunk()
    return agenda.cohorts[0].parameters[0, [fkm.STEP, fkm.DELTA]]


def falling(t):
    return 3 / t**0.5


def doubled(region):
    def fresh(horizon, delay):
        n = region.dimension
        step = region.diameter * min(horizon**-0.75 / n, (horizon * delay) ** (-1 / 3) / math.sqrt(n))
        delta = min(max(horizon**-0.25, horizon ** (-2 / 3) * delay ** (1 / 3)), MAX_DELTA)
        return naive.Fkm(region, lambda t: step, delta, baseline=True)

    return NaiveDoubling(fresh, fkm_guesses(region.dimension))


def doubled_descent(region, bound):
    def fresh(horizon, delay):
        return naive.GradientDescent(region, lambda t: region.diameter / bound / math.sqrt(2 * delay))

    return NaiveDoubling(fresh, full_information_guesses)


PAIRS = {
    "fkm": (Fkm(falling, 0.2, baseline=False), lambda own: naive.Fkm(own, falling, 0.2)),
    "fkm with a baseline": (Fkm(falling, 0.2), lambda own: naive.Fkm(own, falling, 0.2, baseline=True)),
    "default fkm": (Fkm(), naive.AdaptiveFkm),
    "doubled fkm": (Doubling(Fkm()), doubled),
    "gold": (
        Gold(3.0, 0.8, 0.5, 0.25, baseline=False),
        lambda own: naive.Gold(own, falling, lambda t: 0.8 / t**0.25),
    ),
    "gold with a baseline": (
        Gold(3.0, 0.8, 0.5, 0.25),
        lambda own: naive.Gold(own, falling, lambda t: 0.8 / t**0.25, baseline=True),
    ),
    "gradient descent": (GradientDescent(falling), lambda own: naive.GradientDescent(own, falling)),
    "doubled descent": (Doubling(GradientDescent()), lambda own: doubled_descent(own, 1)),
    "doubled proven descent": (Doubling(GradientDescent.proven(0.1)), lambda own: doubled_descent(own, 0.1)),
}


def check_against_naive(name, kind, replicas):
    rounds, (learner, slow_learner) = 40, PAIRS[name]
    rng = np.random.default_rng(3)
    region = random_set(kind, rng)
    delays = np.ones(rounds, int) if name == "default fkm" else rng.integers(1, 15, rounds)
    game = pull_towards(region, TARGET, 150, regret=False)
    run = eq.simulate(game, rounds, learner, delays, replicas, rng=5)
    played = run.distribution.profiles.reshape(rounds, replicas, -1)

    def feedback(profile):
        return [2 * (profile[0] - TARGET) / 150 if learner.full_information else game.loss(0, profile[0])]

    slow = slow_learner(region)
    expected = play(feedback, [slow], [delays], engine_streams(5, replicas, 1)[-1])
    assert played[:, -1] == pytest.approx(np.array(expected)[:, 0], abs=1e-7)
    if isinstance(slow, naive.Gold):
        assert run.feedback.discarded == [len(slow.pool)]


@pytest.mark.usefixtures("interpreted")
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", PAIRS)
def test_a_learner_plays_the_points_of_its_naive_version(name, kind):
    check_against_naive(name, kind, 2)


@pytest.mark.parametrize(
    ("name", "kind"), [*(("fkm", kind) for kind in KINDS), ("gold", "ball"), ("gradient descent", "ball")]
)
def test_compiled_learners_do_so_too(name, kind):
    check_against_naive(name, kind, REPLICAS)


@pytest.mark.usefixtures("interpreted")
@pytest.mark.parametrize("learner", [Fkm(), GradientDescent()])
def test_loose_bounds_do_not_change_default_play(learner):
    tight, loose = (
        eq.simulate(pull_towards(DISC, 1, 6, bounds=bounds, regret=False), 50, learner, 3, rng=0).distribution
        for bounds in [(0, 1), (-300, 1000)]
    )
    assert loose.profiles == pytest.approx(tight.profiles, abs=1e-7)


def test_proposition_1_has_linear_regret_and_small_discounted_regret():
    rounds, delta, target = 10_000, 0.3, np.ones(2) / math.sqrt(2)
    game = ConvexAdversary(
        lambda t, x: (t > rounds / 2) * ((x - target) ** 2).sum(axis=-1) / 9, DISC, vectorized=True
    )
    run = eq.simulate(game, rounds, Fkm(TABLE_2["t"], delta, baseline=False), eq.delays.Linear(), REPLICAS, 0)
    played = run.distribution.profiles
    assert np.linalg.norm(played, axis=1) == pytest.approx(delta)  # Only zeros arrive, so it never moves.
    # The expectation has no term in the probes, whose sample mean is known here.
    drift = 2 * played[len(played) // 2 :].mean(axis=0) @ target
    assert run.regret[0] == pytest.approx(rounds * (1 + delta**2 - drift) / 18, rel=1e-6)
    assert run.regret[0] == pytest.approx(rounds * (1 + delta**2) / 18, rel=0.01)
    assert run.discounted_regret[0] == pytest.approx(0.01926 * (1 + delta**2) / 9, rel=0.01)


def test_proven_fkm_stays_within_its_bound_and_far_below_standing_still():
    rounds, delay, n, diameter, lipschitz = 120_000, 10, 2, 2, 0.5
    game = ConvexAdversary(lambda t, x: (1 + x[:, 0]) / 2, DISC, vectorized=True)
    step, delta = first_parameters(Fkm.proven(), DISC, rounds, delay)
    arrived = delay * (rounds - delay)
    assert step == pytest.approx(diameter * min(rounds**-0.75 / n, (rounds * arrived) ** (-1 / 3) / n**0.5))
    assert delta == pytest.approx(max(rounds**-0.25, rounds ** (-2 / 3) * arrived ** (1 / 3)))
    bound = delay + diameter**2 / (2 * step) + (3 + diameter) * lipschitz * delta * rounds
    bound += step * (n**2 * rounds / (2 * delta**2) + 2 * lipschitz * n * arrived / delta)
    assert eq.simulate(game, rounds, Fkm.proven(), delay, REPLICAS, 0).regret[0] < bound < 0.9 * rounds / 2


@pytest.mark.parametrize("delay", [1, 50])
def test_gradient_descent_stays_within_its_bound_when_the_losses_turn(delay):
    rounds = 3000

    def gradient(t, x):
        return np.column_stack([np.cos(t / 200) + 1, np.sin(t / 200)]) / 2

    game = ConvexAdversary(
        lambda t, x: (gradient(t, x) * x).sum(axis=1), DISC, (-1, 1), gradient=gradient, vectorized=True
    )
    for learner in GradientDescent.proven(0.5), GradientDescent():
        run = eq.simulate(game, rounds, learner, delay, REPLICAS)
        assert run.regret[0] <= 2 * math.sqrt(2 * run.feedback.total_delay[0] - rounds) < rounds / 2


def test_gold_s_last_iterate_reaches_the_cournot_equilibrium():
    hessians = [[[-2, -1], [-1, 0]], [[0, -1], [-1, -2]]]
    game = eq.ConvexGame.quadratic(hessians, np.eye(2), [Ball([0.5], 0.5)] * 2)
    match = Match(game, 50_000, Gold.for_last_iterate(0.3, step=10.0), eq.delays.Power(0.25), REPLICAS, 0)
    match.play_until(match.horizon)
    for player in match.blocks[0].players:
        assert 0.5 + 0.5 * player.state.iterate.position == pytest.approx(1 / 3, abs=0.02)


@pytest.mark.parametrize(
    ("loss", "start", "slope"),
    [
        (lambda x: x[:, 1] / 2, [0, 0, 0], [0, 0.5, 0]),
        (lambda x: x[:, 0] ** 4, [0.4], [4 * 0.4**3 + 1.6 * 0.25]),
    ],
    ids=["with the factor n", "of the average over the ball, not the sphere"],
)
def test_the_mean_estimate_is_the_gradient(loss, start, slope):
    rounds, step, delta = 8000, 1e-9, 0.5
    game = ConvexAdversary(lambda t, x: loss(x) / 2 + 0.25, Ball(np.zeros(len(start)), 1), vectorized=True)
    match = Match(game, rounds, Fkm(step, delta), replicas=REPLICAS, delays=20, rng=0)
    position = match.blocks[0].players[0].state.iterate.position
    position[:] = np.array(start)[:, None] / (1 - delta)
    match.play_until(rounds)
    moved = (1 - delta) * position.mean(axis=1) - start
    assert -2 * moved / (step * rounds) == pytest.approx(slope, abs=0.015)


@pytest.mark.usefixtures("interpreted")
@pytest.mark.parametrize("growth", TABLE_2)
@pytest.mark.parametrize("rounds", [1, 15, 10_000])
def test_table_2_starts_with_a_positive_step_and_a_delta_that_fits_the_sum_of_steps(growth, rounds):
    step, delta = first_parameters(Fkm.table2(growth), DISC, rounds)
    total = TABLE_2[growth](np.arange(1, rounds + 1)).sum()
    assert step > 0
    assert delta == pytest.approx(min(total ** (-1 / 3), MAX_DELTA))


@pytest.mark.usefixtures("interpreted")
def test_tuned_deltas_shrink_with_the_horizon_and_stay_below_1():
    role = Match(pull_towards(Box(0, [1] * 4), 0, 4), 1).agenda.cohorts[0].role
    assert Fkm().tuned(role, 2**20, 2**20).delta == pytest.approx(2**-5)
    assert Fkm().tuned(role, 2**20, 2**31).delta == pytest.approx(2**-3)
    assert all(Fkm().tuned(role, 2**h, 2 ** (2 * h - 1)).delta < 1 for h in range(1, 12))
    assert first_parameters(Fkm.proven(), DISC, 1)[1] < 1


@pytest.mark.parametrize("kinds", [("box", "polytope"), ("ball", "simplex")])
def test_default_play_ends_near_the_saddle_point(kinds):
    game = random_saddle(kinds, seed=11)[0]
    run = eq.simulate(game, 10**6, delays=[eq.delays.Power(0.25), 20], replicas=REPLICAS, rng=0)
    start = eq.distance_to_nash(game, [own.center for own in game.sets]).distance
    assert eq.distance_to_nash(game, run.strategies).distance < 0.05 * start
    # The record is thinned, so its gap is only near that of all the play.
    assert len(run.distribution.weights) <= 2**18
    thinned = eq.cce_gap(game, run.distribution).value
    assert thinned == pytest.approx(run.history.pooled_gap[-1], abs=1e-4 * game.ranges[0])


def centred_saddle(curvature, seed):
    """A game whose saddle point is inside the balls, so that play can circle it."""
    rng = np.random.default_rng(seed)
    coupling, (x, y), own = rng.normal(size=(3, 3)), rng.uniform(-0.4, 0.4, (2, 3)), curvature * np.eye(3)
    slopes = -own @ x - coupling @ y, own @ y - coupling.T @ x
    return eq.SaddleGame.quadratic(own, coupling, own, *slopes, [Ball([0, 0, 0], 1)] * 2), np.hstack([x, y])


@pytest.mark.parametrize("delays", [eq.delays.Linear(), eq.delays.LogLinear()], ids=repr)
@pytest.mark.parametrize(("curvature", "share"), [(1, 0.9), (0.1, 1)])
@pytest.mark.parametrize("learner", [Fkm(), GradientDescent()], ids=repr)
def test_default_play_gains_under_delays_that_grow_fast(learner, curvature, share, delays):
    game = centred_saddle(curvature, seed=0)[0]
    run = eq.simulate(game, 50_000, learner, delays, REPLICAS, rng=0)
    assert eq.duality_gap(game, run.strategies).value < share * eq.duality_gap(game, np.zeros((2, 3))).value


def test_default_play_itself_settles_in_a_game_without_curvature():
    game, saddle = centred_saddle(0, seed=0)
    run = eq.simulate(game, 200_000, delays=20, replicas=REPLICAS, rng=0, iterates=True)
    last = np.hstack([own[-1] for own in run.history.iterates])
    assert np.linalg.norm(last - saddle) < 0.5 * np.linalg.norm(saddle)


@pytest.mark.usefixtures("interpreted")
@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Fkm(delta=1), "delta must be below 1"),
        (lambda: Fkm(step=-1), "step must be a positive"),
        (lambda: Fkm.table2("t^2"), "growth must be one of"),
        (lambda: Gold(delta=1.5), "delta must be at most 1"),
        (lambda: Gold.for_regret(1), "growth must be"),
        (lambda: eq.simulate(eq.FiniteGame.zero_sum([[1, 0]]), 5, [None, Fkm()]), "player 1, Fkm.*convex"),
        (lambda: eq.simulate(pull_towards(DISC, 0, 1), 5, eq.learners.Exp3()), "player 0, Exp3.*finitely"),
        (lambda: eq.simulate(pull_towards(DISC, 0, 1), 5, Doubling(Fkm(delta=0.1))), "leave out delta"),
        (lambda: eq.simulate(pull_towards(DISC, 0, 1), 5, Doubling(GradientDescent(1))), "leave out step"),
        (lambda: eq.simulate(pull_towards(DISC, 0, 1), 5, mixed=True), "mixed=True needs"),
        (lambda: eq.simulate(ConvexAdversary(max, DISC), 5, GradientDescent()), "gradient="),
    ],
)
def test_bad_settings_are_refused(attempt, message):
    with pytest.raises(eq.InputError, match=message):
        attempt()
