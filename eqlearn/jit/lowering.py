"""What kernels need and Numba lacks: lanes, stack arrays, methods, packed arguments, calls by address."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, typeof, types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from eqlearn.jit.marks import CLASSES, MAX_LANES, methods, no_simd, scratch
from eqlearn.jit.packing import Layout

WORD, _HALF = ir.IntType(64), ir.IntType(32)


class LanesType(types.SimpleIterableType):  # type: ignore[misc]
    """A range that LLVM knows to count up from 0, and to end at once if there is one lane.

    Loops over a plain `range` argument do not vectorise, and with one lane they would not vanish.
    """

    def __init__(self, single: bool) -> None:
        self.single = single
        super().__init__("Lane" if single else "Lanes", LaneIterator("LaneIterator", types.uint32))


class LaneIterator(types.SimpleIteratorType):  # type: ignore[misc]
    pass


_ITERATOR_FIELDS = [("next", types.EphemeralPointer(types.int64)), ("stop", types.int64)]
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, WORD))
register_model(LaneIterator)(lambda manager, kind: models.StructModel(manager, kind, _ITERATOR_FIELDS))


def _iterate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    iterator = context.make_helper(builder, signature.return_type)
    iterator.next = cgutils.alloca_once_value(builder, WORD(0))
    # The mask changes nothing, but proves that a lane fits in the unsigned 32 bits that it is given as.
    iterator.stop = (
        WORD(1) if signature.args[0].single else builder.and_(arguments[0], WORD(2 * MAX_LANES - 1))
    )
    return iterator._getvalue()


def _advance(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    iterator = context.make_helper(builder, signature.args[0], arguments[0])
    lane = builder.load(iterator.next)
    result.set_valid(builder.icmp_signed("<", lane, iterator.stop))
    result.yield_(builder.trunc(lane, _HALF))
    builder.store(builder.add(lane, WORD(1), flags=("nuw", "nsw")), iterator.next)


lower_builtin("getiter", LanesType)(_iterate)
lower_builtin("iternext", LaneIterator)(iternext_impl(RefType.BORROWED)(_advance))


def _array(context: Any, builder: Any, kind: Any, data: Any, shape: list[Any]) -> Any:
    array = context.make_array(kind)(context, builder)
    strides = [WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
    for length in reversed(shape):
        strides.insert(0, builder.mul(strides[0], length))
    context.populate_array(
        array, data=data, shape=shape, strides=strides[1:], itemsize=strides[-1], meminfo=None
    )
    return array._getvalue()


def _allocate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    size = 1 if signature.args[0].single else MAX_LANES
    data = cgutils.alloca_once(builder, context.get_data_type(signature.return_type.dtype), size)
    data.align = 64
    return _array(context, builder, signature.return_type, data, [WORD(size)])


type_callable(scratch)(lambda context: lambda lanes, dtype: types.Array(dtype.dtype, 1, "C"))
lower_builtin(scratch, LanesType, types.NumberClass)(_allocate)


def _emit_barrier(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
    return context.get_dummy_value()


type_callable(no_simd)(lambda context: lambda: types.none)
lower_builtin(no_simd)(_emit_barrier)


@infer_getattr
class MethodLookup(AttributeTemplate):  # type: ignore[misc]
    """Types `state.method(...)` as a call of the class's own function."""

    key = types.BaseNamedTuple

    @staticmethod
    def version(method: Callable[..., Any]) -> Any:
        """What runs in the method's place."""
        return method

    def generic_resolve(self, owner: Any, name: str) -> Any:
        if owner.instance_class not in CLASSES or name not in methods(owner.instance_class):
            return None

        class Call(AbstractTemplate):  # type: ignore[misc]
            key = self.version(methods(owner.instance_class)[name])

            def generic(self, arguments: Any, keywords: Any) -> Any:
                function = self.context.resolve_value_type(type(self).key)
                return function.get_call_type(self.context, (owner, *arguments), keywords).as_method()

        return types.BoundFunction(Call, owner)


def lower_method(method: Callable[..., Any]) -> None:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        call = context.get_function(context.typing_context.resolve_value_type(method), signature)
        context.add_linking_libs(getattr(call, "libs", ()))
        return call(builder, arguments)

    lower_builtin(method, types.VarArg(types.Any))(emit)


def numba_type(layout: Layout) -> Any:
    if issubclass(layout.kind, np.ndarray):
        dtype, rank, _ = layout.parts
        return types.Array(from_dtype(np.dtype(dtype)), rank, "C")
    if issubclass(layout.kind, tuple):
        return types.BaseTuple.from_types([numba_type(part) for part in layout.parts], layout.kind)
    if layout.kind is range:
        return LanesType(*layout.parts)
    if layout.kind is np.random.Generator:
        return typeof(np.random.default_rng())
    if layout.parts:
        return types.Dispatcher(*layout.parts)
    return {int: types.int64, float: types.float64, type(None): types.none}[layout.kind]


def words_from(builder: Any, first: Any) -> Iterator[Any]:
    """Emit loads of the words that follow the one at `first`."""
    return (builder.load(builder.gep(first, [WORD(index)])) for index in count(1))


def read(context: Any, builder: Any, layout: Layout, words: Iterator[Any], locate: Callable[..., Any]) -> Any:
    """Emit the inverse of `packing.pack`. `locate(layout, address, item type, shape)` points to an array."""
    kind = numba_type(layout)
    if isinstance(kind, types.BaseTuple):
        return context.make_tuple(
            builder, kind, [read(context, builder, part, words, locate) for part in layout.parts]
        )
    if isinstance(kind, types.Array):
        address, *shape, last = (next(words) for _ in range(kind.ndim + 1))
        shape.append(WORD(1) if layout.parts[-1] else last)
        data = locate(layout, address, context.get_data_type(kind.dtype), shape)
        return _array(context, builder, kind, data, shape)
    if layout.kind is np.random.Generator:
        generator = context.make_helper(builder, kind)
        bits = context.make_helper(builder, typeof(np.random.PCG64()))
        for field in "state", "fnptr_next_uint64", "fnptr_next_uint32", "fnptr_next_double":
            setattr(bits, field, next(words))
        generator.bit_generator = bits._getvalue()
        return generator._getvalue()
    if isinstance(kind, types.NoneType | types.Dispatcher):
        return context.get_dummy_value()
    return builder.bitcast(next(words), context.get_value_type(kind))


def unpacker(layout: Layout) -> Callable[[Any], tuple[Any, ...]]:
    """A compiled function from a step's words to its arguments. Word 0 is the step's entry point."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def locate(part: Layout, address: Any, item: ir.Type, shape: list[Any]) -> Any:
            return builder.inttoptr(address, item.as_pointer())

        words = words_from(builder, builder.bitcast(arguments[0], WORD.as_pointer()))
        return read(context, builder, layout, words, locate)

    return intrinsic(lambda typing, words: (numba_type(layout)(types.voidptr), emit))  # type: ignore[no-any-return]


def _emit_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address, span = arguments
    entry_type = ir.FunctionType(WORD, [cgutils.voidptr_t, _HALF, _HALF, _HALF])
    entry = builder.load(builder.inttoptr(address, entry_type.as_pointer().as_pointer()))
    bounds = [builder.trunc(bound, _HALF) for bound in cgutils.unpack_tuple(builder, span)]
    finished = builder.call(entry, [builder.inttoptr(address, cgutils.voidptr_t), *bounds])
    with cgutils.if_zero(builder, finished):
        context.call_conv.return_user_exc(builder, RuntimeError, ("a compiled step failed",))
    return context.get_dummy_value()


call_words = intrinsic(lambda typing, address, span: (types.none(address, span), _emit_call))
