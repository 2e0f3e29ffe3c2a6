"""The formulas of docs/default-learner.md."""

import math
import statistics

import numpy as np

from tests.naive.play import draw


def mean_delays(delays):
    total, means = 0.0, []
    for t, delay in enumerate(delays, 1):
        if delay < math.inf:
            total += delay if delay**2 <= total else min(delay, 1 + math.sqrt(total))
        means.append(total / t)
    return means


class CentredTsallis:
    def __init__(self, actions, delays):
        self.actions, self.mean_delays = actions, mean_delays(delays)
        tolerated = 200 + 3 * statistics.median([d for d in delays[:64] if d < math.inf] or [0])
        self.steps = tolerated / np.maximum.accumulate(np.maximum(self.mean_delays, tolerated))
        self.arrived = np.cumsum(
            np.bincount(
                [int(s + d) for s, d in enumerate(delays, 1) if s + d <= len(delays)],
                minlength=len(delays) + 1,
            )
        )
        self.scale = 0.25 + 1 / math.sqrt(actions)
        self.sums, self.lagging = np.zeros(actions), np.zeros(actions)
        self.heard, self.baseline, self.squares = 0, 0.0, 1e-300
        self.shift, self.chances = math.sqrt(actions), np.full(actions, 1 / actions)
        self.played, self.strategies, self.clipped = {}, [], 0

    def exploration(self, t):
        return 0.75 / math.sqrt(self.actions * (1 + self.arrived[t]))

    def act(self, t, stream):
        period = max(self.actions, 4)
        if t % period == 0:
            trend = self.sums - self.lagging
            scores = self.sums + 2.5 * trend
            window = 1.5 * self.mean_delays[t - 1] + 0.4 / self.exploration(t)
            self.lagging += trend * period / (period + window)
            scores = (scores - scores.min()) * self.scale / math.sqrt(self.squares)
            total, slope = (np.sum((scores + self.shift) ** -power) for power in (2.0, 3.0))
            self.shift = max(self.shift + (total**1.5 - total) / slope, 1)
            weights = (scores + self.shift) ** -2.0 + 0.4 * self.exploration(t)
            self.chances = weights / weights.sum()
        self.strategies.append(self.chances)
        self.played[t] = draw(self.chances, stream)
        return self.played[t]

    def update(self, s, loss):
        t, arm = len(self.played) + 1, self.played[s]
        chance, delay = self.strategies[s - 1][arm], self.mean_delays[t - 1]
        self.heard += 1
        self.baseline += (loss - self.baseline) / min(self.heard, 1000)
        residual = self.steps[s - 1] * (loss - self.baseline)
        caution = 1 + delay / self.actions * (0.1 + (2 + 20 / self.actions) * delay / t)
        self.squares += caution * residual**2
        estimate = residual / (chance + self.exploration(t))
        lowest = -math.sqrt(self.squares / chance) / self.scale
        self.clipped += estimate < lowest
        self.sums[arm] += max(estimate, lowest)
