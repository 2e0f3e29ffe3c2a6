import numpy as np
import pytest

import eqlearn as eq
from eqlearn.engine import match
from eqlearn.learners import Exp3, Hedge
from eqlearn.learners.schedules import Table2
from tests.naive import exp3 as naive_exp3
from tests.naive import play as naive

ROUNDS = 300
T = np.arange(1, ROUNDS + 1)
LOSSES = np.random.default_rng(0).uniform([-3, 0, 1], [5, 4, 2], (ROUNDS, 3))


def listed(t, played, rng):
    return LOSSES[t - 1]


def punishing(t, played, rng):
    assert len(played) == t - 1
    return np.where(np.isin(range(3), played[-1:]), 5, LOSSES[t - 1])


@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize("replicas", [1, 2])
@pytest.mark.parametrize("rule", [listed, punishing])
def test_regrets_match_the_naive_loop(rule, replicas, mixed, monkeypatch):
    monkeypatch.setattr(match, "_CHUNK_ROUNDS", 37)
    steps, delays = 0.5 / np.sqrt(T), 3 + T % 5
    game = eq.Adversary(LOSSES if rule is listed else rule, 3, bounds=(-3, 5))
    run = eq.simulate(game, ROUNDS, Exp3(lambda t: 0.5 / np.sqrt(t)), delays, replicas, rng=1, mixed=mixed)
    plain, discounted, mean_losses = [], [], []
    for streams in naive.engine_streams(1, replicas, 1):
        learner, played, shown = naive_exp3.Exp3(3, steps, delays), [], []

        def losses(profile, played=played, shown=shown):
            shown.append(rule(len(played) + 1, played, None))
            played.append(profile[0])
            return [(shown[-1][profile[0]] + 3) / 8]

        naive.play(losses, [learner], [delays], streams)
        paid = (shown * (np.array(learner.strategies) if mixed else np.eye(3)[played])).sum(axis=1)
        plain.append((paid[:, None] - shown).sum(axis=0).max())
        discounted.append((steps @ (paid[:, None] - shown)).max() / steps.sum())
        mean_losses.append(steps @ paid / steps.sum())
    assert run.regret[0] == pytest.approx(np.mean(plain))
    assert run.discounted_regret[0] == pytest.approx(np.mean(discounted))
    assert run.payoffs[0] == pytest.approx(-np.mean(mean_losses))


def test_full_information_is_the_same_from_an_array_and_a_function():
    games = eq.Adversary(LOSSES, bounds=(-3, 5)), eq.Adversary(listed, 3, (-3, 5))
    arrived = np.cumsum(np.concatenate([np.zeros((4, 3)), LOSSES[:-4] / 8]), axis=0)
    strategies = np.exp(-0.1 * arrived) / np.exp(-0.1 * arrived).sum(axis=1, keepdims=True)
    for game in games:
        run = eq.simulate(game, ROUNDS, Hedge(0.1), delays=4, mixed=True)
        assert run.regret[0] == pytest.approx((strategies * LOSSES).sum() - LOSSES.sum(axis=0).min())


@pytest.mark.parametrize(("rounds", "late_share"), [(10**2, 0.04781), (10**4, 0.01926), (10**6, 0.01152)])
def test_regret_can_be_linear_while_discounted_regret_vanishes(rounds, late_share):
    losses = np.zeros((rounds, 4))
    losses[rounds // 2 :, 1:] = 1
    learner = Exp3(Table2("t", capped=False))
    run = eq.simulate(eq.Adversary(losses), rounds, learner, eq.delays.Linear(), rng=0, mixed=True)
    assert run.regret[0] == pytest.approx(3 / 4 * rounds / 2, rel=1e-12)
    assert run.discounted_regret[0] / (3 / 4) == pytest.approx(late_share, abs=5e-6)


def test_a_decreasing_step_has_no_regret_only_under_its_own_weights():
    game = eq.Adversary(np.repeat([[1, 0], [0, 1], [0, 1]], 10_000, axis=0))
    own, uniform = (
        eq.simulate(game, 30_000, Hedge(lambda t: t**-0.5), mixed=True, weights=weights)
        for weights in (None, lambda t: 1)
    )
    assert own.discounted_regret[0] == pytest.approx(0.0026, abs=5e-5)
    assert uniform.discounted_regret[0] == pytest.approx(0.333, abs=5e-4)


def test_discounted_regret_compares_with_the_action_of_least_weighted_loss():
    losses, weights = np.repeat([[1, 0], [0, 1], [0, 1]], 100, axis=0), 1 / T
    run = eq.simulate(eq.Adversary(losses), ROUNDS, Exp3(lambda t: 1 / t), eq.delays.Never(), mixed=True)
    weighted = weights @ losses / weights.sum()
    assert losses.sum(axis=0).argmin() != weighted.argmin()
    assert run.discounted_regret[0] == pytest.approx(0.5 - weighted.min())


def test_a_random_adversary_follows_the_seed():
    game = eq.Adversary(lambda t, played, rng: rng.random(2), actions=2)
    first, again, other = (eq.simulate(game, 50, Exp3(), rng=seed).regret[0] for seed in (0, 0, 1))
    assert first == again != other


def test_the_default_bounds_leave_unit_losses_as_they_are():
    assert eq.Adversary([[0.2, 0.4]]).ranges[0] == 1
    assert eq.Adversary([[100, 104]]).bounds.tolist() == [[-104, -100]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 1],), r"shape \(rounds, actions\)"),
        (([[0, 1]], 3), r"shape \(rounds, 3\)"),
        (([[0, np.inf]],), "must be finite"),
        (([[0, 1], [0, 3]], 2, (0, 2)), "action 1 loses 3 in round 2"),
        (([[0, 1]], 2, (1, 0)), "lowest and the highest"),
        (([[0, 1]],), "cover 1 rounds, but the run lasts 5"),
        ((listed,), "actions must be a whole number"),
        ((lambda t, played, rng: [0, t / 2], 2), "action 1 loses 1.5 in round 3"),
        ((lambda t, played, rng: 0.5, 2), "must return 2 losses"),
        ((lambda t, played, rng: [0, np.nan], 2), "round 1: its losses must be finite"),
        ((lambda t, played, rng: played.fill(0), 2), "read-only.* in round 1"),
    ],
)
def test_bad_losses_are_refused(arguments, message):
    with pytest.raises(eq.InputError, match=message):
        eq.simulate(eq.Adversary(*arguments), 5, Exp3())


def test_a_function_without_a_number_of_actions_is_told_how_to_give_one():
    with pytest.raises(eq.InputError, match=r"Adversary\(function, actions=3\)"):
        eq.Adversary(lambda t, played, rng: [0, 1])
