"""Composite anonymous feedback, one replica at a time.

A player is a generator, which yields an action and is sent the total that is paid in that round.
"""

import itertools
import math

import numpy as np


def totals(parts):
    """X_t, from `parts[t][lag]`."""
    paid = np.zeros(len(parts) + len(parts[0]))
    for t, own in enumerate(parts):
        paid[t : t + len(own)] += own
    return paid[: len(parts)]


def play(rewards, players, shares, rounds):
    """The profile of each round. `shares[player][action]` says how a reward is split."""
    paid = [[0.0] * (rounds + len(own[0])) for own in shares]
    profiles = [tuple(next(player) for player in players)]
    for t in range(rounds - 1):
        for own, table, action, reward in zip(paid, shares, profiles[-1], rewards(profiles[-1]), strict=True):
            for lag, share in enumerate(table[action]):
                own[t + lag] += share * reward
        profiles.append(tuple(player.send(own[t]) for player, own in zip(players, paid, strict=True)))
    return profiles


def phased_ucb(arms, span, horizon, phase=None):
    phase = phase or max(1, math.ceil(math.sqrt(2 * (span - 1) * horizon / arms)))
    sums, pulls = [0.0] * arms, [0] * arms

    def index(arm):
        return sums[arm] / pulls[arm] + math.sqrt(math.log(horizon) / pulls[arm]) if pulls[arm] else math.inf

    while True:
        arm = max(range(arms), key=index)
        for _ in range(phase):
            sums[arm] += yield arm
            pulls[arm] += 1


def least_pulls(stage, span, horizon):
    tolerance = 2 ** (1 - stage)
    log = max(1, math.log(horizon * tolerance**2))
    return next(
        n for n in itertools.count(1) if (log / (2 * n)) ** 0.5 + stage * (span - 1) / n <= tolerance / 2
    )


def phased_elimination(arms, span, horizon):
    active, sums, pulls = range(arms), [0.0] * arms, 0
    for stage in itertools.count(1):
        before, pulls = pulls, max(pulls + 1, least_pulls(stage, span, horizon))
        for arm in active:
            for _ in range(pulls - before):
                sums[arm] += yield arm
        best = max(sums[arm] / pulls for arm in active)
        active = [arm for arm in active if sums[arm] / pulls + 2 ** (1 - stage) >= best]


def shared_blocks(inner, stream, block):
    for step in itertools.count(1):
        action, total = inner.act(step, stream), 0.0
        for _ in range(block):
            total += yield action
        inner.update(step, 1 - min(1, total / block))


def composite_wrapper(inner, stream, span, heads):
    """`heads[t]` is the coin of round t."""
    step, heard = 1, []
    action = inner.act(step, stream)
    for t in itertools.count(1):
        heard.append((yield action))
        if t >= 2 * span - 1 and heads[t] and not any(heads[t + 1 : t + 2 * span]):
            inner.update(step, 1 - sum(heard[-span:]) / (2 * span))
            step += 1
            action = inner.act(step, stream)


class Summing:
    """A generator as a learner under ordinary delays. It is sent the sum of the rewards that arrive."""

    def __init__(self, player, arms):
        self.player, self.arms, self.total, self.strategies = player, arms, None, []

    def act(self, t, stream):
        arm, self.total = self.player.send(self.total), 0.0
        self.strategies.append(np.eye(self.arms)[arm])
        return arm

    def update(self, s, loss):
        self.total += 1 - loss


class TimedBlocks:
    """Shared blocks under ordinary delays: the mean of the losses that arrive within their own block."""

    def __init__(self, inner, block):
        self.inner, self.block, self.steps = inner, block, np.repeat(inner.steps, block)[: len(inner.steps)]
        self.current, self.losses, self.discarded, self.strategies = 0, [], 0, []

    def act(self, t, stream):
        if (t - 1) % self.block == 0:
            if self.losses:
                self.inner.update(self.current, np.mean(self.losses))
            self.current, self.losses = self.current + 1, []
            self.held = self.inner.act(self.current, stream)
        self.strategies.append(self.inner.strategies[-1])
        return self.held

    def update(self, s, loss):
        if math.ceil(s / self.block) == self.current:
            self.losses.append(loss)
        else:
            self.discarded += 1
