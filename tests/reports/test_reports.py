import base64
import csv
import dataclasses
import re

import click
import networkx as nx
import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

import eqlearn as eq
from eqlearn.cli import Commands, exports
from eqlearn.io.safe_csv import unprotect
from eqlearn.reports import page
from eqlearn.reports.figures import figures, save_plot
from eqlearn.reports.markup import fragment, tables_html
from eqlearn.reports.page import save_report
from eqlearn.reports.sheets import export_csv
from eqlearn.reports.tables import game_tables, result_tables
from tests.labelled import AWKWARD, CHICKEN, Page, awkward_game, network, played
from tests.support import random_game


def exported(game, result, path):
    export_csv(game, result, path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


def on_sets(*sets):
    return eq.ConvexGame(lambda points, rng: [own[0] / 2 for own in points], sets, (-1, 1))


def test_a_report_holds_the_numbers_and_figures_and_asks_for_nothing(tmp_path):
    run = played(CHICKEN)
    save_report(CHICKEN, run, tmp_path / "report.html")
    source = (tmp_path / "report.html").read_text()
    found = Page(source)
    assert {f"{run.payoffs[1]:.6g}", "swerve, dare", "2, 7"} <= set(found.cells)
    links = [own for _, attributes in found.tags for key, own in attributes.items() if key in {"src", "href"}]
    assert len(links) == 7
    for link in links:
        assert b"<svg" in base64.b64decode(link.removeprefix("data:image/svg+xml;base64,"), validate=True)
    assert not re.search(r"<script|<link|url\(|@import|https?:", source)


@pytest.mark.parametrize("label", [*AWKWARD, "</title><img src=x>", "{title}", r"\(x\)"])
def test_labels_stay_text_in_a_report_and_a_notebook(label, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "figures", lambda game, result: [])
    game = awkward_game(label)
    save_report(game, played(game), tmp_path / "report.html")
    for source in (tmp_path / "report.html").read_text(), fragment(game), fragment(played(game)):
        found = Page(source)
        assert label in found.cells
        assert not {"script", "img"} & {tag for tag, _ in found.tags}
        assert not re.search(r"\$[^<]*\$|\\\(", source.partition("</title>")[2] or source)


@pytest.mark.parametrize("label", [*AWKWARD, "@café;=1"])
def test_labels_stay_text_in_csv(label, tmp_path):
    game = awkward_game(label)
    for result in played(game), played(game).strategies, played(game).history:
        cells = [cell for row in exported(game, result, tmp_path / "out.csv") for cell in row]
        assert not any(cell.startswith(("=", "+", "@")) for cell in cells)
        assert {label, f"outstanding: {label}"} & set(map(unprotect, cells))


def test_an_exported_distribution_keeps_every_digit(tmp_path):
    header, *rows = exported(CHICKEN, played(CHICKEN), tmp_path / "out.tsv")
    table = np.zeros((2, 2))
    for ann, bob, chance in rows:
        table[int(ann == "dare"), int(bob == "dare")] = float(chance)
    assert header == ["Ann", "Bob", "probability"]
    assert np.array_equal(table, played(CHICKEN).distribution.to_dense())


def test_an_exported_history_has_a_column_for_each_curve(tmp_path):
    history = played(CHICKEN).history
    header, *rows = exported(CHICKEN, history, tmp_path / "out.csv")
    columns = dict(zip(header, np.array(rows, float).T, strict=True))
    assert np.array_equal(columns["rounds"], history.rounds)
    assert np.array_equal(columns["cce_gap_high"], history.cce_gap.high)
    assert np.array_equal(columns["regret_mean: Bob"], history.regret.mean[:, 1])
    assert np.array_equal(columns["iterates: Bob: dare"], history.iterates[1][:, 1])


@pytest.mark.parametrize(
    "game",
    [
        eq.StochasticBandit([0.2, 0.5, 0.6, 0.1]),
        eq.FiniteGame(np.zeros((2, 1, 1))),
        random_game((2, 2, 2)),
        network(nx.cycle_graph(40)),
        eq.SimulatorGame(lambda profile, rng: rng.random(2), [2, 25]),
        on_sets(eq.sets.Box(0, 1)),
        on_sets(eq.sets.Box(0, 1), eq.sets.Box(0, 1)),
        on_sets(eq.sets.Ball([0, 0], 1), eq.sets.Box([0, 0], [1, 1])),
        on_sets(eq.sets.Simplex(3), eq.sets.Simplex(12)),
    ],
    ids=repr,
)
def test_every_kind_of_run_has_figures_tables_and_sheets(game, tmp_path):
    run = played(game)
    for _, draw in figures(game, run):
        assert draw(ax=Figure().subplots()).has_data()
    cells = Page(tables_html([*game_tables(game), *result_tables(run, game)])).cells
    assert f"{run.payoffs[0]:.6g}" in cells
    assert sum(float(row[-1]) for row in exported(game, run, tmp_path / "a.csv")[1:]) == pytest.approx(1)
    assert len(exported(game, run.history, tmp_path / "b.csv")) == 1 + len(run.history.rounds)


def test_tables_say_which_numbers_are_bounds():
    joint = eq.JointDistribution([[0, 1]], [1], (2, 2))
    found = eq.ApproximateCce(
        distribution=joint,
        gap_bound=0.25,
        certified=False,
        queries=12345,
        epsilon=np.ones(2),
        confidence=0.99,
        gap_estimate=np.nan,
        payoffs=np.array([2.0, 7.0]),
    )
    facts, *_ = result_tables(found)
    shown = dict(zip(facts.header, Page(fragment(found)).cells[len(facts.header) :], strict=False))
    assert shown.items() >= {"gap, at most": "0.25", "certified": "no", "gap, estimated": "unknown"}.items()
    assert "99% confidence" in facts.note
    exact = fragment(dataclasses.replace(found, confidence=1, gap_estimate=0.25))
    assert "Exact" in exact
    assert "estimated" not in exact


def test_a_large_result_shows_a_few_rows_and_counts_the_rest():
    source = fragment(played(network(nx.cycle_graph(40))))
    assert "The first 12 of 40 players" in source
    assert re.search(r"The other [\d,]+ profiles have 0\.9", source)


@pytest.mark.parametrize(
    ("save", "name"), [(save_report, "a.html"), (export_csv, "a.csv"), (save_plot, "a.png")]
)
def test_a_wrong_result_leaves_the_old_file(save, name, tmp_path):
    (tmp_path / name).write_text("old")
    for result, message in (played(CHICKEN), r"shape \(2, 2\)"), ("run", "not a str"):
        with pytest.raises(eq.InputError, match=message):
            save(random_game((3, 2)), result, tmp_path / name)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.fixture
def invoke(tmp_path, monkeypatch):
    @click.command()
    @click.argument("source")
    @exports.options(history=True)
    def command(source, save):
        click.echo("working")
        save(CHICKEN, played(CHICKEN))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Commands, "get_command", lambda *_: command)
    return lambda *flags: CliRunner().invoke(Commands(), ["any", "game.csv", *flags], catch_exceptions=False)


def test_the_options_write_their_files(invoke, tmp_path):
    assert invoke("--plot", "a.PDF", "--csv", "b.csv", "--history-csv", "c.csv").exit_code == 0
    starts = {file.name: file.read_bytes()[:4] for file in tmp_path.iterdir()}
    assert starts == {"a.PDF": b"%PDF", "b.csv": b'"Ann', "c.csv": b'"rou'}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--plot", "a.txt"], "must end in .png"),
        (["--report", "absent/a.html"], "no folder"),
        (["--report", "folder.html"], "not a regular file"),
        (["--csv", "a" * 300 + ".csv"], "too long"),
        (["--csv", "./game.csv"], "the file of the game"),
        (["--csv", "a.csv", "--history-csv", "a.csv"], "the file of --csv"),
    ],
)
def test_paths_are_checked_before_the_work(invoke, tmp_path, flags, message):
    (tmp_path / "folder.html").mkdir()
    result = invoke(*flags)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
