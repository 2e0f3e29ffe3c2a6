"""Equilibria where there is no noise: a point if one can be found, and for a CCE otherwise a mixture."""

import math
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress

import numpy as np

from eqlearn.analysis.continuous.ascent import Ascent
from eqlearn.analysis.continuous.bundles import Bundle
from eqlearn.analysis.continuous.central_path import follow_central_path, step_cost
from eqlearn.analysis.continuous.fields import AffineField, Field, GradientField, SecantField, gradient_source
from eqlearn.analysis.continuous.lines import LINE_COST
from eqlearn.analysis.continuous.monotone import MonotoneProgram
from eqlearn.analysis.continuous.turns import reply_in_turn
from eqlearn.certificates.continuous.secants import first_cost
from eqlearn.core.arrays import Floats
from eqlearn.core.errors import SolverError
from eqlearn.point_clouds import PointCloud
from eqlearn.queries.source import BudgetSpentError
from eqlearn.search.loop import Proposal
from eqlearn.search.proposers.continuous.offers import Offers
from eqlearn.search.targets import NOISE_FREE_SHARE

_ROUGH = 1e-3
_POLISHED = 1e-12
"""Of the spread of payoffs: the gaps at which stakes are measured, and at which a known game ends."""
_MARGIN = 0.5
_CHEAP = 1 / 8
"""Of the budget."""
_UNUSED_WEIGHT = 1e-9
_MOST_TURNS = 4
_PATH_STEPS = 20
"""About the fewest that reach the end of a central path."""


class NoiseFreeProposer:
    """Follows the game's gradient while that works, and then its differences."""

    def __init__(self, offers: Offers) -> None:
        self._offers, self._budget = offers, offers.job.budget
        self._position, self._offered = offers.start(), False
        self._audit_cost = 0 if offers.game.known else first_cost(offers.payoffs, offers.movers.cloud)
        self._measured = False
        self._latest: Proposal | None = None

    def __iter__(self) -> Iterator[Proposal]:
        offers, movers = self._offers, self._offers.movers
        with suppress(BudgetSpentError):
            if movers.dimension and (gradients := gradient_source(offers.job, movers)):
                steered = yield from self._follow(
                    lambda: GradientField(offers.movers, gradients), "the gradient"
                )
                self._doubt(steered.field, self._slopes())
            if movers.dimension:
                name = "differences" if offers.game.form is None else "the slopes"
                ascent = yield from self._follow(self._slopes, name)
                yield from self._follow_central_path()
                yield from self._reply_in_turn()
                if not offers.targets.summed and len(movers.players) > 1:
                    yield from self._mixtures(ascent)
                    # Play that circles may need more room than any one of its profiles shows.
                    if not ascent.smooth and (position := offers.leave_windows(self._position)) is not None:
                        self._position = position
                        yield from self._mixtures((yield from self._follow(self._slopes, name)))
        if not self._offered:
            yield self._proposal(math.inf)

    def _slopes(self) -> Field:
        offers = self._offers
        if offers.local.game.form is None:
            return SecantField(offers.movers, offers.local)
        return AffineField(offers.movers, offers.local.game.form, self._budget)

    def _follow(self, new_field: Callable[[], Field], name: str) -> Generator[Proposal, None, Ascent]:
        """Ascend, and start afresh whenever the play turns out to need other windows."""
        while (ascent := (yield from self._ascend(new_field(), name))) is None:
            self._measured = False
        return ascent

    def _ascend(self, field: Field, name: str) -> Generator[Proposal, None, Ascent | None]:
        offers, polishes, spread = self._offers, True, self._offers.local.spreads.sum()
        ascent, steps = Ascent(field, self._position, offers.job.rng), 0
        has_target = self._measured or offers.targets.given is not None
        tolerance = self._tolerance() if has_target else _ROUGH * spread
        while True:
            while not ascent.settled(self._aim(ascent, tolerance, polishes)) and self._can_step(ascent):
                ascent.step()
                self._position, self._offered, steps = ascent.position, False, steps + 1
                offers.log.method = (
                    f"{'Anderson acceleration' if ascent.smooth else 'the level method'} on {name}"
                )
                if steps < 8 or not steps % 2 ** (steps.bit_length() - 3):
                    offers.note(ascent.position, ascent.gap)
                if not ascent.smooth and self._solve_program():
                    self._measure()
                    if (position := offers.zoom(self._position)) is not None:
                        self._position = position
                        return None
                    yield self._proposal(0)
                    return ascent
            if ascent.settled(0) and self._can_step(ascent) and ascent.reopen_at_kink():
                continue
            ended = ascent.settled(0) or not self._can_step(ascent)
            if not self._measured or offers.targets.is_stale(offers.movers.standing(self._position)[0]):
                self._measure()
                if self._can_step(ascent) and (position := offers.zoom(self._position)) is not None:
                    self._position = position
                    return None
                if not ended and ascent.gap > (tolerance := self._tolerance()):
                    continue
            if not ascent.smooth and offers.targets.closer_looks.are_wanted:
                self._look_closer()
                yield self._proposal(0)
                return None
            if not self._offered and (
                not ended or not isinstance(field, GradientField) or ascent.gap <= tolerance
            ):
                yield self._proposal(math.inf if ended else 0)
            if ended:
                return ascent
            tolerance, polishes = min(tolerance, ascent.gap) / 8, False

    def _look_closer(self) -> None:
        """Search again in narrower windows, while that is wanted and cheap."""
        offers, looks, budget = self._offers, self._offers.targets.closer_looks, self._budget
        while looks.are_wanted and budget.spent < _CHEAP * budget.limit:
            position = offers.look_closer(self._position)
            ascent = Ascent(self._slopes(), position, offers.job.rng)
            tolerance = NOISE_FREE_SHARE * offers.local.spreads.sum()
            while not ascent.settled(tolerance) and budget.spent < 2 * _CHEAP * budget.limit:
                ascent.step()
            self._position = ascent.position
            self._measure()
        looks.end()
        self._jump(offers.movers.standing(self._position)[0], offers.log.method)

    def _follow_central_path(self) -> Iterator[Proposal]:
        """Start afresh with Newton's steps, which are dear, but which no asymmetry of the players slows."""
        offers, budget, cost = self._offers, self._budget, step_cost(self._offers.movers)
        kept = max(budget.remaining // 2, self._audit_cost) + cost
        if offers.game.form is not None or budget.remaining < kept + _PATH_STEPS * cost:
            return
        if self._latest and (self._latest.evidence.lower_gaps(0) <= self._latest.targets / 2).all():
            return  # Only the bound was wanting.
        if (profile := follow_central_path(offers.payoffs, lambda: budget.remaining > kept)) is not None:
            self._jump(profile, "Newton's method on a central path")
            yield self._proposal(0)
            yield from self._follow(self._slopes, "differences")

    def _jump(self, profile: Floats, method: str) -> None:
        self._position, self._measured = self._offers.jump(profile), True
        self._offers.log.method = method
        self._offers.note(self._position)

    def _reply_in_turn(self) -> Iterator[Proposal]:
        """Go on without slopes. The targets were measured at play that failed, so they are measured again."""
        offers, budget = self._offers, self._budget
        kept = max(budget.remaining // 2, self._audit_cost) + LINE_COST
        for _ in range(_MOST_TURNS):
            start, enough = offers.movers.standing(self._position)[0], self._tolerance() / 100
            profile = reply_in_turn(offers.payoffs, start, enough, lambda: budget.remaining > kept)
            if profile is None or np.array_equal(profile, start):
                return
            self._jump(profile, "best replies along lines")
            if self._tolerance() > 10 * enough:
                yield self._proposal(0)
                yield from self._follow(self._slopes, "differences")

    def _aim(self, ascent: Ascent, tolerance: float, polishes: bool) -> float:
        """The gap to stop at. Smooth steps are cheap, so they may go on past `tolerance`."""
        offers = self._offers
        if not (polishes and ascent.smooth and ascent.cuts):
            return tolerance
        finest = _POLISHED * float(offers.local.spreads.sum())
        if offers.game.known:
            return finest
        if offers.targets.given is not None:
            return tolerance
        return min(tolerance, max(NOISE_FREE_SHARE * float(np.abs(ascent.cuts[-1].payoffs).sum()), finest))

    def _tolerance(self) -> float:
        return _MARGIN * float(self._offers.targets.latest.min())

    def _can_step(self, ascent: Ascent) -> bool:
        """An audit must remain affordable. At kinks it takes about as long as the search."""
        if self._offers.game.form is not None:
            return self._budget.remaining > 0
        step = (
            1
            if isinstance(ascent.field, GradientField)
            else 2 * (self._offers.movers.dimension + len(self._offers.movers.players))
        )
        kept = self._audit_cost if self._audit_cost < self._budget.limit * 0.9 else 0
        if not ascent.smooth and not self._offers.game.known:
            kept = max(kept, self._budget.limit // 2)
        return self._budget.remaining >= step + kept

    def _measure(self) -> None:
        self._offers.targets.near(self._offers.movers.standing(self._position)[0])
        self._measured = True

    def _proposal(self, next_cost: float) -> Proposal:
        if not self._measured:
            self._measure()
        self._offered = True
        with suppress(BudgetSpentError):
            self._offers.check_windows(self._position)
        self._latest = self._offers.proposal(self._offers.play_at(self._position), next_cost)
        return self._latest

    def _solve_program(self) -> bool:
        if program := MonotoneProgram.of(self._offers.movers):
            with suppress(SolverError):
                self._position, self._offers.log.method = program.solve(), "a convex program"
                return True
        return False

    def _doubt(self, gradients: Field, differences: Field) -> None:
        """Warn of a gradient that has led to no equilibrium, if differences contradict it."""
        cut = differences.cut(self._position, careful=True)
        errors = np.abs(gradients.cut(cut.position, careful=True).slopes - cut.slopes) - cut.widths
        if errors.max() > 1e-3 * np.abs(cut.slopes).max():
            self._offers.distrust_gradient(cut.position)
            self._measured = False

    def _mixtures(self, ascent: Ascent) -> Iterator[Proposal]:
        """Weigh the cuts so that no plane promises a gain, and cut again where the best deviations lie."""
        offers, movers, field = self._offers, ascent.field.movers, ascent.field
        if ascent.smooth or not ascent.cuts or not offers.targets.latest.all():
            return
        units, cuts = offers.targets.latest[movers.players], list(ascent.cuts)
        last, due = 100 + 20 * movers.dimension, 4
        for step in range(1, last + 1):
            bundle = Bundle(movers, cuts)
            weights, position = bundle.fairest_weights(units)
            ending = step == last or self._budget.remaining < self._budget.limit / 2 + self._audit_cost
            if (
                (promising := (bundle.gains(weights) / units).max() < _MARGIN)
                or ending
                or (offers.game.form and step >= due)
            ):
                used = np.flatnonzero(weights > _UNUSED_WEIGHT * weights.max())
                profiles = np.vstack([movers.standing(bundle.positions[index]) for index in used])
                yield offers.proposal(
                    PointCloud(profiles, weights[used] / weights[used].sum(), offers.game.sizes)
                )
                if promising or ending:
                    return
                due *= 2
            cuts.append(field.cut(position, careful=True))
