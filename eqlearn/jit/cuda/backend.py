"""The GPU, or Numba's simulator of one. Importing this module fails clearly if there is neither."""

from importlib.util import find_spec

from numba import config

from eqlearn.core.errors import InputError

if not config.ENABLE_CUDASIM and find_spec("numba_cuda") is None:
    raise InputError(
        'device="cuda" needs an NVIDIA GPU and numba-cuda: in a clone of eqlearn, pip install ".[cuda]"'
    )

from numba import cuda

if not cuda.is_available():
    raise InputError('device="cuda" found no NVIDIA GPU with a working driver; leave it out to use the CPU')

if config.ENABLE_CUDASIM:
    from eqlearn.jit.cuda import simulated as target
else:
    from eqlearn.jit.cuda import lowering as target  # type: ignore[no-redef]

__all__ = ["cuda", "target"]
