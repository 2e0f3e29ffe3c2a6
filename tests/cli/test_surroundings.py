"""The command, when what surrounds it fails or differs."""

import json
import os
import subprocess
import sys

import pytest

import eqlearn as eq
from eqlearn.cli.facilities import provided
from tests.slow import game_of
from tests.support import ROOT, run_cli

COMMAND = sys.executable, "-m", "eqlearn"


@pytest.mark.parametrize(
    ("error", "status"),
    [(eq.SolverError("no"), 1), (EOFError(), 3), (MemoryError(), 3), (SystemExit(1), 2), (SystemExit(0), 2)],
)
def test_status_1_means_only_that_a_target_or_a_check_was_missed(error, status, monkeypatch):
    def fail(source):
        raise error

    monkeypatch.setattr("eqlearn.cli.sources.find_game", fail)
    done = run_cli("cce", "shapley")
    assert done.exit_code == status
    assert ("Traceback" in done.stderr) == isinstance(error, EOFError)
    if isinstance(error, MemoryError):
        assert done.stderr.strip() == "Error: out of memory."


@pytest.mark.skipif(sys.platform == "win32", reason="pipes break differently there")
def test_a_closed_pipe_ends_the_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "--help"], cwd=ROOT, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_terminal_that_lacks_a_letter_gets_the_answer(tmp_path):
    (tmp_path / "t.csv").write_text(",Łódź,Ann\nŁódź,0,1\nAnn,-1,0\n", encoding="utf-8")
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(
        [*COMMAND, "solve", tmp_path / "t.csv"], cwd=ROOT, env=environment, capture_output=True
    )
    assert done.returncode == 0
    assert "\\u0141ód\\u017a" in done.stdout.decode("cp1252")


@pytest.mark.parametrize("progress", [None, True])
def test_a_run_needs_no_standard_error(progress, monkeypatch):
    monkeypatch.setattr("eqlearn.core.progress._QUIET_SECONDS", 0)
    monkeypatch.setattr(sys, "stderr", None)
    assert eq.simulate(game_of(), 10, progress=progress).rounds == 10


@pytest.mark.parametrize("option", ["--save", "--csv"])
def test_a_name_that_is_too_long_is_refused_before_the_work(option, tmp_path):
    done = run_cli("cce", "shapley", option, tmp_path / f"{'x' * 300}.csv")
    assert (done.exit_code, done.stdout) == (2, "")
    assert "cannot write" in done.stderr


def test_windows_gets_no_more_processes_than_it_allows(monkeypatch):
    monkeypatch.setattr("eqlearn.cli.facilities.sys", type("sys", (), {"platform": "win32", "modules": {}}))
    with provided(game_of(), "game", 100, None, retries=None, checkpoint=None) as settings:
        assert settings["executor"]._max_workers == 61


def test_the_pool_is_rebuilt_when_a_worker_dies(tmp_path):
    (tmp_path / "crashing.py").write_text(
        "import os, eqlearn\n"
        "def pay(profile, rng):\n"
        f"    if not os.path.exists(mark := {str(tmp_path / 'died')!r}):\n"
        "        os.mkdir(mark)\n"
        "        os._exit(9)\n"
        "    return profile\n"
        "game = eqlearn.SimulatorGame(pay, [2, 2])\n"
    )
    done = run_cli("simulate", f"{tmp_path}/crashing.py:game", "--rounds", 20, "--workers", 1, "--json")
    assert json.loads(done.stdout)["rounds"] == 20
    assert "BrokenProcessPool" in done.stderr
