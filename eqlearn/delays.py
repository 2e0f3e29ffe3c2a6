"""Delay sequences. The payoff of round t is heard just before round t + d_t, so d_t = 1 is no wait at all.

Wherever a delay is asked for, an integer, an array with one delay for each round, or a function of t
will do too. `math.inf` means that the feedback never arrives. `Composite` spreads each payoff over
several rounds instead.
"""

from eqlearn.feedback.composite import Composite
from eqlearn.feedback.delays import (
    Constant,
    Delay,
    Geometric,
    Linear,
    LogLinear,
    LogLogLinear,
    Lossy,
    Never,
    Pareto,
    Power,
)

__all__ = [
    "Composite",
    "Constant",
    "Delay",
    "Geometric",
    "Linear",
    "LogLinear",
    "LogLogLinear",
    "Lossy",
    "Never",
    "Pareto",
    "Power",
]
