"""A noisy simulator whose table is small: guess the table, and sample it where its equilibrium plays."""

import math
from collections.abc import Iterator

import numpy as np

from eqlearn.certificates.betting import stakes_needed
from eqlearn.certificates.designs.base import Forecast, TableDesign
from eqlearn.certificates.shared import SharedGains, batch_size
from eqlearn.certificates.table_record import TableRecord, plan_record
from eqlearn.core.arrays import Floats
from eqlearn.distributions import JointDistribution
from eqlearn.search.loop import Proposal
from eqlearn.search.proposers.steering import least_gains

T = dict(
    warm=0.1, grow=0.25, doubt=1.3, find=1.0, mixed=2.5, margin=1.3, nxt=0.5, room=0.3, fdoubt=0.5, ffloor=1.0
)


def table_proposals(
    design: TableDesign, targets: Floats, risk: float, product: bool = False
) -> Iterator[Proposal]:
    """Sample until the guessed equilibrium is worth an audit of its own, or a record is worth starting.

    If `product`, the play that is offered is a strategy for each player.
    """
    source, deviations = design.source, design.deviations
    counts = deviations.block_counts[deviations.groups]
    goals = (targets[deviations.groups] / counts / design.scale.units[deviations.players]).clip(1e-12, 2)
    goals = np.where(source.game.ranges[deviations.players] > 0, goals, 1)
    evidence, start, loosening, offered = math.log(1.5 * counts.max() / risk), 0, 1.0, False
    while source.remaining or not offered:
        design.refresh()
        play = _as_play(least_gains(design, 0 * goals, goals), deviations.shape, product)
        design.aim(play)
        forecast = design.forecast()
        rooms = goals - forecast.gains - T["doubt"] * forecast.errors
        audit_cost = math.inf
        if (rooms > T["room"] * goals).all():
            audit_cost = design.plan(*stakes_needed(forecast.variances, rooms, forecast.jumps, evidence))
        loosening, record_cost = _affordable_record(design, forecast, goals, risk, loosening)
        mixed = _is_mixed(design, forecast, goals)
        worth_audit = audit_cost <= min(
            T["find"] * (source.used - start), source.remaining, record_cost * (1 if mixed else 9)
        )
        worth_record = (
            not product and (mixed or loosening > 1) and source.used - start >= T["warm"] * record_cost
        )
        if worth_audit or source.remaining < 4 * deviations.count:
            yield Proposal(
                SharedGains(design, _offered(play, deviations.shape, product)),
                targets,
                T["nxt"] * source.used if worth_audit else math.inf,
            )
            offered, start = True, source.used // 2
        elif worth_record:
            record = TableRecord(design, least_gains, loosening)
            yield Proposal(record, targets, math.inf if loosening > 1 else record_cost)
            offered = True
        else:
            if loosening == 1 and not mixed:
                rooms = np.maximum(
                    goals - forecast.gains - T["fdoubt"] * forecast.errors, T["ffloor"] * goals
                )
                design.plan(*stakes_needed(forecast.variances, rooms, forecast.jumps, evidence))
            growth = T["grow"] * (1 if source.used < audit_cost / 2 else 0.5)
            design.sample(min(batch_size(source, growth * source.used), source.remaining // 2))


def _affordable_record(
    design: TableDesign, forecast: Forecast, goals: Floats, risk: float, loosening: float
) -> tuple[float, float]:
    """By what factor the goals must give for the budget to cover a record, and what that record would cost."""
    for _ in range(6):
        cost = plan_record(design, forecast, goals * loosening, risk, loosening > 1).cost
        strain = cost * T["margin"] / max(design.source.remaining, 1)
        before, loosening = loosening, max(loosening * math.sqrt(strain), 1)
        if abs(loosening / before - 1) < 0.1:
            break
    return loosening, cost


def _is_mixed(design: TableDesign, forecast: Forecast, goals: Floats) -> bool:
    """Whether several actions of each player must tie, so that any error in the table shows as a gain."""
    supports = 1 / np.bincount(design.deviations.players, (1 - forecast.chances) ** 2)
    return bool(supports.mean() >= T["mixed"] and (forecast.gains > -goals).any())


def _as_play(cells: Floats, shape: tuple[int, ...], product: bool) -> Floats:
    if not product:
        return cells
    dense = np.ones(1)
    for strategy in JointDistribution.from_dense(cells.reshape(shape)).marginals():
        dense = np.outer(dense, strategy).ravel()
    return dense


def _offered(cells: Floats, shape: tuple[int, ...], product: bool) -> JointDistribution | list[Floats]:
    joint = JointDistribution.from_dense(cells.reshape(shape))
    return joint.marginals() if product else joint
