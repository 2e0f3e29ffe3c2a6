"""A noisy game with huge penalties: solve it without the actions that always carry one.

Other proposers work in shares of the whole range, in which all ordinary payoffs look equal. So they do
under bounds that are far too wide, which are dropped too. The play is audited in the whole game, so nothing
here affects whether a certificate is valid.
"""

from collections.abc import Callable, Iterator

import numpy as np

from eqlearn.certificates.audit import GapBound
from eqlearn.certificates.by_role import role_evidence
from eqlearn.certificates.choice import evidence_for
from eqlearn.certificates.pilot import Noise
from eqlearn.certificates.scale import seen_spreads
from eqlearn.certificates.surveys import Surveyor
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Array, Floats
from eqlearn.core.spreads import OUTLIER, has_outliers
from eqlearn.distributions import JointDistribution, actions_at, draw_from
from eqlearn.games.roles import Seating
from eqlearn.queries.opening import QueryJob
from eqlearn.queries.source import PayoffSource
from eqlearn.search.loop import Proposal
from eqlearn.search.proposers.filled import filled_table

Search = Callable[[QueryJob, Floats], GapBound]
"""Finds play in a job's game that meets these targets."""

_CONTEXTS, _PASSES = 32, 3
_SCREENING_SHARE = 16
"""A pass takes at most one query in so many."""
_MANY_ACTIONS = 16
"""With more, the pilot may well miss an action."""
_LEAST_SEARCH = 64


def beside_penalties(
    job: QueryJob,
    deviations: Deviations,
    noise: Noise,
    targets: Floats,
    search: Search,
    independent: bool = False,
) -> Iterator[Proposal]:
    """Offer one equilibrium, with a strategy for each player if `independent`, or none in any other game."""
    source, game, seating, answers = job.source, job.game, Seating.of(job.game), noise.answers
    if not len(answers):
        return
    loose = (game.ranges > OUTLIER**2 * seen_spreads(game, answers)).any()
    if loose and _MANY_ACTIONS < (most := max(game.sizes)) < source.remaining / (4 * _SCREENING_SHARE):
        answers = np.vstack([answers, source.ask(np.arange(most)[:, None] % game.sizes)])
    penalised, spreads = has_outliers(answers), seen_spreads(game, answers)
    # Even a row that loses much takes this many samples to rule out a prize.
    samples = game.ranges.max() / max(spreads.max(), targets.max())
    hopeless = loose and noise.scale.bounded and samples * sum(game.sizes) > source.remaining
    if not (penalised or hopeless):
        return
    screen = _Screen(source, seating, OUTLIER * spreads)
    allowed, play = screen.survivors(), None
    if source.remaining >= _LEAST_SEARCH and not (penalised and allowed.all()):
        play = _solved(job, seating.strategies(allowed), targets, search)
    # Penalties on single profiles are left, or have made an action look forbidden that is not.
    if penalised and (play is None or not (allowed | screen.penalised(play)).all()):
        play = filled_table(source, deviations, targets, independent) or play
    if play is not None and independent and seating.shared:
        yield Proposal(role_evidence(source, seating, deviations, play), targets)
    elif play is not None:
        yield Proposal(evidence_for(source, deviations, play), targets)


class _Screen:
    """Finds the actions of each role that fall short of the best by more than its player's `margins`."""

    def __init__(self, source: PayoffSource, seating: Seating, margins: Floats) -> None:
        self._surveyor = Surveyor(source, Deviations.by_role(seating.shape, seating.firsts), margins)
        self._source, self._seating = source, seating

    def survivors(self) -> Array:
        """Drop actions in turn: a rival's penalty may be a prize, which hides one's own."""
        allowed = np.ones(len(self._seating.owners), bool)
        for _ in range(_PASSES):
            dropped = allowed & self.penalised(
                self._seating.strategies(allowed / self._seating.totals(1.0 * allowed))
            )
            allowed &= ~dropped
            if not dropped.any():
                break
        return allowed

    def penalised(self, play: JointDistribution | list[Floats]) -> Array:
        """Which rows fall short at each of some profiles of `play`."""
        source, seating = self._source, self._seating
        if not (count := min(_CONTEXTS, source.remaining // _SCREENING_SHARE // self._surveyor.full_cost)):
            return np.zeros(len(seating.owners), bool)
        gains = self._surveyor.survey(draw_from(play, count, source.rng))[1]
        best = np.maximum.reduceat(gains, seating.starts, axis=1)[:, seating.owners]
        return np.asarray((gains < best - 1).all(axis=0))


def _solved(
    job: QueryJob, allowed: list[Array], targets: Floats, search: Search
) -> JointDistribution | list[Floats]:
    """Search among each player's `allowed` actions, with most of the budget."""
    kept, sizes = [np.flatnonzero(actions) for actions in allowed], job.game.sizes
    with job.budget.at_most(3 * job.budget.remaining // 4):
        play = search(job.restricted(kept), np.where(targets > 0, targets, targets.max())).play
    if isinstance(play, list):
        return [np.bincount(*parts).astype(np.float64) for parts in zip(kept, play, sizes, strict=True)]
    assert isinstance(play, JointDistribution)
    return JointDistribution(actions_at(kept, play.profiles), play.weights, sizes)
