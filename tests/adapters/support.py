import numpy as np
import pytest

from tests.simulators import answers
from tests.support import random_game

# With equal sizes, a wrong order of axes still gives an array of the right shape.
asymmetric = pytest.mark.parametrize("game", [random_game((2, 3, 4)), random_game((3, 3, 3))], ids=repr)


def profiles(game):
    return np.array(list(np.ndindex(game.shape)))


def episodes(game, count, seed=0, profile=None):
    """The payoffs of so many episodes of one profile, by default that of everyone's first policy."""
    return answers(game, np.tile(profile or [0] * game.players, (count, 1)), np.random.default_rng(seed))
