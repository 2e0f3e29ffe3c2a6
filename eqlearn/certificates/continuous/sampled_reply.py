"""What one player's best reply gains under noise. Pilots plan a stencil, and its samples decide."""

from collections.abc import Iterator

import numpy as np

from eqlearn.analysis.continuous.movers import Movers
from eqlearn.analysis.continuous.sampler import PairedSampler
from eqlearn.certificates.continuous.fits import MOST_COUPLED_AXES, PayoffFit
from eqlearn.certificates.continuous.ranges import PayoffRange
from eqlearn.certificates.continuous.stages import Stage
from eqlearn.certificates.continuous.stencils import CellStencil, CrossStencil, Outlook, Stencil
from eqlearn.certificates.continuous.sweep import can_sweep, sweep
from eqlearn.concepts.deviations import share_of_risk
from eqlearn.core.arrays import Floats

_FIRST_STEP, _LONGEST_STEP, _SHORTEST_STEP = 0.3, 0.45, 1e-4
_STEP_FACTORS = 0.3, 0.55, 0.75, 1, 1.35, 2
_FIRST_SAMPLES = 32
_PILOT_SHARE = 0.06
_FIRST_RISK_SHARE = 0.8
_GROWTH = 0.12


class SampledReply:
    """
    Attributes
    ----------
    fit
        None until something is sampled.
    price
        About how many more queries the goal needs, as of the last plan.
    """

    def __init__(self, movers: Movers, sampler: PairedSampler) -> None:
        self._movers, self._sampler, (self._region,), (self.player,) = (
            movers,
            sampler,
            movers.sets,
            movers.players,
        )
        self._home = movers.mean_position() if len(movers.cloud.weights) == 1 else None
        self._range = PayoffRange(movers.game, self.player, float(sampler.source.prizes[self.player]))
        self._stages: list[Stage] = []
        self.fit: PayoffFit | None = None
        self._step, self._goal, self._review_at, self.price = _FIRST_STEP, 0.0, 0, np.inf
        self._centre, self._fitted = movers.mean_position(), 0
        self._swept = False
        self._suspect: Floats | None = None

    @property
    def spent(self) -> int:
        return sum(stage.spent for stage in self._stages)

    @property
    def committed(self) -> bool:
        return bool(self._stages and self._stages[-1].share)

    def upper(self, risk: float) -> float:
        return min((stage.upper(risk) for stage in self._stages), default=np.inf)

    def lower(self, risk: float) -> float:
        lowers = [stage.lower(risk) for stage in self._stages]
        return max([*lowers, -np.inf if self._home is None else 0.0])

    def pilot(self, goal: float, risk: float, allowed: int, count: int = 0) -> Floats | None:
        """Sample a stencil only to plan by, with twice the draws of the last. Return as `Stage.sample`."""
        stage = self._plan(max(goal, self.fit.gain + goal / 2 if self.fit else 0), risk, allowed)[0]
        count = max(count // stage.width, 2 * self._stages[-1].count if self._stages else _FIRST_SAMPLES)
        if (
            answers := stage.sample(
                self._sampler, count, goal, risk, max(allowed // 8, stage.width * (allowed > 3 * stage.width))
            )
        ) is not None:
            self._stages.append(stage)
            self._refit()
        return answers

    def advance(self, goal: float, risk: float, allowed: int) -> Floats | None:
        """Sample on towards `goal`, or as near it as `allowed` more queries can come."""
        unsure = len(self._stages) < 2 or self.spent < _PILOT_SHARE * min(self.price, allowed)
        if not self.committed and unsure and (answers := self.pilot(goal, risk, allowed)) is not None:
            return answers
        if not (self.committed or self._swept) and self.fit and can_sweep(self._movers, allowed):
            expected, self._swept = max(self.fit.gain + 3 * self.fit.error, goal), True
            self._suspect, answers = sweep(self._movers, self._sampler, expected, allowed)
            return answers
        if not self.committed or self._stages[-1].count >= self._review_at:
            self._review(goal, risk, allowed)
        stage = self._stages[-1]
        count = max(
            int(_GROWTH * stage.count), _FIRST_SAMPLES, int(min(self.price, allowed) / stage.width / 16)
        )
        return stage.sample(self._sampler, count, max(goal, self._goal), risk, allowed)

    def quote(self, goal: float, risk: float) -> float:
        """About how many queries a bound would take that lies `goal` above the gain."""
        if self.fit:
            self._plan(self.fit.gain + goal, risk, 10**12)
        return self.price

    def refresh(self) -> None:
        """Bring the fit up to date."""
        if self._stages and self._fitted != self.spent:
            self._refit()

    def _refit(self) -> None:
        readings = [stage.readings() for stage in self._stages if stage.count]
        if readings:
            self.fit, self._fitted = PayoffFit(self._region, readings, self._home), self.spent

    def _review(self, goal: float, risk: float, allowed: int) -> None:
        """Start a stage that counts, unless the one under way looks no dearer."""
        self.refresh()
        if self.fit:
            self._stages[-1].expect(self.fit, 2 * self._stages[-1].count)
        fresh, attainable = self._plan(goal, risk, allowed)
        self._goal = attainable if attainable > goal else 0.0
        decided = sum(stage.share > 0 for stage in self._stages)
        if (
            decided
            and (price := self._stages[-1].price(attainable, _FIRST_RISK_SHARE * risk)) < 3 * self.price
        ):
            self.price, self._review_at = price, 2 * self._stages[-1].count
            return
        fresh.share = (
            (1 - _FIRST_RISK_SHARE) * share_of_risk(decided, False) if decided else _FIRST_RISK_SHARE
        )
        self._review_at = max(
            int(min(self.price, allowed) / fresh.width / 2), 2 * self._stages[-1].count if self._stages else 0
        )
        self._stages.append(fresh)

    def _plan(self, goal: float, risk: float, allowed: int) -> tuple[Stage, float]:
        """The stage that reaches `goal` most cheaply or, failing that, comes nearest, and what it reaches."""
        if (fit := self.fit) is None:
            return next(self._candidates(_FIRST_STEP)), goal
        steps = np.unique(np.clip(self._step * np.array(_STEP_FACTORS), _SHORTEST_STEP, _LONGEST_STEP))
        plans = [(step, stage) for step in steps for stage in self._candidates(step)]
        risk, unit = _FIRST_RISK_SHARE * risk, self._range.width
        prices = [stage.price(goal, risk) for _, stage in plans]
        if min(prices) > allowed:
            low, high = 1e-9 * unit, 2 * unit
            for _ in range(8):
                middle = np.sqrt(low * high)
                affordable = any(stage.price(fit.gain + middle, risk) <= allowed for _, stage in plans)
                low, high = (low, middle) if affordable else (middle, high)
            goal = max(fit.gain + high, goal)
            prices = [stage.price(goal, risk) for _, stage in plans]
        (self._step, stage), self.price = plans[int(np.argmin(prices))], min(prices)
        return stage, goal

    def _candidates(self, step: float) -> Iterator[Stage]:
        region, fit, home = self._region, self.fit, self._home
        wanted = self._centre if fit is None else fit.peak
        if fit and home is not None and (np.abs(wanted - home).max() < step / 2 or fit.gain < fit.error):
            wanted = home
        curvatures = np.ones(len(wanted)) if fit is None else fit.curvature.diagonal() + 1e-300
        steps = np.minimum(step * np.sqrt(np.minimum(curvatures.max() / curvatures, 9)), _LONGEST_STEP)
        stencils: list[Stencil] = []
        if len(wanted) <= MOST_COUPLED_AXES:
            cells = CellStencil(region, region.inset(wanted, steps.max()), steps)
            cells.choose_planes(self._outlook(cells.positions, step))
            stencils.append(cells)
        if len(wanted) > 1:
            stencils.append(CrossStencil(region, region.inset(wanted, step), step))
        for stencil in stencils:
            if self._suspect is not None:
                stencil.watch(self._suspect)
            at_home = home is not None and np.abs(stencil.positions[0] - home).max() < 1e-13
            stage = Stage(self._movers, stencil, at_home, self._range)
            if fit:
                stage.expect(fit, sum(past.count for past in self._stages))
            yield stage

    def _outlook(self, positions: Floats, step: float) -> Outlook:
        """At a good step, the noise in a bound is a few times its error from curvature."""
        if (fit := self.fit) is None:
            return Outlook(
                -((positions - positions[0]) ** 2).sum(axis=1),
                step**4 * np.eye(len(positions)),
                0 * positions[0],
            )
        covariances = fit.covariances(positions)
        near = np.linalg.norm(positions[1:] - positions[0], axis=1).argmin() + 1
        variance = covariances[0, 0] + covariances[near, near] - 2 * covariances[0, near] + covariances[0, 0]
        drop = 1.5 * fit.curvature.diagonal().max() * step**2 + 1e-100
        return Outlook(
            fit.gains(positions), covariances * drop**2 / (variance + 1e-100), fit.slopes_at(fit.peak)
        )
