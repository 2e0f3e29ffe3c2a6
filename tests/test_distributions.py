import numpy as np
import pytest

import eqlearn as eq


def test_repeated_profiles_add_up():
    joint = eq.JointDistribution([[0, 2], [1, 0], [0, 2]], [0.25, 0.25, 0.5], (2, 3))
    assert joint.to_dense().tolist() == [[0, 0, 0.75], [0.25, 0, 0]]
    assert [own.tolist() for own in joint.marginals()] == [[0.75, 0.25], [0.25, 0, 0.75]]
    draws = joint.sample(4000, rng=0)
    assert set(map(tuple, draws.tolist())) == {(0, 2), (1, 0)}
    assert draws[:, 0].mean() == pytest.approx(0.25, abs=0.03)


def test_a_huge_table_is_refused():
    with pytest.raises(eq.InputError, match="1e20"):
        eq.JointDistribution([[0] * 20], [1], [10] * 20).to_dense()


@pytest.mark.parametrize(
    ("profiles", "weights", "message"),
    [
        ([[0, 2]], [1], "gives player 1 the action 2"),
        ([[-1, 0]], [1], "the action -1"),
        ([[0.5, 0]], [1], "the action 0.5"),
        ([0, 0], [1], r"shape \(M, 2\)"),
        ([[0, 0]], [0.9], "sum to 1, not 0.9"),
        ([[0, 0], [1, 1]], [1.5, -0.5], "negative"),
        ([[0, 0]], [0.5, 0.5], "1 profiles"),
        ([[0, 0]], [np.nan], "finite"),
    ],
)
def test_bad_distributions_are_named(profiles, weights, message):
    with pytest.raises(eq.InputError, match=message):
        eq.JointDistribution(profiles, weights, (2, 2))
