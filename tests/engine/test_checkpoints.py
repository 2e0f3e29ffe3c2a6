import errno
import json
import os
import signal
import subprocess
import sys
import time
import zipfile
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numba
import numpy as np
import pytest
from matplotlib.figure import Figure

import eqlearn as eq
from eqlearn.core.archive import read_archive, write_archive
from eqlearn.engine import match
from tests.slow import TABLE, Flaky, assert_same, game_of, noisy
from tests.support import ROOT, random_game, run_cli

FIXTURES = ROOT / "tests" / "fixtures"
BOX = eq.sets.Box([-1, -1], [1, 1])
learners, delays = eq.learners, eq.delays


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


def network():
    import networkx as nx

    graph = nx.DiGraph()
    graph.add_edges_from([(0, 1), (1, 2)], payoff=TABLE[:3, :3, 0])
    return eq.PolymatrixGame.zero_sum(graph)


def jitted():
    return eq.SimulatorGame(numba.njit(lambda profile, rng: (profile + rng.random(2)) / 4), [3, 3])


def bumpy(points, rng):
    return [-np.sum((points[0] - points[1]) ** 2) / 8 * rng.random(), -np.sum(points[1] ** 2) / 2]


RUNS = {
    "table": (lambda: random_game((3, 4)), {"delays": [3, delays.Geometric(40)], "iterates": True}),
    "replicas": (lambda: random_game((3, 4)), {"delays": delays.Power(0.7), "replicas": 130}),
    "doubling": (lambda: random_game((3, 4)), {"delays": 9, "learners": learners.Doubling()}),
    "skipping": (
        lambda: random_game((3, 4)),
        {"delays": delays.Pareto(1), "learners": learners.TsallisInf()},
    ),
    "composite": (lambda: random_game((3, 4)), {"delays": delays.Composite(5, "random")}),
    "bandit": (lambda: eq.StochasticBandit([0.2, 0.7]), {}),
    "network": (network, {"delays": 2}),
    "sequence": (lambda: eq.Adversary(np.random.default_rng(1).random((1000, 3))), {}),
    "sparse": (
        lambda: eq.SimulatorGame(lambda a, rng: rng.random(a.shape), [9] * 7, vectorized=True),
        {"delays": 7},
    ),
    "jitted": (jitted, {}),
    "convex": (lambda: eq.ConvexGame(bumpy, [BOX, BOX], (-1, 0)), {"delays": 4}),
    "saddle": (lambda: eq.SaddleGame.quadratic(*[np.eye(2)] * 3, [0, 1], [1, 0], [BOX, BOX]), {}),
}


@pytest.mark.parametrize("name", RUNS)
def test_a_resumed_run_equals_an_uninterrupted_one(name, path, eager):
    make, settings = RUNS[name]
    run = partial(eq.simulate, make(), 1000, rng=1, **settings)
    for stop in 20, 300, 700:
        with pytest.raises(KeyboardInterrupt):
            run(checkpoint=path, progress=interrupt_after(stop))
    seen = []
    assert_same(run(checkpoint=path, progress=lambda done, total: seen.append(done)), expected := run())
    assert min(seen) > 630
    assert_same(run(checkpoint=path), expected)


JOBS = {
    "simulate": lambda game, **more: eq.simulate(game, 600, delays=[5, 8], rng=2, **more),
    "certify": lambda game, **more: eq.certify(game, np.full((3, 4), 1 / 12), 0.9, 600, rng=2, **more),
    "cce": lambda game, **more: eq.approximate_cce(game, 0.001, 0.9, 900, delays=4, rng=2, **more),
}


@pytest.mark.parametrize("threads", [0, 4])
@pytest.mark.parametrize("name", JOBS)
def test_after_an_exception_no_completed_query_is_asked_again(name, threads, path, eager):
    job, healthy, flaky = JOBS[name], Flaky(), Flaky({37, 333}, seconds=1e-4)
    expected = job(game_of(healthy))
    with ThreadPoolExecutor(4) as pool:
        resume = partial(job, game_of(flaky), checkpoint=path, executor=pool if threads else None, retries=0)
        for _ in flaky.failing:
            with pytest.raises(eq.SimulatorError, match=r"out of luck.*at profile"):
                resume()
        assert_same(resume(), expected)
    assert flaky.completed == healthy.completed


def test_a_convex_game_asks_no_completed_query_again(path):
    flaky = Flaky({150}, function=bumpy)
    run = partial(eq.simulate, eq.ConvexGame(flaky, [BOX, BOX], (-1, 0)), 200, delays=8, rng=0)
    with pytest.raises(eq.SimulatorError):
        run(checkpoint=path)
    resumed = run(checkpoint=path)
    assert flaky.completed == 200
    assert_same(resumed, run())


def test_a_run_without_a_seed_resumes_with_the_delays_that_it_met(path):
    flaky = Flaky({200}, seconds=3e-4)
    with ThreadPoolExecutor(8) as pool:
        run = partial(eq.simulate, game_of(flaky), 300, executor=pool, retries=0, checkpoint=path)
        with pytest.raises(eq.SimulatorError):
            run()
        assert_same(run(), run())
    assert flaky.completed == 300


def test_a_payoff_out_of_bounds_is_not_stored(path):
    flaky = Flaky(function=lambda profile, rng: [2 * (flaky.calls == 30), 0])
    with pytest.raises(eq.SimulatorError, match="outside its bounds"):
        eq.simulate(game_of(flaky), 50, delays=20, checkpoint=path)
    eq.simulate(game_of(flaky), 50, delays=20, checkpoint=path)
    assert flaky.calls == 51


@pytest.mark.parametrize("feedback", [3, delays.Composite(4)])
def test_the_search_in_a_known_game_resumes(feedback, path, eager):
    job = partial(eq.approximate_cce, random_game((3, 4)), 1e-9, max_queries=14_000, delays=feedback, rng=0)
    with pytest.raises(KeyboardInterrupt):
        job(checkpoint=path, progress=interrupt_after(job().queries // 2))
    assert_same(job(checkpoint=path), job())


class Stubborn:
    def __init__(self, actions):
        self.action = 0

    def act(self, rng):
        return self.action

    def update(self, played, action, loss):
        self.action = int(loss > 0.5)


def test_a_custom_learner_is_replayed_or_refused_at_once(path):
    run = partial(eq.simulate, rounds=100, learners=learners.Custom(Stubborn), rng=0)
    with pytest.raises(eq.InputError, match="Stubborn cannot be stored without pickle"):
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
        {"rng": None},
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


def test_simulators_are_told_apart_by_name_and_parameters(path):
    def paying(table, share=1.0):
        return game_of(lambda profile, rng: share * table[tuple(profile)])

    eq.simulate(paying(TABLE), 10, checkpoint=path)
    eq.simulate(paying(TABLE.copy()), 10, checkpoint=path)
    for other in paying(TABLE / 2), paying(TABLE, 0.5), game_of():
        with pytest.raises(eq.InputError, match="different game"):
            eq.simulate(other, 10, checkpoint=path)


STAKE = 1


def split(ways, fail_at=None):
    state = {"calls": 0, "ways": ways}

    def pay(profile, rng):
        state["calls"] += 1
        if fail_at is not None:  # noqa: SIM102  Guards may be nested.
            if state["calls"] == fail_at:
                print("failing at", fail_at)
                raise ZeroDivisionError
        return noisy(profile, rng) / state["ways"]

    return game_of(pay), state


def written(body, **names):
    exec(
        f"def pay(profile, rng): return {body}", scope := {"noisy": noisy, "bumpy": bumpy, "np": np, **names}
    )
    return scope["pay"]


CHANGES = {
    "integer": lambda ways: split(ways)[0],
    "global": lambda ways: game_of(written("noisy(profile, rng) / WAYS", WAYS=ways)),
    "code": lambda ways: game_of(written(f"noisy(profile, rng) / {ways}")),
    "convex": lambda ways: eq.ConvexGame(
        written(f"np.divide(bumpy(profile, rng), {ways})"), [BOX] * 2, (-1, 0)
    ),
    "jitted": lambda ways: game_of(numba.njit(lambda profile, rng: rng.random(2) / ways)),
    "library": lambda ways: game_of(partial(lambda queue, *call: noisy(*call) / queue[0], deque([ways]))),
    "adversary": lambda ways: eq.Adversary(lambda t, played, rng: [0, 1 / ways], actions=2),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_simulator_whose_answers_changed_is_refused(name, path, monkeypatch):
    def run(ways):
        return eq.simulate(CHANGES[name](ways), 30, rng=0, checkpoint=path)

    first, before = run(1), path.read_bytes()
    with pytest.raises(eq.InputError, match="different game: the simulator has changed"):
        run(2)
    assert path.read_bytes() == before
    assert_same(run(1), first)
    monkeypatch.setenv("EQLEARN_TRUST_SIMULATOR", "1")
    assert_same(run(2).distribution, first.distribution)


def test_a_function_among_the_settings_is_known_by_its_globals_too(path, monkeypatch):
    run = partial(eq.simulate, random_game((3, 4)), 30, delays=lambda t: t / STAKE, checkpoint=path)
    run()
    monkeypatch.setitem(globals(), "STAKE", 7)
    with pytest.raises(eq.InputError, match="different delays"):
        run()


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


def test_a_counter_or_a_value_that_only_raises_costs_no_query(path):
    run, calls = partial(eq.simulate, rounds=100, rng=0), 0
    for fail_at in 30, 40:
        game, state = split(2, fail_at)
        with pytest.raises(eq.SimulatorError):
            run(game, checkpoint=path)
        calls += state["calls"] - 1
    game, state = split(2)
    resumed = run(game, checkpoint=path)
    assert calls + state["calls"] == 100
    assert_same(resumed, run(game))


def test_after_an_exception_a_value_that_also_shapes_payoffs_is_not_excused(path):
    run = partial(eq.simulate, rounds=100, rng=0, checkpoint=path)
    with pytest.raises(eq.SimulatorError):
        run(split(2, 30)[0])
    with pytest.raises(eq.InputError, match=r"changed \(function.state.ways\) and answers otherwise"):
        run(split(3)[0])


def test_a_simulator_may_keep_accounts_in_arrays_and_floats(path):
    visits, spent, log = np.zeros((3, 4)), 0.0, []

    def pay(profile, rng):
        nonlocal spent
        visits[tuple(profile)] += 1
        spent += 0.5
        log.append(profile)
        return noisy(profile, rng)

    with pytest.raises(KeyboardInterrupt):
        eq.simulate(game_of(pay), 500, checkpoint=path, progress=interrupt_after(250))
    eq.simulate(game_of(pay), 500, checkpoint=path)
    assert visits.sum() == 2 * spent == len(log) == 500


@pytest.mark.parametrize("threads", [0, 4])
@pytest.mark.parametrize("convex", [False, True])
def test_a_mended_simulator_resumes_once_it_has_repeated_some_answers(convex, threads, path, caplog):
    def game(flaky):
        return eq.ConvexGame(flaky, [BOX, BOX], (-1, 0)) if convex else game_of(flaky)

    body = "bumpy(profile, rng)" if convex else "noisy(profile, rng)"
    broken, mended = Flaky({200}, function=written(body)), Flaky(function=written(f"list({body})"))
    with ThreadPoolExecutor(4) as pool:
        run = partial(eq.simulate, rounds=300, delays=4, rng=0, executor=pool if threads else None, retries=0)
        with pytest.raises(eq.SimulatorError):
            run(game(broken), checkpoint=path)
        resumed = run(game(mended), checkpoint=path)
        assert 16 <= broken.completed + mended.completed - 300 <= 32
        assert "function.function.<code>), but gives the same answers" in caplog.text
        assert_same(resumed, run(game(mended)))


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
    for change, message in (
        ({"version": 2}, "version 2"),
        ({"engine": 0}, "release"),
    ):
        write_archive(path, "checkpoint", header | change, arrays)
        with pytest.raises(eq.InputError, match=message):
            run()


def test_a_full_disk_leaves_the_previous_checkpoint_usable(path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    flaky = Flaky({40})
    run = partial(eq.simulate, game_of(flaky), 100, rng=0, checkpoint=path)
    with pytest.raises(eq.SimulatorError):
        run()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(eq.InputError, match="No space left"):
            run()
    assert list(path.parent.iterdir()) == [path]
    flaky.calls, flaky.failing = 0, ()
    assert_same(run(), eq.simulate(game_of(), 100, rng=0))
    assert flaky.calls == 61


RESULTS = {
    "run": lambda: eq.simulate(random_game((3, 4)), 50, iterates=True, track={"one": lambda *_: 1}),
    "cloud": lambda: eq.simulate(RUNS["convex"][0](), 20),
    "cce": lambda: eq.approximate_cce(game_of(), max_queries=1),
    "certificate": lambda: JOBS["certify"](game_of()),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_saved_result_comes_back_the_same(name, path):
    (result := RESULTS[name]()).save(path)
    assert_same(eq.load_run(path), result)
    assert repr(eq.load_run(path)) == repr(result)


ZERO_SUM = {
    "matrix": lambda: eq.FiniteGame(
        [TABLE[..., 0], -TABLE[..., 0]], ["Ann", "Bo"], [[*"abc"], [*"wxyz"]], "Duel"
    ),
    "network": network,
    "saddle": RUNS["saddle"][0],
    "simulator": lambda: game_of(lambda profile, rng: [(own := noisy(profile, rng)[0]), 1 - own]),
}


@pytest.mark.parametrize("name", ZERO_SUM)
def test_a_saved_nash_equilibrium_comes_back_the_same_and_can_be_plotted(name, path):
    def texts(result):
        panels = result.plot(Figure().subplots())
        return [(ax.get_title(), ax.get_ylabel(), ax.get_legend_handles_labels()[1]) for ax in panels]

    (result := eq.approximate_nash(ZERO_SUM[name](), 0.2, rng=0)).save(path)
    loaded = eq.load_run(path)
    assert_same(replace(loaded, game=None), replace(result, game=None))
    assert (texts(loaded), loaded._repr_html_()) == (texts(result), result._repr_html_())
    with pytest.raises(eq.EqlearnError):
        eq.duality_gap(loaded.game, loaded.strategies)


@pytest.mark.parametrize("name", ["game.nfg", "work"])
def test_the_saved_result_overwrites_neither_the_game_nor_the_checkpoint(name, tmp_path):
    eq.save_game(random_game((3, 4)), source := tmp_path / "game.nfg")
    found = run_cli("cce", source, "--checkpoint", tmp_path / "work", "--save", tmp_path / name)
    assert (found.exit_code, "would overwrite" in found.stderr) == (2, True)
    assert eq.load_game(source).shape == (3, 4)


def test_the_saved_run_of_version_1_still_opens():
    run = eq.load_run(FIXTURES / "run-1.npz")
    assert (run.rounds, run.feedback.missing.tolist()) == (20, [3, 3])
    pennies = eq.FiniteGame.zero_sum([[1, -1], [-1, 1]])
    assert eq.cce_gap(pennies, run.distribution).value == pytest.approx(run.history.pooled_gap[-1])


def test_loading_builds_only_results_and_unpickles_nothing(path):
    write_archive(path, "result", {"result": {"Popen": {"args": "true"}}}, [])
    with pytest.raises(eq.InputError, match="no result that this release knows"):
        eq.load_run(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("header.json", json.dumps({"format": "eqlearn result", "version": 1}))
        with archive.open("0.npy", "w") as member:
            np.save(member, np.array([{}]))
    with pytest.raises(eq.InputError, match="Object arrays cannot be loaded"):
        eq.load_run(path)
    write_archive(path, "checkpoint", {}, [])
    with pytest.raises(eq.InputError, match="holds an eqlearn checkpoint"):
        eq.load_run(path)
