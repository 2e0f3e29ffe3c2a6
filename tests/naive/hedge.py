import math

import numpy as np

from tests.naive.play import draw, softmax


def best_step(actions, delays):
    horizon = len(delays)
    waited = sum(s < t < s + d for s, d in enumerate(delays, 1) for t in range(1, horizon + 1))
    return math.sqrt(8 * math.log(actions) / (horizon + 2 * waited))


class Hedge:
    full_information = True

    def __init__(self, actions, steps):
        self.sums, self.steps, self.strategies = np.zeros(actions), steps, []

    def act(self, t, stream):
        self.strategies.append(softmax(-self.sums))
        return draw(self.strategies[-1], stream)

    def update(self, s, losses):
        self.sums += self.steps[s - 1] * losses
