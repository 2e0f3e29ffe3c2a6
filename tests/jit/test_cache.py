"""The disk cache, as new processes meet it."""

import os
import shutil
import subprocess
import sys

import pytest

from eqlearn.jit import cache
from tests.support import ROOT

ADD = """
import sys
import numpy as np
from eqlearn.engine.tallies.marginals import add_rows
from eqlearn.jit import Span, bind
sys.stderr.isatty = lambda: "terminal" in sys.argv
sums = np.zeros((2, 1, 1))
bind(add_rows, range(1), np.ones((3, 1, 1)), np.ones(3), sums)(Span(0, 3))
print(sums.sum())
"""


def start(*arguments, folder=ROOT, **environment):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    settings = {**inherited, "NUMBA_DEBUG_CACHE": "1", **{k: str(v) for k, v in environment.items()}}
    command = [sys.executable, "-c", ADD, *arguments]
    return subprocess.Popen(command, cwd=folder, env=settings, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def finish(process):
    out, err = (text.decode() for text in process.communicate())
    assert out.split()[-1:] == ["6.0"], err
    return out, err


def test_processes_that_start_at_once_fill_one_cache_and_only_a_terminal_hears_of_it(tmp_path):
    processes = [start(kind, NUMBA_CACHE_DIR=tmp_path) for kind in ("terminal", "pipe", "pipe")]
    (first, notice), *others = map(finish, processes)
    assert [err for _, err in others] == ["", ""]
    if "data saved" in first:  # Unless another process was much quicker.
        _, text, _, blanks, _ = notice.split("\r")
        assert text.startswith("Compiling")
        assert blanks == " " * len(text)
    assert sorted(file.suffix for file in tmp_path.glob("*/*")) == [".nbc", ".nbi"]
    out, err = finish(start("terminal", NUMBA_CACHE_DIR=tmp_path))
    assert "data loaded" in out
    assert err == ""


@pytest.mark.skipif(sys.platform != "linux", reason="it moves the user's cache by XDG_CACHE_HOME")
def test_a_read_only_install_caches_in_the_user_s_folder_or_not_at_all(tmp_path):
    shutil.copytree(ROOT / "eqlearn", tmp_path / "eqlearn", ignore=shutil.ignore_patterns("__pycache__"))
    blocked = tmp_path / "eqlearn" / "jit" / "__pycache__"
    blocked.touch()  # Permissions would not bind root, but nobody can write into a file as a folder.
    outputs = [finish(start(folder=tmp_path, XDG_CACHE_HOME=tmp_path / "home"))[0] for _ in range(2)]
    assert f"data saved to '{tmp_path / 'home'}" in outputs[0]
    assert "data loaded" in outputs[1]
    out, err = finish(start("terminal", folder=tmp_path, XDG_CACHE_HOME=blocked))
    assert "[cache]" not in out
    assert "Compiling" in err


def test_a_full_cache_loses_its_oldest_kernels_and_nothing_else(tmp_path):
    finish(start(NUMBA_CACHE_DIR=tmp_path))
    (folder,) = tmp_path.iterdir()
    for file in folder.iterdir():
        file.unlink()
    names = ["native.cpython-311.pyc", *(f"native.old_{age}.nbc" for age in range(cache.MAX_FILES + 1))]
    for time, name in enumerate(names):
        (folder / name).touch()
        os.utime(folder / name, (time, time))
    finish(start(NUMBA_CACHE_DIR=tmp_path))
    left = {file.name for file in folder.iterdir()}
    assert left & set(names) == {names[0], *names[-cache.MAX_FILES // 2 :]}
    assert len(left - set(names)) == 2


def test_a_damaged_cache_mends_itself_and_each_cpu_has_its_own_files(tmp_path):
    def run(**environment):
        return finish(start(NUMBA_CACHE_DIR=tmp_path, **environment))[0]

    run()
    data, index = sorted(tmp_path.glob("*/*"))
    content = bytearray(data.read_bytes())
    content[content.find(b"ELF") + 200] ^= 0xFF  # It still unpickles.
    for file, damaged in (data, content), (index, b""):
        file.write_bytes(damaged)
        assert "data saved" in run()
    assert "data saved" not in run()
    run(NUMBA_CPU_NAME="generic")
    assert len(list(tmp_path.glob("*/*.nbi"))) == 2
    data.unlink()
    data.mkdir()  # Nobody can write there, not even root.
    assert "data saved" not in run()
