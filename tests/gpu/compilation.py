"""Compile what a run would launch, for an H100, with NVIDIA's own compiler. It needs no GPU."""

import subprocess
from importlib.metadata import files
from types import SimpleNamespace

import numpy as np
import pytest
from numba import cuda, types

from eqlearn.engine.match import Match
from tests.gpu.cases import CASES

H100 = 9, 0


class Untouched:
    """An array on a GPU that runs nothing."""

    def __init__(self, array):
        self.data = array.copy()
        self.__cuda_array_interface__ = self.data.__array_interface__

    def copy_to_device(self, array):
        self.data[:] = array

    def copy_to_host(self, array):
        array[:] = self.data


@pytest.fixture
def launched(monkeypatch):
    """The kernels that are launched, with their signatures."""
    memory = SimpleNamespace(get_memory_info=lambda: SimpleNamespace(total=np.inf))
    monkeypatch.setattr(cuda, "is_available", lambda: True)
    monkeypatch.setattr(cuda, "to_device", Untouched)
    monkeypatch.setattr(cuda, "synchronize", lambda: None)
    monkeypatch.setattr(cuda, "current_context", lambda: memory)
    monkeypatch.setattr(
        cuda.dispatcher, "get_current_device", lambda: SimpleNamespace(compute_capability=H100)
    )
    kernels = {}
    monkeypatch.setattr(
        "eqlearn.jit.cuda.lowering.launch",
        lambda kernel, groups, width, *arguments: kernels.update({kernel: (types.int64,) * len(arguments)}),
    )
    return kernels


@pytest.mark.parametrize("name", CASES)
def test_every_kernel_compiles_and_assembles(name, launched, tmp_path):
    settings = dict(CASES[name])
    iterates = settings.pop("iterates", False)
    match = Match(**settings, horizon=5, replicas=8, rng=0, device="cuda")
    match.play_until(5)
    assert len(launched) == 1
    for player in match.blocks[0].players * iterates:
        player.strategy()
    (assembler,) = (file.locate() for file in files("nvidia-cuda-nvcc-cu12") if file.stem == "ptxas")
    for kernel, signature in launched.items():
        ptx, _ = cuda.compile_ptx(kernel.py_func, signature, cc=H100)
        (source := tmp_path / "kernel.ptx").write_text(ptx)
        options = "-v", "-arch=sm_90", f"-maxrregcount={kernel.targetoptions['max_registers']}"
        report = subprocess.run(
            [assembler, *options, source, "-o", tmp_path / "kernel.cubin"],
            check=True,
            capture_output=True,
            text=True,
        )
        assert "entry function" in report.stderr
        assert ".extern .func" not in ptx
