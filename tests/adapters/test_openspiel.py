import itertools
import pickle
import random
from types import SimpleNamespace

import cloudpickle
import numpy as np
import pytest

import eqlearn as eq
from tests.adapters.support import asymmetric, episodes, profiles
from tests.simulators import answers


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


def copy_of(game):
    """What a worker process gets."""
    return cloudpickle.loads(cloudpickle.dumps(game))


def uniform(state, player):
    return dict.fromkeys(state.legal_actions(player), 1 / len(state.legal_actions(player)))


def lowest(state, player):
    return state.legal_actions(player)[0]


@pytest.mark.parametrize("name", ["goofspiel(num_cards=3)", "markov_soccer(horizon=40)"])
def test_cpp_policies_move_simultaneously(pyspiel, name):
    theirs = pyspiel.load_game(name)
    native = [[pyspiel.UniformPolicy()], [pyspiel.PreferredActionPolicy(list(range(5)))]]
    ours, twin = (eq.adapters.from_openspiel(theirs, pair) for pair in (native, [[uniform], [lowest]]))
    assert np.array_equal(episodes(ours, 60), episodes(twin, 60))
    assert episodes(ours, 60).std() > 0


@pytest.mark.parametrize("name", ["kuhn_poker", "goofspiel(num_cards=3)"])
def test_copies_of_cpp_policies_play_the_same_episodes(pyspiel, name):
    theirs = pyspiel.load_game(name)
    hidden = pyspiel.PreferredActionPolicy([1, 0, 2])
    policies = [
        pyspiel.UniformPolicy(),
        hidden,
        lambda state, player: dict(pyspiel.Policy.get_state_policy(hidden, state, player)),
    ]
    if name == "kuhn_poker":
        solver = pyspiel.CFRSolver(theirs)
        for _ in range(5):
            solver.evaluate_and_update_policy()
        policies += [solver.average_policy(), solver.current_policy(), solver.tabular_average_policy()]
        policies.append(pyspiel.PartialTabularPolicy())
    ours = eq.adapters.from_openspiel(theirs, policies)
    asked = np.repeat(profiles(ours), 10, axis=0)
    first, second = (
        answers(game, asked, np.random.default_rng(0)) for game in (ours, copy_of(copy_of(ours)))
    )
    assert np.array_equal(first, second)


def test_a_process_pool_gives_the_certificate_of_one_process(pyspiel, processes):
    poker = pyspiel.load_game("kuhn_poker")
    factory = eq.adapters.BotFactory(pyspiel.make_uniform_random_bot)
    game = eq.adapters.from_openspiel(poker, [pyspiel.GetRandomPolicy(poker, 1, -1), factory])
    here, there = (
        eq.certify(game, [[1, 0], [1, 0]], max_queries=60, rng=0, executor=pool) for pool in (None, processes)
    )
    assert here.samples.to_frame().equals(there.samples.to_frame())


def test_a_hidden_policy_of_a_large_game_cannot_travel(pyspiel, monkeypatch):
    monkeypatch.setattr("eqlearn.adapters.openspiel.pickling.MAX_HISTORIES", 100)
    game = eq.adapters.from_openspiel(pyspiel.load_game("leduc_poker"), [pyspiel.PreferredActionPolicy([1])])
    with pytest.raises(eq.InputError, match="tabular_average_policy"):
        copy_of(game)


@pytest.mark.parametrize(
    "name", ["negotiation", "tarok(rng_seed=3)", "misere(game=negotiation(num_items=2))"]
)
def test_games_that_sample_for_themselves_follow_rng(pyspiel, name):
    deals, loaded = [], []

    def watcher(state, player):
        if len(state.history()) == 1:
            loaded.append(str(state.get_game()))
            deals.append(state.information_state_string(0) if "tarok" in name else str(state))
        return state.legal_actions(player)[-1]

    theirs = pyspiel.load_game(name)
    ours = eq.adapters.from_openspiel(theirs, [watcher], version="v1")
    for seed in 0, 0, 1:
        episodes(ours, 8, seed)
    assert deals[:8] == deals[8:16]
    assert len(set(deals)) == 16
    assert all(parameter in loaded[-1] for parameter in ("misere", "num_items=2") if parameter in name)


def test_copies_of_a_game_that_samples_for_itself_are_independent(pyspiel):
    def agreeable(state, player):
        legal = state.legal_actions(player)
        return legal[-1] if len(state.history()) > 2 else legal[0]

    ours = eq.adapters.from_openspiel(pyspiel.load_game("negotiation"), [agreeable])
    assert np.array_equal(episodes(copy_of(ours), 20), episodes(ours, 20))
    assert not np.array_equal(episodes(copy_of(ours), 20, 1), episodes(copy_of(ours), 20, 2))


@pytest.mark.parametrize(("inner", "cause"), [("kuhn_poker", "add_noise"), ("negotiation", "its own")])
def test_a_game_whose_generator_is_out_of_reach_stays_in_its_process(pyspiel, processes, inner, cause):
    game = eq.adapters.from_openspiel(
        pyspiel.load_game(f"add_noise(epsilon=1.,seed=1,game={inner}())"), [uniform] * 2
    )
    with pytest.raises(eq.InputError, match=cause):
        eq.certify(game, [[1, 0], [1, 0]], max_queries=60, executor=processes)


@pytest.mark.parametrize("seeded", [np.random.default_rng, np.random.RandomState, random.Random])
def test_copies_of_a_policy_do_not_repeat_its_own_generator(pyspiel, seeded):
    private = seeded(0)
    ours = eq.adapters.from_openspiel(
        pyspiel.load_game("matrix_rps"), [lambda state, player: int(3 * private.random())]
    )
    assert not np.array_equal(episodes(copy_of(ours), 40), episodes(copy_of(ours), 40))


def test_a_grown_list_keeps_its_labels_and_a_version_its_samples(pyspiel):
    poker = pyspiel.load_game("kuhn_poker")
    small, grown = (
        eq.adapters.from_openspiel(poker, [uniform, lowest, uniform][:size], version="v1") for size in (2, 3)
    )
    assert grown.action_labels[0][:2] == small.action_labels[0]
    first = eq.approximate_cce(small, 0.5, rng=0)
    again = eq.adapters.from_openspiel(poker, [uniform, lowest], version="v1")
    assert eq.approximate_cce(again, 0.5, samples=first.samples).queries <= first.queries / 20


def test_infinite_utilities_mean_no_bounds(pyspiel):
    poker = pyspiel.load_game("kuhn_poker")
    methods = {name: getattr(poker, name) for name in dir(poker) if name[0] != "_"}
    endless = SimpleNamespace(**{**methods, "max_utility": lambda: np.inf})
    assert eq.adapters.from_openspiel(poker, [lowest]).bounds.tolist() == [[-2, 2]] * 2
    assert np.isinf(eq.adapters.from_openspiel(endless, [lowest]).bounds).all()
