import numpy as np
import pytest
from scipy.optimize import linprog

import eqlearn as eq
from eqlearn.certificates.surveys import Surveyor
from eqlearn.concepts.deviations import Deviations
from eqlearn.queries.opening import plain_source
from eqlearn.search.proposers.columns import ColumnGenerator


def surveyed_pool(deviations, slack, count=60):
    """A pool of random profiles in a random game, and their gains [profile, row] by the definition."""
    rng, shape = np.random.default_rng(0), deviations.shape
    table = rng.random((*shape, len(shape)))
    game = eq.SimulatorGame(lambda a, rng: table[*a.T], shape, vectorized=True, deterministic=True)
    surveyor = Surveyor(plain_source(game), deviations, np.ones(len(shape)))
    pool = ColumnGenerator(surveyor, np.zeros(len(shape)), np.full(len(shape), slack))
    for _ in range(3):
        pool.survey(rng.integers(shape, size=(count // 3, len(shape))))
        pool.solve()
    gains = np.zeros((pool.size, deviations.count))
    for place, profile in enumerate(pool.profiles[: pool.size]):
        for row in np.flatnonzero(profile[deviations.players] == deviations.told):
            player, moved = deviations.players[row], profile.copy()
            moved[player] = deviations.actions[row]
            gains[place, row] = table[*moved, player] - table[*profile, player]
    return pool, gains


@pytest.mark.parametrize("share", [1, 0.4])
def test_a_pool_keeps_a_gain_for_each_action_and_knows_that_of_each_swap(share):
    swaps = Deviations.swaps((7, 1, 12))
    wanted = (np.random.default_rng(1).random(swaps.count) < share) | (swaps.told == swaps.actions)
    pool, gains = surveyed_pool(swaps.only(wanted), 0.01)
    assert pool.table.sums.shape[1] == 7 + 1 + 12
    assert pool.support_by_row().means() == pytest.approx(gains[pool.support])
    assert pool.gains == pytest.approx(pool.weights @ gains[pool.support])


def test_a_program_with_few_of_the_swaps_reaches_the_optimum_of_them_all():
    swaps, slack = Deviations.swaps((35, 31, 30)), 0.001
    pool, gains = surveyed_pool(swaps, slack, 150)
    # The variables are the weights, and what each recommendation gains.
    limits = np.hstack([gains.T, -np.eye(96)[swaps.blocks]])
    weights = np.append(np.ones(pool.size), np.zeros(96))
    least = linprog(1 - weights, limits, np.zeros(swaps.count), [weights], [1]).fun
    assert swaps.gaps(pool.gains).min() > slack
    assert swaps.gaps(pool.gains).sum() == pytest.approx(least)
    assert pool.master._highs.getNumRow() < swaps.count / 4


def test_an_all_pay_auction_with_many_bids_gets_an_exact_ce():
    bids = np.indices((60, 60))
    table = np.array([1, 0.7])[:, None, None] * (1 + np.sign(bids - bids[::-1])) / 2 - bids / 60
    found = eq.approximate_ce(eq.FiniteGame(table), rng=0)
    play = found.distribution.to_dense()
    for by_advice in play @ table[0].T, play.T @ table[1]:
        assert (by_advice.max(axis=1) - by_advice.diagonal()).sum() <= found.gap_bound + 1e-12
    assert found.gap_bound < 1e-9
    assert np.allclose(found.payoffs, (table * play).sum(axis=(1, 2)))
