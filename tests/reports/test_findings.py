"""Bounds and deviations, as commands, notebooks, reports, figures and CSV show them."""

import csv
import json
import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import eqlearn as eq
from eqlearn.certificates.best_deviations import best_deviations
from eqlearn.certificates.findings import GainIntervals, Names
from eqlearn.cli import findings
from eqlearn.reports import page
from tests.labelled import AWKWARD, CHICKEN, Page, awkward_game
from tests.plots.test_plots import drawn_text
from tests.support import ROOT, run_cli

UNIFORM = [[0.5, 0.5], [0.5, 0.5]]


def duel(bounds):
    def payoffs(actions, rng):
        edge = 0.5 * actions[0] - 0.2 * actions[1] + rng.uniform(-0.1, 0.1)
        return edge, -edge

    labels = {"player_labels": ["Ann", "Bob"], "action_labels": [["wait", "lunge"], ["stand", "parry"]]}
    return eq.SimulatorGame(payoffs, [2, 2], bounds, **labels)


GAME, UNBOUNDED = duel((-1, 1)), duel(None)


@cache
def found(kind):
    if kind == "certify":
        return eq.certify(GAME, UNIFORM, max_queries=400, rng=0)
    return getattr(eq, kind)(GAME, 0.2, max_queries=2000, rng=0)


KINDS = pytest.mark.parametrize("kind", ["certify", "approximate_cce", "approximate_nash"])


@given(st.lists(st.tuples(*[st.sampled_from([-1.0, 0.0, 2.0, np.nan])] * 2), min_size=1, max_size=6))
def test_the_order_is_that_of_the_data_frame(pairs):
    gains, rows = np.array(pairs)[:, 0], np.arange(len(pairs))
    intervals = GainIntervals(rows % 2, rows, rows[::-1], gains, gains - 1, np.nan_to_num(pairs)[:, 1] + 3)
    result = replace(found("certify"), intervals=intervals, names=Names(("a", "b"), None, True))
    np.testing.assert_equal(best_deviations(result).records(), result.deviations().to_dict("records"))


@KINDS
def test_a_notebook_shows_the_best_deviations_by_label(kind):
    result = found(kind)
    cells, best = Page(result._repr_html_()).cells, result.deviations().iloc[0]
    first = cells.index("deviation") + 4
    assert cells[first : first + 5] == [best.player, best.action, *(f"{n:.6g}" for n in best.iloc[2:])]
    assert "standard error" in cells
    assert not any("Player 0" in cell for cell in cells)


@KINDS
@pytest.mark.parametrize("asymptotic", [False, True])
def test_an_asymptotic_bound_says_so_everywhere(kind, asymptotic, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(page, "rendered", lambda draw, kind: b"")
    game, result = UNBOUNDED if asymptotic else GAME, replace(found(kind), asymptotic=asymptotic)
    eq.save_report(game, result, tmp_path / "a.html")
    headings = [cell for cell in Page(result._repr_html_()).cells if "at most" in cell or "at least" in cell]
    shown = [
        *headings,
        (tmp_path / "a.html").read_text(),
        drawn_text(lambda ax: eq.plots.deviations(result, ax)),
    ]
    if kind != "certify":
        findings.print_search(game, result, "Gap")
        shown += [line for line in capsys.readouterr().out.splitlines() if "at most" in line]
    if kind != "approximate_cce":
        eq.export_csv(game, getattr(result, "history", result), tmp_path / "a.csv")
        shown.append((tmp_path / "a.csv").read_text().splitlines()[-1])
    if kind == "approximate_nash":
        shown.append(eq.plots.nash_gaps(result, Figure().subplots()).get_ylabel())
    assert len(headings) >= 3
    assert ["asymptotic" in text for text in shown] == [asymptotic] * len(shown)


def test_a_certificate_exports_its_deviations_and_only_for_its_own_game(tmp_path):
    eq.export_csv(GAME, certificate := found("certify"), tmp_path / "a.csv")
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines(), quoting=csv.QUOTE_NONNUMERIC))
    assert rows == certificate.deviations().to_dict("records")
    with pytest.raises(eq.InputError, match="other players or actions"):
        eq.export_csv(CHICKEN, certificate, tmp_path / "a.csv")


def test_labels_stay_text_among_the_deviations():
    for label in AWKWARD:
        certificate = eq.certify(awkward_game(label), [[1, 0, 0]] * 2)
        assert Page(certificate._repr_html_()).cells.count(label) == 1 + 3 + 2
    certificate = eq.certify(awkward_game("$x_$"), [[1, 0, 0]] * 2)
    assert "$x_$: $x_$" in drawn_text(lambda ax: eq.plots.deviations(certificate, ax))


def test_a_search_prints_its_failures_and_advice(capsys):
    result = replace(found("approximate_cce"), certified=False, failures=3, advice="Try \x1b[2J more.")
    findings.print_search(GAME, result, "CCE gap")
    printed = capsys.readouterr().out
    for words in "repeated: 3", r"Try \x1b[2J more.", f"the estimate is {result.gap_estimate:.4g}":
        assert words in printed
    assert f"{result.payoff_errors[1]:.6g}" in printed


@pytest.mark.parametrize("game", [GAME, eq.FiniteGame([[[0, -0.2], [0.5, 0.3]], [[0, 0.2], [-0.5, -0.3]]])])
def test_check_names_the_best_deviation(game, tmp_path, monkeypatch):
    monkeypatch.setattr("eqlearn.cli.sources.find_game", lambda source: game)
    (play := tmp_path / "play.json").write_text(json.dumps(UNIFORM))
    command = "check", "game", play, "--max-queries", 400, "--seed", 0
    best = json.loads(run_cli(*command, "--json").stdout)["deviations"][0]
    assert (best["player"], best["action"]) == (game.player_labels[0], game.action_labels[0][1])
    assert best["low"] - 1e-9 <= 0.25 <= best["high"] + 1e-9
    row = run_cli(*command).stdout.partition("Best deviations\n")[2].splitlines()[1]
    assert row.startswith(best["player"])
    assert f"{best['high']:.6g}" in row


def test_check_marks_an_asymptotic_bound(tmp_path, monkeypatch):
    certificate = replace(found("certify"), asymptotic=True)
    monkeypatch.setattr("eqlearn.cli.sources.find_game", lambda source: UNBOUNDED)
    monkeypatch.setattr("eqlearn.certificates.certify.certify", lambda game, **settings: certificate)
    (play := tmp_path / "play.json").write_text(json.dumps(UNIFORM))
    lines = run_cli("check", "game", play, "--epsilon", 1).stdout.splitlines()
    assert ["asymptotic" in line for line in lines if "at most" in line or "gap upper" in line] == [True] * 4
    assert json.loads(run_cli("check", "game", play, "--json").stdout)["asymptotic"] is True


def test_a_game_without_bounds_is_described_and_saved(tmp_path, monkeypatch):
    monkeypatch.setattr("eqlearn.cli.sources.find_game", lambda source: UNBOUNDED)
    facts = json.loads(run_cli("info", "game", "--json").stdout, parse_constant=pytest.fail)
    assert facts["bounds"] == [[None, None]] * 2
    assert "no limit" in run_cli("info", "game").stdout
    assert "no limit" in Page(UNBOUNDED._repr_html_()).cells
    history = replace(found("approximate_nash").history, gap=found("approximate_nash").history.gap + np.inf)
    result = replace(found("approximate_nash"), game=UNBOUNDED, gap_bound=np.inf, history=history)
    result.save(tmp_path / "result")
    assert np.isinf((loaded := eq.load_run(tmp_path / "result")).game.bounds).all()
    assert "target" in drawn_text(lambda ax: eq.plots.nash_gaps(loaded, ax))


def test_samples_show_their_most_played_profiles():
    samples = found("certify").samples
    cells, counts = Page(samples._repr_html_()).cells, samples.to_frame()["count"]
    assert {f"{len(samples):,}", "lunge", "mean Ann"} <= set(cells)
    assert cells[cells.index("std Bob") + 3] == f"{counts.max():,}"
    assert "0" in Page(eq.Samples()._repr_html_()).cells


def test_printing_deviations_loads_no_pandas():
    code = """
import sys
from eqlearn.cli import cli
cli(["check", "games/shapley.nfg", "games/shapley-play.csv"], standalone_mode=False)
assert "pandas" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True, capture_output=True, text=True)
    assert "deviations" in done.stdout
