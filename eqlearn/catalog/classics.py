"""The small games of the textbooks."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eqlearn.catalog.building import number
from eqlearn.core.checks import positive_number, whole_number
from eqlearn.core.limits import check_shape
from eqlearn.games.finite import FiniteGame

_SIDES = "Row", "Column"
_HANDS = "Rock", "Paper", "Scissors"


def _symmetric(matrix: Any, actions: Sequence[Any], title: str) -> FiniteGame:
    return FiniteGame.symmetric(matrix, _SIDES, actions, title)


def prisoners_dilemma() -> FiniteGame:
    """Defecting is dominant, though both do better if both cooperate.

    Returns
    -------
    FiniteGame
    """
    return _symmetric([[3, 0], [5, 1]], ["Cooperate", "Defect"], "Prisoner's dilemma")


def stag_hunt() -> FiniteGame:
    """Hunting the stag pays most, but only if the other comes too.

    Returns
    -------
    FiniteGame
    """
    return _symmetric([[4, 0], [3, 3]], ["Stag", "Hare"], "Stag hunt")


def chicken() -> FiniteGame:
    """Aumann's example, in which a correlated equilibrium beats every Nash equilibrium.

    Returns
    -------
    FiniteGame
    """
    return _symmetric([[6, 2], [7, 0]], ["Swerve", "Dare"], "Chicken")


def battle_of_the_sexes() -> FiniteGame:
    """Both want to meet, but at different places.

    Returns
    -------
    FiniteGame
    """
    payoffs = [[[3, 0], [0, 2]], [[2, 0], [0, 3]]]
    return FiniteGame(payoffs, _SIDES, [["Opera", "Football"]] * 2, "Battle of the sexes")


def coordination(actions: int = 2) -> FiniteGame:
    """Both get k if both pick k, and otherwise nothing.

    Parameters
    ----------
    actions
        The number of actions of each player.

    Returns
    -------
    FiniteGame
    """
    check_shape([count := whole_number(actions, "actions")] * 2)
    return _symmetric(np.diag(np.arange(1, count + 1)), range(1, count + 1), "Coordination")


def matching_pennies() -> FiniteGame:
    """Zero-sum: one player wins if the coins match, and the other if they differ.

    Returns
    -------
    FiniteGame
    """
    sides = ["Matcher", "Mismatcher"]
    return FiniteGame.zero_sum([[1, -1], [-1, 1]], sides, [["Heads", "Tails"]] * 2, "Matching pennies")


def rock_paper_scissors(rock_wins: float = 1) -> FiniteGame:
    """Zero-sum: a win pays 1, or `rock_wins` if it is rock's.

    Parameters
    ----------
    rock_wins
        What rock wins from scissors.

    Returns
    -------
    FiniteGame
    """
    stake = positive_number(rock_wins, "rock_wins")
    return _symmetric([[0, -1, stake], [1, 0, -1], [-stake, 1, 0]], _HANDS, "Rock-paper-scissors")


def shapley() -> FiniteGame:
    """Rock-paper-scissors with no cost for losing, in which learners cycle for ever.

    Returns
    -------
    FiniteGame
    """
    return _symmetric([[0, 0, 1], [1, 0, 0], [0, 1, 0]], _HANDS, "Shapley's game")


def travellers_dilemma(highest: int = 100, bonus: float = 2) -> FiniteGame:
    """Both get the lower of two claims, and its maker takes a bonus from the other.

    Parameters
    ----------
    highest
        Claims run from 2 to this.
    bonus
        What the lower claim takes from the higher.

    Returns
    -------
    FiniteGame
    """
    check_shape([whole_number(highest, "highest", 2) - 1] * 2)
    claims = np.arange(2, int(highest) + 1)
    transfers = number(bonus, "bonus", 0) * np.sign(claims - claims[:, None])
    return _symmetric(np.minimum.outer(claims, claims) + transfers, claims.tolist(), "Traveller's dilemma")
