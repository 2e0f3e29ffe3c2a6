"""What is heard under composite feedback, and what is refused."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn.delays import Composite, Lossy
from eqlearn.io.specs import parse_delays, parse_learners
from eqlearn.learners import CompositeWrapper, Doubling, Exp3, Hedge, PhasedUcb, SharedBlocks
from tests.naive import composite as naive
from tests.support import ROOT, random_game, run_cli, seeds

ARMS = 3


class Listener(eq.learners.Learner):
    """Plays `script[t - 1, replica]`, and keeps the totals that it hears."""

    needs_timestamps = False

    def __init__(self, script):
        self.script, self.totals = script, []

    def note_size(self, role):
        return 0

    def start(self, role, lanes):
        return self

    def act(self, lanes, parameters, rng, action, note):
        action[0] = self.script[len(self.totals) % len(self.script)]

    def update(self, lanes, parameters, note, loss):
        self.totals.append(1 - loss[0])


def heard(delay, rewards, script, seed=0):
    """The totals of each round and replica, as shares of the range, where payoffs run from -4 to 6."""
    game = eq.FiniteGame([np.append(10 * np.array(rewards) - 4, [-4, 6])])
    listener = Listener(script)
    eq.simulate(game, len(script) + 1, listener, delay, script.shape[1], rng=seed)
    return np.array(listener.totals)


def splits(span, rng):
    """Each way to give a split, with its shares for each action."""
    at, halves = np.eye(span), 0.5 ** np.arange(span)
    even, geometric, table = np.full(span, 1 / span), halves / halves.sum(), rng.dirichlet(np.ones(span), 5)
    yield from [("first", [at[0]] * 5), ("last", [at[-1]] * 5), ("even", [even] * 5)]
    yield from [("geometric", [geometric] * 5), (table[0], [table[0]] * 5), (table, table)]
    yield "by_arm", at[np.arange(5) * (span - 1) // 4]
    yield ["last", "first", "first", "last", "last"], at[[-1, 0, 0, -1, -1]]
    yield ["even", table[1], "geometric", "last", "last"], [even, table[1], geometric, at[-1], at[-1]]
    yield lambda reward, action, t, rng: reward * table[action], table


@given(st.integers(1, 12), seeds)
def test_totals_are_the_sums_of_the_parts_of_rewards(span, seed):
    rng = np.random.default_rng(seed)
    rewards, script = rng.random(ARMS), rng.integers(ARMS, size=(30, 2))
    for split, shares in splits(span, rng):
        expected = [naive.totals([rewards[arm] * shares[arm] for arm in arms]) for arms in script.T]
        assert (
            pytest.approx(np.array(expected), abs=1e-12) == heard(Composite(span, split), rewards, script).T
        )


def spiteful(span):
    return lambda reward, action, t, rng: reward * np.eye(span)[-t % span if action else rng.integers(span)]


@given(st.integers(1, 9), st.sampled_from(["even", "last", "geometric", "random", "by_arm", None]), seeds)
def test_over_any_block_the_totals_stay_within_span_less_one_of_the_rewards(span, split, seed):
    rng = np.random.default_rng(seed)
    rewards, script = np.array([0, 1, rng.random()]), rng.integers(ARMS, size=(10, 2)).repeat(6, axis=0)
    totals = heard(Composite(span, split or spiteful(span)), rewards, script, seed)
    unpaid = np.cumsum(np.vstack([[0, 0], rewards[script] - totals]), axis=0)
    assert min(totals.min(), unpaid.min()) > -1e-12
    assert np.ptp(unpaid, axis=0).max() <= span - 1 + 1e-12  # The widest difference over any block.


def test_the_block_bound_is_attained():
    assert heard(Composite(7, "last"), [1], np.zeros((20, 2))).sum(axis=0) == pytest.approx([20 - 6] * 2)


def test_random_shares_are_uniform_on_the_simplex():
    shares = heard(Composite(4, "random"), [1, 0], np.tile([[0], [1], [1], [1]], (40, 100)))
    shares = shares.reshape(40, 4, 100)
    assert shares.sum(axis=1) == pytest.approx(1)
    assert shares.mean(axis=(0, 2)) == pytest.approx([1 / 4] * 4, abs=0.015)
    assert shares.var() == pytest.approx(3 / 80, rel=0.05)


def test_a_function_is_told_the_reward_above_the_lower_bound_in_the_units_of_the_game():
    calls = []

    def split(reward, action, t, rng):
        calls.append((round(reward, 9), action, t))
        return [0, reward]

    heard(Composite(2, split), [0.5, 0.25], np.array([[1, 0], [0, 0]]))
    assert calls[:4] == [(2.5, 1, 1), (5, 0, 1), (5, 0, 2), (5, 0, 2)]


@pytest.mark.parametrize("learner", [Exp3(), None, CompositeWrapper(Exp3()), SharedBlocks(Exp3())], ids=repr)
def test_span_one_is_ordinary_bandit_play(learner):
    game = random_game((3, 4))
    ordinary = eq.simulate(game, 500, getattr(learner, "inner", learner), 1, 3, rng=1)
    composite = eq.simulate(game, 500, learner, Composite(1, "last"), 3, rng=1)
    assert np.array_equal(composite.distribution.to_dense(), ordinary.distribution.to_dense())


@pytest.mark.parametrize(
    ("learner", "hint"),
    [(Exp3(), r"SharedBlocks\(Exp3\(\)\).*CompositeWrapper"), (Doubling(), "timestamps"), (Hedge(), "full")],
)
def test_learners_that_need_timestamps_are_refused(learner, hint):
    with pytest.raises(eq.InputError, match=f"player 1, .*{hint}"):
        eq.simulate(random_game((2, 2)), 10, learner, [1, Composite(3)])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Composite(0), "span must be"),
        (lambda: Composite(2.5), "span must be"),
        (lambda: Composite(10**9), "past the limit"),
        (lambda: Composite(2, "middle"), "one of 'first'"),
        (lambda: Composite(2, 3), "one of 'first'"),
        (lambda: Composite(2, [1.5, -0.5]), "negative"),
        (lambda: Composite(2, [0.5, 0.4]), "sum to 1"),
        (lambda: Composite(3, [0.5, 0.5]), "must be 3 numbers"),
        (lambda: Composite(2, ["last", [0.3, 0.3]]), "action 1 must sum to 1"),
        (lambda: Composite(2, ["last", "random"]), "action 1 must be a list or"),
        (lambda: Lossy(0.1, Composite(2)), "cannot take Composite"),
        (lambda: SharedBlocks(Hedge()), "needs full information"),
        (lambda: CompositeWrapper(Exp3), "not the class"),
        (lambda: SharedBlocks(Exp3(), 0), "block must be"),
        (lambda: PhasedUcb(span=0), "span must be"),
        (lambda: heard(Composite(2, ["last", "first"]), [1], np.zeros((3, 2))), "lists 2 actions, but .* 3"),
        (lambda: eq.simulate(random_game((2,)), 9, None, Composite(10**6), 10**4), "past the limit"),
        (lambda: eq.simulate(random_game((2,)), 9, CompositeWrapper(), 5), "for Composite feedback"),
        (lambda: eq.simulate(random_game((2,)), 9, PhasedUcb(), eq.delays.Linear()), "give `span`"),
    ],
)
def test_bad_settings_are_refused(make, message):
    with pytest.raises(eq.InputError, match=message):
        make()


@pytest.mark.parametrize(
    ("split", "message"),
    [
        (lambda reward, action, t, rng: [2 * reward, -reward], "negative part, -5"),
        (lambda reward, action, t, rng: [reward, t == 2], "round 2 .* add up to 6, not to the reward 5"),
        (lambda reward, action, t, rng: [reward, np.nan], "add up to nan"),
        (lambda reward, action, t, rng: [reward], "expected 2 parts"),
        (lambda reward, action, t, rng: "ab", "real numbers"),
        (lambda reward: [reward, 0], r"split\(reward, action, t, rng\)"),
    ],
)
def test_bad_parts_are_refused(split, message):
    with pytest.raises(eq.InputError, match=message):
        heard(Composite(2, split), [0.5], np.zeros((3, 2)))


def test_splits_and_wrappers_can_be_written_as_text():
    assert parse_delays("composite:10:last,composite:3") == [Composite(10, "last"), Composite(3)]
    written = {
        "phaseducb:phase=1": PhasedUcb(phase=1),
        "doubling": Doubling(),
        "doubling()": Doubling(),
        "doubling:exp3.proven": Doubling(Exp3.proven()),
        "compositewrapper:exp3:step=0.1": CompositeWrapper(Exp3(0.1)),
        "sharedblocks:block=9": SharedBlocks(block=9),
        "sharedblocks(doubling(exp3)):9": SharedBlocks(Doubling(Exp3()), 9),
        "shared_blocks(exp3.table2:t^(1/4)):block=9": SharedBlocks(Exp3.table2("t^(1/4)"), 9),
    }
    assert parse_learners(",".join(written)) == list(written.values())
    for text in "sharedblocks(exp3", "sharedblocks(exp3)9", "exp3(0.1)", "doubling( )", "doubling:nobody":
        with pytest.raises(eq.InputError):
            parse_learners(text)


def test_the_command_line_runs_the_trial():
    trial = "simulate", f"{ROOT / 'games' / 'trial.py'}:game", "--delay", "composite:10:by_arm"
    result = run_cli(*trial, "--learner", "phaseducb", "--replicas", 3, "--seed", 0, "--json")
    assert json.loads(result.stdout)["strategies"][0][-1] > 0.9
    refused = run_cli(*trial, "--learner", "exp3")
    assert refused.exit_code == 2
    assert "SharedBlocks" in refused.stderr


def test_text_may_hold_shares_defaults_and_the_wrapper_that_a_refusal_suggests():
    assert parse_delays("3,composite:2:[0.7,0.3],composite:2:[[1,0],[0,1]],1")[1:3] == [
        Composite(2, [0.7, 0.3]),
        Composite(2, [[1, 0], [0, 1]]),
    ]
    assert parse_learners("default,SharedBlocks(Exp3())") == [
        None,
        eq.learners.SharedBlocks(eq.learners.Exp3()),
    ]
    with pytest.raises(eq.InputError, match="gives a setting twice"):
        parse_delays("composite:span=2:span=3")
