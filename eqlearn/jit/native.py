"""Compilation of kernels by Numba: its flags, its disk cache, and what it must be taught."""

import threading
from collections.abc import Callable
from types import FunctionType
from typing import Any

from numba import config, types
from numba.extending import overload, register_jitable

from eqlearn.jit.cache import CachedFunction, machine
from eqlearn.jit.fingerprint import fingerprint
from eqlearn.jit.lowering import call_words, lower_method, unpacker
from eqlearn.jit.marks import ALLOCATING, CLASSES, KERNELS, Span, methods
from eqlearn.jit.packing import Layout
from eqlearn.jit.steps import invoke

# Without Numba's runtime a kernel cannot allocate, and never counts references, which can cost 13x.
_FLAGS = {"_nrt": False, "error_model": "numpy", "fastmath": {"contract"}}
_INLINED = {**_FLAGS, "forceinline": True, "no_cfunc_wrapper": True}
_ALLOCATING = {"_nrt": True, "fastmath": False, "forceinline": False, "no_cfunc_wrapper": True}
# Unsigned bounds spare every index that is made from them the test for a negative value.
_SIGNATURE = types.int64(types.voidptr, types.uint32, types.uint32, types.uint32)

_taught: set[object] = set()
_lock = threading.RLock()


def _entry(words: Any, start: int, stop: int, offset: int) -> int:
    """The template of every entry point. Numba returns 0 in its place when the kernel raises."""
    run(Span(int64(start), int64(stop), int64(offset)), *unpack(words))  # type: ignore[name-defined]  # noqa: F821
    return 1


def compile_entry(function: Callable[..., None], layout: Layout) -> Any:
    """A C function that unpacks words of this layout and calls `function` on them."""
    with _lock:
        _teach()
        names = {"run": function, "unpack": unpacker(layout), "Span": Span, "int64": types.int64}
        entry = FunctionType(_entry.__code__, {"__name__": __name__, **names})
        digest = fingerprint(function, layout.classes(), (layout, config.BOUNDSCHECK, machine()))
        entry.__qualname__ = f"{function.__name__}_{digest}"  # Numba names its cache files after this.
        built = CachedFunction(entry, (_SIGNATURE.args, _SIGNATURE.return_type), {}, dict(_FLAGS))
        if digest is not None:
            built.enable_caching()
        built.compile()
        return built


def _teach() -> None:
    """Tell Numba of the kernels and methods that were marked since the last call."""
    for function in KERNELS - _taught:
        register_jitable(**(_ALLOCATING if function in ALLOCATING else _INLINED))(function)
        _taught.add(function)
    for method in {method for cls in CLASSES for method in methods(cls).values()} - _taught:
        lower_method(register_jitable(**_INLINED)(method))
        _taught.add(method)


overload(invoke, jit_options=_INLINED, strict=False)(
    lambda step, span: lambda step, span: call_words(step, span)
)
