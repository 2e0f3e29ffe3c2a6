import json
import multiprocessing
import os
import re
import shutil
import signal
import sys
import threading
import time
import traceback
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import eqlearn as eq
from eqlearn.queries.source import PayoffSource
from eqlearn.queries.workers import Workers
from tests.slow import TABLE, Flaky, assert_same, game_of, noisy
from tests.support import ROOT, random_game, run_cli

needs_perl = pytest.mark.skipif(not shutil.which("perl"), reason="Perl is absent")


@pytest.fixture(scope="module")
def threads():
    with ThreadPoolExecutor(8) as pool:
        yield pool


@pytest.fixture(scope="module")
def processes():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        yield pool


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 2, "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, **settings) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize("pool", ["threads", "processes", "client"])
def test_with_fixed_delays_a_pool_changes_nothing(pool, request):
    game = game_of(lambda profile, rng: (profile / 3 + rng.random(2)) / 2)
    run = partial(eq.simulate, game, 40, delays=[4, eq.delays.Geometric(9)], replicas=2, rng=0, iterates=True)
    assert_same(run(executor=request.getfixturevalue(pool)), run())


@pytest.mark.parametrize("settings", [{"delays": eq.delays.Composite(3)}, {"delays": 6, "mixed": True}])
def test_nor_does_it_across_chunks(settings, threads, monkeypatch):
    monkeypatch.setattr("eqlearn.engine.match._CHUNK_ROUNDS", 32)
    run = partial(eq.simulate, game_of(Flaky(seconds=1e-4)), 150, rng=0, **settings)
    assert_same(run(executor=threads), run())


def test_a_run_equals_one_under_the_delays_that_it_reports(threads):
    run = partial(eq.simulate, game_of(Flaky(seconds=3e-4)), 400, eq.learners.Exp3(0.1), rng=3)
    met = run(executor=threads, in_flight=8)
    delays = met.observed_delays
    assert delays.mean() == pytest.approx(8, abs=0.3)
    assert (np.diff(delays + np.arange(400)) < 0).any()
    again = run(delays=delays)
    for part in "distribution", "history", "feedback":
        assert_same(getattr(met, part), getattr(again, part))


@pytest.mark.parametrize(("timeout", "in_flight"), [(None, 10), (60, 8)])
def test_spare_calls_are_queued_unless_their_wait_could_time_them_out(timeout, in_flight, threads):
    run = eq.simulate(game_of(), 400, executor=threads, timeout=timeout)
    assert run.observed_delays.mean() == pytest.approx(in_flight, abs=0.3)


def test_a_straggler_holds_nobody_up_and_still_counts(threads):
    calls, others_done = iter(range(1000)), threading.Event()

    def simulator(profile, rng):
        if (call := next(calls)) == 99:
            others_done.set()
        return [call == 0 and others_done.wait(20), 0]

    run = eq.simulate(game_of(simulator), 100, executor=threads, in_flight=3)
    assert run.payoffs[0] == pytest.approx(1 / 100)
    assert run.observed_delays.max() == 100


def test_players_learn_under_real_delays_in_any_kind_of_game(threads):
    dominant = eq.SimulatorGame(lambda profiles, rng: profiles / 2, [3, 3], vectorized=True)
    assert eq.simulate(dominant, 600, replicas=3, executor=threads, rng=0).strategies[0][2] > 0.7
    bowl = eq.ConvexGame(lambda points, rng: [-((points[0][0] - 0.8) ** 2)], [eq.sets.Box([0], [1])], (-1, 0))
    assert eq.simulate(bowl, 2000, executor=threads, rng=0).strategies[0] == pytest.approx(0.8, abs=0.2)


@pytest.mark.parametrize(("deterministic", "refine"), [(False, True), (False, False), (True, True)])
def test_the_main_job_runs_on_a_pool(deterministic, refine, threads):
    flaky = Flaky(function=(lambda profile, rng: 0.8 * TABLE[tuple(profile)]) if deterministic else noisy)
    game = game_of(flaky, deterministic=deterministic)
    result = eq.approximate_cce(game, 0.1, rng=0, refine=refine, executor=threads)
    gap = eq.cce_gap(eq.FiniteGame(0.8 * np.moveaxis(TABLE, -1, 0)), result.distribution).value
    assert (result.certified, result.queries) == (True, flaky.calls)
    assert gap <= result.gap_bound + 1e-12
    if refine:  # So small a game is solved without learners.
        assert result.observed_delays is None
    else:
        assert result.observed_delays.min() >= 1


def test_the_certificate_covers_when_running_time_follows_the_payoff(threads):
    def wins_are_slow(profile, rng):
        won = rng.random() < 0.3 + 0.4 * profile[0]
        time.sleep(seconds * won)
        return [won]

    game = eq.SimulatorGame(wins_are_slow, [2])
    for seed in range(20):
        certify, seconds = partial(eq.certify, game, [[1, 0]], 0.95, 300, seed), 0.001
        found, seconds = certify(executor=threads), 0
        assert found.lower <= 0.4 <= found.upper
        assert found.lower > 0
        assert_same(found, certify())


def test_a_certificate_does_not_depend_on_the_width_of_the_pool(threads):
    game = eq.SimulatorGame(lambda profile, rng: [rng.random() < 0.56 if profile[0] else 0.5], [2])
    certify = partial(eq.certify, game, [[1, 0]], max_queries=1500, rng=0)
    assert_same(certify(executor=threads, in_flight=200), certify())


def test_a_failed_query_is_retried_with_the_same_luck(threads, caplog):
    run = partial(eq.simulate, rounds=60, delays=5, rng=0)
    assert_same(run(game_of(Flaky({7, 30})), executor=threads), run(game_of()))
    assert caplog.text.count("trying again") == 2
    assert_same(run(game_of(Flaky({7, 8, 9})), retries=3), run(game_of()))


@pytest.mark.parametrize("pool", ["threads", "processes", "client"])
def test_after_its_retries_the_run_stops_with_the_profile_and_the_traceback(pool, request):
    def doomed_simulator(profile, rng):
        return [1 / int(profile[0] != 2), 0]

    with pytest.raises(eq.SimulatorError, match=r"at profile \(2, \d\) \(attempt 3 of 3\)") as caught:
        eq.simulate(game_of(doomed_simulator), 500, executor=request.getfixturevalue(pool), rng=0)
    assert "in doomed_simulator" in "".join(traceback.format_exception(caught.value))


def test_a_query_that_hangs_is_retried_and_then_given_up(threads):
    calls, over = iter(range(1000)), threading.Event()

    def hanging(first, last):
        return game_of(lambda profile, rng: [first <= next(calls) <= last and over.wait(20), 0])

    try:
        assert eq.simulate(hanging(3, 3), 20, executor=threads, in_flight=2, timeout=0.2).payoffs[0] == 0
        with pytest.raises(eq.SimulatorError, match=r"profile .*no answer within 0.05 s.*attempt 2 of 2"):
            eq.simulate(hanging(0, 1000), 20, executor=threads, in_flight=1, timeout=0.05, retries=1)
    finally:
        over.set()


def test_retries_are_reported_and_counted_within_the_budget(threads):
    assert eq.simulate(game_of(Flaky({7, 30})), 60, executor=threads).failures == 2
    for executor in threads, None:
        flaky = Flaky(set(np.random.default_rng(0).integers(3000, size=300).tolist()))
        found = eq.certify(game_of(flaky), np.ones((3, 4)) / 12, 0.95, 2000, 0, executor=executor, retries=9)
        assert flaky.calls == found.queries <= 2000
        assert found.failures == flaky.calls - flaky.completed > 0


def test_a_payoff_out_of_bounds_is_not_retried_away(threads):
    luck = np.random.default_rng(0)
    game = eq.SimulatorGame(lambda profile, rng: [20.0 * (luck.random() < 0.05) if profile[0] else 0.5], [2])
    with pytest.raises(eq.SimulatorError, match="bounds"):
        eq.approximate_cce(game, rng=0, executor=threads)


def test_a_simulator_that_draws_is_not_taken_for_deterministic(threads):
    def lottery(profile, rng):
        return [100.0 * (rng.random() < 0.02) if profile[0] else 1.0]

    game = eq.SimulatorGame(lottery, [2], (0, 100), deterministic=True)
    for seed, executor in enumerate([None, threads] * 2):
        with suppress(eq.SimulatorError):
            assert not eq.approximate_cce(game, 0.1, max_queries=300, rng=seed, executor=executor).exact


def test_a_call_that_hangs_is_named(threads, caplog, monkeypatch):
    def simulator(profile, rng):
        deadline = time.monotonic() + 20
        while profile[0] == 2 and "no answer" not in caplog.text and time.monotonic() < deadline:
            time.sleep(0.01)
        return [0, 0]

    monkeypatch.setattr("eqlearn.queries.workers._PATIENCE_SECONDS", 0.1)
    eq.simulate(game_of(simulator), 20, executor=threads, rng=0)
    assert re.search(r"query at profile \(2, \d\) has had no answer for \d+ s", caplog.text)


def test_an_executor_whose_futures_have_no_callbacks_is_refused_before_any_query():
    class Bare:
        def submit(self, function, *arguments):
            return SimpleNamespace(result=partial(function, *arguments))

    with pytest.raises(eq.InputError, match="Bare lack add_done_callback"):
        eq.simulate(random_game((2, 2)), 10, executor=Bare())


def test_the_executor_of_a_dask_client_really_retries(client, tmp_path):
    def fails_once(profile, rng):
        with suppress(FileExistsError):
            (tmp_path / "failed").mkdir()
            raise ConnectionError
        return [0, 0]

    assert eq.simulate(game_of(fails_once), 5, executor=client.get_executor()).failures == 1


def test_dask_workers_with_threads_draw_apart(client):
    held = np.random.default_rng(0)
    game = game_of(lambda profile, rng: [held.random(), np.random.random()])  # noqa: NPY002
    client.run(lambda: np.random.seed(0))  # noqa: NPY002
    payoffs = PayoffSource(game, held, workers=Workers(client)).ask(np.zeros((40, 2), int))
    assert len(np.unique(payoffs)) == 80


def test_a_cluster_that_starts_empty_is_used_at_the_width_that_it_reaches(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("eqlearn.queries.executors._RECOUNT_SECONDS", 0.01)
    monkeypatch.setattr("eqlearn.queries.executors.usable_cores", lambda: 1)
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "protocol": "tcp",
        "silence_logs": 50,
    }
    with (
        distributed.LocalCluster(n_workers=0, processes=False, threads_per_worker=8, **settings) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        run = eq.simulate(game_of(), 100, executor=client, progress=lambda done, total: cluster.scale(1))
        assert run.observed_delays.mean() > 10
        cluster.adapt(minimum=1, maximum=5)
        assert Workers(client).pool.in_flight == 80


def test_replicas_on_a_cluster_equal_those_on_one_machine(client, tmp_path):
    track = {"gap": lambda game, distribution: eq.cce_gap(game, distribution).value}
    run = partial(eq.simulate, random_game((3, 4)), 30, delays=3, replicas=300, rng=0, track=track)
    assert_same(run(executor=client, checkpoint=tmp_path / "run"), run())
    assert_same(run(checkpoint=tmp_path / "run"), run())


@pytest.mark.parametrize("compiled", [False, True])
def test_killing_a_dask_worker_loses_nothing(compiled, client):
    def kill_one(done, total):
        if done > 30 and victim not in killed:
            os.kill(victim, signal.SIGKILL)
            killed.append(victim)

    client.wait_for_workers(2)
    victim, killed = min(client.run(os.getpid).values()), []
    game = (
        random_game((3, 4)) if compiled else game_of(lambda profile, rng: time.sleep(0.005) or rng.random(2))
    )
    run = partial(eq.simulate, game, 100, delays=8, replicas=256 if compiled else 1, rng=0)
    assert_same(run(executor=client, progress=kill_one), run())
    assert killed


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"executor": 4}, "executor must be"),
        ({"executor": None, "in_flight": 4}, "need an executor"),
        ({"in_flight": 0}, "in_flight must be"),
        ({"timeout": -1}, "timeout must be"),
        ({"checkpoint": 3}, "path of a file"),
        ({"learners": eq.learners.Doubling()}, "each delay in advance"),
        ({"game": eq.Adversary(lambda history, rng: [0, 1], actions=2)}, "cannot run on an executor"),
    ],
)
def test_bad_input(settings, message, threads):
    with pytest.raises(eq.InputError, match=message):
        eq.simulate(**{"game": game_of(), "rounds": 10, "executor": threads} | settings)


def program(body, **settings):
    head = "import json, sys, time\nfor line in sys.stdin:\n    query = json.loads(line)\n    "
    return eq.Program([sys.executable, "-S", "-c", head + body], **settings)


def test_a_program_plays_as_the_same_function_would(threads):
    echo = program("print([query['profile'][0] / 2, query['seed'] / 2**53], flush=True)")
    twin = game_of(lambda profile, rng: [profile[0] / 2, rng.integers(2**53) / 2**53])
    run = partial(eq.simulate, rounds=100, delays=3, rng=0)
    with echo:
        assert_same(run(game_of(echo), executor=threads), run(twin))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (program("sys.exit('no licence')"), "status 1.*no licence"),
        (program("print('hello', flush=True)"), "hello.*not a JSON list"),
        (program("print([0], flush=True)"), "expected shape"),
        (program("time.sleep(60)", timeout=0.2), "killed after 0.2 s"),
        (eq.Program("./no-such-program --fast"), "cannot start"),
    ],
)
def test_a_program_that_misbehaves_is_named(function, message):
    with function, pytest.raises(eq.SimulatorError, match=message):
        eq.simulate(game_of(function), 5)


@needs_perl
def test_the_command_line_uses_workers_and_keeps_its_work(tmp_path):
    files = "--checkpoint", tmp_path / "work", "--save", tmp_path / "run"
    command = "simulate", f"{ROOT}/games/fishery.py:game", "--rounds", 200, "--workers", 2, "--json", *files
    first, second = (json.loads(run_cli(*command).stdout) for _ in range(2))
    assert first == second
    assert eq.load_run(tmp_path / "run").observed_delays.tolist() == first["observed_delays"]
    assert max(first["observed_delays"]) > 1


def test_the_executor_of_a_dask_client_is_kept_as_busy_as_the_client(client):
    client.wait_for_workers(2)
    run = eq.simulate(game_of(), 80, executor=client.get_executor())
    assert run.observed_delays.mean() == pytest.approx(8, abs=0.5)


def test_the_command_line_uses_a_scheduler(client, tmp_path):
    module = tmp_path / "only_here.py"
    module.write_text("import eqlearn\ndef pay(a, rng): return a\ngame = eqlearn.SimulatorGame(pay, [2, 2])")
    options = "--scheduler", client.scheduler.address, "--max-queries", 40, "--save", tmp_path / "found"
    assert "Delays that occurred" in run_cli("cce", f"{module}:game", "--no-refine", *options).stdout
    assert eq.load_run(tmp_path / "found").queries <= 40


@pytest.mark.parametrize("known", [True, False])
def test_under_anonymous_feedback_a_larger_budget_costs_no_more(known):
    table = eq.FiniteGame(np.moveaxis(TABLE, -1, 0))
    game = table if known else game_of(vectorized=True)
    job = partial(eq.approximate_cce, game, 0.1, delays=eq.delays.Composite(5), refine=False, rng=0)
    small, large = job(max_queries=10**6), job(max_queries=10**10)
    assert small.certified
    assert large.queries == small.queries


def _flaky(function, failing):
    calls = iter(range(10**6))

    def flaky(*arguments):
        answer = function(*arguments)  # It has drawn from rng by the time that it fails.
        if next(calls) in failing:
            raise OSError("lost")
        return answer

    return flaky


def _adaptive_adversary(wrap):
    return eq.Adversary(wrap(lambda t, played, rng: rng.random(3)), actions=3), None


def _convex_adversary(wrap):
    return eq.Adversary.convex(wrap(lambda t, x: (x[0] - t % 2) ** 2), eq.sets.Box([0], [1]), (0, 1)), None


def _noisy_gradient(wrap):
    gradient = wrap(lambda points, rng: (rng.normal(1 - 2 * points[0]),))
    sets = [eq.sets.Box([0], [1])]
    game = eq.ConvexGame(lambda points, rng: points[0] - points[0] ** 2, sets, (0, 1), gradient=gradient)
    return game, eq.learners.GradientDescent()


@pytest.mark.parametrize("build", [_adaptive_adversary, _convex_adversary, _noisy_gradient])
def test_every_function_of_a_game_is_retried_and_counted(build):
    def play(failing, retries):
        game, learners = build(lambda function: _flaky(function, failing))
        return eq.simulate(game, 60, learners, delays=5, rng=0, retries=retries)

    healthy, mended = play((), 0), play({3, 17, 18}, 2)
    assert (healthy.failures, mended.failures) == (0, 3)
    assert mended.payoffs == pytest.approx(healthy.payoffs, abs=1e-12)
    with pytest.raises(eq.SimulatorError, match="attempt 2 of 2"):
        play({17, 18}, 1)
