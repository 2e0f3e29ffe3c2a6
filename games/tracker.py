"""One learner against an adversary, who always guards the door that the learner has used most of late.

eqlearn simulate games/tracker.py:game --rounds 5000 --delay 5
"""

import numpy as np

import eqlearn as eq

TOLLS = np.array([0.1, 0.2, 0.4])
FINE = 0.6
MEMORY = 20


def losses(t, played, rng):
    """The loss of every action in round t. `played` holds the learner's earlier actions."""
    guarded = np.bincount(played[-MEMORY:], minlength=len(TOLLS)).argmax()
    return TOLLS + FINE * (np.arange(len(TOLLS)) == guarded)


# In place of a function, an array [round, action] gives losses that are fixed in advance.
game = eq.Adversary(losses, len(TOLLS), bounds=(0, 1), action_labels=["front", "side", "back"], title="Doors")
