"""Play against a stochastic bandit."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from eqlearn.core.arrays import Floats
from eqlearn.engine.game_kernels.base import DiscreteKernels, kernels_for
from eqlearn.engine.game_kernels.simulator import PythonScorer
from eqlearn.engine.tallies.base import WEIGHTED, Tally, Totals
from eqlearn.engine.tallies.marginals import add_rows
from eqlearn.engine.tallies.table import JointTable
from eqlearn.engine.tape import BlockContext, Tape
from eqlearn.games.bandit import StochasticBandit
from eqlearn.games.replayable_rng import draw_states
from eqlearn.jit import Lanes, Span, Step, bind, compiled, kernel
from eqlearn.jit.streams import Streams, draw_seeds, streams
from eqlearn.queries.source import PayoffSource


@compiled
class Bernoulli(NamedTuple):
    means: Floats  # [arm], of losses

    def loss(self, arm: Any, rng: Streams, lane: int) -> float:
        return 1.0 if rng.uniform(lane) < self.means[arm] else 0.0


@compiled
class Beta(NamedTuple):
    means: Floats
    concentration: float

    def loss(self, arm: Any, rng: Streams, lane: int) -> float:
        mean: float = self.means[arm]
        if not 0 < mean < 1:
            return mean
        loss = rng.log_gamma(lane, self.concentration * mean)
        reward = rng.log_gamma(lane, self.concentration * (1 - mean))
        return 1 / (1 + math.exp(min(reward - loss, 700.0)))


@kernel
def _pull(span: Span, lanes: Lanes, tape: Tape, law: Bernoulli | Beta, rng: Streams) -> None:
    for row in range(span.start, span.stop):
        for lane in lanes:
            tape.losses[row, 0, lane] = law.loss(tape.actions[row, 0, lane], rng, lane)


@kernel
def _pull_others(
    span: Span, lanes: Lanes, tape: Tape, law: Bernoulli | Beta, rng: Streams, losses: Floats
) -> None:
    for row in range(span.start, span.stop):
        for arm in range(len(law.means)):
            for lane in lanes:
                losses[row, arm, lane] = law.loss(arm, rng, lane)
        for lane in lanes:
            losses[row, tape.actions[row, 0, lane], lane] = tape.losses[row, 0, lane]


def _query_others(
    source: PayoffSource, rng: np.random.Generator, tape: Tape, out: Floats, span: Span
) -> None:
    rows = slice(span.start, span.stop)
    losses = out[rows]
    arms = np.indices(losses.shape)[1]
    others = arms != tape.actions[rows]
    losses[:] = tape.losses[rows]
    if others.any():
        calls = arms[others].reshape((1, -1, 1) if source.game.vectorized else (-1, 1, 1))
        rewards = source.ask_from_states(calls, draw_states(rng, len(calls)), apart=True)
        losses[others] = source.game.losses(rewards).ravel()


class PullTally(Tally):
    """With one player, each replica's joint table is its count of pulls too."""

    stored = ("joint", "losses")

    def __init__(self, context: BlockContext, shape: tuple[int, ...]) -> None:
        self.joint = self._pulls = JointTable(context, shape, per_lane=True)
        self.losses = np.zeros((2, 1, len(context.lanes)))
        self.steps = [
            self.joint.step,
            bind(add_rows, context.lanes, context.tape.losses, context.weights, self.losses),
        ]

    def totals(self) -> Totals:
        return Totals(self.losses, self._pulls.table.transpose(2, 0, 1), None)


class BanditKernels(DiscreteKernels):
    """Regrets come from the arms' means, so they are free of the noise in rewards."""

    game: StochasticBandit

    def __init__(self, game: StochasticBandit) -> None:
        super().__init__(game)
        self.simulator = game.simulator
        self.calls_python = self.calls_function = game.simulator is not None
        means = game.losses(game.means)
        self._law = Beta(means, game.concentration) if game.rewards == "beta" else Bernoulli(means)

    def scorer(self, context: BlockContext) -> Step:
        if self.game.simulator is not None:
            return PythonScorer(self.game.simulator, self.source, context)
        rewards = context.carried["rng"] = streams(context.seeds)
        return bind(_pull, context.lanes, context.tape, self._law, rewards)

    def full_feedback(self, context: BlockContext, gradients: Floats) -> Step:
        (rng,) = np.random.default_rng(context.seeds[0]).spawn(1)
        if self.simulator is not None:
            context.carried["feedback_rng"], source = rng, self.source or PayoffSource(self.simulator, rng)
            return partial(_query_others, source, rng, context.tape, gradients)
        other_arms = context.carried["feedback_rng"] = streams(draw_seeds(rng, len(context.lanes)))
        return bind(_pull_others, context.lanes, context.tape, self._law, other_arms, gradients)

    def tally(self, context: BlockContext) -> Tally:
        return PullTally(context, self.shape)

    def regrets(self, totals: Totals, mass: Floats) -> Floats:
        gaps: Floats = self.game.gaps / self.game.loss_units
        return gaps[None] @ totals.means

    def nash_gains(self, totals: Totals, mass: Floats) -> Floats:
        return (self.regrets(totals, mass) / mass)[..., WEIGHTED, :, :]


kernels_for.register(StochasticBandit, BanditKernels)
