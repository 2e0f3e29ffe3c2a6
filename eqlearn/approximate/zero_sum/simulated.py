"""A zero-sum simulator: find strategies, audit them with fresh samples, and try again."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from eqlearn.analysis.sampling.audit import Audit
from eqlearn.analysis.sampling.certificates import exact_gains, product_play
from eqlearn.analysis.sampling.deviations import Deviations
from eqlearn.analysis.sampling.oracle import Memo
from eqlearn.approximate.play import Players
from eqlearn.approximate.sampled import is_unpromising, share_of_risk
from eqlearn.approximate.zero_sum.constant_sum import SumWatcher, SumWatchingMemo
from eqlearn.approximate.zero_sum.finders import Candidate, double_oracle, played, tabulated
from eqlearn.approximate.zero_sum.result import ApproximateNash, Look, NashHistory
from eqlearn.arrays import Floats, frozen
from eqlearn.distributions import JointDistribution
from eqlearn.errors import InputError
from eqlearn.games.simulator import SimulatorGame
from eqlearn.progress import Report

_MOST_CELLS = 2**18


class _Verdict(NamedTuple):
    strategies: list[Floats]
    bound: float
    estimate: float
    value: float
    confidence: float


def simulated_nash(
    game: SimulatorGame,
    target: float,
    risk: float,
    budget: int,
    play: dict[str, Any] | None,
    rng: np.random.Generator,
    report: Report,
) -> ApproximateNash:
    """`play` holds the learners and delays of bandit play, or is None to leave the method open."""
    if game.players < 2:
        raise InputError("a zero-sum game needs at least two players; for one, use approximate_cce")
    oracle = (SumWatchingMemo if game.deterministic else SumWatcher)(game, budget, rng, report)
    oracle.probe()
    looks: list[Look] = []
    method, verdicts = _search(oracle, target, risk, play, looks)
    best = None
    for verdict in verdicts:
        oracle.require_constant_sum()
        if best is None or verdict.bound <= best.bound:
            best = verdict
        oracle.note = f"gap at most {best.bound:.3g}"
        if best.bound <= target:
            break
    if isinstance(oracle, Memo):
        oracle.spot_check()
    assert best is not None
    return ApproximateNash(
        strategies=[frozen(own.copy()) for own in best.strategies],
        gap_bound=best.bound,
        certified=best.bound <= target,
        queries=oracle.queries,
        value=best.value,
        epsilon=target,
        confidence=best.confidence,
        gap_estimate=best.estimate,
        method=method,
        history=NashHistory.of(looks),
        game=game,
    )


def _search(
    oracle: SumWatcher, target: float, risk: float, play: dict[str, Any] | None, looks: list[Look]
) -> tuple[str, Iterator[_Verdict]]:
    game = oracle.game
    share, actions = float(np.clip(target / game.loss_units.max(), 1e-50, 1)), sum(game.shape)
    if play is None and game.players == 2:
        if isinstance(oracle, Memo) and min(actions, game.profile_count) <= oracle.remaining:
            return "double oracle", (
                _Verdict(strategies, float(gains.sum()), float(gains.sum()), value, 1.0)
                for strategies, gains, value in double_oracle(oracle, looks)
            )
        # Play needs about actions / share^2 rounds, so a larger table than that is not worth filling.
        if game.profile_count <= min(oracle.remaining / 6, actions / share**2, _MOST_CELLS):
            return "a table of sample means", _audits(
                oracle, tabulated(oracle, share, looks), target, risk, looks
            )
    players = Players(oracle, oracle.budget, **(play or {"learners": None, "delays": 1}))
    return "bandit play", _audits(oracle, played(players, share, looks), target, risk, looks)


def _audits(
    oracle: SumWatcher, candidates: Iterator[Candidate], target: float, risk: float, looks: list[Look]
) -> Iterator[_Verdict]:
    """The candidates share `risk`, so all their bounds hold together."""
    deviations = Deviations(oracle)
    for attempt, candidate in enumerate(candidates, 1):
        oracle.require_constant_sum()
        verdict = _judge(deviations, candidate, target, share_of_risk(attempt, candidate.last) * risk)
        # The bound is known only once the audit is paid for.
        if oracle.queries > looks[-1].queries:
            looks.append(looks[-1])
        looks[-1] = looks[-1]._replace(queries=oracle.queries, gap=verdict.bound)
        yield verdict if verdict.confidence == 1 else verdict._replace(confidence=1 - risk)
        if candidate.last or oracle.remaining < 2 * deviations.cost(deviations.count):
            return


def _judge(deviations: Deviations, candidate: Candidate, target: float, risk: float) -> _Verdict:
    oracle, game, strategies = deviations.oracle, deviations.game, candidate.strategies
    play = product_play(strategies)
    if isinstance(oracle, Memo) and isinstance(play, JointDistribution):
        gains = exact_gains(oracle, deviations, play)
        if gains is not None:
            gap, value = max(float(gains.sum()), 0.0), play.weights @ oracle.ask(play.profiles)[:, 0]
            return _Verdict(strategies, gap, gap, float(value), 1.0)

    audit = Audit(deviations, play, risk / game.players)  # The bounds of all players are added up.
    while True:
        bound = float(np.maximum(deviations.by_player(audit.upper(audit.risk)), 0).sum())
        oracle.note = f"gap at most {bound:.3g}"
        # Each player may use what it surely gains, and an equal part of what is left of the target.
        sure = np.maximum(deviations.by_player(audit.estimates - 2 * audit.errors), 0)
        sure *= min(0.8 * target / (sure.sum() or target), 1)
        goals = (sure + (target * (1 - 1e-9) - sure.sum()) / game.players)[deviations.players]
        goals = (goals / deviations.units).clip(1e-100, 2)
        hopeless = (
            not candidate.last and audit.samples.any() and is_unpromising(audit, goals, 2 * candidate.cost)
        )
        if bound <= target or hopeless or not audit.narrow(goals):
            break
    estimate = min(float(np.maximum(deviations.by_player(audit.estimates), 0).sum()), bound)
    return _Verdict(strategies, bound, estimate if audit.samples.any() else np.nan, candidate.value, 1 - risk)
