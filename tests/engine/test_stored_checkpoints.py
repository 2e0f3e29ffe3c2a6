"""Checkpoints that this release wrote must go on to the same result under any later code.

If a test here fails, the change has altered what a stored checkpoint means. Undo that, or migrate: raise
`ENGINE_VERSION`, convert the older header and snapshot in `Checkpoint._read`, keep the old samples, and add
new ones with `python -m tests.engine.test_stored_checkpoints`.
"""

import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import eqlearn as eq
from eqlearn.core.archive import read_archive, write_archive
from eqlearn.engine.checkpoints.file import ENGINE_VERSION
from eqlearn.engine.match import Match
from tests.engine.test_checkpoints import FIXTURES, JOBS, RUNS, interrupt_after

ROUNDS, STOP = 120, 50


def pay(profile, rng):
    return (profile / 3 + rng.random(2)) / 2


def on_threads(**more):
    with ThreadPoolExecutor(2) as pool:
        return eq.simulate(eq.SimulatorGame(pay, [3, 4]), ROUNDS, delays=4, rng=1, executor=pool, **more)


def play(name, **more):
    make, settings = RUNS[name]
    return eq.simulate(make(), ROUNDS, rng=1, **settings, **more)


# Bytecode differs between Pythons, so there is no sample of a lambda, or of a simulator without witnesses.
SAMPLES = {
    **{name: partial(play, name) for name in RUNS if name not in ("sparse", "jitted")},
    **{name: partial(job, eq.SimulatorGame(pay, [3, 4])) for name, job in JOBS.items()},
    "threads": on_threads,
}
ARCHIVES = sorted(FIXTURES.glob("checkpoints-*.zip"))


def numbers(result):
    if isinstance(result, eq.Run):
        return np.concatenate([*result.strategies, result.payoffs, result.feedback.missing], axis=None)
    return [result.queries, result.gap_bound if isinstance(result, eq.ApproximateCce) else result.upper]


def unpacked(archive, name, folder):
    with zipfile.ZipFile(archive) as samples:
        return Path(samples.extract(name, folder))


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda archive: archive.stem)
def test_a_stored_checkpoint_resumes_or_else_needs_a_migration(archive, name, tmp_path):
    path = unpacked(archive, name, tmp_path)
    header, arrays = read_archive(path, "checkpoint")
    assert header["state"] or len(arrays[0])
    assert numbers(SAMPLES[name](checkpoint=path)) == pytest.approx(numbers(SAMPLES[name]())), __doc__


def test_long_runs_keep_their_chunks_and_a_snapshot_in_others_is_refused(tmp_path, monkeypatch):
    assert Match(RUNS["table"][0](), 10**9).chunk == 32768, __doc__
    monkeypatch.setattr("eqlearn.engine.match._CHUNK_ROUNDS", 32)
    with pytest.raises(eq.InputError, match="chunks of 120 rounds, not 32"):
        SAMPLES["table"](checkpoint=unpacked(ARCHIVES[-1], "table", tmp_path))


def test_this_version_has_samples():
    assert FIXTURES / f"checkpoints-{ENGINE_VERSION}.zip" in ARCHIVES


@pytest.mark.parametrize("change", ["fields", "attribute", "dtype"])
def test_a_snapshot_of_another_layout_is_refused(change, tmp_path):
    path = unpacked(ARCHIVES[-1], "table", tmp_path)
    header, arrays = read_archive(path, "checkpoint")
    for kind, content in header["state"]:
        if (change, kind) == ("fields", "tuple"):
            content[2].reverse()
        if (change, kind) == ("attribute", "object"):
            content[1].pop("prepared", None)
    if change == "dtype":
        arrays[1:] = [
            array.astype(np.float16 if array.dtype == np.uint32 else array.dtype) for array in arrays[1:]
        ]
    write_archive(path, "checkpoint", header, arrays)
    with pytest.raises(eq.InputError, match=r"does not fit this run: the layout of"):
        SAMPLES["table"](checkpoint=path)


def write_samples():
    archive = zipfile.ZipFile(FIXTURES / f"checkpoints-{ENGINE_VERSION}.zip", "w", zipfile.ZIP_LZMA)
    with archive, tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr("eqlearn.engine.checkpoints.file._next_time", lambda began, least: 0)
        patch.setattr("eqlearn.engine.checkpoints.file._SNAPSHOT_SECONDS", 0)
        for name, sample in SAMPLES.items():
            with suppress(KeyboardInterrupt):
                sample(checkpoint=Path(folder, name), progress=interrupt_after(STOP))
            archive.write(Path(folder, name), name)


if __name__ == "__main__":
    write_samples()
