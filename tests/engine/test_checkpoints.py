import errno
import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numba
import numpy as np
import pandas as pd
import pytest

import eqlearn as eq
from eqlearn import learners
from eqlearn.core.archive import read_archive, write_archive
from eqlearn.engine import match
from eqlearn.learners.base import Learner
from tests.engine.scenarios import BOX, RUNS, Wanderer, bumpy, compiled_pay, convex, drifting, play
from tests.slow import Flaky, assert_same, game_of, noisy
from tests.support import ROOT, random_game

REPLAYED = 16
"""The stored calls that a resumed run makes again."""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.checkpoint"


@pytest.fixture
def eager(monkeypatch):
    """Short chunks, and a snapshot after each."""
    monkeypatch.setattr(match, "_CHUNK_ROUNDS", 128)
    monkeypatch.setattr("eqlearn.engine.checkpoints.file._next_time", lambda began, least: 0)
    monkeypatch.setattr("eqlearn.engine.checkpoints.file._SNAPSHOT_SECONDS", 0)


def interrupt_after(rounds):
    def progress(done, total):
        if done > rounds:
            raise KeyboardInterrupt

    return progress


def assert_resumes(run, path):
    for stop in 20, 252:
        with pytest.raises(KeyboardInterrupt):
            run(checkpoint=path, progress=interrupt_after(stop))
    seen = []
    assert_same(run(checkpoint=path, progress=lambda done, total: seen.append(done)), expected := run())
    assert min(seen) > 250
    assert_same(run(checkpoint=path), expected)


@pytest.mark.parametrize("name", RUNS)
def test_a_resumed_run_equals_an_uninterrupted_one(name, path, eager):
    assert_resumes(partial(play, name, 300), path)


class Notebook(NamedTuple):
    """A user's state that is interpreted, and grows."""

    losses: list
    counts: dict
    rng: np.random.Generator

    def act(self, lanes, parameters, rng, action, note):
        action[:] = (len(self.counts) + int(sum(self.losses)) + self.rng.integers(2)) % 3

    def update(self, lanes, parameters, note, loss):
        self.losses.append(float(loss[0, 0]))
        self.counts[len(self.losses) // 50, "heard"] = np.zeros(1)


@dataclass(frozen=True)
class NoteTaker(Learner):
    def note_size(self, role):
        return 0

    def start(self, role, lanes):
        return Notebook([], {}, np.random.default_rng(0))


MORE_RUNS = {
    "blocks": (lambda: random_game((3, 4)), {"delays": eq.delays.Power(0.7), "replicas": 130}),
    "own state": (lambda: random_game((3, 4)), {"learners": NoteTaker()}),
    "batches": (lambda: game_of(vectorized=True, batch_size=4), {"delays": 6}),
    "arms": (
        lambda: eq.StochasticBandit([0.5] * 2, lambda arm, rng: rng.random()),
        {"learners": learners.Hedge()},
    ),
}


@pytest.mark.parametrize("name", MORE_RUNS)
def test_so_does_one_that_has_no_stored_sample(name, path, eager):
    make, settings = MORE_RUNS[name]
    assert_resumes(partial(eq.simulate, make(), 300, rng=1, **settings), path)


def test_arrays_have_the_documented_names_and_no_class_is_named(path):
    play("table", checkpoint=path)
    header, arrays = read_archive(path, "checkpoint")
    assert arrays["state/blocks/0/tally/joint/table"][..., 0].sum() == header["state"]["played"] == 120
    page = (ROOT / "docs" / "checkpoints.md").read_text(encoding="utf-8")
    outer = {
        word
        for name in arrays
        for word in re.sub("/(state|memory|wheel|summaries)/.*", r"/\1", name).split("/")
    }
    assert {word for word in outer if not word.isdigit() and f"`{word}`" not in page} == set()
    assert not re.search(r"eqlearn\.|[A-Z][a-z]", str(header["state"]).replace("None", ""))


@pytest.mark.parametrize("threads", [0, 4])
@pytest.mark.parametrize("make", [game_of, convex])
def test_after_an_exception_only_the_stored_calls_are_made_again(make, threads, path, eager):
    function = noisy if make is game_of else bumpy
    flaky = Flaky({200}, seconds=1e-4, function=function)
    with ThreadPoolExecutor(4) as pool:
        run = partial(
            eq.simulate, rounds=300, delays=[5, 8], rng=2, executor=pool if threads else None, retries=0
        )
        with pytest.raises(eq.SimulatorError, match="out of luck"):
            run(make(flaky), checkpoint=path)
        assert_same(run(make(flaky), checkpoint=path), run(make(function)))
    assert flaky.completed == 300 + REPLAYED


def test_a_run_without_a_seed_resumes_with_the_delays_that_it_met(path):
    flaky = Flaky({200}, seconds=3e-4)
    with ThreadPoolExecutor(8) as pool:
        run = partial(eq.simulate, game_of(flaky), 300, executor=pool, retries=0, checkpoint=path)
        with pytest.raises(eq.SimulatorError):
            run()
        assert_same(run(), run())
    assert flaky.completed == 300 + 2 * REPLAYED


@pytest.mark.parametrize(
    "seed", [lambda: 0, lambda: np.random.SeedSequence(4), lambda: np.random.Generator(np.random.MT19937(4))]
)
def test_a_run_with_a_seed_resumes_without_it_and_then_with_it_again(seed, path, eager):
    game = game_of(Flaky({30, 70}))
    run = partial(eq.simulate, rounds=90, delays=eq.delays.Geometric(5))
    for rng in seed(), None:
        with pytest.raises(eq.SimulatorError):
            run(game, rng=rng, checkpoint=path)
    for rng in None, seed():
        assert_same(run(game, rng=rng, checkpoint=path), run(game_of(), rng=seed()))


@pytest.mark.parametrize("most_bytes", [2**27, 1000], ids=["calls", "summed up"])
@pytest.mark.parametrize("make", [game_of, convex])
def test_a_resumed_or_finished_run_has_each_answer_once(make, most_bytes, path, eager, monkeypatch):
    monkeypatch.setattr("eqlearn.queries.samples.MAX_BYTES", most_bytes)
    function, rounds = (noisy, 100) if make is game_of else (bumpy, 12)
    game = make(Flaky({rounds // 2 + 1}, function=function))
    run = partial(eq.simulate, rounds=rounds, delays=3, rng=0)
    with pytest.raises(eq.SimulatorError):
        run(game, checkpoint=path)
    expected = run(make(function)).samples.to_frame()
    for _ in range(2):
        samples = run(game, checkpoint=path).samples
        assert len(samples) == rounds
        pd.testing.assert_frame_equal(samples.to_frame(), expected)


def test_a_payoff_out_of_bounds_is_not_stored(path):
    flaky = Flaky(function=lambda profile, rng: [2 * (flaky.calls == 30), 0])
    with pytest.raises(eq.SimulatorError, match="outside its bounds"):
        eq.simulate(game_of(flaky), 50, delays=20, checkpoint=path)
    eq.simulate(game_of(flaky), 50, delays=20, checkpoint=path)
    assert flaky.calls == 51 + REPLAYED


def test_a_custom_learner_is_replayed_or_refused_at_once(path):
    run = partial(eq.simulate, rounds=100, learners=learners.Custom(Wanderer), rng=0)
    with pytest.raises(eq.InputError, match="Wanderer cannot be stored without pickle"):
        run(random_game((2, 2)), checkpoint=path)
    game = game_of(Flaky({60}))
    with pytest.raises(eq.SimulatorError):
        run(game, checkpoint=path)
    assert_same(run(game, checkpoint=path), run(game_of()))


KILLED = """
import sys, time, eqlearn as eq
from tests.slow import Flaky, game_of
game = game_of(Flaky(function=lambda profile, rng: time.sleep(0.003) or Flaky()(profile, rng)))
eq.simulate(game, 3000, delays=7, rng=5, checkpoint=sys.argv[1], checkpoint_every=float(sys.argv[2]),
            progress=lambda done, total: done > 100 and print(flush=True))
"""


@pytest.mark.parametrize(("name", "every"), [("SIGKILL", 0.01), ("SIGTERM", 1000)])
def test_a_killed_run_resumes(name, every, path):
    command = [sys.executable, "-c", KILLED, path, str(every)]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        while name == "SIGKILL" and len(read_archive(path, "checkpoint")[1]) == 1 and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(getattr(signal, name))
    assert process.returncode == {"SIGKILL": -9, "SIGTERM": 143}[name]
    run, flaky = partial(eq.simulate, rounds=3000, delays=7, rng=5), Flaky()
    assert_same(run(game_of(flaky), checkpoint=path), run(game_of()))
    assert 0 < flaky.calls < 3000


@pytest.mark.parametrize(
    "change",
    [
        {"game": random_game((3, 4), 1)},
        {"rounds": 101},
        {"weights": np.sqrt},
        {"rng": 1},
        {"delays": lambda t: t / 3},
        {"learners": learners.Exp3(0.2)},
        {"replicas": 2},
    ],
    ids=lambda change: next(iter(change)),
)
def test_the_checkpoint_of_another_run_is_refused_and_left_intact(change, path):
    call = {
        "game": random_game((3, 4)),
        "rounds": 100,
        "rng": 0,
        "delays": lambda t: t / 2,
        "checkpoint": path,
    }
    eq.simulate(**(call := call | {"learners": learners.Exp3(0.1)}))
    before = path.read_bytes()
    with pytest.raises(eq.InputError, match=f"different {next(iter(change))};"):
        eq.simulate(**call | change)
    assert path.read_bytes() == before


def test_another_version_is_refused(path):
    eq.simulate(game_of(version="v1"), 10, checkpoint=path)
    eq.simulate(game_of(version="v1"), 10, checkpoint=path)
    with pytest.raises(eq.InputError, match="different version;"):
        eq.simulate(game_of(version="v2"), 10, checkpoint=path)


STAKE = 1


def test_a_function_among_the_settings_is_known_by_its_globals_too(path, monkeypatch):
    run = partial(eq.simulate, random_game((3, 4)), 30, delays=lambda t: t / STAKE, checkpoint=path)
    run()
    monkeypatch.setitem(globals(), "STAKE", 7)
    with pytest.raises(eq.InputError, match="different delays"):
        run()


def changed_compiled_pay():
    def pay(profile, rng):
        return rng.random(), 0.0

    pay.__qualname__ = compiled_pay.__qualname__
    return numba.njit(pay)


CHANGES = {
    "simulator": (lambda ways: game_of(lambda profile, rng: noisy(profile, rng) / ways), None),
    "one profile": (
        lambda ways: game_of(lambda profile, rng: noisy(profile, rng) / ways ** profile[0].clip(0, 1)),
        None,
    ),
    "compiled": (lambda ways: game_of(compiled_pay if ways == 1 else changed_compiled_pay()), None),
    "convex": (lambda ways: convex(lambda points, rng: np.divide(bumpy(points, rng), ways)), None),
    "gradient": (
        lambda ways: convex(gradient=lambda points, rng: np.divide(points, ways)),
        learners.GradientDescent(),
    ),
    "bandit": (lambda ways: eq.StochasticBandit([0.5] * 2, lambda arm, rng: rng.random() / ways), None),
    "adversary": (
        lambda ways: eq.Adversary(lambda t, played, rng: [0, rng.random() / ways ** (t > 20)], actions=2),
        None,
    ),
    "convex adversary": (
        lambda ways: eq.Adversary.convex(
            lambda t, x: drifting(t, x) / ways ** (t > 9), BOX, (0, 1), regret=False
        ),
        None,
    ),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_function_that_answers_otherwise_is_refused(name, path, monkeypatch):
    monkeypatch.setattr("eqlearn.engine.checkpoints.spot_checks._REPEAT_SECONDS", 0)
    make, learner = CHANGES[name]
    run = partial(eq.simulate, rounds=30, learners=learner, rng=0, checkpoint=path)
    first, before = run(game := make(1)), path.read_bytes()
    with pytest.raises(
        eq.InputError, match="different game: the simulator has changed, and answers otherwise"
    ):
        run(make(2))
    assert path.read_bytes() == before
    assert_same(run(game), first)


@pytest.mark.parametrize("chance", [0.5, 0.03])
def test_a_simulator_with_randomness_of_its_own_resumes(chance, path):
    luck = np.random.default_rng(3)
    game = game_of(lambda profile, rng: [luck.random() < chance, 0])
    first = eq.simulate(game, 100, checkpoint=path)
    for _ in range(20):
        assert_same(eq.simulate(game, 100, checkpoint=path), first)


def test_an_edited_program_is_refused(path, tmp_path):
    def run(payoff):
        (script := tmp_path / "pay.py").write_text(
            f"import sys\nfor _ in sys.stdin: print([{payoff}, 0], flush=True)"
        )
        with eq.Program([sys.executable, "-S", script]) as program:
            eq.simulate(game_of(program), 5, checkpoint=path)

    run("0")
    run("1 - 1")
    with pytest.raises(eq.InputError, match="answers otherwise at profile"):
        run("1")


def test_a_damaged_or_foreign_file_is_refused_and_left_intact(path):
    run = partial(eq.simulate, game_of(), 50, rng=0, checkpoint=path)
    run()
    whole, (header, arrays) = path.read_bytes(), read_archive(path, "checkpoint")
    flipped = bytearray(whole)
    flipped[200] ^= 1
    for damaged in b"", whole[: len(whole) // 2], bytes(flipped):
        path.write_bytes(damaged)
        with pytest.raises(eq.InputError, match="damaged"):
            run()
        assert path.read_bytes() == damaged
    write_archive(path, "checkpoint", header | {"version": 3}, arrays)
    with pytest.raises(eq.InputError, match="version 3"):
        run()
    write_archive(path, "checkpoint", header, arrays | {"state/agenda/weights": np.ones(49)})
    with pytest.raises(eq.InputError, match="does not fit this run: its state/agenda/weights"):
        run()


def test_a_run_outlives_a_full_disk_and_writes_once_there_is_room(path, monkeypatch, caplog, eager):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def make_room(done, total):
        if done > 50:
            patch.undo()
        written.append(path.exists())

    run, written = partial(eq.simulate, game_of(), 100, rng=0), []
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert_same(run(checkpoint=path), run())
        assert (caplog.text.count("No space left"), path.exists()) == (2, False)
        assert "lacks the latest work" in caplog.text
        assert_same(run(checkpoint=path, checkpoint_every=1e-9, progress=make_room), run())
    assert (written[0], written[-1]) == (False, True)
    assert not list(path.parent.glob("*.tmp"))


def test_a_missing_folder_is_refused_before_the_run(path):
    with pytest.raises(eq.InputError, match="cannot write"):
        eq.simulate(game_of(flaky := Flaky()), 10, checkpoint=path / "run")
    assert (flaky.calls, path.exists()) == (0, False)


def test_a_second_writer_is_refused(path):
    def intrude(done, total):
        with pytest.raises(eq.InputError, match="another job is writing its checkpoint"):
            run()
        refused.append(done)

    run, refused = partial(eq.simulate, game_of(), 3, checkpoint=path), []
    first = run(progress=intrude)
    assert refused
    assert_same(run(), first)
