"""Figures. Each function takes Matplotlib axes as `ax`, or makes them, and returns them."""

from eqlearn.plots.bands import band
from eqlearn.plots.by_type import actions_by_type
from eqlearn.plots.convergence import convergence, regret
from eqlearn.plots.gains import deviations
from eqlearn.plots.joint import joint_distribution
from eqlearn.plots.leagues import head_to_head, ratings
from eqlearn.plots.nash import nash_gaps, nash_paths, nash_search
from eqlearn.plots.network import network_gaps
from eqlearn.plots.paths import strategy_paths
from eqlearn.plots.region import payoff_region
from eqlearn.plots.shares import strategies
from eqlearn.plots.waiting import feedback, outstanding

__all__ = [
    "actions_by_type",
    "band",
    "convergence",
    "deviations",
    "feedback",
    "head_to_head",
    "joint_distribution",
    "nash_gaps",
    "nash_paths",
    "nash_search",
    "network_gaps",
    "outstanding",
    "payoff_region",
    "ratings",
    "regret",
    "strategies",
    "strategy_paths",
]
