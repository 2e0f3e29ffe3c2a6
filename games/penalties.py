"""A zero-sum simulator: penalty kicks, each of which is a goal or not.

eqlearn nash games/penalties.py:game
"""

import numpy as np

import eqlearn as eq

SIDES = ["left", "centre", "right"]
CHANCES_OF_GOAL = np.array(  # Made up. A row for each shot, and a column for each dive.
    [
        [0.60, 0.90, 0.95],
        [0.95, 0.20, 0.95],
        [0.90, 0.85, 0.55],
    ]
)


def payoffs(actions, rng):
    """The two payoffs must have the same sum at every profile, at least on average."""
    goals = rng.random(len(actions)) < CHANCES_OF_GOAL[actions[:, 0], actions[:, 1]]
    return np.column_stack([goals, ~goals])


game = eq.SimulatorGame(
    payoffs,
    actions=[len(SIDES)] * 2,
    bounds=(0, 1),
    vectorized=True,  # `actions` has a row for each kick.
    player_labels=["Striker", "Keeper"],
    action_labels=[SIDES] * 2,
    title="Penalty kicks",
)
