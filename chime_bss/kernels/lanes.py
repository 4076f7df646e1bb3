"""A SIMD value for numba, so that a kernel reads like scalar code and runs on many lanes.

    rows = vectors(array)            # rows[i, j] is array[i, j : j + lanes]
    rows = complex_vectors(array)    # rows[i, j] is array[i, 0, j : ...] + 1j * array[i, 1, ...]

The last index may be left out when it is 0. Values have + - * / and the
functions below, and mix with scalars. The lanes are frames in the float32 kernels and bins in the
float64 ones. LLVM's own vectoriser would not keep a tile of sums in registers.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
)

from chime_bss.kernels.cache import CPU_FEATURES

# A value fills two registers, which gives the processor two independent chains of work.
_BYTES = 2 * (64 if CPU_FEATURES.get("avx512f") else 32 if CPU_FEATURES.get("avx") else 16)
FRAME_LANES = _BYTES // 4
BIN_LANES = _BYTES // 8
# Lets products fuse with sums. With "nsz" too, LLVM would reorder a routine's sums anew for each
# kernel that links it, and the output's bytes would depend on which copy was loaded first.
_FUSE = ("contract", "reassoc")
# Lets a float32 division be an estimate and a Newton step: as exact, and three times as fast.
_ESTIMATE = ("arcp", "ninf")

# For annotations only: numba infers the types.
Value = Any
Vectors = Any


def padded(count: int) -> int:
    """The next whole number of float32 lanes."""
    return -(-count // FRAME_LANES) * FRAME_LANES


def aligned(*shape: int, dtype: type = np.float32, fill: float | None = 0) -> np.ndarray:
    """An array that starts on a cache line: a load that straddles two costs double."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    array: np.ndarray = memory[start : start + size].view(dtype).reshape(shape)
    if fill is not None:
        array.fill(fill)
    return array


class _Lanes(types.Type):
    def __init__(self, dtype: Any, parts: int) -> None:
        self.dtype, self.parts = dtype, parts
        element = ir.FloatType() if dtype.bitwidth == 32 else ir.DoubleType()
        self.vector = ir.VectorType(element, _BYTES * 8 // dtype.bitwidth)
        super().__init__(f"Lanes({dtype}, {parts})")


class _View(types.Type):
    def __init__(self, array: Any, parts: int) -> None:
        self.array, self.value = array, _Lanes(array.dtype, parts)
        super().__init__(f"View({array}, {parts})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, ir.ArrayType(kind.vector, kind.parts))


@register_model(_View)
class _ViewModel(models.StructModel):
    def __init__(self, manager: Any, kind: _View) -> None:
        super().__init__(manager, kind, [("array", kind.array)])


def _view_maker(parts: int) -> Any:
    @intrinsic
    def make(_: Any, array: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return cgutils.make_anonymous_struct(builder, values)

        return _View(array, parts)(array), build

    return make


vectors = _view_maker(1)
complex_vectors = _view_maker(2)


def _pointers(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """Where the real part, and the imaginary one if any, of view[index] lies."""
    view, index_type = signature.args[:2]
    array = context.make_array(view.array)(context, builder, builder.extract_value(values[0], 0))
    if isinstance(index_type, types.Integer):
        indices = [values[1]]
    else:
        indices = cgutils.unpack_tuple(builder, values[1])
    strides = cgutils.unpack_tuple(builder, array.strides)
    # Lanes are adjacent whatever the array's type says, and a constant folds into the address.
    strides[-1] = strides[-1].type(view.array.dtype.bitwidth // 8)
    planes = [strides.pop(-2)] if view.value.parts == 2 else []
    start = builder.bitcast(array.data, cgutils.voidptr_t)
    for index, stride in zip(indices, strides, strict=False):
        start = builder.gep(start, [builder.mul(index, stride)])
    starts = [start, *(builder.gep(start, [stride]) for stride in planes)]
    return [builder.bitcast(start, view.value.vector.as_pointer()) for start in starts]


def _parts(context: Any, builder: Any, value: Any, kind: Any, lanes: _Lanes) -> list[Any]:
    """The real and, if there is one, the imaginary vector of a value or a scalar."""
    if isinstance(kind, _Lanes):
        return cgutils.unpack_tuple(builder, value)
    if isinstance(kind, types.Complex):
        scalars, kind = cgutils.unpack_tuple(builder, value, 2), kind.underlying_float
    else:
        scalars = [value]
    first = ir.VectorType(cgutils.int32_t, lanes.vector.count)(None)
    parts = []
    for scalar in scalars:
        scalar = context.cast(builder, scalar, kind, lanes.dtype)
        vector = builder.insert_element(lanes.vector(None), scalar, cgutils.int32_t(0))
        parts.append(builder.shuffle_vector(vector, vector, first))
    return parts


@type_callable(operator.getitem)
def _type_load(_: Any) -> Any:
    return lambda view, index: view.value if isinstance(view, _View) else None


@lower_builtin(operator.getitem, _View, types.Any)
def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    pointers = _pointers(context, builder, signature, values)
    return cgutils.pack_array(builder, [builder.load(pointer, align=4) for pointer in pointers])


@type_callable(operator.setitem)
def _type_store(_: Any) -> Any:
    return lambda view, index, value: types.none if isinstance(view, _View) else None


@lower_builtin(operator.setitem, _View, types.Any, types.Any)
def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    lanes = signature.args[0].value
    parts = [*_parts(context, builder, values[2], signature.args[2], lanes), lanes.vector(None)]
    for pointer, part in zip(_pointers(context, builder, signature, values), parts, strict=False):
        builder.store(part, pointer, align=4)
    return context.get_dummy_value()


def _define(function: Any, emit: Callable[..., list[Any]], parts: int | None = None) -> None:
    """Teach numba `function` on lanes; `emit` maps the arguments' parts to the result's."""
    count = emit.__code__.co_argcount - 1

    def result(*kinds: Any) -> _Lanes | None:
        lanes = [kind for kind in kinds if isinstance(kind, _Lanes)]
        if not lanes:
            return None
        widest = max(getattr(kind, "parts", 1 + isinstance(kind, types.Complex)) for kind in kinds)
        return _Lanes(lanes[0].dtype, parts or widest)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = [
            _parts(context, builder, value, kind, signature.return_type)
            for value, kind in zip(values, signature.args, strict=True)
        ]
        return cgutils.pack_array(builder, emit(builder, *arguments))

    if count == 1:
        type_callable(function)(lambda _: lambda a: result(a))
        lower_builtin(function, _Lanes)(build)
    else:
        type_callable(function)(lambda _: lambda a, b: result(a, b))
        for kinds in ((_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)):
            lower_builtin(function, *kinds)(build)


def _function(emit: Callable[..., list[Any]], parts: int | None = None) -> Any:
    def function(*_: Any) -> None:
        raise TypeError("only compiled code has lanes")

    _define(function, emit, parts)
    return function


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    vector = arguments[-1].type
    element = {"float": "f32", "double": "f64"}.get(str(vector.element), str(vector.element))
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    full_name = f"llvm.{name}.v{vector.count}{element}"
    function = cgutils.get_or_insert_function(builder.module, kind, full_name)
    return builder.call(function, arguments, fastmath=_FUSE if "fadd" in name else ())


def _add(builder: Any, a: list[Any], b: list[Any]) -> list[Any]:
    both = [builder.fadd(x, y, flags=_FUSE) for x, y in zip(a, b, strict=False)]
    return both + a[len(both) :] + b[len(both) :]


def _negate(builder: Any, a: list[Any]) -> list[Any]:
    return [builder.fneg(part, flags=_FUSE) for part in a]


def _subtract(builder: Any, a: list[Any], b: list[Any]) -> list[Any]:
    return _add(builder, a, _negate(builder, b))


def _multiply(builder: Any, a: list[Any], b: list[Any]) -> list[Any]:
    terms = [builder.fmul(x, y, flags=_FUSE) for x in a for y in b]
    if len(terms) < 4:
        return terms
    return _subtract(builder, terms[:1], terms[3:]) + _add(builder, terms[1:2], terms[2:3])


def _divide(builder: Any, a: list[Any], b: list[Any]) -> list[Any]:
    (real,) = b
    return [builder.fdiv(part, real, flags=_ESTIMATE) for part in a]


def _squared(builder: Any, a: list[Any]) -> list[Any]:
    return _add(builder, _multiply(builder, a[:1], a[:1]), _multiply(builder, a[1:], a[1:]))


def _maximum(builder: Any, a: list[Any], b: list[Any]) -> list[Any]:
    return [builder.select(builder.fcmp_ordered(">", a[0], b[0]), a[0], b[0])]


def _minimum(builder: Any, a: list[Any], b: list[Any]) -> list[Any]:
    return [builder.select(builder.fcmp_ordered("<", a[0], b[0]), a[0], b[0])]


def _greater(builder: Any, a: list[Any], b: list[Any]) -> list[Any]:
    return [builder.uitofp(builder.fcmp_ordered(">", a[0], b[0]), a[0].type)]


def _log(builder: Any, a: list[Any]) -> list[Any]:
    """For positive float32: the exponent, plus the atanh series of the mantissa."""
    floats = a[0].type
    integers = ir.VectorType(cgutils.int32_t, floats.count)
    bits = builder.bitcast(a[0], integers)
    # Counted from √½, so that the mantissa lies around 1.
    exponent = builder.ashr(builder.sub(bits, integers(0x3F3504F3)), integers(23))
    mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, integers(23))), floats)
    ratio = builder.fdiv(builder.fsub(mantissa, floats(1.0)), builder.fadd(mantissa, floats(1.0)))
    series = floats(2 / 9)
    for order in (7, 5, 3, 1):
        series = builder.fadd(builder.fmul(series, builder.fmul(ratio, ratio)), floats(2 / order))
    whole = builder.fmul(builder.sitofp(exponent, floats), floats(math.log(2)))
    return [builder.fadd(whole, builder.fmul(series, ratio))]


for _emit, _operators in (
    (_add, (operator.add, operator.iadd)),
    (_subtract, (operator.sub, operator.isub)),
    (_multiply, (operator.mul, operator.imul)),
    (_divide, (operator.truediv, operator.itruediv)),
    (_negate, (operator.neg,)),
):
    for _operator in _operators:
        _define(_operator, _emit)

real = _function(lambda builder, a: a[:1], parts=1)
conjugate = _function(lambda builder, a: a[:1] + _negate(builder, a[1:]))
squared = _function(_squared, parts=1)  # |a|² of a complex value
zero_like = _function(lambda builder, a: [part.type(None) for part in a])
sqrt = _function(lambda builder, a: [_call(builder, "sqrt", a[0].type, a[0])])
absolute = _function(lambda builder, a: [_call(builder, "fabs", a[0].type, a[0])])
log = _function(_log)
maximum = _function(_maximum)  # the second argument where the first is NaN
minimum = _function(_minimum)
greater = _function(_greater)  # 1.0 or 0.0


@intrinsic
def total(_: Any, lanes: _Lanes) -> Any:
    """The sum of the lanes, as a scalar."""
    result = (
        lanes.dtype if lanes.parts == 1 else getattr(types, f"complex{lanes.dtype.bitwidth * 2}")
    )

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        element = lanes.vector.element
        sums = [
            _call(builder, "vector.reduce.fadd", element, element(0.0), part)
            for part in cgutils.unpack_tuple(builder, values[0])
        ]
        return sums[0] if lanes.parts == 1 else cgutils.make_anonymous_struct(builder, sums)

    return result(lanes), build
