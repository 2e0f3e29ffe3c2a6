"""One player against chance."""

from eqlearn.catalog.building import MAX_ACTIONS, number, numbered
from eqlearn.core.checks import whole_number
from eqlearn.games.bandit import StochasticBandit


def bandit(arms: int = 10, gap: float = 0.1) -> StochasticBandit:
    """One player: each arm pays 1 half the time, but the last does so more often by `gap`.

    Parameters
    ----------
    arms
        The number of arms.
    gap
        The lead of the best arm.

    Returns
    -------
    StochasticBandit
    """
    arms = whole_number(arms, "arms", most=MAX_ACTIONS)
    means = [0.5] * (arms - 1) + [0.5 + number(gap, "gap", 0, 0.5)]
    return StochasticBandit(means, arm_labels=numbered("Arm", arms), title="Bernoulli bandit")
