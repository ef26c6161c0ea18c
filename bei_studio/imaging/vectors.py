"""Sixteen floats as one value in a kernel, for loops that have to keep their sums in registers.

Numba's own vectoriser cannot do that. These are LLVM's portable vectors, which it splits to suit any processor.
`load` and `store` count floats from an array's start, and check no bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import config, extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

LANES = 16
FEATURES = binding.get_host_cpu_features().flatten() if config.CPU_FEATURES is None else config.CPU_FEATURES  # type: ignore[attr-defined]
ROWS = 12 if "+avx512f" in FEATURES else 6  # sums that fit in the registers beside what they are made of
FLOATS, INDEX = ir.VectorType(ir.FloatType(), LANES), ir.IntType(32)
CONTRACT = ("contract",)  # a product and a sum may fuse
Vector = Any
intrinsic: Callable[[Any], Any] = extending.intrinsic  # what it makes is called without the first argument


class VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__("sixteen floats")


@register_model(VectorType)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, FLOATS)


VECTOR = VectorType()
SUMS = types.UniTuple(VECTOR, ROWS)


def address(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [at], inbounds=True)


def loaded(builder: Any, place: Any, kind: Any = FLOATS) -> Any:
    return builder.load(builder.bitcast(place, kind.as_pointer()), align=4)


def repeated(builder: Any, value: Any) -> Any:
    first = builder.insert_element(FLOATS(None), value, INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INDEX, LANES)(None))


@intrinsic
def splat(_: Any, value: Any) -> Any:
    return VECTOR(types.float32), lambda _, builder, __, values: repeated(builder, values[0])


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    def code(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return loaded(builder, address(context, builder, array, *values))

    return VECTOR(array, types.intp), code


@intrinsic
def store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    def code(context: Any, builder: Any, _: Any, values: Any) -> None:
        place = builder.bitcast(address(context, builder, array, *values[:2]), FLOATS.as_pointer())
        builder.store(values[2], place, align=4)

    return types.void(array, types.intp, VECTOR), code


@intrinsic
def load_halves(_: Any, array: Any, first: Any, second: Any) -> Any:
    def code(context: Any, builder: Any, _: Any, values: Any) -> Any:
        half = ir.VectorType(ir.FloatType(), LANES // 2)
        halves = (loaded(builder, address(context, builder, array, values[0], at), half) for at in values[1:])
        return builder.shuffle_vector(*halves, ir.VectorType(INDEX, LANES)(list(range(LANES))))

    return VECTOR(array, types.intp, types.intp), code


@intrinsic
def total(_: Any, vector: Any) -> Any:
    def code(_: Any, builder: Any, __: Any, values: Any) -> Any:
        (rest,), width = values, LANES
        while width := width // 2:
            lanes = (ir.VectorType(INDEX, width)(list(range(start, start + width))) for start in (0, width))
            rest = builder.fadd(*(builder.shuffle_vector(rest, rest, each) for each in lanes))
        return builder.extract_element(rest, INDEX(0))

    return types.float32(VECTOR), code


@intrinsic
def transposed(_: Any, array: Any, at: Any, stride: Any) -> Any:
    """The columns of the square whose rows start at `at`, `stride` apart."""

    def code(context: Any, builder: Any, _: Any, values: Any) -> Any:
        own, at, stride = values
        starts = (builder.add(at, builder.mul(stride, stride.type(row))) for row in range(LANES))
        rows = [loaded(builder, address(context, builder, array, own, start)) for start in starts]
        half = LANES // 2
        orders = [
            ir.VectorType(INDEX, LANES)([n // 2 + n % 2 * LANES + side for n in range(LANES)]) for side in (0, half)
        ]
        for _ in range(4):  # four perfect shuffles
            rows = [builder.shuffle_vector(rows[n], rows[n + half], order) for n in range(half) for order in orders]
        return cgutils.pack_array(builder, rows)

    return types.UniTuple(VECTOR, LANES)(array, types.intp, types.intp), code


@intrinsic
def sums_from(_: Any, vector: Any) -> Any:
    return SUMS(VECTOR), lambda _, builder, __, values: cgutils.pack_array(builder, list(values) * ROWS)


@intrinsic
def accumulated(_: Any, sums: Any, array: Any, at: Any, stride: Any, vector: Any) -> Any:
    """For each row r: sums[r] + array[at + r × stride] × vector."""

    def code(context: Any, builder: Any, _: Any, values: Any) -> Any:
        sums, own, at, stride, vector = values
        first, results = address(context, builder, array, own, at), []
        for row, own_sum in enumerate(cgutils.unpack_tuple(builder, sums)):
            factor = builder.load(builder.gep(first, [builder.mul(stride, stride.type(row))], inbounds=True))
            product = builder.fmul(repeated(builder, factor), vector, flags=CONTRACT)
            results.append(builder.fadd(own_sum, product, flags=CONTRACT))
        return cgutils.pack_array(builder, results)

    return SUMS(SUMS, array, types.intp, types.intp, VECTOR), code


def define(function: Callable[..., Any], make: Callable[[Any, Any, Any], Any]) -> None:
    """Let `function` take two vectors, or a vector and a number."""

    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def code(_: Any, builder: Any, __: Any, both: Any) -> Any:
            return make(builder, *(each if each.type == FLOATS else repeated(builder, each) for each in both))

        return VECTOR(*(each if each == VECTOR else types.float32 for each in (left, right))), code

    @overload(function)
    def on_vectors(left, right):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202 (Numba compares the signatures)
        return (lambda left, right: apply(left, right)) if VECTOR in (left, right) else None


define(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=CONTRACT))
define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=CONTRACT))
define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=CONTRACT))
define(min, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
