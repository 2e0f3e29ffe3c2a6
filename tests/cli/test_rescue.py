"""A command keeps the answers that it has paid for."""

import errno
import json
import os
import signal
from contextlib import nullcontext
from pathlib import Path

import pytest

import eqlearn as eq
from eqlearn.cli import rescue
from tests.support import run_cli

COMMANDS = {
    "cce": ["cce", "costly.py:game"],
    "nash": ["nash", "costly.py:game"],
    "check": ["check", "costly.py:game", "play.json"],
    "simulate": ["simulate", "costly.py:game"],
    "run": ["run", "experiment.json", "--game", "costly.py:game"],
}
SHORT = "--max-queries", 200, "--epsilon", 1e-3, "--seed", 0


class Costly:
    """A zero-sum simulator that counts its answers, and calls `end` in place of the 41st."""

    def __init__(self):
        self.answers, self.end, self.version = 0, None, None

    def __call__(self, actions, rng):
        if self.end and self.answers == 40:
            self.end()
        self.answers += 1
        won = float(rng.random() < 0.3 + 0.4 * (actions[0] == actions[1]))
        return won, 1 - won

    def game(self, source):
        return eq.SimulatorGame(self, [2, 2], version=self.version)


@pytest.fixture
def simulator(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("play.json").write_text("[[0.5, 0.5], [0.5, 0.5]]")
    Path("experiment.json").write_text('{"rounds": 1000}')
    monkeypatch.setattr("eqlearn.cli.sources.find_game", (costly := Costly()).game)
    monkeypatch.setattr(rescue, "FAILED_SECONDS", 0)
    monkeypatch.setattr(rescue, "UNFINISHED_SECONDS", 0)
    return costly


def kept():
    return {file.name: len(eq.Samples(file)) for file in Path().glob("*.samples")}


def terminate(number=signal.SIGTERM):
    assert signal.getsignal(number) != signal.SIG_DFL
    signal.raise_signal(number)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("end", "status"),
    [(lambda: 1 / 0, 2), (lambda: signal.raise_signal(signal.SIGINT), 130), (terminate, 143)],
    ids=["error", "interrupt", "termination"],
)
def test_every_answer_outlives_a_bad_end(simulator, command, end, status):
    simulator.end = end
    ended = run_cli(*COMMANDS[command])
    assert (ended.exit_code, ended.stdout, kept()) == (status, "", {"costly.samples": 40})
    assert "--samples costly.samples" in ended.stderr
    assert "version=" in ended.stderr.splitlines()[-1]
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@pytest.fixture
def hangup():
    if not hasattr(signal, "SIGHUP"):
        pytest.skip("this platform has no SIGHUP")
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    yield signal.SIGHUP
    signal.signal(signal.SIGHUP, before)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_answer_outlives_the_terminal(simulator, command, hangup, monkeypatch):
    def gone(*arguments, **settings):
        raise OSError(errno.EIO, "Input/output error")

    def close_terminal():
        monkeypatch.setattr("click.echo", gone)
        try:
            terminate(hangup)
        finally:
            signal.raise_signal(hangup)  # The shell passes its own on.

    simulator.end = close_terminal
    assert (run_cli(*COMMANDS[command]).exit_code, kept()) == (129, {"costly.samples": 40})
    assert signal.getsignal(hangup) == signal.SIG_DFL


@pytest.mark.parametrize("ignored", [False, True], ids=["default", "nohup"])
def test_a_hangup_brings_a_checkpoint_up_to_date_unless_it_is_ignored(hangup, ignored, tmp_path):
    def pay(profile, rng):
        calls.append(profile)
        if len(calls) == 30:
            terminate(hangup)
        return rng.random(2)

    signal.signal(hangup, signal.SIG_IGN if ignored else signal.SIG_DFL)
    game, calls = eq.SimulatorGame(pay, [2, 2]), []
    with nullcontext() if ignored else pytest.raises(SystemExit, match="129"):
        eq.certify(game, [[0.5, 0.5]] * 2, max_queries=60, checkpoint=tmp_path / "work")
    assert len(eq.Samples(tmp_path / "work")) == (len(calls) if ignored else 29)


def test_no_file_is_written_over(simulator):
    Path("costly.samples").write_text("mine")
    Path("costly-2.samples").symlink_to("absent")
    assert "--samples costly-3.samples" in run_cli(*COMMANDS["cce"], *SHORT).stderr
    assert (Path("costly.samples").read_text(), Path("absent").exists()) == ("mine", False)
    assert len(eq.Samples("costly-3.samples")) == simulator.answers


def test_short_or_finished_work_leaves_no_file(simulator, monkeypatch):
    assert run_cli(*COMMANDS["cce"], "--epsilon", 0.4, "--seed", 0).exit_code == 0
    monkeypatch.setattr(rescue, "FAILED_SECONDS", 1e6)
    monkeypatch.setattr(rescue, "UNFINISHED_SECONDS", 1e6)
    assert run_cli(*COMMANDS["cce"], *SHORT).exit_code == 1
    simulator.answers, simulator.end = 0, lambda: 1 / 0
    assert run_cli(*COMMANDS["cce"]).exit_code == 2
    assert kept() == {}


@pytest.mark.parametrize("command", ["cce", "nash", "check"])
def test_the_advice_saves_the_queries_under_a_version(simulator, command):
    simulator.version = "v1"
    assert "version='v1'" in run_cli(*COMMANDS[command], *SHORT).stderr
    flags = "--epsilon", 0.3, "--max-queries", 2000, "--json"
    first, again = (
        json.loads(run_cli(*COMMANDS[command], *flags, option, "costly.samples").stdout)
        for option in ("--samples", "--checkpoint")
    )
    assert list(kept()) == ["costly.samples"]
    assert kept()["costly.samples"] > 0.9 * simulator.answers  # All but the spot checks.
    assert command == "check" or again["queries"] <= 16
    assert first["payoff_errors"][0] > 0


def test_a_named_store_needs_no_second_file(simulator):
    simulator.end = lambda: 1 / 0
    assert "are in 'my work.samples'" in run_cli(*COMMANDS["cce"], "--samples", "my work.samples").stderr
    assert kept() == {"my work.samples": 40}


def test_a_folder_that_takes_no_file_gives_way_to_the_temporary_one(simulator, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (gone := tmp_path / "gone").mkdir()
    os.chdir(gone)
    simulator.end = lambda: gone.rmdir() or 1 / 0
    assert str(tmp_path / "costly.samples") in run_cli(*COMMANDS["cce"]).stderr
    assert len(eq.Samples(tmp_path / "costly.samples")) == 40


def test_a_failed_export_loses_neither_the_result_nor_the_other_files(simulator):
    Path("gone").mkdir()
    simulator.end = lambda: Path("gone").rmdir()
    ended = run_cli(*COMMANDS["cce"], "--epsilon", 0.2, "--json", "--save", "gone/result", "--csv", "a.csv")
    assert (ended.exit_code, json.loads(ended.stdout)["certified"]) == (2, True)
    assert "--save: cannot write gone/result" in ended.stderr
    assert "probability" in Path("a.csv").read_text()
    assert kept() == {"costly.samples": simulator.answers}


def test_a_fault_in_one_export_spares_the_next(simulator, monkeypatch):
    monkeypatch.setattr(eq.ApproximateCce, "save", lambda result, path: 1 / 0)
    ended = run_cli(*COMMANDS["cce"], *SHORT, "--save", "result", "--csv", "a.csv")
    assert (ended.exit_code, "ZeroDivisionError" in ended.stderr, Path("a.csv").exists()) == (3, True, True)


def test_no_output_takes_the_place_of_samples(simulator):
    run_cli(*COMMANDS["cce"], *SHORT, "--samples", "store.csv")
    before = Path("store.csv").read_bytes()
    for flags in ["--save", "store.csv"], ["--csv", "store.csv"], ["--samples", "new", "--save", "./new"]:
        refused = run_cli(*COMMANDS["cce"], *flags)
        assert (refused.exit_code, "would overwrite" in refused.stderr) == (2, True)
    assert Path("store.csv").read_bytes() == before
    assert "give one file" in run_cli(*COMMANDS["cce"], "--samples", "a", "--checkpoint", "b").stderr
