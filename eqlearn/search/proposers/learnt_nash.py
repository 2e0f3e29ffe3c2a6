"""Strategies learnt in self-play from sampled payoffs, with restarts. Nothing here affects a certificate."""

import math
from collections.abc import Iterator
from itertools import count
from typing import Protocol

import numpy as np

from eqlearn.certificates.evidence import Evidence
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats
from eqlearn.queries.source import PayoffSource
from eqlearn.search.history import Logbook, Look
from eqlearn.search.loop import Proposal

_RATES = 1.5, 0.7, 3.0
"""Of successive restarts."""
_GOOD_ENOUGH = 0.45
"""Strategies are offered once their gap seems to be this share of the target."""
_LEAST_ROUNDS, _PATIENCE, _LOOK_GROWTH = 16, 1000, 1.15
_NEGLIGIBLE = 1e-3
_TRIAL = _LEAST_ROUNDS
"""Pure play is tried for one round in so many."""
_STALE = 10
"""The variance that sets the step is at most this many times the recent one."""


class Sparring(Protocol):
    """A game as self-play meets it. Arrays have an entry for each row of `deviations`.

    Attributes
    ----------
    weights
        For each block: what a gain of 1 in `replies` adds to the gap.
    smoothing
        About what share of the target may be given up for steadier play.
    """

    source: PayoffSource
    deviations: Deviations
    weights: Floats
    smoothing: float

    @property
    def round_cost(self) -> int:
        """The queries that the next call of `replies` takes."""

    def replies(self, mixes: Floats, guesses: Floats) -> Floats:
        """Estimate what each row pays against `mixes`. `guesses` are earlier estimates."""

    def strategies(self, mixes: Floats) -> list[Floats]: ...

    def evidence(self, mixes: Floats, guesses: Floats) -> Evidence: ...


class ExponentialWeights:
    """One learner for each block, with a step that suits the spread of its own payoffs.

    A mean regret of `temperature` never changes the odds by more than a factor e, which damps cycles.
    Early rounds may swing far wider than play near the equilibrium. They are forgotten, but for their odds.

    Attributes
    ----------
    average, payoffs
        The means of the mixes that were played and of what each row paid, with most weight on late rounds.
    """

    def __init__(self, deviations: Deviations, rate: float, bias: Floats, temperature: float = 0) -> None:
        self._deviations, self._rate, self._bias, self._temperature = deviations, rate, bias, temperature
        self._regrets, self._spreads, self._recent, self.payoffs = np.zeros((4, deviations.count))
        self.rounds, self.mixes = 0, self._normalised(np.exp(bias))
        self.average = self.mixes.copy()

    def update(self, replies: Floats) -> None:
        self.rounds += 1
        step = 4 / (self.rounds + 3)
        self.average += step * (self.mixes - self.average)
        self.payoffs += step * (replies - self.payoffs)
        regrets = replies - self._totals(self.mixes * replies)
        self._regrets += regrets
        self._spreads += (variances := self._totals(self.mixes * regrets**2))
        self._recent += step * (variances - self._recent)
        scores = self._regrets / self._scales()
        self._spreads = np.minimum(self._spreads, _STALE * self.rounds * self._recent)
        self._regrets = scores * self._scales()
        scores += self._bias
        self.mixes = self._normalised(
            np.exp(scores - self._deviations.by_block(scores)[self._deviations.blocks])
        )

    def candidate(self) -> Floats:
        """The average, without the traces that early rounds left on other actions."""
        likeliest = self._deviations.by_block(self.average)[self._deviations.blocks]
        return self._normalised(np.where(self.average < _NEGLIGIBLE * likeliest, 0, self.average))

    def gains(self, mixes: Floats) -> Floats:
        """What each row seems to gain over `mixes`."""
        return self.payoffs - self._totals(mixes * self.payoffs)

    def _scales(self) -> Floats:
        return np.maximum(np.sqrt(self._spreads + 1e-300) / self._rate, self._temperature * self.rounds)

    def _totals(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self._deviations.block_starts)[self._deviations.blocks]

    def _normalised(self, values: Floats) -> Floats:
        return values / self._totals(values)


def learnt_strategies(game: Sparring, targets: Floats, share: float, log: Logbook) -> Iterator[Proposal]:
    """Offer the averages whenever they look good enough, and in the end the best that were seen."""
    source, deviations = game.source, game.deviations
    log.method = "exponential weights"
    best = (
        math.inf,
        ExponentialWeights(deviations, 0, np.zeros(deviations.count)).mixes,
        np.zeros(deviations.count),
    )
    wanted, offered_at = _GOOD_ENOUGH, 0
    temperature = game.smoothing * float(
        (targets / np.add.reduceat(game.weights, deviations.group_starts)).min()
    )
    for learner in _looks(game, share, temperature):
        mixes = learner.candidate()
        gains = learner.gains(mixes)
        excess = float((deviations.gaps(gains * game.weights[deviations.blocks]) / targets).max())
        log.looks.append(Look(source.budget.spent, game.strategies(mixes), game.strategies(learner.mixes)))
        if learner.rounds >= _LEAST_ROUNDS or best[0] == math.inf:
            # An estimate from few rounds counts for less, as the learners may be passing through.
            best = min(best, (excess * (1 + 100 / learner.rounds), mixes, gains), key=lambda seen: seen[0])
        if excess <= wanted and learner.rounds >= _LEAST_ROUNDS and source.used > 2 * offered_at:
            offered_at = source.used
            yield Proposal(game.evidence(*_purified(game, learner, mixes, gains)), targets, source.used)
            wanted *= 0.7
    log.looks.append(
        Look(source.budget.spent, game.strategies(best[1]), log.looks[-1].iterates if log.looks else None)
    )
    yield Proposal(game.evidence(*best[1:]), targets)


def _purified(
    game: Sparring, learner: ExponentialWeights, mixes: Floats, gains: Floats
) -> tuple[Floats, Floats]:
    """The likeliest actions and their gains, if a short trial shows them to be better than `mixes`.

    At a strict equilibrium nothing ties, which makes an audit far cheaper.
    """
    deviations, rounds = game.deviations, learner.rounds // _TRIAL
    likeliest = np.flatnonzero(mixes == deviations.by_block(mixes)[deviations.blocks])
    if len(likeliest) != len(game.weights) or rounds * game.round_cost > game.source.remaining // _TRIAL:
        return mixes, gains
    pure = np.bincount(likeliest, minlength=len(mixes)).astype(np.float64)
    paid = np.mean([game.replies(pure, learner.payoffs) for _ in range(rounds)], axis=0)
    tried = paid - paid[likeliest][deviations.blocks]
    better = deviations.by_block(tried) @ game.weights < deviations.by_block(gains) @ game.weights
    return (pure, tried) if better else (mixes, gains)


def _looks(game: Sparring, share: float, temperature: float) -> Iterator[ExponentialWeights]:
    """Play on with `share` of the budget. Start afresh, elsewhere, when progress stops."""
    source, deviations = game.source, game.deviations
    allowance = share * source.remaining  # Counted here, as remembered answers cost no budget.
    for restarts in count():
        bias = 2 * source.rng.standard_normal(deviations.count) if restarts else np.zeros(deviations.count)
        learner = ExponentialWeights(deviations, _RATES[restarts % len(_RATES)], bias, temperature)
        look, milestone, gap_then = 1.0, _PATIENCE * (1 + restarts), math.inf
        while True:
            if game.round_cost > min(allowance, source.remaining // 2):
                yield from [learner] * bool(learner.rounds)
                return
            allowance -= game.round_cost
            learner.update(game.replies(learner.mixes, learner.payoffs))
            if learner.rounds >= look:
                look, spent = _LOOK_GROWTH * learner.rounds, source.budget.spent
                yield learner
                allowance -= share * (source.budget.spent - spent)
            if learner.rounds == milestone:
                gap = float(deviations.by_block(learner.gains(learner.average)) @ game.weights)
                if gap > 0.85 * gap_then:
                    break
                milestone, gap_then = 4 * milestone, gap
