"""A source of some actions asks the whole source, by the whole game's numbers."""

import numpy as np

import eqlearn as eq
from eqlearn.games.replayable_rng import draw_states
from eqlearn.queries.opening import plain_source
from eqlearn.queries.restricted import RestrictedSource


def test_every_way_of_asking_reaches_the_kept_actions_and_is_charged_once():
    game = eq.SimulatorGame(lambda profile, rng: 1.0 * profile, [9, 9], (0, 8))
    whole = plain_source(game)
    part = RestrictedSource(whole, [np.array([2, 7]), np.array([1, 4, 5])])
    profiles, state = np.array([[1, 2]]), draw_states(whole.rng, 1)
    part.submit(profiles, state[0])
    answers = part.take()[1], part.ask(profiles), part.ask_one(profiles, state[0])
    assert np.vstack([*answers, part.ask_from_states(profiles[None], state)[0]]).tolist() == [[7, 5]] * 4
    assert (part.game.sizes, game.sizes, whole.budget.spent, part.used) == ((2, 3), (9, 9), 4, 4)
