"""Wide sets, odd units, offsets and walls, against gaps that are worked out in fractions."""

from dataclasses import dataclass
from fractions import Fraction

import cvxpy as cp
import numpy as np
import pytest

import eqlearn as eq
from eqlearn.analysis.continuous import expression_replies, quadratic_replies
from eqlearn.analysis.continuous.lines import search_line
from eqlearn.sets import Ball, Box, Polytope, Simplex
from tests.convex_support import interpreted  # noqa: F401

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@dataclass
class Market:
    """Two firms in `size` like markets: each earns q (margin - Q) - penalty max(q - capacity, 0) in each."""

    width: float = 1
    size: int = 1
    penalty: float = 0
    unit: float = 1
    offset: float = 0
    margins = 0.9, 0.8
    capacity = 0.2

    def payoffs(self, points, rng):
        fines = [self.penalty * np.maximum(output - self.capacity, 0) for output in points]
        profits = [points[i] * (self.margins[i] - sum(points)) - fines[i] for i in range(2)]
        return self.offset + self.unit * np.sum(profits, axis=1)

    def expression(self, points):
        return [
            self.offset
            + self.unit * (output @ (margin - rival) - cp.sum_squares(output))
            - self.unit * self.penalty * cp.sum(cp.pos(output - self.capacity))
            for output, rival, margin in zip(points, points[::-1], self.margins, strict=True)
        ]

    def game(self, form, region=None):
        sets = [region or Box(0, [self.width] * self.size)] * 2
        if form != "quadratic":
            expression = self.expression if form == "expression" else None
            return eq.ConvexGame(self.payoffs, sets, None, expression=expression)
        hessians = np.kron([[[-2, -1], [-1, 0]], [[0, -1], [-1, -2]]], np.eye(self.size))
        slopes = np.diag(self.margins).repeat(self.size, axis=1)
        return eq.ConvexGame.quadratic(self.unit * hessians, self.unit * slopes, sets, [self.offset] * 2)

    def gains(self, points):
        penalty, capacity, gains = Fraction(self.penalty), Fraction(self.capacity), np.zeros(2)
        for firm, market in np.ndindex(2, self.size):
            room = Fraction(self.margins[firm]) - Fraction(points[1 - firm][market])
            replies = [
                min(max(q, 0), Fraction(self.width)) for q in (room / 2, (room - penalty) / 2, capacity)
            ]
            played, *others = (
                q * (room - q) - penalty * max(q - capacity, 0)
                for q in (Fraction(points[firm][market]), *replies)
            )
            gains[firm] += self.unit * float(max(others) - played)
        return gains


@pytest.mark.parametrize("form", ["quadratic", "expression"])
@pytest.mark.parametrize(("width", "size", "unit"), [(1e6, 1, 1), (1e9, 1, 1e-12), (1e8, 2, 1e7)])
def test_known_games_are_exact_in_wide_sets(form, width, size, unit):
    game = (market := Market(width, size, unit=unit)).game(form)
    for outputs in (0, 0), (0.2737, 0.1737):
        play = [[output] * size for output in outputs]
        gap = eq.nash_gap(game, play)
        assert gap.exact
        assert gap.per_player == pytest.approx(market.gains(play), rel=1e-7, abs=0)
    found = eq.approximate_nash(game, rng=0)
    assert found.certified
    assert market.gains(found.strategies).sum() <= found.epsilon < 1e-3 * unit


@pytest.mark.parametrize("form", ["quadratic", "expression"])
@pytest.mark.parametrize(
    "region", [Ball([0, 0], 1e8), Simplex(2), Polytope([[-1, 0], [0, -1], [1, 1]], [0, 0, 1e8])], ids=repr
)
def test_replies_are_exact_in_every_kind_of_set(form, region):
    reply = eq.best_response(Market(size=2).game(form, region), 0, [[0.5, 0.5], [0, 1]])
    best = np.array({Ball: [0.45, -0.05], Simplex: [0.75, 0.25], Polytope: [0.45, 0]}[type(region)])
    assert reply.exact
    assert reply.gain == pytest.approx(best @ ([0.9, -0.1] - best) + 0.1, rel=1e-7)


@pytest.mark.parametrize("seed", range(9))
def test_bounds_hold_at_random_scales(seed):
    rng, form = np.random.default_rng(seed), ["quadratic", "expression", "function"][seed % 3]
    penalty, unit = rng.choice([0, 3, 1e9]) * (form != "quadratic"), rng.choice([1, 2.0**-40, 2.0**24])
    market = Market(10.0 ** rng.integers(10), rng.integers(1, 3), penalty, unit, unit * rng.choice([0, 1e11]))
    play = list(rng.uniform(0, 0.2, (2, market.size)))
    bound = eq.certify(market.game(form), play, max_queries=1000, rng=0)
    assert bound.lower - 1e-8 * unit <= market.gains(play).max() <= bound.upper + 1e-8 * unit


@pytest.mark.parametrize("form", ["quadratic", "expression"])
@pytest.mark.parametrize("size", [1, 2])
def test_an_exact_gap_is_rounded_up(form, size):
    game = (market := Market(1e4, size, unit=2.0**37, offset=1e11)).game(form)
    for play in np.random.default_rng(0).uniform(0, 0.2, (4, 2, size)):
        bound = eq.certify(game, list(play), rng=0)
        assert bound.exact
        assert market.gains(play).max() <= bound.upper
    found = eq.approximate_nash(game, rng=0)
    assert market.gains(found.strategies).sum() <= found.gap_bound


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_solver_that_misses_the_reply_is_not_believed(monkeypatch):
    def stay(problem):
        return cp.Problem.solve(problem, cp.SCS, max_iters=2) * 0 + 1e-12

    monkeypatch.setattr(expression_replies, "solve", stay)
    monkeypatch.setattr(quadratic_replies, "_solved_move", lambda *_: (np.zeros(2), np.zeros(4)))
    market, play = Market(size=2), [[0.1, 0.1]] * 2
    for form in "quadratic", "expression":
        bound = eq.certify(market.game(form), play, max_queries=500, rng=0)
        assert not bound.exact
        assert bound.lower <= market.gains(play).max() <= bound.upper


def test_a_saddle_point_is_found_in_wide_sets():
    game = eq.SaddleGame.quadratic(2, 1, 2, -1, 0.5, [Box(-1e9, 3e9)] * 2)
    solution, distance = eq.solve_zero_sum(game), eq.distance_to_nash(game, [0.3, 1.4])
    assert (solution.exact, distance.exact) == (True, True)
    assert np.hstack(solution.strategies) == pytest.approx([0.3, 0.4], abs=1e-3)
    assert distance.distance == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(("form", "penalty"), [("function", 1e3), ("function", 1e9), ("expression", 1e5)])
def test_a_capacity_neither_loosens_the_target_nor_stops_the_search(form, penalty):
    found = eq.approximate_nash((market := Market(penalty=penalty)).game(form), rng=0)
    assert found.certified
    assert market.gains(found.strategies).sum() - 1e-9 <= found.gap_bound <= found.epsilon < 1e-4


def test_a_soaring_cost_does_not_stop_the_search():
    def payoffs(points, rng):
        outputs = np.hstack(points)
        return outputs * (100 - outputs.sum()) - np.exp(outputs / 2)

    found = eq.approximate_cce(eq.ConvexGame(payoffs, [Box(0, 100)] * 2, None), rng=0)
    outputs = found.distribution.profiles[0]
    assert (found.certified, found.epsilon.max() < 1) == (True, True)
    assert 100 - 3 * outputs == pytest.approx(np.exp(outputs / 2) / 2, abs=0.5)


@pytest.mark.usefixtures("interpreted")
def test_an_equilibrium_at_0_does_not_take_its_target_from_the_sets():
    market = Market(1000)
    market.margins = -0.01, -0.01
    game = eq.ConvexGame(market.payoffs, [Box(0, 1000)] * 2, (-3e6, 1))
    assert eq.approximate_nash(game, rng=0).epsilon < 1e-5
    found = eq.approximate_nash(game, delays=16, max_queries=2000, rng=0)
    assert found.epsilon < market.gains(found.strategies).sum() / 10


@pytest.mark.parametrize(("shift", "size"), [(1e3, 1), (1e5, 1), (300, 2)])
def test_play_far_from_0_takes_its_target_from_what_it_earns(shift, size):
    market = Market(size=size)
    game = eq.ConvexGame(
        lambda points, rng: market.payoffs(np.array(points) - shift, rng),
        [Box(0, [2 * shift] * size)] * 2,
        None,
    )
    found = eq.approximate_nash(game, rng=0)
    assert found.certified
    assert market.gains(np.array(found.strategies) - shift).sum() <= found.epsilon < 5e-3


@pytest.mark.parametrize("rivalry", [0, 1])
def test_payoffs_that_vanish_at_the_equilibrium_keep_the_scale_of_the_sets(rivalry):
    def payoffs(points, rng):
        errors = np.array(points) - [[0.3, 0.4], [0.6, 0.7]]
        return rivalry * errors[::-1].sum(axis=1) - (errors**2).sum(axis=1)

    found = eq.approximate_nash(eq.ConvexGame(payoffs, [Box(0, [1, 1])] * 2, None), rng=0)
    assert (found.certified, 1e-6 < found.epsilon < 1e-3) == (True, True)


def test_advice_to_narrow_the_sets_is_true_and_helps():
    found = eq.approximate_nash(Market(1e7, 2).game("function"), max_queries=3000, rng=0)
    assert "about 20,000,000 times wider" in found.advice
    assert eq.approximate_nash(Market(1, 2).game("function"), max_queries=3000, rng=0).certified


@pytest.mark.parametrize("peak", [0, 1e-9, 0.3, 1])
@pytest.mark.parametrize("tolerance", [1e-1, 1e-9])
def test_a_line_s_ceiling_is_above_its_peak(peak, tolerance):
    line = search_line(lambda x: min(x - peak, 1e6 * (peak - x)), 0, 1, lambda _: tolerance)
    assert line.best[1] <= 0 <= line.ceiling() + 1e-16 <= line.best[1] + 2 * tolerance


def test_the_search_follows_a_slanted_wall():
    def payoff(points, rng):
        return [points[0] @ ([1, 1.6] - points[0]) - 1e4 * max(points[0] @ [1, 2] - 0.6, 0)]

    found = eq.approximate_nash(eq.ConvexGame(payoff, [Box(0, [1, 1])], None), rng=0)
    assert found.strategies[0] == pytest.approx([0.2, 0.2], abs=5e-3)


@pytest.mark.parametrize("seed", range(3))
def test_a_steep_wall_far_from_zero_is_not_taken_for_a_dent(seed):
    def profits(points, rng):
        outputs = np.hstack(points) - 1000
        return outputs * (0.9 - outputs.sum(axis=1, keepdims=True)) - 1000 * np.maximum(outputs - 0.2, 0)

    game = eq.ConvexGame(profits, [Box(1000, 1001)] * 2, None, vectorized=True)
    found = eq.approximate_nash(game, rng=seed)
    outputs = np.hstack(found.strategies) - 1000
    gains = 0.2 * (0.7 - outputs[::-1]) - profits([point[None] for point in found.strategies], None)[0]
    assert found.certified
    assert gains.sum() <= found.gap_bound < 1e-4


def test_a_constant_does_not_turn_a_penalty_into_the_stake():
    market = Market(penalty=1000, offset=1000)
    found = eq.approximate_nash(market.game("function"), rng=0)
    assert found.certified
    assert market.gains(found.strategies).sum() <= found.epsilon < 1e-3


@pytest.mark.parametrize(("penalty", "noise", "best"), [(1000, 0, 0.2), (0, 0.05, 0.3)])
def test_a_closer_look_finds_small_profits_deep_in_wide_sets(penalty, noise, best):
    def profits(points, rng):
        outputs = np.hstack(points) - 1000
        means = outputs * (0.9 - outputs.sum(axis=1, keepdims=True)) - penalty * np.maximum(outputs - 0.2, 0)
        return means + rng.normal(0, noise, means.shape) * np.cos(outputs) if noise else means

    game = eq.ConvexGame(profits, [Box(100, 2000)] * 2, None, vectorized=True, batch_size=4096)
    found = eq.approximate_nash(game, max_queries=200_000, rng=0)
    assert np.hstack(found.strategies) - 1000 == pytest.approx([best, best], abs=0.02)
    assert found.epsilon < 0.01


@pytest.mark.parametrize("region", [Box(5, 6), Box([5, 5], [6, 7])], ids=["line", "plane"])
def test_learners_without_bounds_are_scaled_by_points_of_the_sets(region):
    asked = []

    def pay(points, rng):
        asked.extend(points)
        return [rng.normal() - point.sum() for point in points]

    eq.approximate_cce(eq.ConvexGame(pay, [region] * 2, None), max_queries=400, refine=False, rng=0)
    assert len(asked) > 400
    assert np.min(asked) >= 5 - 1e-9
