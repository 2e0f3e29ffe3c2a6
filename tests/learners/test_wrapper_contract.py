"""Every bandit learner of the contract suite, inside both wrappers for anonymous feedback.

Kernels are interpreted here, as each pair would take seconds to compile. The contract suite compiles every
inner learner, and the state that the wrappers share.
"""

from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

import eqlearn as eq
from eqlearn.delays import Composite
from eqlearn.engine import match
from eqlearn.jit import steps
from eqlearn.learners import CompositeWrapper, SharedBlocks
from tests.learners import test_learner_contract as contract
from tests.learners.test_learner_contract import CONVEX, FINITE, ROUNDS
from tests.naive import composite as naive
from tests.naive.play import engine_streams, table_losses
from tests.support import random_game

LANES, SPAN, BLOCK, SHARES = 2, 2, 3, [0.3, 0.7]
TABLE = random_game((3, 4))
BANDITS = {
    name: learner
    for name, (learner, _) in (FINITE | CONVEX).items()
    if not learner.full_information and not isinstance(learner, SharedBlocks)
}


class SameShares:
    def __getitem__(self, action):
        return SHARES


class Witness:
    """Notes the strategy and the step of the inner learner behind each action that a wrapper plays."""

    def __init__(self, inner, finite):
        self.inner, self.finite, self.record = inner, finite, SimpleNamespace(strategies=[], steps=[])
        self.update = inner.update

    def act(self, t, stream):
        self.step = self.inner.steps[t - 1] if hasattr(self.inner, "steps") else 1
        return self.inner.act(t, stream)

    def watch(self, wrapper):
        total = None
        while True:
            action = wrapper.send(total)
            self.record.strategies.append(self.inner.strategies[-1] if self.finite else action)
            self.record.steps.append(self.step)
            total = yield action


def rewards(name, profile):
    if name in FINITE:
        return 1 - np.array(table_losses(TABLE.payoffs)(profile))
    return 0.5 + np.array([-1, 1]) * contract.cost(*profile) / (2 * contract.LARGEST_COST)


@cache
def naive_replicas(name, plan_seed):
    heads, replicas = 1 - np.random.default_rng(plan_seed).random(2 * ROUNDS) <= 1 / (2 * SPAN), []
    for streams in engine_streams(1, LANES, 2):
        if name in FINITE:
            inners = [FINITE[name][1](actions, np.ones(ROUNDS)) for actions in TABLE.shape]
        else:
            inners = [CONVEX[name][1](ball) for ball in contract.BALLS]
        first, second = (Witness(inner, name in FINITE) for inner in inners)
        players = [
            first.watch(naive.composite_wrapper(first, streams[0], SPAN, heads)),
            second.watch(naive.shared_blocks(second, streams[1], BLOCK)),
        ]
        naive.play(lambda profile: rewards(name, profile), players, [SameShares()] * 2, ROUNDS)
        replicas.append([first.record, second.record])
    return replicas


@pytest.mark.parametrize("chunk", [2**15, 7])
@pytest.mark.parametrize("name", BANDITS)
def test_a_wrapped_learner_matches_its_naive_version(name, chunk, monkeypatch):
    monkeypatch.setattr(match, "_CHUNK_ROUNDS", chunk)
    monkeypatch.setattr(steps, "_INTERPRETED", True)
    learners = [CompositeWrapper(BANDITS[name]), SharedBlocks(BANDITS[name], BLOCK)]
    setting = (
        TABLE if name in FINITE else contract.SADDLE,
        ROUNDS,
        learners,
        Composite(SPAN, SHARES),
        LANES,
        1,
    )
    run = eq.simulate(*setting, mixed=name in FINITE)
    plan_seed = match.Match(*setting, mixed=name in FINITE).agenda.cohorts[0].role.seed
    contract.check_against_naive(run, naive_replicas(name, plan_seed))
