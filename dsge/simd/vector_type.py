"""A numba type for a SIMD vector of `WIDTH` floats. Each lane (element) of the vector belongs to one draw.

A kernel written with `SimdFloat` reads like the scalar algorithm and runs it for a tile of draws at once.
No operation mixes lanes or reorders a sum, so a draw's result is the same, bit for bit, whatever its neighbours are.
All lanes take the same branch, so `<` and `>` give a mask of ones and zeros, by which `where` selects.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import binding, ir
from numba import extending, types
from numba.core import cgutils
from numba.cpython.unsafe import numbers
from numba.extending import lower_builtin, models, register_jitable, register_model, type_callable

from redform_core.compiled import CompilerForInlining

_FEATURES = binding.get_host_cpu_features()
WIDTH = 8 if _FEATURES.get("avx512f") else 4
_SLOW_MASKED_STORES = _FEATURES.get("avx") and WIDTH == 4
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)


class _SimdFloatType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="SimdFloat")


SimdFloat: Any = _SimdFloatType()
register_model(_SimdFloatType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))

_jitable = partial(register_jitable, error_model="numpy", pipeline_class=CompilerForInlining)

inner = _jitable(forceinline=False, _nrt=True)
"""Marks a function that only kernels call, as `SimdFloat` cannot pass to or from Python.

Its sums keep their order, so it need not be inline as a `kernel` must, which would double the time to compile.
"""

in_place = _jitable(forceinline=False, _nrt=False)
"""The same for a function that makes and returns no matrix or array, and so need not count references to them."""

inlined = _jitable(forceinline=True, _nrt=False)
"""The same for the innermost loops, which are too short to pay for a call."""

intrinsic: Callable[..., Any] = extending.intrinsic
"""Untyped, as callers leave out the first argument, which is numba's typing context."""
trailing_zeros: Callable[[int], int] = numbers.trailing_zeros  # type: ignore[assignment]


def _vectors(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """The arguments as vectors, with a plain number repeated in every lane."""
    vectors = []
    for value, kind in zip(arguments, signature.args, strict=True):
        if kind != SimdFloat:
            number, value = context.cast(builder, value, kind, types.float64), ir.Constant(_VECTOR, None)
            for lane in range(WIDTH):
                value = builder.insert_element(value, number, cgutils.int32_t(lane))
        vectors.append(value)
    return vectors


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    return lambda context, builder, signature, values: emit(builder, *_vectors(context, builder, signature, values))


def _define(operation: Callable[..., Any], emit: Callable[..., Any]) -> None:
    type_callable(operation)(lambda _: lambda a, b: SimdFloat if SimdFloat in (a, b) else None)
    for pair in (_SimdFloatType, _SimdFloatType), (_SimdFloatType, types.Number), (types.Number, _SimdFloatType):
        lower_builtin(operation, *pair)(_lowering(emit))


def _arithmetic(instruction: str) -> Callable[..., Any]:
    # Naming one flag keeps numba from adding the kernel's others, which would let sums be reordered.
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"])


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), _arithmetic(_instruction))
    _define(getattr(operator, f"i{_name}"), _arithmetic(_instruction))
_define(operator.lt, lambda builder, a, b: builder.uitofp(builder.fcmp_ordered("<", a, b), _VECTOR))
_define(operator.gt, lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(">", a, b), _VECTOR))
type_callable(operator.neg)(lambda _: lambda a: SimdFloat if a == SimdFloat else None)
lower_builtin(operator.neg, _SimdFloatType)(_lowering(ir.IRBuilder.fneg))


def _call(name: str, builder: Any, x: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64")
    return builder.call(function, [x], fastmath=["contract"])


def _elementwise(name: str) -> Any:
    return intrinsic(lambda _, x: (SimdFloat(x), _lowering(partial(_call, name))))


sqrt, log, fabs, rint = map(_elementwise, ["sqrt", "log", "fabs", "rint"])


@intrinsic
def repeat(_: Any, number: Any) -> Any:
    """`number` in every lane."""
    return SimdFloat(number), lambda *call: _vectors(*call)[0]


@intrinsic
def where(_: Any, condition: Any, then: Any, otherwise: Any) -> Any:
    """`then if condition else otherwise`, lane by lane."""

    def emit(builder: Any, test: Any, a: Any, b: Any) -> Any:
        chosen = builder.select(builder.fcmp_unordered("!=", test, _VECTOR(None)), a, b)
        # LLVM would make x = where(test, new, x) a masked store, and AMD's processors are very slow at that of AVX.
        return _call("arithmetic.fence", builder, chosen) if _SLOW_MASKED_STORES else chosen

    return SimdFloat(condition, then, otherwise), _lowering(emit)


@intrinsic
def larger(_: Any, a: Any, b: Any) -> Any:
    """The larger of two values; `a` where either is NaN."""
    return SimdFloat(a, b), _lowering(lambda builder, x, y: builder.select(builder.fcmp_ordered(">", y, x), y, x))


def _nonzero_bits(builder: Any, x: Any) -> Any:
    return builder.bitcast(builder.fcmp_unordered("!=", x, _VECTOR(None)), ir.IntType(WIDTH))


@intrinsic
def any_nonzero(_: Any, x: Any) -> Any:
    """Whether some lane is not zero. NaN counts as not zero."""

    def emit(builder: Any, vector: Any) -> Any:
        return builder.icmp_unsigned("!=", _nonzero_bits(builder, vector), ir.IntType(WIDTH)(0))

    return types.boolean(x), _lowering(emit)


@intrinsic
def first_nonzero(_: Any, x: Any) -> Any:
    """The first lane that is not zero. There must be one."""

    def emit(builder: Any, vector: Any) -> Any:
        return builder.cttz(builder.zext(_nonzero_bits(builder, vector), cgutils.intp_t), cgutils.true_bit)

    return types.intp(x), _lowering(emit)


@intrinsic
def lane_of(_: Any, x: Any, lane: Any) -> Any:
    """The float in one lane."""
    return types.float64(x, lane), lambda _, builder, __, arguments: builder.extract_element(*arguments)


@intrinsic
def with_lane(_: Any, x: Any, number: Any, lane: Any) -> Any:
    """`x` with `number` in one lane."""
    return SimdFloat(x, number, lane), lambda _, builder, __, arguments: builder.insert_element(*arguments)
