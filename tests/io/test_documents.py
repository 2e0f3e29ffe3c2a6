import json
import shutil

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import eqlearn as eq
from eqlearn.io.experiments import load_experiment
from tests.support import ROOT, run_cli, seeds

GAMES = ROOT / "games"
PENNIES = '[game]\nkind = "finite"\nzero_sum = true\npayoffs = [[1, -1], [-1, 1]]\n'
EDGE = '[[edges]]\nplayer = "a"\nopponent = "b"\npayoff = [[1, 2]]\n'

suffixes = pytest.mark.parametrize("suffix", [".toml", ".json"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("documents")


def round_trip(game, file):
    eq.save_game(game, file)
    found = eq.load_game(file)
    assert (type(found), found.title, found.player_labels) == (type(game), game.title, game.player_labels)
    assert "version" in file.read_text()[:10]
    return found


@pytest.mark.parametrize("name", ["league.csv", "price_war.csv", "network.toml", "saddle.toml"])
def test_the_games_to_copy_load_without_a_warning(name, recwarn):
    assert eq.load_game(GAMES / name).players > 1
    assert not recwarn.list


def test_the_numbers_in_a_file_mean_what_its_comments_say():
    assert eq.load_game(GAMES / "network.toml").payoffs_at([[2, 1, 0]]).tolist() == [[-2, 4, -2]]
    cost = eq.load_game(GAMES / "saddle.toml").cost(np.array([0, 1, 0]), np.array([1, 0]))
    assert cost == pytest.approx(1 / 2 - 0.5 - 1 / 2 - 0.5)


@suffixes
@given(seed=seeds)
def test_polymatrix_games_round_trip(folder, suffix, seed):
    rng, graph, nodes = np.random.default_rng(seed), nx.DiGraph(), ["=é\n", 7, (0, 1), "7", "alone"]
    sizes = rng.integers(1, 4, 5).tolist()
    for node, size in zip(nodes, sizes, strict=True):
        graph.add_node(node, actions=list("xyz")[:size] if seed % 2 else size)
    for i, j in (rng.permutation(4)[:2] for _ in range(6)):
        graph.add_edge(nodes[i], nodes[j], payoff=rng.normal(size=(sizes[i], sizes[j])))
    game = eq.PolymatrixGame(graph, "Ring")
    found = round_trip(game, folder / f"game{suffix}")
    assert (found.nodes, found.action_labels) == (game.nodes, game.action_labels)
    for ours, theirs in zip(found.edges, game.edges, strict=True):
        assert (*ours[:2], ours.payoff.tolist()) == (*theirs[:2], theirs.payoff.tolist())


@suffixes
@pytest.mark.parametrize("is_saddle", [True, False])
def test_quadratic_games_round_trip(folder, suffix, is_saddle):
    rng, triangle = np.random.default_rng(0), eq.sets.Polytope([[-1, 0], [0, -1], [1, 1]], [0, 0, 3])
    if is_saddle:
        sets = [eq.sets.Box([0, 1, 2], 5), triangle]
        terms = np.eye(3), rng.normal(size=(3, 2)), 2 * np.eye(2), rng.normal(size=3), rng.normal(size=2)
        game = eq.SaddleGame.quadratic(*terms, sets, title="Saddle")
    else:
        sets = [eq.sets.Ball([3, 1], 0.5), eq.sets.Simplex(3)]
        hessians, slopes = rng.random((2, 5, 5)) - 5 * np.eye(5), rng.normal(size=(2, 5))
        game = eq.ConvexGame.quadratic(hessians, slopes, sets, [1, 2], player_labels=["A", "B"])
    found, points = round_trip(game, folder / f"game{suffix}"), rng.normal(size=(9, 5))
    assert repr(found.sets) == repr(game.sets)
    assert np.array_equal(found.query(points, rng), game.query(points, rng))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.toml", "kind = \n", "not valid TOML.*line 1"),
        ("a.json", '{"kind": 1, "kind": 2}', "'kind' is repeated"),
        ("a.json", "[" * 10**5, "not valid JSON"),
        ("a.json", "[1]", "expected a table"),
        ("a.toml", 'version = 2\nkind = "finite"', "format version 2"),
        ("a.toml", 'kind = "tree"', "unknown kind 'tree'"),
        ("a.toml", f'kind = "polymatrix"\nzerosum = true\n{EDGE}', "unknown key 'zerosum'.*zero_sum"),
        ("a.toml", f'kind = "polymatrix"\nzero_sum = "no"\n{EDGE}', "zero_sum must be true or false"),
        ("a.toml", f'kind = "polymatrix"\n{EDGE}{EDGE}', "edge 2: an earlier edge"),
        ("a.toml", f'kind = "polymatrix"\nplayers = [{{name = "a"}}]\n{EDGE}', "edge 1: 'b' is not among"),
        (
            "a.toml",
            'kind = "saddle"\nplayers = [{set = "ball", center = [0]}]',
            "player 1: .*'radius' is missing",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_a_faulty_document_is_named_with_its_fault(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(eq.InputError, match=f"{name}: .*{message}"):
        eq.load_game(tmp_path / name)


def test_an_experiment_is_the_call_that_it_describes(tmp_path):
    for name in "experiment.toml", "network.toml":
        shutil.copy(GAMES / name, tmp_path)
    learners = [eq.learners.Exp3(), eq.learners.Exp3(step=0.01), None]
    delays = [eq.delays.Geometric(50), 1, eq.delays.Power(0.5)]
    by_hand = eq.simulate(eq.load_game(GAMES / "network.toml"), 300, learners, delays, replicas=16, rng=0)
    experiment = load_experiment(tmp_path / "experiment.toml")
    printed = json.loads(run_cli("run", tmp_path / "experiment.toml", "--rounds", 300, "--json").stdout)
    assert experiment.rounds == 100_000
    assert experiment.run(rounds=300).regret.tolist() == by_hand.regret.tolist() == printed["regret"]


def test_an_experiment_may_name_a_catalog_game(tmp_path):
    (tmp_path / "a.toml").write_text('rounds = 9\ngame = "blotto:coins=3:fields=2"')
    expected = eq.catalog.blotto(coins=3, fields=2).payoffs.tolist()
    assert load_experiment(tmp_path / "a.toml").game.payoffs.tolist() == expected
    assert eq.load_game(tmp_path / "a.toml").payoffs.tolist() == expected


def test_run_builds_its_game_once(tmp_path):
    (tmp_path / "a.toml").write_text('rounds = 9\nlearners = "exp3"')
    (tmp_path / "loud.py").write_text(
        f"import eqlearn as eq\nprint('built')\ngame = eq.load_game({str(GAMES / 'shapley.nfg')!r})"
    )
    ran = run_cli("run", tmp_path / "a.toml", "--game", f"{tmp_path / 'loud.py'}:game")
    assert (ran.exit_code, ran.output.count("built")) == (0, 1)


def test_run_prints_what_simulate_prints_and_takes_another_game(tmp_path):
    (tmp_path / "a.json").write_text(
        '{"version": 1.0, "rounds": 2e2, "delays": [3, "linear"], "seed": 5, "learners": "exp3"}'
    )
    game, settings = GAMES / "shapley.nfg", ["--delay", "3,linear", "--seed", 5, "--learner", "exp3"]
    ran = run_cli("run", tmp_path / "a.json", "--game", game)
    assert (ran.exit_code, ran.stdout) == (0, run_cli("simulate", game, "--rounds", 200, *settings).stdout)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PENNIES, "'rounds' is missing"),
        (f"rounds = 1.5\n{PENNIES}", "rounds must be a whole number"),
        (f"rounds = 9\nreplica = 2\n{PENNIES}", "unknown key 'replica'"),
        (f"rounds = 9\ndelays = [1, 2, 3]\n{PENNIES}", "delays lists 3 entries"),
        (f"rounds = 9\ndelays = {{Nobody = 2}}\n{PENNIES}", "delays: unknown key 'Nobody'.*Player 0"),
        (f'rounds = 9\nlearners = "exp4"\n{PENNIES}', "learners: unknown learner"),
        ('rounds = 9\ngame = "a.toml"', "an experiment, not a game"),
        ('rounds = 9\ngame = "gone.nfg"', "gone.nfg: no such file"),
        ('rounds = 9\ngame = "bloto"', "did you mean blotto"),
        ('rounds = 9\ngame = "code.py:game"', "never runs code"),
        ('kind = "finite"\npayoffs = [[1]]', "a game, not an experiment"),
    ],
)
def test_a_faulty_experiment_is_named_with_its_fault(tmp_path, text, message):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(eq.InputError, match=message):
        load_experiment(tmp_path / "a.toml")
    assert run_cli("run", tmp_path / "a.toml").exit_code == 2
