"""Checkpoints that a release wrote must go on to the same result under any later code.

If a test here fails, the change has altered what a stored checkpoint means. Undo that, or raise
`core.archive.VERSION`, convert the older state in `eqlearn/migrations`, keep the old samples, and add new
ones with tests/fixtures/write.py.
"""

import numpy as np
import pytest

import eqlearn as eq
from eqlearn.core.archive import VERSION, read_archive
from eqlearn.engine.match import Match
from tests.engine.scenarios import FAILURE, JOURNALS, ROUNDS, RUNS, Counted, play, simulator, table
from tests.fixtures import unpacked

FORMATS = range(1, VERSION + 1)
TRACK = {"stop": lambda game, distribution: 0}


def assert_close(found, expected):
    """The first part of the stored run may have been rounded by another processor."""

    def numbers(run):
        curves = [curve.mean for curve in (run.history.payoffs, run.history.regret) if curve]
        feedback = [run.history.outstanding, run.feedback.used, run.feedback.total_delay]
        return np.concatenate(
            [*run.history.strategies, *curves, *feedback, run.distribution.weights], axis=None
        )

    np.testing.assert_allclose(numbers(found), numbers(expected), rtol=1e-6, atol=1e-9, err_msg=__doc__)


@pytest.mark.parametrize("name", RUNS)
@pytest.mark.parametrize("version", FORMATS)
def test_a_stored_snapshot_resumes(version, name, tmp_path):
    path, seen = unpacked(version, name, tmp_path), []
    assert read_archive(path, "checkpoint")[0]["version"] == version
    resumed = play(name, checkpoint=path, track=TRACK, progress=lambda done, total: seen.append(done))
    assert min(seen) > 40
    assert_close(resumed, play(name))
    assert_close(play(name, checkpoint=path, track=TRACK), resumed)


@pytest.mark.parametrize("name", JOURNALS)
@pytest.mark.parametrize("version", FORMATS)
def test_a_stored_journal_resumes_without_its_queries(version, name, tmp_path):
    function, run = JOURNALS[name]
    resumed = run(counted := Counted(function), checkpoint=unpacked(version, name, tmp_path))
    assert len(counted.log) <= ROUNDS - (FAILURE - 1) + 16
    assert_close(resumed, run(function))


@pytest.mark.parametrize("version", FORMATS)
def test_a_stored_checkpoint_of_another_run_is_refused_and_left_intact(version, tmp_path):
    snapshot, journal = (unpacked(version, name, tmp_path) for name in ("table", "journal"))
    before = snapshot.read_bytes(), journal.read_bytes()
    with pytest.raises(eq.InputError, match="different game, delays"):
        eq.simulate(simulator(), ROUNDS, rng=1, iterates=True, track=TRACK, checkpoint=snapshot)
    with pytest.raises(eq.InputError, match="answers otherwise"):
        JOURNALS["journal"][1](Counted(lambda profile, rng: rng.random(2)), checkpoint=journal)
    assert (snapshot.read_bytes(), journal.read_bytes()) == before


def test_a_file_that_lacks_its_seed_asks_for_it(tmp_path):
    make, settings = RUNS["table"]
    with pytest.raises(eq.InputError, match="give the same seed"):
        eq.simulate(make(), ROUNDS, checkpoint=unpacked(1, "table", tmp_path), track=TRACK, **settings)


def test_a_compiled_simulator_of_format_1_cannot_be_checked_and_says_so(tmp_path, caplog):
    play("compiled", checkpoint=unpacked(1, "compiled", tmp_path), track=TRACK)
    assert "holds no stored calls" in caplog.text


def test_long_runs_keep_their_chunks_and_a_snapshot_in_others_is_refused(tmp_path, monkeypatch):
    assert Match(table(), 10**9).chunk == 32768, __doc__
    monkeypatch.setattr("eqlearn.engine.match._CHUNK_ROUNDS", 32)
    with pytest.raises(eq.InputError, match="chunks of 120 rounds, not 32"):
        play("table", checkpoint=unpacked(VERSION, "table", tmp_path), track=TRACK)
