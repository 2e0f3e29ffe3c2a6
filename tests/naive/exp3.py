import math

import numpy as np

from tests.naive.play import draw, softmax


class Exp3:
    def __init__(self, actions, steps, delays, implicit_exploration=True, discard_late=False):
        self.sums = np.zeros(actions)
        self.steps, self.delays = steps, delays
        self.implicit_exploration, self.discard_late = implicit_exploration, discard_late
        self.played, self.strategies = {}, []
        self.used = self.discarded = 0

    def act(self, t, stream):
        self.strategies.append(softmax(-self.sums))
        self.played[t] = draw(self.strategies[-1], stream)
        return self.played[t]

    def update(self, s, loss):
        step, arm = self.steps[s - 1], self.played[s]
        if self.discard_late and self.delays[s - 1] >= 1 / (math.e**2 * step) - 1:
            self.discarded += 1
        else:
            self.used += 1
            self.sums[arm] += step * loss / (self.strategies[s - 1][arm] + step * self.implicit_exploration)
