"""What numba-cuda must be taught: methods, packed arguments, and scratch that is a register."""

import warnings
from collections.abc import Callable
from functools import cache, reduce
from typing import Any

from llvmlite import ir
from numba import cuda, types
from numba.cuda import cgutils
from numba.cuda.extending import infer_getattr, intrinsic

from eqlearn.jit.lowering import WORD, MethodLookup, lower_method, numba_type, read, words_from
from eqlearn.jit.marks import Workspace
from eqlearn.jit.notice import compiling
from eqlearn.jit.packing import Layout

_GLOBAL_MEMORY = 1
_MOST_REGISTERS = 128
"""So that a multiprocessor holds 512 threads at once, which hide each other's waits for memory."""

_twins: dict[Callable[..., Any], Any] = {}

device = cuda.jit(device=True, forceinline=True)
kernel = cuda.jit(max_registers=_MOST_REGISTERS)


def address(array: Any) -> int:
    return int(array.__cuda_array_interface__["data"][0])


def launch(function: Any, groups: int, width: int, *arguments: int) -> None:
    if not function.overloads:
        with compiling():
            function.compile((types.int64,) * len(arguments))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*Grid size")  # Numba would warn of any run with few replicas.
        function[groups, width](*arguments)


@infer_getattr
class _DeviceMethodLookup(MethodLookup):
    @staticmethod
    def version(method: Callable[..., Any]) -> Any:
        return _twins[method]


def teach_method(method: Callable[..., Any], twin: Any) -> None:
    if method not in _twins:
        _twins[method] = twin
        lower_method(twin)


def _pointer(builder: Any, address: Any, item: Any) -> Any:
    """By way of the global address space, so that loads need not find out which memory they are in."""
    return builder.addrspacecast(
        builder.inttoptr(address, item.as_pointer(_GLOBAL_MEMORY)), item.as_pointer()
    )


def _emit_no_inlining(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Steps are called from two places, and need none of the registers of the loop around them."""
    builder.function.attributes.discard("alwaysinline")
    builder.function.attributes.add("noinline")
    return context.get_dummy_value()


stay_apart = intrinsic(lambda typing: (types.none(), _emit_no_inlining))


def _emit_first_word(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_pointer(builder, arguments[0], WORD))


first_word = intrinsic(lambda typing, address: (types.int64(types.int64), _emit_first_word))


@cache
def unpacker(layout: Layout) -> Any:
    """A device function from a step's address, and a lane, to the step's arguments."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first, lane = arguments

        def locate(part: Layout, address: Any, item: ir.Type, shape: list[Any]) -> Any:
            data = _pointer(builder, address, item)
            return builder.gep(data, [reduce(builder.mul, shape, lane)]) if part.kind is Workspace else data

        return read(context, builder, layout, words_from(builder, _pointer(builder, first, WORD)), locate)

    return intrinsic(lambda typing, address, lane: (numba_type(layout)(types.int64, types.int64), emit))


def _emit_scratch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """One number, in an array that starts so far before it that the lane is its index."""
    item = context.get_data_type(signature.return_type.dtype)
    array = context.make_array(signature.return_type)(context, builder)
    lane, size = (
        builder.zext(builder.extract_value(arguments[0], 0), WORD),
        WORD(context.get_abi_sizeof(item)),
    )
    data = builder.gep(cgutils.alloca_once(builder, item), [builder.neg(lane)])
    context.populate_array(array, data=data, shape=[WORD(1)], strides=[size], itemsize=size, meminfo=None)
    return array._getvalue()


scratch = intrinsic(
    lambda typing, lanes, dtype: (types.Array(dtype.dtype, 1, "C")(lanes, dtype), _emit_scratch)
)
