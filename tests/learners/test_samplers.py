import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eqlearn.jit import Span, bind, kernel
from eqlearn.jit.streams import draw_seeds, streams
from eqlearn.learners.samplers import uniform_sampler
from tests.naive import play as naive
from tests.support import seeds


@kernel
def scale_and_draw(span, lanes, sampler, rng, weights, actions, factors, out):
    sampler.fill(lanes, weights)
    sampler.scale(lanes, actions, factors, out[0])
    sampler.draw(lanes, rng, out[1], out[2], out[3])


@pytest.mark.parametrize("lanes", [3, 9, 37])
@given(seeds, st.sampled_from([1, 2, 3, 4, 5, 16, 17, 32, 70]))
def test_a_sampler_scales_and_draws_like_a_cumulative_sum(lanes, seed, actions):
    rng, every_lane = np.random.default_rng(seed), np.arange(lanes)
    weights = rng.random((actions, lanes)) * (rng.random((actions, lanes)) < 0.7)
    scaled, factors = rng.integers(actions, size=lanes), rng.random(lanes)
    weights[scaled, every_lane] += 0.1
    states, out = draw_seeds(rng, lanes), np.zeros((4, lanes))
    sampler = uniform_sampler(actions, lanes)
    bind(scale_and_draw, range(lanes), sampler, streams(states), weights, scaled * 1.0, factors, out)(
        Span(0, 1)
    )

    before, drawn, found, totals = out
    assert np.array_equal(before, weights[scaled, every_lane])
    weights[scaled, every_lane] *= factors
    chances = (weights / weights.sum(axis=0)).T
    expected = [naive.draw(row, naive.Xoroshiro(*state)) for row, state in zip(chances, states, strict=True)]
    assert drawn.tolist() == expected
    assert np.array_equal(found, weights[expected, every_lane])
    assert totals == pytest.approx(weights.sum(axis=0), rel=1e-14)
