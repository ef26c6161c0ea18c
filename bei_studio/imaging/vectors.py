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


def repeated(builder: Any, value: Any) -> Any:
    first = builder.insert_element(FLOATS(None), value, INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INDEX, LANES)(None))


@intrinsic
def splat(_: Any, value: Any) -> Any:
    return VECTOR(types.float32), lambda _, builder, __, values: repeated(builder, values[0])


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    def code(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(builder.bitcast(address(context, builder, array, *values), FLOATS.as_pointer()), align=4)

    return VECTOR(array, types.intp), code


@intrinsic
def store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    def code(context: Any, builder: Any, _: Any, values: Any) -> None:
        place = builder.bitcast(address(context, builder, array, *values[:2]), FLOATS.as_pointer())
        builder.store(values[2], place, align=4)

    return types.void(array, types.intp, VECTOR), code


@intrinsic
def positive_part(_: Any, vector: Any) -> Any:
    def code(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", values[0], FLOATS(None)), values[0], FLOATS(None))

    return VECTOR(VECTOR), code


@intrinsic
def sums_from(_: Any, vector: Any) -> Any:
    return SUMS(VECTOR), lambda _, builder, __, values: cgutils.pack_array(builder, list(values) * ROWS)


@intrinsic
def accumulated(_: Any, sums: Any, array: Any, at: Any, stride: Any, vector: Any) -> Any:
    """For each row r: sums[r] + array[at + r × stride] × vector."""

    def code(context: Any, builder: Any, _: Any, values: Any) -> Any:
        sums, own, at, stride, vector = values
        first, results = address(context, builder, array, own, at), []
        for row, total in enumerate(cgutils.unpack_tuple(builder, sums)):
            factor = builder.load(builder.gep(first, [builder.mul(stride, stride.type(row))], inbounds=True))
            product = builder.fmul(repeated(builder, factor), vector, flags=CONTRACT)
            results.append(builder.fadd(total, product, flags=CONTRACT))
        return cgutils.pack_array(builder, results)

    return SUMS(SUMS, array, types.intp, types.intp, VECTOR), code


def define(sign: Callable[[Any, Any], Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return VECTOR(VECTOR, VECTOR), lambda _, builder, __, both: getattr(builder, instruction)(*both, flags=CONTRACT)

    @overload(sign)
    def on_vectors(left, right):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202 (Numba compares the signatures)
        return (lambda left, right: apply(left, right)) if left == right == VECTOR else None


define(operator.add, "fadd")
define(operator.sub, "fsub")
define(operator.mul, "fmul")
