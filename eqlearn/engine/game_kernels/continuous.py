"""Play on convex sets through a user's function."""

import numpy as np

from eqlearn.core.arrays import Array, Floats, generator_in
from eqlearn.core.errors import InputError
from eqlearn.engine.game_kernels.base import GameKernels, kernels_for
from eqlearn.engine.tallies.base import PLAIN, WEIGHTED, Tally, Totals
from eqlearn.engine.tallies.cloud import PointTally
from eqlearn.engine.tape import BlockContext
from eqlearn.games.continuous import ContinuousGame, GradientFunction
from eqlearn.games.convex_adversary import ConvexAdversary
from eqlearn.games.point_functions import first_round
from eqlearn.games.replayable_rng import draw_states
from eqlearn.jit import Step
from eqlearn.point_clouds import PointCloud
from eqlearn.queries.journal import RecordedCall
from eqlearn.queries.source import PayoffSource
from eqlearn.sets.search import search


class ContinuousKernels(GameKernels):
    game: ContinuousGame
    _asks_gradient = False

    def __init__(self, game: ContinuousGame) -> None:
        super().__init__(game, game.sizes, game.sizes)
        self.calls_python, self.simulator = not game.oracle.jitted, game if game.simulated else None
        self.calls_function = game.simulated or game.timed

    def scorer(self, context: BlockContext) -> Step:
        game, (profiles, losses) = self.game, context.tape
        affine = np.column_stack([game.bounds[:, 1], -game.signs]) / game.loss_units[:, None]
        rng, status = np.random.default_rng(context.seeds[0]), first_round()
        context.carried.update(rng=rng, round=status)
        through = (self.source or self.source_of(game, rng)).ask_in_turn
        return game.oracle.step(
            profiles, losses, affine, rng, context.checks, through, status, not self.source
        )

    def full_feedback(self, context: BlockContext, gradients: Floats) -> Step:
        game = self.game
        if (oracle := game.gradient_oracle) is None:
            raise InputError(f"a learner with full information needs the {type(game).__name__}'s gradient=")
        factors = np.repeat(-game.signs / game.loss_units, game.sizes)
        affine, rng = np.column_stack([0 * factors, factors]), np.random.default_rng(context.seeds[0, ::-1])
        context.carried.update(feedback_rng=rng, feedback_round=(status := first_round()))
        self._asks_gradient, points = True, context.tape.actions
        through = self.source_of(GradientFunction(game, oracle), rng).ask_in_turn
        return oracle.step(points, gradients, affine, rng, context.checks, through, status)

    def test_calls(self, played: int, rng: np.random.Generator) -> list[RecordedCall]:
        if not self.calls_function:
            return []
        points = [region.point_at(rng.normal(0, 0.5, region.dimension)) for region in self.game.sets]
        call = RecordedCall([np.concatenate(points).tolist()], rng.bit_generator.state, round=played)
        return [call] * (self.source is None) + [call._replace(function="gradient")] * self._asks_gradient

    def answer(self, call: RecordedCall) -> Floats:
        game, profiles, rng = self.game, np.array(call.profiles), generator_in(call.state)
        gradient = game.gradient_oracle if call.function == "gradient" else None
        source = self.source_of(GradientFunction(game, gradient) if gradient else game, rng)
        oracle, rounds = gradient or game.oracle, np.full(len(profiles), call.round)
        values = source.ask_in_turn(
            lambda rows: oracle.evaluate(rounds[rows], profiles[rows], rng), profiles, rng
        )
        return values * source.game.signs

    def tally(self, context: BlockContext) -> Tally:
        if context.mixed is not None:
            raise InputError("mixed=True needs finitely many actions; a continuous game records its points")
        return self._tally(context)

    def _tally(self, context: BlockContext) -> Tally:
        return PointTally(context)

    def distribution(self, points: Array, weights: Floats) -> PointCloud:
        return PointCloud(points, weights, self.game.sizes)


class BestFixedPoint:
    """The least total loss of a fixed point. It is the same in all replicas, so they share one search."""

    stored = ("positions", "least", "searched")
    grown = ("weights",)

    def __init__(self, game: ConvexAdversary, source: PayoffSource) -> None:
        self._game, self._source = game, source
        self.weights: list[Floats] = []
        self.positions = np.zeros((2, game.sets[0].dimension))
        self.least, self.searched = np.zeros(2), 0

    def totals(self) -> Floats:
        """[plain or weighted]."""
        if self.searched < len(self.weights):
            self.searched, weights = len(self.weights), np.concatenate(self.weights)
            self.least[PLAIN] = self._search(PLAIN, np.ones(len(weights)))
            uniform = weights.min() == weights.max()
            self.least[WEIGHTED] = (
                self.least[PLAIN] * weights[0] if uniform else self._search(WEIGHTED, weights)
            )
        return self.least

    def _search(self, kind: int, weights: Floats) -> float:
        game, source, total = self._game, self._source, float(weights.sum())
        state = draw_states(source.rng, 1)

        def mean_loss(point: Floats) -> float:
            every_round = np.tile(point, (1, len(weights), 1))  # Row r of a call counts as round r + 1.
            losses = game.losses(source.ask_from_states(every_round, state)[0])
            return float((weights * losses[:, 0]).sum()) / total

        self.positions[kind] = search(game.sets[0], mean_loss, self.positions[kind])
        return mean_loss(game.sets[0].point_at(self.positions[kind])) * total


class HindsightTally(PointTally):
    def __init__(self, context: BlockContext, hindsight: BestFixedPoint, leads: bool) -> None:
        super().__init__(context)
        self._weights, self.hindsight, self._leads = context.weights, hindsight, leads

    def collect(self, start: int, stop: int) -> None:
        super().collect(start, stop)
        if self._leads:
            self.hindsight.weights.append(self._weights[start:stop].copy())

    def totals(self) -> Totals:
        return Totals(self.losses, self.means, self.hindsight.totals()[:, None, None] + 0 * self.losses)


class ConvexAdversaryKernels(ContinuousKernels):
    game: ConvexAdversary
    stored = ("hindsight",)
    hindsight: BestFixedPoint | None = None

    def _tally(self, context: BlockContext) -> Tally:
        if not self.game.measures_regret:
            return PointTally(context)
        if leads := self.hindsight is None:
            self.hindsight = BestFixedPoint(self.game, self.source_of(self.game, np.random.default_rng(0)))
        assert self.hindsight
        return HindsightTally(context, self.hindsight, leads)

    def regrets(self, totals: Totals, mass: Floats) -> Floats | None:
        return None if totals.deviations is None else totals.losses - totals.deviations


kernels_for.register(ConvexAdversary, ConvexAdversaryKernels)
