import itertools
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

import eqlearn as eq
from tests.simulators import answers
from tests.support import DATA, ROOT, needs_data, public_files, random_game

# With equal sizes, a wrong order of axes still gives an array of the right shape.
asymmetric = pytest.mark.parametrize("game", [random_game((2, 3, 4)), random_game((3, 3, 3))], ids=repr)


@pytest.fixture
def pyspiel():
    return pytest.importorskip("pyspiel")


@pytest.fixture
def gambit():
    return pytest.importorskip("pygambit", minversion="17.0.0b1")


def profiles(game):
    return np.array(list(np.ndindex(game.shape)))


def test_no_other_library_is_imported():
    peers = "{'pyspiel', 'nashpy', 'quantecon', 'pygambit', 'pettingzoo', 'numba', 'networkx'}"
    code = f"import sys, eqlearn.adapters; assert not {peers} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)


@pytest.mark.parametrize("library", ["openspiel", "nashpy", "quantecon", "gambit"])
def test_the_wrong_kind_of_object_is_named(library):
    with pytest.raises(eq.InputError, match=r"expected .* not a list"):
        getattr(eq.adapters, f"from_{library}")([[1]])


def test_nashpy():
    nashpy, game = pytest.importorskip("nashpy"), random_game((2, 3))
    theirs = nashpy.Game(*game.payoffs)
    ours = eq.adapters.from_nashpy(theirs)
    assert ours.payoffs[:, 1, 2] == pytest.approx(theirs[[0, 1], [0, 0, 1]])
    assert eq.nash_gap(ours, next(theirs.support_enumeration())).value < 1e-9


@asymmetric
def test_quantecon(game):
    theirs = pytest.importorskip("quantecon").game_theory.NormalFormGame(game.shape)
    for profile in np.ndindex(game.shape):
        theirs[profile] = game.payoffs[:, *profile]
    assert np.array_equal(eq.adapters.from_quantecon(theirs).payoffs, game.payoffs)


def test_quantecon_polymatrix():
    rng, shape = np.random.default_rng(0), (2, 3, 4)
    matrices = {(i, j): rng.random((shape[i], shape[j])) for i, j in [(0, 1), (1, 0), (2, 0), (1, 2)]}
    theirs = pytest.importorskip("quantecon").game_theory.PolymatrixGame(matrices, shape)
    ours = eq.adapters.from_quantecon(theirs)
    table = theirs.to_nfg()
    assert len(ours.edges) == 4
    assert np.allclose(ours.payoffs_at(profiles(ours)), [table[own] for own in np.ndindex(shape)])


@asymmetric
def test_gambit(gambit, game):
    theirs = gambit.StrategicGame.from_arrays(*game.payoffs, title="Three")
    ours = eq.adapters.from_gambit(theirs)
    assert np.array_equal(ours.payoffs, game.payoffs)
    assert (ours.title, ours.action_labels[0][:2]) == ("Three", ("1", "2"))


def test_gambit_16_has_objects_for_players_and_strategies():
    strategies = [SimpleNamespace(label=label) for label in "ab"]
    players = [SimpleNamespace(label="Ann", strategies=strategies)]
    ours = eq.adapters.from_gambit(SimpleNamespace(title="", players=players, to_arrays=lambda: [[1, 2]]))
    assert (ours.player_labels, ours.action_labels) == (("Ann",), (("a", "b"),))


def test_gambit_reads_what_we_write(gambit, tmp_path):
    labels = [["é", " two  spaces "], ["back\\", 'a "b"', "line\nbreak"], ["", "x", "x", "100%"]]
    payoffs = random_game((2, 3, 4)).payoffs * np.array([1e-30, 1, 1e30]).reshape(3, 1, 1, 1)
    eq.save_game(eq.FiniteGame(payoffs, ["é", "a", "a"], labels, "日本\\"), tmp_path / "game.nfg")
    theirs = gambit.read_nfg(str(tmp_path / "game.nfg"))
    assert np.array_equal(eq.adapters.from_gambit(theirs).payoffs, payoffs)


@needs_data
def test_gambit_reads_our_copies_of_the_public_files(gambit, tmp_path):
    for name, expected in public_files().items():
        if "malformed" not in expected:
            game = eq.load_game(DATA / name)
            eq.save_game(game, tmp_path / "game.nfg")
            theirs = gambit.read_nfg(str(tmp_path / "game.nfg"))
            assert np.array_equal(eq.adapters.from_gambit(theirs).payoffs, game.payoffs), name


def played(theirs, profile):
    state = theirs.new_initial_state()
    state.apply_actions(list(profile))
    return state.returns()


@asymmetric
def test_openspiel_tensor_game(pyspiel, game):
    theirs = pyspiel.create_tensor_game(list(game.payoffs))
    ours = eq.adapters.from_openspiel(theirs)
    assert all(ours.payoffs[:, *own].tolist() == played(theirs, own) for own in np.ndindex(game.shape))


@pytest.mark.parametrize("name", ["matrix_bos", "matching_pennies_3p", "blotto(players=3,coins=3,fields=2)"])
def test_openspiel_one_shot_games(pyspiel, name):
    theirs = pyspiel.load_game(name)
    ours = eq.adapters.from_openspiel(theirs)
    assert all(ours.payoffs[:, *own].tolist() == played(theirs, own) for own in np.ndindex(ours.shape))
    assert ours.action_labels[1][1] == theirs.new_initial_state().action_to_string(1, 1)


@asymmetric
def test_openspiel_policies_in_a_simultaneous_game(pyspiel, game):
    pure = [[lambda state, player, a=action: a for action in range(count)] for count in game.shape]
    ours = eq.adapters.from_openspiel(pyspiel.create_tensor_game(list(game.payoffs)), pure)
    assert np.array_equal(
        answers(ours, profiles(game), np.random.default_rng(0)), game.payoffs.reshape(3, -1).T
    )


def test_openspiel_episodes_average_to_the_exact_values(pyspiel):
    from open_spiel.python import policy
    from open_spiel.python.algorithms.expected_game_score import policy_value

    poker = pyspiel.load_game("kuhn_poker(players=3)")
    bold = policy.TabularPolicy(poker)
    bold.action_probability_array[:] = [0.1, 0.9]
    policies = {
        "bold": bold,
        "meek": policy.FirstActionPolicy(poker),
        "any": pyspiel.UniformRandomPolicy(poker),
    }
    ours = eq.adapters.from_openspiel(poker, policies)
    returns = answers(ours, np.tile([2, 0, 1], (4000, 1)), np.random.default_rng(0))
    exact = policy_value(
        poker.new_initial_state(), [policy.UniformRandomPolicy(poker), bold, policies["meek"]]
    )
    assert np.all(abs(returns.mean(axis=0) - exact) <= 4 * returns.std(axis=0) / 4000**0.5)
    assert ours.action_labels[2] == ("bold", "meek", "any")


def test_an_openspiel_simulator_repeats_itself_after_pickling(pyspiel):
    from open_spiel.python.policy import UniformRandomPolicy

    theirs = pyspiel.load_game("goofspiel(num_cards=4)")
    ours = eq.adapters.from_openspiel(theirs, [UniformRandomPolicy(theirs)])
    first, second = (
        answers(game, np.zeros((30, 2), int), np.random.default_rng(0))
        for game in (ours, pickle.loads(pickle.dumps(ours)))
    )
    assert np.array_equal(first, second)
    assert first.std() > 0


@pytest.mark.parametrize(
    ("name", "policies", "message"),
    [
        ("kuhn_poker", None, "pass policies"),
        ("goofspiel(num_cards=3,points_order=descending)", None, "pass policies"),
        ("mfg_crowd_modelling", [print], "mean-field"),
        ("kuhn_poker", [[print]] * 3, "3 entries.*2 players"),
        ("kuhn_poker", [[print], []], "player 1 has no policies"),
        ("kuhn_poker", {"name": "text"}, "policy 'name' of player 0 is a str"),
        ("kuhn_poker", [lambda state, player: 7], "chose 7.*legal actions"),
        ("kuhn_poker", [lambda state, player: {0: 0.2}], "not a distribution"),
        ("kuhn_poker", [lambda state, player: np.full(2, 0.5)], "or a dict"),
    ],
)
def test_openspiel_mistakes_are_named(pyspiel, name, policies, message):
    with pytest.raises(eq.InputError, match=message):
        answers(
            eq.adapters.from_openspiel(pyspiel.load_game(name), policies),
            np.zeros((1, 2), int),
            np.random.default_rng(0),
        )


def repeated_game(payoffs):
    """Two rounds for agents out of alphabetical order, then a noisy bonus for the one that stays."""

    class Repeated(pytest.importorskip("pettingzoo").ParallelEnv):
        possible_agents = ("c", "a", "b")

        def reset(self, seed=None, options=None):
            self.agents, self.round, self.rng = sorted(self.possible_agents), 0, np.random.default_rng(seed)
            return dict.fromkeys(self.agents, 0), {}

        def step(self, actions):
            self.round += 1
            if self.round == 3:
                rewards, self.agents = {"a": self.rng.random()}, []
            else:
                paid = payoffs[:, *(actions[agent] for agent in self.possible_agents)]
                rewards = dict(zip(self.possible_agents, paid, strict=True))
                self.agents = self.agents if self.round == 1 else ["a"]
            return dict.fromkeys(actions, self.round), rewards, {}, {}, {}

    return Repeated()


@asymmetric
def test_pettingzoo(game):
    pure = {
        agent: [lambda seen, rng, a=action: a for action in range(count)]
        for agent, count in sorted(zip("cab", game.shape, strict=True))
    }
    ours = eq.adapters.from_pettingzoo(repeated_game(game.payoffs), pure, (-100, 100))
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(
            answers, [ours] * 2, itertools.repeat(profiles(game)), map(np.random.default_rng, [0, 0])
        )
    bonus = first - 2 * game.payoffs.reshape(3, -1).T
    assert ours.player_labels == ("c", "a", "b")
    assert not bonus[:, [0, 2]].any()
    assert 0 < bonus[:, 1].min() < 0.5 < bonus[:, 1].max() < 1
    assert np.array_equal(first, second)


def test_pettingzoo_mistakes_are_named():
    env, policies = repeated_game(np.zeros((3, 1, 1, 1))), [lambda seen, rng: 0]
    with pytest.raises(eq.InputError, match="the agents are"):
        eq.adapters.from_pettingzoo(env, {"a": policies}, (0, 1))
    with pytest.raises(eq.InputError, match="parallel_env"):
        eq.adapters.from_pettingzoo(
            SimpleNamespace(possible_agents=[], reset=0, step=0, agent_iter=0), policies, (0, 1)
        )
    endless = eq.adapters.from_pettingzoo(env, policies, (0, 1), max_steps=2)
    with pytest.raises(eq.SimulatorError, match="max_steps"):
        answers(endless, np.zeros((1, 3), int), np.random.default_rng(0))


def test_a_deviation_meets_the_same_cards_and_the_others_the_same_luck(pyspiel):
    histories = []

    def coin(state, player):
        histories[-1] = state.history()
        return dict.fromkeys(state.legal_actions(player), 1 / len(state.legal_actions(player)))

    def lowest(state, player):
        return state.legal_actions(player)[0]

    theirs = pyspiel.load_game("goofspiel(num_cards=12)")
    ours = eq.adapters.from_openspiel(theirs, [[coin, lowest], [coin]])
    for seed, deviates in itertools.product(range(5), (0, 1)):
        histories.append(None)
        ours.function(np.array([deviates, 0]), np.random.default_rng(seed))
    prizes, first, second = (np.array(histories)[:, start::3] for start in range(3))
    assert np.array_equal(prizes[::2], prizes[1::2])
    assert np.array_equal(second[::2], second[1::2])
    assert (first[::2] != first[1::2]).any(axis=1).all()
    assert len(np.unique(prizes, axis=0)) == len(np.unique(second, axis=0)) == 5
