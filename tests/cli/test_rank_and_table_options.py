import csv
import json
import re
import shlex

import pytest

import eqlearn as eq
from eqlearn.cli.table_options import as_options
from tests.labelled import AWKWARD
from tests.support import ROOT, run_cli

TABLES = ROOT / "tests" / "fixtures" / "tables"


def test_rank_prints_and_saves_what_the_library_finds(tmp_path):
    log = ROOT / "games" / "matches.csv"
    ranking = eq.rank(eq.load_game(log), 0.9, rng=0)
    files = ["--csv", tmp_path / "a.csv", "--report", tmp_path / "a.html"]
    printed = json.loads(run_cli("rank", log, "--confidence", 0.9, "--seed", 0, "--json", *files).stdout)
    assert printed["agents"] == ranking.reset_index().to_dict("records")
    saved = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert [float(row["low"]) for row in saved] == ranking.low.tolist()
    page = (tmp_path / "a.html").read_text()
    assert (page.count("<img"), "90% confidence" in page, "would tell most" in page) == (2, True, True)
    text = run_cli("rank", log, "--seed", 0).stdout
    assert re.search("Read as a league's log.*Intervals: all hold.*Play next: ", text, re.DOTALL)


@pytest.mark.parametrize("command", ["cce", "ce", "nash"])
def test_a_search_of_a_log_is_never_exact(command):
    result = run_cli(command, TABLES / "lucky_newcomer.csv")
    assert (result.exit_code, "exact" in result.stdout, "95%" in result.stdout) == (1, False, True)


@pytest.mark.parametrize(
    ("play", "concept"), [([[0, 0, 1]] * 2, "cce"), ([[0, 0, 0]] * 2 + [[0, 0, 1]], "ce")]
)
def test_a_check_of_a_log_goes_by_its_counts(tmp_path, play, concept):
    (tmp_path / "play.json").write_text(json.dumps(play))
    arguments = [TABLES / "lucky_newcomer.csv", tmp_path / "play.json", "--concept", concept]
    result = run_cli("check", *arguments, "--epsilon", 0.1, "--json")
    found = json.loads(result.stdout)
    assert (result.exit_code, found["gap_estimate"], found["gap_upper"] > 0.3) == (1, 0, True)


@pytest.mark.parametrize(
    "name",
    [
        "winner_0_1.csv",
        "symmetric_matrix.csv",
        "win_counts.csv",
        "latency.csv",
        "sweep.csv",
        "long_form_no_header.csv",
    ],
)
def test_each_reading_that_a_message_offers_can_be_typed(name):
    refusal = run_cli("info", TABLES / name)
    offers = re.findall(r"(?:--[\w-]+(?: (?!if\b|for\b|to\b|--)\S+)? ?)+", refusal.stderr)
    readings = {run_cli("info", TABLES / name, *shlex.split(offer)).stdout for offer in offers}
    assert (refusal.exit_code, "" in readings, len(readings)) == (2, False, max(len(offers), 2))


def test_a_saved_game_gets_no_line_and_a_catalog_game_no_options(tmp_path):
    for game in eq.FiniteGame.zero_sum([[1, 2], [3, 4]]), eq.FiniteGame.symmetric([[3, 0], [5, 1]]):
        eq.save_game(game, tmp_path / "a.csv")
        assert "Read as" not in run_cli("info", tmp_path / "a.csv").output
    assert "--symmetric applies only to a file" in run_cli("info", "blotto", "--symmetric").stderr


def test_agents_stay_text(tmp_path):
    labels = [[*AWKWARD[:3], "=1+1", "\x1b[2J"]] * 2
    eq.save_game(eq.FiniteGame.zero_sum([[0] * 5] * 5, None, labels), tmp_path / "a.json")
    files = ["--csv", tmp_path / "a.csv", "--report", tmp_path / "a.html"]
    result = run_cli("rank", tmp_path / "a.json", *files)
    assert (result.exit_code, "\x1b" in result.stdout) == (0, False)
    assert '"\'=1+1"' in (tmp_path / "a.csv").read_text()
    assert "<script" not in (tmp_path / "a.html").read_text()


def test_options_that_go_together_lose_their_comma_and_alternatives_keep_it():
    offers = "pass winner='w', counts='n' if they count wins, bounds=(0, 10) if not"
    assert as_options(offers) == "pass --winner w --counts n if they count wins, --bounds 0,10 if not"
