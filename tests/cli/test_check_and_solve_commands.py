import json

import numpy as np
import pytest

import eqlearn as eq
from eqlearn.io.play import load_play
from tests.support import ROOT, run_cli

GAMES = ROOT / "games"
SHAPLEY, PLAY = GAMES / "shapley.nfg", GAMES / "shapley-play.csv"
GAME = eq.FiniteGame(np.zeros((2, 2, 3)), ["Ann", "Bob"], [["up", "down"], ["1", "2", "3"]])
JOINT = [[0, 0.25, 0], [0.75, 0, 0]]


def loaded(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    return load_play(tmp_path / name, GAME)


def printed(*arguments):
    return json.loads(run_cli(*arguments, "--json").stdout)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "up,2,0.25\ndown,1,0.75\n"),
        ("a.csv", "My play\n\nprobability;Bob;Ann\n0,25;2;UP\n0,75;1;down\n"),
        ("a.csv", ",a,b,weight\n0,up,2.0,1/4\n1,down,1.0,1/2\n2,down,1,1/4\n"),
        ("a.tsv", "Ann\tBob\tp\nup\t2\t25%\ndown\t1\t75%\nTotal\t\t100%\n"),
        ("a.csv", "Ann,Bob,probability,note\nup,2,0.25,rare\ndown,1,0.75,usual\n"),
        ("a.txt", "0 0.25 0\n0.75 0 0\n"),
        ("a.json", json.dumps(JOINT)),
        ("a.json", json.dumps({"distribution": JOINT})),
        ("a.json", json.dumps({"profiles": [[0, 1], [1, 0]], "weights": [0.25, 0.75]})),
    ],
)
def test_forms_of_a_distribution(tmp_path, name, text):
    assert loaded(tmp_path, name, text).to_dense().tolist() == JOINT


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "player,action,probability\nAnn,down,1\nBob,3,0.5\nBob,1,0.5\n"),
        ("a.json", "[[0, 1], [0.5, 0, 0.5]]"),
        ("a.json", '{"strategies": [[0, 1], [0.5, 0, 0.5]]}'),
    ],
)
def test_forms_of_strategies(tmp_path, name, text):
    assert [own.tolist() for own in loaded(tmp_path, name, text)] == [[0, 1], [0.5, 0, 0.5]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "up,2,0.5\nup,0,0.5\n", "line 2: '0' is not an action of 'Bob'; choose from '1'"),
        ("a.csv", "up,2,0.5\nup,1,0.4\n", "sum to 1, not 0.9"),
        ("a.csv", "up,2,1.5\nup,1,-0.5\n", "line 2: a probability cannot be negative"),
        ("a.csv", "up,0.5\ndown,0.5\n", "one for each of the 2 players"),
        ("a.csv", "Bob,Al,p\n1,up,1\n", "only some headings"),
        ("a.json", '{"profiles": [[0, 0]], "weights": [1], "shape": [3, 3]}', "but the game has"),
        ("a.json", "3", "expected a list"),
        ("a.xlsx", "", "must end in"),
    ],
)
def test_faults_are_named(tmp_path, name, text, message):
    with pytest.raises(eq.InputError, match=message):
        loaded(tmp_path, name, text)


@pytest.mark.parametrize(
    ("game", "command", "field"),
    [
        (SHAPLEY, ["solve", "--objective", "min_welfare", "--epsilon", 0.1], "gap"),
        (SHAPLEY, ["cce", "--seed", 0], "gap_bound"),
        (GAMES / "league.csv", ["solve", "--concept", "nash"], "gap"),
        (GAMES / "saddle.toml", ["solve"], "gap"),
    ],
)
def test_check_reads_what_other_commands_print(tmp_path, game, command, field):
    found = printed(*command, game)
    (tmp_path / "play.json").write_text(json.dumps(found))
    assert printed("check", game, tmp_path / "play.json")["gap"] == pytest.approx(found[field], abs=1e-6)


def test_check_judges_against_epsilon():
    found = printed("check", SHAPLEY, PLAY, "--concept", "ce", "--metric", "l1")
    assert (found["cce_gap"], found["ce_gap"]) == pytest.approx((0.05, 0.4))
    assert found["gap"] / 2 <= found["distance"] < 2
    assert [run_cli("check", SHAPLEY, PLAY, "--epsilon", each).exit_code for each in (0.1, 0.01)] == [0, 1]
    assert run_cli("check", SHAPLEY, PLAY, "--epsilon", "nan").exit_code == 2
    assert run_cli("check", SHAPLEY, GAMES / "absent.csv").exit_code == 2


def test_solve_reports_in_words():
    assert "CE with max_welfare: welfare 1," in run_cli("solve", SHAPLEY, "--concept", "ce").stdout
    assert "Nash equilibrium: value" in run_cli("solve", GAMES / "league.csv", "--concept", "nash").stdout
    refused = run_cli("solve", SHAPLEY, "--concept", "nash")
    assert (refused.exit_code, "not zero-sum" in refused.stderr) == (2, True)


def test_a_dense_distribution_loads_from_npy(tmp_path):
    np.save(tmp_path / "play.npy", JOINT)
    assert load_play(tmp_path / "play.npy", GAME).to_dense().tolist() == JOINT


def test_strategies_in_a_simulator_are_checked_whatever_the_concept(tmp_path):
    (play := tmp_path / "play.json").write_text("[[0.5, 0.5], [0, 1]]")
    options = "--max-queries", 500, "--seed", 0, "--json"
    cce, ce = (run_cli("check", "duel:2", play, "--concept", own, *options) for own in ("cce", "ce"))
    assert (ce.exit_code, ce.stdout) == (0, cce.stdout)


@pytest.mark.parametrize("wrapped", [list, lambda strategies: {"strategies": strategies}])
def test_check_reads_a_strategy_for_each_type(tmp_path, wrapped):
    file, game = tmp_path / "play.json", "private_second_price:types=2:bids=4"
    file.write_text(json.dumps(wrapped([[[0, 0, 0, 1], [1, 0, 0, 0]]] * 2)))
    backwards = printed("check", game, file, "--max-queries", 20_000, "--seed", 0)
    file.write_text(json.dumps(wrapped(printed("nash", game, "--seed", 0)["strategies"])))
    assert printed("check", game, file, "--max-queries", 20_000, "--seed", 0)["gap"] < backwards["gap_lower"]


def test_json_that_is_printed_in_pieces_is_the_same(monkeypatch):
    whole = printed("solve", SHAPLEY, "--objective", "max_gini")
    monkeypatch.setattr("eqlearn.core.arrays._ENTRIES_AT_ONCE", 3)
    assert printed("solve", SHAPLEY, "--objective", "max_gini") == whole
    assert whole["profiles"] == eq.solve_cce(eq.load_game(SHAPLEY), "max_gini").distribution.profiles.tolist()
