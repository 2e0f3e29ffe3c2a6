import json
import subprocess
import sys

import pytest

import eqlearn as eq
from eqlearn.core import progress
from tests.support import ROOT, run_cli

SHAPLEY = ROOT / "games" / "shapley.nfg"
AUCTION = f"{ROOT}/games/noisy_auction.py:game"


def test_cce_prints_a_distribution_with_the_gap_that_it_reports():
    result = run_cli("cce", SHAPLEY, "--json", "--seed", 1, "--delay", "3,power:0.5")
    found, game = json.loads(result.stdout), eq.load_game(SHAPLEY)
    gap = eq.cce_gap(game, eq.JointDistribution(found["profiles"], found["weights"], game.shape)).value
    assert (result.exit_code, found["certified"]) == (0, True)
    assert found["gap_bound"] == pytest.approx(gap)
    assert gap <= 0.01


def test_an_unreached_target_exits_with_1():
    assert run_cli("cce", SHAPLEY, "--max-queries", 1, "--seed", 0, "--no-refine").exit_code == 1


def test_cce_summarises_a_simulator_by_its_labels(monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    result = run_cli("cce", AUCTION, "--seed", 0, "--confidence", 0.99, "--epsilon", 3, "--progress")
    assert result.exit_code == 0
    for words in "Certified after", "(target 3)", "with 99% confidence", "Bidder 8 (value $90)", "0, $":
        assert words in result.stdout
    assert "queries of at most 10,000,000" in result.stderr


def test_cce_prints_strict_json_when_there_is_no_estimate():
    result = run_cli("cce", AUCTION, "--max-queries", 5, "--no-refine", "--json")
    found = json.loads(result.stdout, parse_constant=pytest.fail)
    assert (result.exit_code, found["certified"], found["gap_estimate"]) == (1, False, None)


def test_cce_of_a_small_file_loads_no_slow_solver():
    code = f"""
import sys
from eqlearn.cli import cli
cli(["cce", {str(SHAPLEY)!r}, "--json"], standalone_mode=False)
slow = {{"scipy", "cvxpy", "numba", "eqlearn.engine.match", "eqlearn.search.continuous"}}
assert not slow & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True, capture_output=True)


def test_simulate_matches_the_library(tmp_path):
    flags = (
        "--rounds",
        "2e3",
        "--replicas",
        3,
        "--delay",
        "Geometric:mean=5",
        "--learner",
        "exp3:0.1,exp3.proven",
    )
    result = run_cli("simulate", SHAPLEY, *flags, "--seed", 4, "--json", "--plot", tmp_path / "gap.png")
    learners = [eq.learners.Exp3(0.1), eq.learners.Exp3.proven()]
    run = eq.simulate(eq.load_game(SHAPLEY), 2000, learners, eq.delays.Geometric(5), 3, rng=4)
    assert json.loads(result.stdout)["regret"] == run.regret.tolist()
    assert (tmp_path / "gap.png").read_bytes().startswith(b"\x89PNG")


def test_a_user_s_prints_and_labels_leave_the_output_intact(tmp_path):
    (tmp_path / "chatty.py").write_text(
        "import eqlearn as eq\nprint('loading')\n"
        "game = eq.SimulatorGame(lambda a, rng: print('playing') or a, [2], player_labels=['\\x1b[2Jx'])"
    )
    source = f"{tmp_path / 'chatty.py'}:game"
    assert json.loads(run_cli("simulate", source, "--rounds", 5, "--json").stdout)["rounds"] == 5
    assert r"\x1b[2Jx" in run_cli("simulate", source, "--rounds", 5).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.nfg"], "absent.nfg"),
        (["absent.py:game"], "no such file"),
        ([f"{ROOT}/games/commute.py:absent"], "defines no 'absent'"),
        ([f"{ROOT}/games/commute.py:COMMUTERS"], "not a game"),
        ([SHAPLEY, "--delay", "0"], "at least 1"),
        ([SHAPLEY, "--delay", "1,2,3"], "3 entries"),
        ([SHAPLEY, "--delay", "soon"], "unknown delay 'soon'"),
        ([SHAPLEY, "--delay", "power"], "exponent"),
        ([SHAPLEY, "--learner", "exp3.best"], "no preset"),
        ([SHAPLEY, "--plot", "absent/gap.png"], "no folder"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(arguments, message):
    result = run_cli("simulate", *arguments)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr


@pytest.mark.parametrize("command", ["simulate --rounds 50", "solve --concept nash", "cce --epsilon 1"])
def test_the_summary_of_many_players_fits_a_screen_and_json_has_the_rest(command):
    name, *settings = command.split()
    arguments = name, "zero_sum_polymatrix:players=80:degree=2", *settings
    lines = run_cli(*arguments).stdout.splitlines()
    assert 20 < len(lines) < 60
    assert max(map(len, lines)) < 150
    assert any("more; --json" in line for line in lines)
    found = json.loads(run_cli(*arguments, "--json").stdout)
    assert len(found.get("strategies") or found["payoffs"]) == 80


def test_info_calls_only_a_simulator_noisy():
    assert "noisy" not in run_cli("info", SHAPLEY).stdout
    assert "SimulatorGame, noisy" in run_cli("info", AUCTION).stdout
