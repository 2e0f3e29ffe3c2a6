"""Play on the GPU, or in its simulator, against the same play on the CPU."""

import json
import sys
from dataclasses import fields, is_dataclass
from functools import partial
from types import SimpleNamespace

import numba
import numpy as np
import pytest

import eqlearn as eq
from eqlearn.engine import match
from eqlearn.engine.tallies import cloud
from eqlearn.jit.cuda import launch
from eqlearn.jit.cuda.backend import cuda
from tests.gpu.cases import CASES
from tests.support import ROOT, random_game, run_cli


@pytest.fixture(autouse=True)
def _awkward_sizes(monkeypatch):
    """Several chunks, a last group of threads that is part empty, and threads that interleave finely."""
    monkeypatch.setattr(match, "_CHUNK_ROUNDS", 17)
    monkeypatch.setattr(cloud, "support_limit", lambda columns: 256)
    monkeypatch.setattr(launch, "_THREADS_PER_GROUP", 5)
    sys.setswitchinterval(1e-6)


def assert_same(ours, theirs):
    if is_dataclass(ours):
        for field in fields(ours):
            if field.name != "samples":
                assert_same(getattr(ours, field.name), getattr(theirs, field.name))
    elif isinstance(ours, list):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    elif isinstance(ours, np.ndarray | float):
        np.testing.assert_allclose(ours, theirs, rtol=1e-7, atol=1e-9)
    else:
        assert ours == theirs


@pytest.mark.parametrize("name", CASES)
def test_the_gpu_plays_as_the_cpu_does(name):
    play = partial(eq.simulate, **CASES[name], rounds=45, replicas=8, rng=1)
    assert_same(play(device="cuda"), play())


@pytest.mark.skipif(not numba.config.ENABLE_CUDASIM, reason="it runs threads one by one")
@pytest.mark.parametrize("name", CASES)
def test_no_two_threads_write_to_one_place_except_atomically(name, monkeypatch):
    settings = {key: value for key, value in CASES[name].items() if key != "iterates"}
    played = match.Match(**settings, horizon=17, replicas=8, rng=1, device="cuda")
    copies = played.blocks[0].context.lanes.mirror
    gpu = SimpleNamespace(atomic=SimpleNamespace(add=lambda *arguments: None), synchronize=lambda: None)

    def memory():
        return np.concatenate([copy.copy_to_host() for _, copy in copies._copies.values()])

    def one_by_one(kernel, groups, width, *arguments):
        writers = 0
        for lane in range(3):
            before, gpu.grid = memory(), lambda axes, lane=lane: lane
            with np.errstate():
                kernel.py_func(*arguments)
            writers += memory() != before
        peaks.append(writers.max())

    peaks = []
    monkeypatch.setattr(launch, "cuda", gpu)
    monkeypatch.setattr(launch.target, "launch", one_by_one)
    played.play_until(17)
    assert max(peaks) == 1


def test_an_approximate_cce_is_the_cpu_s():
    find = partial(eq.approximate_cce, random_game((2, 3)), max_queries=150, rng=0)
    assert_same(find(device="cuda"), find())


@pytest.mark.parametrize(
    "command", [("simulate", "--rounds", 20), ("cce", "--no-refine", "--max-queries", 20)]
)
def test_commands_take_a_device(command, monkeypatch):
    launches = []
    monkeypatch.setattr(cuda, "synchronize", lambda: launches.append(1))
    run = partial(run_cli, *command, ROOT / "games" / "shapley.nfg", "--seed", 0, "--json")
    payoffs = [json.loads(run("--device", device).stdout)["payoffs"] for device in ("cpu", "cuda")]
    assert launches
    assert payoffs[1] == pytest.approx(payoffs[0])


def test_state_is_not_copied_between_looks(monkeypatch):
    played = match.Match(random_game((3, 3)), 200, eq.learners.Exp3(), 4, replicas=2, rng=0, device="cuda")
    played.play_until(200)
    (block,) = played.blocks
    assert played.totals().means[0].sum() == 200 * 2 * 2
    assert block.players[0].state.sampler.weight(0, 0) == 1
    block.fetch_all()
    assert block.players[0].state.sampler.weight(0, 0) < 1


def test_a_run_resumes_from_its_checkpoint(tmp_path):
    def interrupt(done, total):
        if done > 25:
            raise KeyboardInterrupt

    play = partial(eq.simulate, random_game((2, 3)), 45, None, eq.delays.Linear(), 2, 0, device="cuda")
    kept = partial(play, checkpoint=tmp_path / "run.npz", checkpoint_every=1e-9)
    with pytest.raises(KeyboardInterrupt):
        kept(progress=interrupt)
    reports = []
    assert_same(kept(progress=lambda done, total: reports.append(done)), play(device="cpu"))
    assert min(reports) > 1


def test_python_code_is_refused_with_its_player():
    class Stubborn:
        def __init__(self, actions): ...
        def act(self, rng): ...
        def update(self, round_played, action, loss): ...

    with pytest.raises(eq.InputError, match=r"player 1, Custom: .* needs Python"):
        eq.simulate(random_game((2, 2)), 9, [None, eq.learners.Custom(Stubborn)], device="cuda")
    split = eq.delays.Composite(2, lambda reward, action, t, rng: [reward, 0])
    with pytest.raises(eq.InputError, match=r"player 0, .* needs Python"):
        eq.simulate(random_game((2, 2)), 9, delays=split, device="cuda")


def test_a_run_that_cannot_fit_is_refused_with_its_size(monkeypatch):
    context = cuda.current_context()
    small = context.get_memory_info()._replace(total=1000)
    monkeypatch.setattr(type(context), "get_memory_info", lambda context: small)
    with pytest.raises(eq.InputError, match=r"needs .* GB on the GPU, which has 1e-06 GB"):
        eq.simulate(random_game((2, 2)), 99, replicas=9, device="cuda")
