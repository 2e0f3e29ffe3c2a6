"""Which proposer suits a search for one mix in each role, in a game that need not be zero-sum."""

from collections.abc import Callable, Iterator

import numpy as np

from eqlearn.analysis.nash.lineups import Lineups
from eqlearn.analysis.nash.replies import RoleCells
from eqlearn.certificates.by_role import role_evidence
from eqlearn.certificates.choice import evidence_for, has_small_table, sampled_evidence
from eqlearn.certificates.evidence import Evidence
from eqlearn.certificates.pilot import Noise
from eqlearn.certificates.type_surveys import TypeSurveyor
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats
from eqlearn.games.bayesian import BayesianGame
from eqlearn.games.roles import Seating
from eqlearn.queries.source import PayoffSource
from eqlearn.search.history import Logbook
from eqlearn.search.loop import Proposal
from eqlearn.search.proposers.learnt_nash import learnt_strategies
from eqlearn.search.proposers.sparring import SeatSparring, TypeSparring
from eqlearn.search.proposers.table_nash import modelled_strategies
from eqlearn.search.stakes.simulated import bayesian_targets
from eqlearn.search.targets import summed_target

_LEARNING_SHARE = 0.55
_MOST_CELLS, _MOST_ROWS, _MOST_TABLE_PLAYERS = 2**17, 256, 12


def sampled_mixes(
    source: PayoffSource,
    deviations: Deviations,
    noise: Noise,
    targets: Floats,
    log: Logbook,
    evidence: Callable[[list[Floats]], Evidence] | None = None,
    share: float = _LEARNING_SHARE,
) -> Iterator[Proposal]:
    """From a table of sample means if that is small, and otherwise from self-play.

    `deviations` are `by_role`. `evidence` replaces the usual choice. Learning may take `share` of the budget.
    """
    seating, players = Seating.of(source.game), source.game.players

    def evidence_of(mixes: Floats) -> Evidence:
        strategies = seating.strategies(mixes)
        if evidence:
            return evidence(strategies)
        if seating.shared or not (source.game.deterministic or has_small_table(deviations)):
            return role_evidence(source, seating, deviations, strategies, noise)
        if source.game.deterministic:
            return evidence_for(source, deviations, strategies)
        return sampled_evidence(source, deviations, strategies, noise)

    small = (
        deviations.count <= _MOST_ROWS and players <= _MOST_TABLE_PLAYERS and not source.game.deterministic
    )
    if small and (lineups := Lineups(seating)).count * players <= _MOST_CELLS:
        return modelled_strategies(
            source, RoleCells(lineups), deviations, noise.scale, evidence_of, targets, share, log
        )
    return learnt_strategies(
        SeatSparring(source, seating, deviations, noise.scale, evidence_of), targets, share, log
    )


def bayes_nash(
    game: BayesianGame, source: PayoffSource, given: float | None, log: Logbook
) -> Iterator[Proposal]:
    surveyor = TypeSurveyor(game, source, Seating.of(game))
    target = given or summed_target(bayesian_targets(surveyor))
    return learnt_strategies(TypeSparring(surveyor, target), np.array([target]), _LEARNING_SHARE, log)
