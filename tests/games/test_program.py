import errno
import multiprocessing
import os
import sys
import time
from unittest.mock import Mock

import numpy as np
import psutil
import pytest

import eqlearn as eq

needs_posix = pytest.mark.skipif(os.name != "posix", reason="it needs sh and fork")
PROFILE = np.zeros(1, int)


def ask(program):
    return program(PROFILE, np.random.default_rng(0))


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@needs_posix
@pytest.mark.parametrize("ending", ["wait", "exit"])
def test_a_timeout_kills_what_a_wrapper_started(ending, tmp_path):
    wrapper = f"(sleep 20; touch survived) & echo $! > pid; {ending}"
    with eq.Program(["sh", "-c", wrapper], 0.5, tmp_path) as program, pytest.raises(eq.SimulatorError):
        ask(program)
    child = int((tmp_path / "pid").read_text())
    assert any(time.sleep(0.01) or not is_running(child) for _ in range(500))
    assert not (tmp_path / "survived").exists()


@needs_posix
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_starts_a_copy_of_its_own():
    context = multiprocessing.get_context("fork")
    answers = context.SimpleQueue()
    with eq.Program(["sh", "-c", "while read line; do echo $$; done"]) as program:
        ours = ask(program)
        (worker := context.Process(target=lambda: answers.put(ask(program)))).start()
        assert answers.get() != ours
        worker.join()
        assert ask(program) == ours


@needs_posix
def test_an_answer_that_is_no_json_is_not_retried_away(caplog):
    with eq.Program(["sh", "-c", "read line; echo [inf]"]) as program, pytest.raises(eq.SimulatorError):
        eq.simulate(eq.SimulatorGame(program, [2]), 5, retries=2)
    assert "trying again" not in caplog.text


def test_windows_keeps_its_backslashes(monkeypatch):
    assert eq.Program(r"'a b' #c").command == ["a b", "#c"] or sys.platform == "win32"
    monkeypatch.setattr("eqlearn.games.program.sys", Mock(platform="win32"))
    words = eq.Program(r'"C:\Program Files\sim.exe" --data C:\O' "'" r"Neil\new").command
    assert words == [r"C:\Program Files\sim.exe", "--data", r"C:\O'Neil\new"]


def test_a_pipe_that_breaks_as_on_windows_is_a_program_that_ended(monkeypatch):
    process = Mock(returncode=3, **{"stdin.write.side_effect": OSError(errno.EINVAL, "Invalid argument")})
    monkeypatch.setattr("subprocess.Popen", Mock(return_value=process))
    monkeypatch.setattr("eqlearn.games.program._kill_family", Mock())
    with pytest.raises(eq.SimulatorError, match="ended with status 3"):
        ask(eq.Program("sim.exe"))
