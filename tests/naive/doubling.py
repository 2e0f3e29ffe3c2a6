"""The doubling trick, with each learner's regions worked out by hand."""

import math


def exp3_guesses(actions):
    def guesses(w, h):
        if 2**w <= 4 * actions * 2**h:
            return max(v for v in range(2 * h) if 2**v <= 4 * actions * 2**h), h
        return w, max([h, *(g for g in range(64) if actions * 2**g <= 4 * 2**w)])

    return guesses


def fkm_guesses(dimension):
    def guesses(w, h):
        widest = math.floor(5 * h / 4 + 3 + 1.5 * math.log2(dimension))
        return (min(widest, 2 * h - 1) if w <= widest else w), h

    return guesses


def full_information_guesses(w, h):
    return w, w


class Doubling:
    """`fresh(T, D)` makes a tuned learner, which is told the rounds of the whole run."""

    def __init__(self, fresh, guesses):
        self.fresh, self.guesses = fresh, guesses
        self.full_information = getattr(fresh(2, 2), "full_information", False)
        self.count = self.most_w = self.most_h = self.stale = 0
        self.waiting, self.learners, self.epochs, self.strategies = set(), [], [], []

    @property
    def discarded(self):
        return self.stale + sum(getattr(learner, "discarded", 0) for learner in self.learners)

    def act(self, t, stream):
        self.count += 1 + len(self.waiting)
        w, h = self.count.bit_length(), t.bit_length()
        if w > self.most_w or h > self.most_h:
            self.most_w, self.most_h = self.guesses(w, h)
            self.epochs.append((t, 2**self.most_h, 2**self.most_w, self.count))
            self.learners.append(self.fresh(2**self.most_h, 2**self.most_w))
            self.learners[-1].strategies = self.strategies
            self.waiting = set()
        self.waiting.add(t)
        return self.learners[-1].act(t, stream)

    def update(self, s, loss):
        if s in self.waiting:
            self.waiting.remove(s)
            self.learners[-1].update(s, loss)
        else:
            self.stale += 1
