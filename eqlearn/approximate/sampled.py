"""A CCE with a statistical certificate: find a candidate, audit it with fresh samples, and try again."""

from dataclasses import replace
from itertools import count

import numpy as np

from eqlearn.analysis.sampling.audit import Audit
from eqlearn.analysis.sampling.certificates import exact_gains
from eqlearn.analysis.sampling.deviations import Deviations
from eqlearn.analysis.sampling.oracle import Memo
from eqlearn.approximate.candidates import Candidate, Candidates
from eqlearn.approximate.play import mean_payoffs
from eqlearn.approximate.result import ApproximateCce
from eqlearn.arrays import Floats, frozen


def sampled_cce(candidates: Candidates, targets: Floats, risk: float) -> ApproximateCce:
    """The bounds of all candidates hold together, so any may be returned."""
    deviations, oracle = candidates.deviations, candidates.deviations.oracle
    # With unequal targets, the deviation that sets the gap need not be the one that breaks its target.
    claims = 1 if np.ptp(targets) == 0 else 2
    results = []
    for attempt in count(1):
        candidate = candidates.next()
        share = share_of_risk(attempt, candidate.last)
        results.append(_judge(candidates, candidate, targets, share * risk / claims))
        if results[-1].certified or candidate.last or oracle.remaining < deviations.cost(deviations.count):
            break
    best = min(reversed(results), key=lambda result: (not result.certified, result.gap_bound))
    if isinstance(oracle, Memo):
        oracle.spot_check()
    confidence = 1.0 if best.confidence == 1 else 1 - risk
    return replace(best, queries=oracle.queries, confidence=confidence)


def _judge(candidates: Candidates, candidate: Candidate, targets: Floats, risk: float) -> ApproximateCce:
    deviations, oracle, joint = candidates.deviations, candidates.deviations.oracle, candidate.distribution
    cheap = _cheap_to_sum(deviations, len(joint.weights), candidates.audit_cost)
    if cheap and isinstance(oracle, Memo) and (gains := exact_gains(oracle, deviations, joint)) is not None:
        gap, certified = float(gains.max(initial=0)), bool((gains <= targets).all())
        payoffs = frozen(joint.weights @ oracle.ask(joint.profiles))
        return ApproximateCce(joint, gap, certified, 0, targets, 1.0, gap, payoffs)

    audit, goals = Audit(deviations, joint, risk, candidate.table), candidates.goals
    while audit.narrow(goals):
        oracle.note = f"gap at most {deviations.by_player(audit.upper(risk)).max(initial=0):.3g}"
        if not candidate.last and is_unpromising(audit, goals, candidates.next_cost):
            break
    uppers = deviations.by_player(audit.upper(risk))
    bound, certified = float(uppers.max(initial=0)), bool((uppers <= targets).all())
    if not audit.samples.any():
        played = frozen(mean_payoffs(candidates.players.match))
        return ApproximateCce(joint, bound, certified, 0, targets, 1.0, np.nan if bound else 0.0, played)
    estimate = min(float(deviations.by_player(audit.estimates).max(initial=0)), bound)
    return ApproximateCce(joint, bound, certified, 0, targets, 1 - risk, estimate, frozen(audit.payoffs))


def _cheap_to_sum(deviations: Deviations, support: int, audit_cost: float) -> bool:
    return min(support * deviations.cost(deviations.count), deviations.game.profile_count) <= 2 * audit_cost


def share_of_risk(attempt: int, last: bool) -> float:
    """Candidate j gets 1 / (j (j + 1)), and the last gets all that is left. These add up to 1 at most."""
    return 1 / attempt if last else 1 / (attempt * (attempt + 1))


def is_unpromising(audit: Audit, goals: Floats, next_cost: float) -> bool:
    """Whether a better candidate looks cheaper than finishing this audit. A wrong guess costs queries."""
    room, errors = goals - audit.estimates, audit.errors
    if (room + (1 + np.sqrt(2 * np.log(len(goals)))) * errors < 0).any():
        return True
    return audit.shortfall(goals, np.maximum(room, errors)) > next_cost + 1.5 * audit.cost(
        np.maximum(room, 0.7 * goals)
    )
