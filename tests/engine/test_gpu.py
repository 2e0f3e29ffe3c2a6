import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from shutil import which

import numba
import numpy as np
import pytest

import eqlearn as eq
from tests.support import ROOT, random_game, run_cli

HAS_COMPILER = find_spec("numba_cuda") is not None
HAS_GPU = HAS_COMPILER and which("nvidia-smi") is not None


def check(module, **environment):
    """Numba chooses between a GPU and the simulator when it is imported."""
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", f"tests/gpu/{module}.py"]
    options = {"cwd": ROOT, "env": {**os.environ, **environment}, "capture_output": True, "text": True}
    done = subprocess.run(command, timeout=900, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def test_play_in_the_cuda_simulator_agrees_with_the_cpu():
    check("agreement", NUMBA_ENABLE_CUDASIM="1", NUMBA_DISABLE_JIT="1")


@pytest.mark.skipif(not HAS_GPU, reason="there is no GPU")
def test_play_on_a_gpu_agrees_with_the_cpu():
    check("agreement")


@pytest.mark.skipif(not HAS_COMPILER, reason="the extra `cuda` is not installed")
def test_every_kernel_compiles_for_an_h100():
    check("compilation")


@pytest.mark.skipif(HAS_GPU, reason="there is a GPU")
def test_the_lack_of_a_gpu_is_a_clear_error():
    for call in eq.approximate_cce, lambda game, device: eq.simulate(game, 10, device=device):
        with pytest.raises(eq.InputError, match="NVIDIA GPU"):
            call(random_game((2, 2)), device="cuda")
    assert "NVIDIA GPU" in run_cli("simulate", ROOT / "games" / "shapley.nfg", "--device", "cuda").stderr


@pytest.mark.parametrize("wrap", [lambda function: function, numba.njit], ids=["Python", "Numba"])
def test_a_function_on_the_cpu_is_refused(wrap):
    game = eq.SimulatorGame(wrap(lambda profile, rng: np.zeros(2)), (2, 2), bounds=(0, 1))
    with pytest.raises(eq.InputError, match="cannot play this SimulatorGame"):
        eq.simulate(game, 10, device="cuda")
    with pytest.raises(eq.InputError, match="cannot play this SimulatorGame"):
        eq.approximate_cce(game, device="cuda")


def test_an_unknown_device_or_an_executor_beside_a_gpu_is_refused():
    with pytest.raises(eq.InputError, match='"cpu" or "cuda", not \'gpu\''):
        eq.simulate(random_game((2, 2)), 10, device="gpu")
    with ThreadPoolExecutor(1) as pool, pytest.raises(eq.InputError, match="executor"):
        eq.simulate(random_game((2, 2)), 10, device="cuda", executor=pool)
