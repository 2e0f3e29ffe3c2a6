"""The inequalities behind the bounds, checked exactly, and the samples that they are fed."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings

import eqlearn as eq
from eqlearn.certificates.betting import Terms, UpperBounds, powers_of
from eqlearn.certificates.choice import table_design
from eqlearn.certificates.designs.movers import MoverDesign
from eqlearn.certificates.pilot import measure_noise
from eqlearn.certificates.play_record import PlayRecord
from eqlearn.certificates.scale import PayoffScale
from eqlearn.concepts.deviations import Deviations
from eqlearn.queries.source import PayoffSource
from tests.simulators import noisy_table
from tests.support import seeds


@settings(max_examples=150)
@given(seeds)
def test_a_bet_on_terms_has_a_fair_price(seed):
    """Bets go past the limit too, where a part of them is charged at the largest gain."""
    rng = np.random.default_rng(seed)
    values, chances = rng.normal(size=4) * rng.choice([0.1, 3]), rng.dirichlet(np.full(4, 0.3))
    centre, bets = rng.normal(size=1) / 4, np.geomspace(0.01, 30, 9)[:, None]
    mean, wealth = centre + chances @ values, 0
    for value, chance in zip(values, chances, strict=True):
        rises, falls = np.maximum([[values.max()], [-values.min()]], 0)
        bounds = UpperBounds(bets.shape)
        bounds.add_terms(Terms(1, centre, powers_of(np.array([value])), rises, falls, np.ones(1)), bets, mean)
        wealth += chance * np.exp(bounds.stakes * mean - bounds.numerators(1))
    assert np.all(wealth <= 1 + 1e-12)
    assert wealth[0] > 0.99


@settings(max_examples=150)
@given(seeds)
def test_a_bet_on_the_record_of_play_has_a_fair_price(seed):
    rng, game = np.random.default_rng(seed), eq.SimulatorGame(lambda a, rng: [0], [3])
    record = PlayRecord(PayoffSource(game, rng), Deviations.fixed_actions([3]), PayoffScale.of(game))
    means, guesses = rng.random((2, 3))
    chances, bets = (
        rng.dirichlet(np.full(3, 0.5)) * 0.999 + 0.001 / 3,
        np.geomspace(0.5, 1e-5, 8)[:, None] + np.zeros(3),
    )
    wealth = 0
    for action, won in itertools.product(range(3), (0.0, 1.0)):
        bounds = UpperBounds(bets.shape)
        record._bet(
            bounds, bets, np.array([[action]]), np.eye(3)[action], np.array([[won]]), guesses, chances
        )
        chance = chances[action] * (means[action] if won else 1 - means[action])
        wealth += chance * np.exp(bounds.stakes * (means - means[action]) - bounds.numerators(1))
    assert np.all(wealth <= 1 + 1e-12)
    assert np.all(wealth[-1] > 0.9999)


@pytest.mark.parametrize("kind", ["cells", "paired", "joint movers", "product movers"])
def test_a_design_gives_unbiased_terms_within_the_limits_that_it_states(kind):
    rng = np.random.default_rng(0)
    game, means = noisy_table(rng.random((2, 3, 2)))
    game = eq.SimulatorGame(game.function, game.shape, vectorized=True, batch_size=4096)
    source, deviations = PayoffSource(game, rng), Deviations.fixed_actions(game.shape)
    strategies, noise = [np.array([0.8, 0.2, 0]), np.array([0.3, 0.7])], measure_noise(source)
    dense = np.outer(*strategies) if kind == "product movers" else np.array([[0.5, 0.1], [0, 0.4], [0, 0]])
    joint = eq.JointDistribution.from_dense(dense)
    if "movers" in kind:
        design = MoverDesign(source, deviations, noise.scale, strategies if "product" in kind else joint)
    else:
        design = table_design(source, deviations, noise, kind == "paired")
        design.aim(dense.ravel())
    errors = []
    for size in [30] * 60 + [20_000]:
        design.refresh()
        design.forecast()
        design.plan(np.array([5.0, 50, 20, 10, 30]), np.array([1e-3, 1e-2, 1e-3, 1e-2, 1e-3]))
        terms, _ = design.sample(size)
        errors.append(terms.centres + terms.powers[0] / size - eq.cce_gap(means, joint).by_action)
        assert np.all(terms.powers[2] <= terms.rises * terms.powers[1] + 1e-9)
        assert np.all(terms.powers[3] <= terms.falls * terms.powers[1] + 1e-9)
    assert np.all(np.abs(errors[-1]) < 4 * np.sqrt(terms.powers[1]) / size)
    assert np.all(np.abs(np.mean(errors[:-1], axis=0)) < 4 * np.std(errors[:-1], axis=0) / 60**0.5)
    for _ in range(0 if kind == "paired" else 150):
        terms, _ = design.sample(1)
        assert np.all((-terms.falls - 1e-9 <= terms.powers[0]) & (terms.powers[0] <= terms.rises + 1e-9))
