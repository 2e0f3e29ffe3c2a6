"""Continuous games given only as functions, each with an independent way to find its true gains."""

import cvxpy as cp
import numpy as np

import eqlearn as eq
from tests.convex_support import lowest


def duopoly(**options):
    """One buyer a round, so the noise is discrete. Also gains(prices[M, 2], weights[M]). Nash is 0.353."""

    def chances(prices):
        return 0.6 - prices + 0.3 * prices[:, ::-1]

    def sales(points, rng):
        prices = np.hstack(points)
        return prices * (rng.random(prices.shape) < chances(prices))

    def gains(prices, weights):
        intercepts = 0.6 + 0.3 * (weights @ prices)[::-1]
        best = np.clip(intercepts / 2, 0.25, 0.6)
        return best * (intercepts - best) - weights @ (prices * chances(prices))

    return eq.ConvexGame(sales, [eq.sets.Box(0.25, 0.6)] * 2, (0, 0.6), vectorized=True, **options), gains


def lottery_contest(**options):
    """Three players pay for tickets, and one wins a prize of 1. Also gains(efforts, weights). Nash is 2/9."""

    def draw(points, rng):
        efforts = np.hstack(points)
        ends = efforts.cumsum(axis=1)
        winners = (rng.random((len(ends), 1)) * ends[:, -1:] > ends).sum(axis=1, keepdims=True)
        return (winners == np.arange(3)) - efforts

    def gains(efforts, weights):
        tried, totals = np.linspace(0.05, 1, 4001)[:, None, None], efforts.sum(axis=1, keepdims=True)
        best = (weights @ (tried / (tried + totals - efforts) - tried)).max(axis=0)
        return best - weights @ (efforts / totals - efforts)

    return eq.ConvexGame(draw, [eq.sets.Box(0.05, 1)] * 3, (-1, 1), vectorized=True, **options), gains


def robust_classifier(features=20, examples=50, gradient=False, seed=0, wrap=lambda function: function):
    """Logistic regression against an adversary who reweights the examples. Also its duality gap(x, y)."""
    rng = np.random.default_rng(seed)
    data = rng.normal(size=(examples, features)) / np.sqrt(features)
    signed = data * np.sign(data @ rng.normal(size=features) + rng.normal(size=examples) / 2)[:, None]
    penalty, sets = examples / 40, [eq.sets.Ball(np.zeros(features), 3), eq.sets.Simplex(examples)]

    def cost(x, y):
        return y @ np.logaddexp(0, -signed @ x) - penalty * ((y - 1 / examples) ** 2).sum()

    def slopes(x, y):
        losses = np.logaddexp(0, -signed @ x)
        return -(y / (1 + np.exp(signed @ x))) @ signed, losses - 2 * penalty * (y - 1 / examples)

    def gap(x, y):
        losses, spread = np.logaddexp(0, -signed @ x), penalty * ((y - 1 / examples) ** 2).sum()
        high = -lowest(sets[1], lambda v: penalty * cp.sum_squares(v - 1 / examples) - v @ losses)
        return high - lowest(sets[0], lambda u: y @ cp.logistic(-signed @ u)) + spread

    return eq.SaddleGame(wrap(cost), sets, (-penalty, 6), gradient=wrap(slopes) if gradient else None), gap


def random_concave(region, rng, kinked):
    """A function of a point, and its largest value by CVXPY. Its kinks, if it has any, meet in the set."""
    root, planes = (
        rng.normal(size=(region.size, region.size)),
        rng.normal(size=(region.size + 2, region.size)),
    )
    middle, slope = region.point_at(rng.normal(0, 0.5, region.dimension)), rng.normal(size=region.size)
    curvature = rng.choice([0, 0.1, 1])

    def function(x):
        heights = planes @ (x - middle)
        top = heights.max() if kinked else np.logaddexp.reduce(heights)
        return slope @ x - curvature * ((root @ (x - middle)) ** 2).sum() - 2 * top

    def loss(x):
        top = (cp.max if kinked else cp.log_sum_exp)(planes @ (x - middle))
        return -slope @ x + curvature * cp.sum_squares(root @ (x - middle)) + 2 * top

    return function, -lowest(region, loss), middle


class Counted:
    """A function that counts its calls, with a call for each row."""

    def __init__(self, function):
        self.function, self.calls = function, 0

    def __call__(self, first, second):
        point = first[0] if isinstance(first, tuple) else first
        self.calls += len(point) if point.ndim == 2 else 1
        return self.function(first, second)


def profiles_of(result):
    """The profiles and weights of the result of either search."""
    if hasattr(result, "distribution"):
        return result.distribution.profiles, result.distribution.weights
    return np.concatenate(result.strategies)[None], np.ones(1)
