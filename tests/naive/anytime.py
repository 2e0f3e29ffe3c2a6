"""The bandit learners that need neither T nor D. They count outstanding samples as they see them."""

import math

import numpy as np
from scipy.optimize import brentq
from scipy.special import wrightomega

from tests.naive.play import draw, softmax


class Anytime:
    def __init__(self, actions, skipping):
        self.sums, self.skipping = np.zeros(actions), skipping
        self.log, self.counted, self.waited = math.log(actions), set(), 0
        self.played, self.strategies = {}, []

    def act(self, t, stream):
        self.waited += len(self.counted)
        chances, bias = self.rule(t)
        if self.skipping:
            self.counted = {s for s in self.counted if (t - s) ** 2 * self.log <= self.waited}
        self.counted.add(t)
        self.strategies.append(chances)
        arm = draw(chances, stream)
        self.played[t] = arm, chances[arm] + bias
        return arm

    def update(self, s, loss):
        self.counted.discard(s)
        arm, chance = self.played[s]
        self.sums[arm] += loss / chance


class AdaptiveExp3(Anytime):
    def __init__(self, actions, high_probability=False, skipping=False):
        super().__init__(actions, skipping)
        self.high_probability = high_probability

    def rule(self, t):
        if self.high_probability:
            step = 0.5 * math.sqrt(3 * self.log / (2 * len(self.sums) * t + self.waited))
            return softmax(-step * self.sums), step
        return softmax(-math.sqrt(self.log / (len(self.sums) * t + self.waited)) * self.sums), 0


class TsallisInf(Anytime):
    def rule(self, t):
        entropy = math.sqrt((1 if self.skipping else 2) * self.waited / self.log)
        return regularised_leader(self.sums, math.sqrt(t), entropy), 0


def regularised_leader(sums, tsallis, entropy):
    """The p that minimises <p, sums> - 2 tsallis sum(sqrt p) + entropy sum(p ln p), in closed form."""

    def chances(multiplier):
        targets = sums - sums.min() + multiplier
        if entropy == 0:
            return (tsallis / targets) ** 2
        ratio = tsallis / (2 * entropy)
        return (ratio / wrightomega(targets / (2 * entropy) + math.log(ratio))) ** 2

    highest = 2 * (tsallis + entropy) * math.sqrt(len(sums))
    return chances(brentq(lambda multiplier: chances(multiplier).sum() - 1, tsallis / 2, highest))
