"""Kernels: plain Python functions that also compile. Numba is imported only when one is bound."""

from eqlearn.jit.marks import Lanes, Span, allocating_kernel, compiled, is_jitted, kernel, no_simd, scratch
from eqlearn.jit.steps import Step, bind, repeat

__all__ = [
    "Lanes",
    "Span",
    "Step",
    "allocating_kernel",
    "bind",
    "compiled",
    "is_jitted",
    "kernel",
    "no_simd",
    "repeat",
    "scratch",
]
