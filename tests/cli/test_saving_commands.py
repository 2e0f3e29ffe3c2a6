"""Commands save their results, and notebooks show them."""

import csv
import json
import subprocess
import sys

import numpy as np
import pytest

import eqlearn as eq
from eqlearn.reports import page
from tests.labelled import AWKWARD, CHICKEN, Page, awkward_game, played
from tests.plots.test_plots import drawn_text
from tests.support import ROOT, run_cli

LEAGUE = ROOT / "games" / "league.csv"
PENNIES = eq.FiniteGame.zero_sum([[3, -1], [-1, 1]])
UNIFORM = np.full((2, 2), 0.25)


@pytest.mark.parametrize(
    "command",
    [
        ["simulate", LEAGUE, "--rounds", 100],
        ["run", ROOT / "games" / "experiment.toml", "--rounds", 100],
        ["cce", LEAGUE],
        ["solve", LEAGUE],
        ["solve", LEAGUE, "--concept", "nash"],
        ["nash", LEAGUE],
    ],
    ids=lambda command: command[0],
)
def test_a_command_saves_what_it_prints(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(page, "rendered", lambda draw, kind: b"")  # Laying figures out is the slow part.
    result = run_cli(*command, "--seed", 0, "--json", "--csv", "a.csv", "--report", "a.html")
    printed, rows = json.loads(result.stdout), list(csv.reader((tmp_path / "a.csv").read_text().splitlines()))
    expected = printed.get("weights") or np.concatenate(printed["strategies"])
    assert sorted(float(row[-1]) for row in rows[1:]) == pytest.approx(sorted(expected))
    assert "likeliest actions" in Page((tmp_path / "a.html").read_text()).cells


def test_a_search_saves_its_history_and_its_plot(tmp_path):
    files = tmp_path / "a.csv", tmp_path / "a.svg"
    printed = json.loads(
        run_cli(
            "nash", LEAGUE, "--epsilon", 1e-2, "--json", "--history-csv", files[0], "--plot", files[1]
        ).stdout
    )
    *_, last = csv.DictReader(files[0].read_text().splitlines())
    assert min(float(last["gap"]), float(last["iterate_gap"])) == printed["gap_bound"]
    assert "duality gap" in files[1].read_text()


def test_a_search_saves_its_result(tmp_path):
    printed = json.loads(run_cli("nash", LEAGUE, "--json", "--save", tmp_path / "found").stdout)
    loaded = eq.load_run(tmp_path / "found")
    assert [own.tolist() for own in loaded.strategies] == printed["strategies"]
    assert loaded.gap_bound == printed["gap_bound"]


@pytest.mark.parametrize(
    ("command", "option"), [("nash", "--save"), ("cce", "--save"), ("cce", "--checkpoint")]
)
def test_a_table_overwrites_neither_the_result_nor_the_checkpoint(command, option, tmp_path):
    found = run_cli(command, LEAGUE, option, tmp_path / "a.csv", "--csv", tmp_path / "a.csv")
    assert (found.exit_code, "--csv would overwrite" in found.stderr) == (2, True)
    assert not list(tmp_path.iterdir())


def test_only_a_figure_loads_matplotlib(tmp_path):
    code = f"""
import sys
import eqlearn as eq
from eqlearn.cli import cli
flags = ["--rounds", "5", "--csv", {str(tmp_path / "a.csv")!r}]
cli(["simulate", {str(LEAGUE)!r}, *flags], standalone_mode=False)
eq.load_game({str(LEAGUE)!r})._repr_html_()
assert "matplotlib" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True, capture_output=True)


@pytest.mark.parametrize(
    ("make", "cell"),
    [
        (lambda: CHICKEN, "7, 2"),
        (lambda: played(CHICKEN), "200"),
        (lambda: eq.JointDistribution.from_dense(UNIFORM), "0.25"),
        (lambda: eq.PointCloud([[1, 2], [3, 4]], [0.5, 0.5], [1, 1]), "[3]"),
        (lambda: eq.cce_gap(PENNIES, UNIFORM), "0.5"),
        (lambda: eq.certify(PENNIES, UNIFORM), "0.5"),
        (lambda: eq.solve_cce(CHICKEN), "10.5"),
        (lambda: eq.solve_zero_sum(PENNIES), "0.333333"),
        (lambda: eq.distance_to_cce(CHICKEN, UNIFORM), "l1"),
        (lambda: eq.distance_to_nash(PENNIES, [[1, 0], [1, 0]]), "1.33333"),
        (lambda: eq.approximate_cce(CHICKEN, rng=0), "yes"),
        (lambda: eq.approximate_nash(awkward_game("<script>")), "<script>"),
    ],
)
def test_a_notebook_shows_tables(make, cell):
    assert cell in Page(make()._repr_html_()).cells


def test_labels_stay_text_in_the_plot_of_a_search():
    game = eq.FiniteGame.zero_sum(np.eye(5), ["$y_$", "other"], [AWKWARD] * 2, "$z_$")
    shown = drawn_text(eq.approximate_nash(game).plot)
    assert all(label in shown for label in [*AWKWARD, "$y_$", "$z_$"])


@pytest.mark.parametrize("label", [*AWKWARD, "\x1b[2J"])
def test_labels_stay_text_in_the_terminal(label, tmp_path):
    game, play = tmp_path / "game.json", tmp_path / "play.csv"
    eq.save_game(awkward_game(label), game)
    for command, least in (["info", game], 4), (["nash", game, "--csv", play], 4), (["check", game, play], 2):
        shown = run_cli(*command).stdout
        assert shown.count(label.replace("\x1b", r"\x1b")) >= least
        assert shown.replace("\n", "").isprintable()
