"""The checkpoints that searches wrote in 0.1.0, beside a log of what their simulators answered."""

import os
import subprocess
import sys
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn.migrations.__main__ import RELEASE
from eqlearn.migrations.journals import _inverter
from tests.engine.scenarios import SEARCHES, bumpy, convex, simulator, table
from tests.fixtures import unpacked
from tests.support import ROOT, run_cli


def game_of(name):
    function, arguments, _ = SEARCHES[name]
    return simulator(function, **arguments)


def assert_recovered(name, path):
    """The samples start with every answer that was logged, and the old file stays as it is."""
    before, game = path.read_bytes(), game_of(name)
    logged = np.load(unpacked(1, f"answers {name}.npy", path.parent))
    first = eq.approximate_cce(game, max_queries=1, checkpoint=path)
    second = eq.approximate_cce(game, max_queries=1, checkpoint=path)
    assert len(eq.Samples(second.samples.path)) == len(logged) + first.queries + second.queries
    origin, independent, calls = eq.Samples(first.samples.path).batches()[0]
    assert (origin.version, independent) == (None, False)
    np.testing.assert_array_equal(
        np.hstack([calls.profiles[:, 0], calls.payoffs[:, 0]])[: len(logged)], logged
    )
    assert path.read_bytes() == before


@pytest.mark.parametrize("name", ["certify", "cce", "exact"])
def test_answers_are_recovered_from_checksums_and_stored_calls(name, tmp_path):
    assert_recovered(name, unpacked(1, f"search {name}", tmp_path))


PROGRAM = """
import sys
sys.path.append(sys.argv[1])
import scenarios
function, arguments, search = scenarios.SEARCHES["batches"]
search(scenarios.simulator(scenarios.Counted(function, fail_at=1), **arguments), checkpoint=sys.argv[2])
"""


def test_the_converter_recovers_the_rest_without_a_query(tmp_path):
    path = unpacked(1, "search batches", tmp_path)
    with pytest.raises(eq.InputError, match=r"python -m eqlearn\.migrations PROGRAM\.py"):
        eq.approximate_cce(game_of("batches"), checkpoint=path)
    if (
        not (ROOT / ".git").exists()
        or subprocess.run(["git", "cat-file", "-e", RELEASE], cwd=ROOT).returncode
    ):
        pytest.skip("this copy lacks the history of 0.1.0")
    (program := tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "eqlearn.migrations", program, ROOT / "tests" / "engine", path]
    subprocess.run(command, cwd=ROOT, env={**os.environ, "NUMBA_DISABLE_JIT": "1"}, check=True)
    assert_recovered("batches", path)


def test_a_continuous_search_gives_its_latest_rounds_whatever_the_bounds_are_now(tmp_path, caplog):
    path, game = unpacked(1, "search continuous", tmp_path), convex()
    rounds = np.load(unpacked(1, "rounds continuous.npy", tmp_path))
    found = eq.approximate_cce(eq.ConvexGame(bumpy, game.sets, (-3, 1)), max_queries=50, checkpoint=path)
    calls = eq.Samples(found.samples.path).batches()[0].answers
    kept = np.hstack([calls.profiles[:, 0], calls.payoffs[:, 0]])
    np.testing.assert_allclose(kept[:64], np.vstack([rounds[64:], rounds[36:64]]), atol=1e-12)
    assert "its 82 answers" in caplog.text  # With 18 stored calls, and none of the tape's unused rows.
    assert "kept only the latest rounds" in caplog.text


def test_the_command_recovers_them_too(tmp_path):
    path = unpacked(1, "search certify", tmp_path)
    (source := tmp_path / "game.py").write_text(
        "from tests.engine.scenarios import simulator\ngame = simulator()"
    )
    run_cli("cce", f"{source}:game", "--checkpoint", path, "--max-queries", 1)
    (kept,) = tmp_path.glob("*.samples")
    assert len(eq.Samples(kept)) == 99 + 1


def test_a_search_in_a_known_game_just_runs(tmp_path):
    before = (path := unpacked(1, "search known", tmp_path)).read_bytes()
    assert eq.approximate_cce(table(), 0.2, rng=0, checkpoint=path).certified
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


def test_a_file_that_is_not_this_search_s_is_refused(tmp_path):
    search, run = unpacked(1, "search certify", tmp_path), unpacked(1, "journal", tmp_path)
    with pytest.raises(eq.InputError, match="different game"):
        eq.approximate_cce(simulator(actions=[3, 3]), checkpoint=search)
    with pytest.raises(eq.InputError, match="checkpoint of simulate"):
        eq.approximate_cce(simulator(), checkpoint=run)
    with pytest.raises(eq.InputError, match="different call"):
        eq.simulate(simulator(), 10, checkpoint=search)
    with pytest.raises(eq.InputError, match="pass it as checkpoint="):
        eq.Samples(search)
    assert sorted(tmp_path.glob("[!.]*")) == [run, search]


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.integers(1, 300), min_size=1, max_size=7), st.integers(0, 2**32))
def test_a_checksum_gives_back_its_profile_or_the_shape_is_declined(sizes, seed):
    profile, bits = (
        np.random.default_rng(seed).integers(sizes),
        sum((size - 1).bit_length() for size in sizes),
    )
    if invert := _inverter(sizes):
        assert bits <= 32
        assert list(invert(zlib.crc32(profile.tobytes()))) == list(profile)
    else:
        assert bits > 20
