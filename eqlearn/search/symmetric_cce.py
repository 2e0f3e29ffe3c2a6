"""Coarse correlated equilibria in which the players of a role play alike."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from eqlearn.analysis.nash.lineups import Lineups
from eqlearn.certificates.audit import GapBound, audit
from eqlearn.certificates.by_role import MOST_LISTED_ENTRIES, role_evidence
from eqlearn.certificates.designs.roles import draw_mixed
from eqlearn.certificates.evidence import Evidence, Play
from eqlearn.certificates.pilot import Noise
from eqlearn.concepts.deviations import Deviations, RiskSplit
from eqlearn.core.arrays import Floats, Integers
from eqlearn.distributions import JointDistribution, actions_at
from eqlearn.games.roles import Seating
from eqlearn.queries.draws import row_keys
from eqlearn.queries.source import Budget, PayoffSource
from eqlearn.search.general_sum import sampled_mixes
from eqlearn.search.history import Logbook
from eqlearn.search.loop import Proposal

_LISTED_ENTRIES = 2**22
_LEAST_DRAWN = 256
_LEARNING_SHARE = 0.2


def can_share_mixes(seating: Seating) -> bool:
    """Whether roles are shared, and a distribution can list enough profiles in every turn of their seats."""
    return seating.shared and _LEAST_DRAWN * seating.period * len(seating.role_of) <= _LISTED_ENTRIES


def shared_mixes(source: PayoffSource, noise: Noise, targets: Floats) -> Iterator[Proposal]:
    """Independent play with one mix in each role. Where its lineups are too many to list, a sample of them.

    A Nash equilibrium may be out of reach where a CCE is not, so most of the budget is left for others.
    """
    seating = Seating.of(source.game)
    deviations, most = (
        Deviations.by_role(seating.shape, seating.firsts),
        _LISTED_ENTRIES // (seating.period * len(seating.shape)),
    )

    def evidence(strategies: list[Floats]) -> Evidence:
        play: JointDistribution | list[Floats] = strategies
        if _played(seating, strategies)[0].count > most:
            drawn = draw_mixed(seating, seating.mixes(strategies), most, source.rng)
            play = _in_every_turn(seating, drawn, np.full(most, 1 / most))
        return role_evidence(source, seating, deviations, play, noise)

    for proposal in sampled_mixes(
        source, deviations, noise, targets[seating.firsts], Logbook(), evidence, _LEARNING_SHARE
    ):
        yield proposal._replace(next_cost=min(proposal.next_cost, source.remaining / 4))


def symmetrised(seating: Seating, bound: GapBound) -> GapBound:
    """The same finding for a distribution in which the players of each role take turns in its seats.

    A player then gains the mean of what its role did, so the bound still holds.
    """
    if not seating.shared:
        return bound
    play = bound.play
    if len(bound.evidence.deviations.block_starts) < len(seating.shape):
        if isinstance(play, list):
            lineups, supports = _played(seating, play)
            chances = lineups.chances(
                np.concatenate([play[first][supports[first]] for first in seating.firsts])
            )
            play = _in_every_turn(seating, actions_at(supports, lineups.profiles), chances)
        return replace(
            bound, evidence=_RoleMeans(bound.evidence, seating, play), targets=bound.targets[seating.role_of]
        )
    assert isinstance(play, JointDistribution)
    if play.profiles.size * seating.period > 4 * MOST_LISTED_ENTRIES:
        return bound
    evidence = _RoleMeans(bound.evidence, seating, _in_every_turn(seating, play.profiles, play.weights))
    targets = seating.role_means(bound.targets) if np.ptp(bound.targets) else bound.targets
    return (
        audit(evidence, targets, 1, Budget())
        if evidence.certain
        else replace(bound, evidence=evidence, targets=targets)
    )


class _RoleMeans(Evidence):
    """Each row has the mean of those with its role and action."""

    def __init__(self, evidence: Evidence, seating: Seating, play: Play) -> None:
        self._evidence, self._seating, self._play = evidence, seating, play
        self.deviations, self.certain, self.asymptotic = (
            evidence.deviations,
            evidence.certain,
            evidence.asymptotic,
        )
        self._alike = seating.starts[seating.role_of[self.deviations.players]] + self.deviations.actions

    @property
    def play(self) -> Play:
        return self._play

    def upper(self, risk: float) -> Floats:
        return self._means(self._evidence.upper(risk))

    def lower(self, risk: float) -> Floats:
        return self._means(self._evidence.lower(risk))

    def intervals(self, split: RiskSplit) -> tuple[Floats, Floats]:
        lows, highs = self._evidence.intervals(split)
        return self._means(lows), self._means(highs)

    @property
    def estimates(self) -> Floats:
        return self._means(self._evidence.estimates)

    @property
    def errors(self) -> Floats:
        return self._means(self._evidence.errors)

    def payoffs(self) -> tuple[Floats, Floats]:
        means, errors = self._evidence.payoffs()
        return self._seating.role_means(means), self._seating.role_means(errors)

    def _means(self, by_row: Floats) -> Floats:
        return (np.bincount(self._alike, by_row) / np.bincount(self._alike))[self._alike]  # type: ignore[no-any-return]


def _played(seating: Seating, strategies: list[Floats]) -> tuple[Lineups, list[Integers]]:
    supports = [np.flatnonzero(strategy) for strategy in strategies]
    return Lineups(Seating(seating.role_of, tuple(map(len, supports)))), supports


def _in_every_turn(seating: Seating, profiles: Integers, weights: Floats) -> JointDistribution:
    turned = np.vstack([profiles[:, seating.turned(turns)] for turns in range(seating.period)])
    _, firsts, places = np.unique(row_keys(turned), return_index=True, return_inverse=True)
    return JointDistribution(
        turned[firsts], np.bincount(places, np.tile(weights, seating.period)) / seating.period, seating.shape
    )
