"""The one search: proposers offer play, and each offer is audited until one is certified."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from eqlearn.certificates.audit import GapBound, audit
from eqlearn.certificates.evidence import Evidence
from eqlearn.certificates.rounding import allowing_for_rounding
from eqlearn.concepts.deviations import share_of_risk
from eqlearn.core.arrays import Floats
from eqlearn.queries.opening import QueryJob
from eqlearn.queries.source import Budget, BudgetSpentError


class Proposal(NamedTuple):
    """Play, with the means to learn its gains.

    Attributes
    ----------
    targets
        For each group of deviations.
    next_cost
        About how many queries it would take to find better play. Infinite if this is the last proposal.
    """

    evidence: Evidence
    targets: Floats
    next_cost: float = math.inf


def search(
    proposals: Iterable[Proposal],
    risk: float,
    budget: Budget,
    audited: Callable[[GapBound], None] = lambda bound: None,
) -> GapBound:
    """The first proposal that is certified, or else the best. They share `risk`, so any may be returned."""
    best: GapBound | None = None
    shares: dict[Evidence, float] = {}  # Evidence that is offered again goes on with the share that it had.
    with suppress(BudgetSpentError):
        for evidence, targets, next_cost in proposals:
            last = next_cost == math.inf and not evidence.certain
            share = (
                1 if evidence.certain else shares.setdefault(evidence, share_of_risk(len(shares) + 1, last))
            )
            bound = audit(evidence, targets, share * risk, budget, next_cost=next_cost)
            audited(bound)
            if best is None or best.evidence is evidence or _rank(bound) <= _rank(best):
                best = bound
            if bound.certified or last:
                break
    assert best is not None, "a proposer offers something before it can run out of queries"
    return best


def rounded(job: QueryJob, proposals: Iterable[Proposal], by_default: bool) -> Iterator[Proposal]:
    """Proposals in a finite game, whose exact gains allow for rounding."""
    for evidence, targets, next_cost in proposals:
        yield Proposal(*allowing_for_rounding(job, evidence, targets, by_default), next_cost)


def _rank(bound: GapBound) -> tuple[bool, float, float]:
    return not bound.certified, bound.upper, math.inf if math.isnan(bound.estimate) else bound.estimate
