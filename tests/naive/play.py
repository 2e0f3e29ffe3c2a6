"""The round loop, one replica at a time."""

import numpy as np

MASK = 2**64 - 1


class Xoroshiro:
    def __init__(self, first, second):
        self.first, self.second = int(first), int(second)

    def uniform(self):
        def rotate(word, bits):
            return (word << bits | word >> (64 - bits)) & MASK

        result = (self.first + self.second) & MASK
        mixed = self.first ^ self.second
        self.first, self.second = rotate(self.first, 24) ^ mixed ^ (mixed << 16) & MASK, rotate(mixed, 37)
        return (result >> 11) / 2**53


def engine_streams(seed, replicas, players):
    """The generator that a run with this seed gives to each replica and player."""
    rng = np.random.default_rng(seed)
    rng.integers(2**62, size=players)  # These seed the delays.
    states = rng.integers(0, 2**64, (replicas, players + 1, 2), np.uint64)
    return [[Xoroshiro(*state) for state in replica[:players]] for replica in states]


def softmax(scores):
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()


def draw(chances, stream):
    return int(np.searchsorted(np.cumsum(chances), stream.uniform(), side="right"))


def play(losses, learners, delays, streams):
    """Return the profile of each round.

    `losses(profile)` gives every player's loss, and `delays[player][t - 1]` is d_t. A learner has
    `act(t, stream)`, and `update(s, loss)` for the loss of round s.
    """
    waiting = [{} for _ in learners]
    profiles = []
    for t in range(1, len(delays[0]) + 1):
        for learner, own in zip(learners, waiting, strict=True):
            for s, loss in own.pop(t, []):
                learner.update(s, loss)
        profiles.append(
            tuple(learner.act(t, stream) for learner, stream in zip(learners, streams, strict=True))
        )
        for own, delay, loss in zip(waiting, delays, losses(profiles[-1]), strict=True):
            own.setdefault(t + delay[t - 1], []).append((t, loss))
    return profiles


def table_losses(payoffs, informed=()):
    """The players in `informed` hear the loss of each of their actions."""
    scaled = np.array([(table.max() - table) / (np.ptp(table) or 1) for table in payoffs])
    return lambda profile: [
        table[*profile[:i], :, *profile[i + 1 :]] if i in informed else table[*profile]
        for i, table in enumerate(scaled)
    ]


def common_weights(steps):
    """w_t = w_(t-1) times the smallest ratio of a player's step to its previous one."""
    weights = [1.0]
    for t in range(1, len(steps[0])):
        weights.append(weights[-1] * min(own[t] / own[t - 1] for own in steps))
    return np.array(weights)


def regrets(payoffs, profiles, weights):
    """Each player's weighted gain from its best fixed action."""

    def earned(player, action=None):
        moved = [[*p[:player], p[player] if action is None else action, *p[player + 1 :]] for p in profiles]
        return sum(weight * payoffs[player][*profile] for weight, profile in zip(weights, moved, strict=True))

    shape = payoffs[0].shape
    return np.array(
        [max(earned(i, a) for a in range(actions)) - earned(i) for i, actions in enumerate(shape)]
    )
