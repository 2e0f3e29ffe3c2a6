import ctypes
import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import cloudpickle
import numpy as np
import pytest

import eqlearn as eq
from tests.adapters.support import episodes


def recorder(pyspiel, seat, restarter="restart"):
    """A bot that checks its memory of an episode against the state's own history."""

    class Recorder(pyspiel.Bot):
        def __init__(self):
            super().__init__()
            self.heard = ["stale"]

        def inform_action(self, state, player, action):
            assert player == state.current_player() != seat
            self.heard.append(action)

        def inform_actions(self, state, actions):
            self.heard += actions

        def step(self, state):
            time.sleep(0)  # Another thread may run.
            assert self.heard == state.history()
            action = state.legal_actions(seat)[-1]
            if not state.is_simultaneous_node():
                self.heard.append(action)
            return action

    setattr(Recorder, restarter, lambda bot, *state: bot.heard.clear())
    return Recorder()


@pytest.mark.parametrize("restarter", ["restart", "restart_at"])
@pytest.mark.parametrize("name", ["leduc_poker", "goofspiel(num_cards=4)"])
def test_python_bots_hear_every_move_on_any_thread(pyspiel, name, restarter):
    theirs = pyspiel.load_game(name)
    ours = eq.adapters.from_openspiel(theirs, [[recorder(pyspiel, seat, restarter)] for seat in (0, 1)])
    twin = eq.adapters.from_openspiel(theirs, [lambda state, player: state.legal_actions(player)[-1]])
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(episodes, [ours] * 3, [15] * 3, range(3)))
    assert np.array_equal(found, [episodes(twin, 15, seed) for seed in range(3)])


@pytest.mark.parametrize("fresh", [False, True])
def test_cpp_bots_average_to_the_exact_value(pyspiel, fresh):
    poker = pyspiel.load_game("kuhn_poker")
    make = partial(pyspiel.make_stateful_random_bot, poker)
    bots = [eq.adapters.BotFactory(make)] if fresh else [[make(0, 1)], [make(1, 2)]]
    wins = episodes(eq.adapters.from_openspiel(poker, bots), 3000)[:, 0]
    assert abs(wins.mean() - 1 / 8) < 4 * wins.std() / 3000**0.5
    assert set(wins) == {-2, -1, 1, 2}


def test_a_factory_seeds_each_seat_and_episode_from_rng(pyspiel):
    factory = eq.adapters.BotFactory(pyspiel.make_uniform_random_bot)
    ours = eq.adapters.from_openspiel(pyspiel.load_game("matrix_rps"), [factory], version="v1")
    wins = episodes(ours, 900)[:, 0]
    assert np.array_equal(wins, episodes(ours, 900)[:, 0])
    assert np.allclose(np.unique(wins, return_counts=True)[1], 300, atol=60)


def test_search_bots_take_any_seat(pyspiel):
    from open_spiel.python.algorithms import mcts

    board, rng = pyspiel.load_game("tic_tac_toe"), np.random.RandomState(0)
    strong = pyspiel.MCTSBot(board, pyspiel.RandomRolloutEvaluator(1, 0), 2, 300, 10, True, 0, False)
    weak = mcts.MCTSBot(board, 2, 2, mcts.RandomRolloutEvaluator(1, rng), random_state=rng)
    ours = eq.adapters.from_openspiel(board, [strong, weak])
    assert episodes(ours, 10, profile=[0, 1])[:, 0].mean() > 0.5
    assert episodes(ours, 10, profile=[1, 0])[:, 1].mean() > 0.3


def test_bots_are_refused_where_they_would_mislead(pyspiel, processes):
    from open_spiel.python.bots.uniform_random import UniformRandomBot

    poker = pyspiel.load_game("kuhn_poker")
    bots = [[pyspiel.make_uniform_random_bot(seat, seat)] * 2 for seat in (0, 1)]
    with pytest.raises(eq.InputError, match=r"of player 1 is a Bot that plays for player 0"):
        eq.adapters.from_openspiel(poker, bots[0])
    with pytest.raises(eq.InputError, match=r"of player 0 is a Bot that plays for player 1"):
        eq.adapters.from_openspiel(poker, [[UniformRandomBot(1, np.random)], bots[1]])
    with pytest.raises(eq.InputError, match=r"twice.*BotFactory"):
        eq.adapters.from_openspiel(poker, bots, version="v1")
    for policies in bots, [lambda state, player: bots[player][0].step(state)] * 2:
        game = eq.adapters.from_openspiel(poker, policies)
        with pytest.raises(eq.InputError, match=r"repeat.*BotFactory"):
            eq.certify(game, [[1, 0], [1, 0]], max_queries=60, executor=processes)


def test_mistakes_with_a_factory_are_named(pyspiel):
    with pytest.raises(eq.InputError, match="needs a function"):
        eq.adapters.BotFactory(pyspiel.make_uniform_random_bot(0, 0))
    game = eq.adapters.from_openspiel(pyspiel.load_game("kuhn_poker"), [eq.adapters.BotFactory(max)])
    with pytest.raises(eq.SimulatorError, match="an int, not a Bot"):
        episodes(game, 1)


def global_draws(parcel):
    """What a worker that starts like every other gets from a game."""
    np.random.seed(0)  # noqa: NPY002
    ctypes.CDLL(None).srandom(1)
    return episodes(cloudpickle.loads(parcel), 12)


@pytest.mark.skipif(os.name != "posix", reason="needs C's srandom")
def test_workers_do_not_repeat_the_global_generators(pyspiel, processes):
    from open_spiel.python.bots.uniform_random import UniformRandomBot

    theirs = pyspiel.load_game("repeated_game(stage_game=matrix_rps(),num_repetitions=10)")
    for make in (
        lambda player, seed: UniformRandomBot(player, np.random),
        lambda player, seed: pyspiel.make_roshambo_bot(player, "randbot", 10),
    ):
        parcel = cloudpickle.dumps(eq.adapters.from_openspiel(theirs, [eq.adapters.BotFactory(make)]))
        assert not np.array_equal(*processes.map(global_draws, [parcel] * 2))
