"""Delay sequences. The payoff of round t is heard just before round t + d_t, so d_t = 1 is no wait at all.

Wherever a delay is asked for, an integer, an array with one delay for each round, or a function of t
will do too. `math.inf` means that the feedback never arrives.
"""

from eqlearn.feedback.delays import Constant, Delay, Geometric, Linear, LogLinear, Lossy, Never, Pareto, Power

__all__ = ["Constant", "Delay", "Geometric", "Linear", "LogLinear", "Lossy", "Never", "Pareto", "Power"]
