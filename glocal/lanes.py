"""Sixteen floats as one value inside a kernel.

The compiler keeps the sums of a loop in memory when they are an array, and in a vector register when they are one of
these. Indices count through the whole of a contiguous float32 array, and are not checked.
"""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, models, register_model

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(numba.types.Type):
    pass


_lanes = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _is_flat(array: Any) -> bool:
    return bool(array.dtype == numba.float32 and array.layout == "C")


def _address(context: Any, builder: Any, array: Any, arguments: Any) -> Any:
    data = context.make_array(array)(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


def _load(_typing: Any, array: Any, _index: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, arguments), align=4)

    return (_lanes(array, numba.int64), generate) if _is_flat(array) else None


def _store(_typing: Any, array: Any, _index: Any, _value: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, array, arguments), align=4)
        return context.get_dummy_value()

    return (numba.void(array, numba.int64, _lanes), generate) if _is_flat(array) else None


def _spread(_typing: Any, _value: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _lanes(numba.float32), generate


def _add_product(_typing: Any, _total: Any, _a: Any, _b: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.fadd(arguments[0], builder.fmul(*arguments[1:], flags=["contract"]), flags=["contract"])

    return _lanes(_lanes, _lanes, _lanes), generate


load: Callable[[np.ndarray, int], Any] = cast(Any, intrinsic(_load))
store: Callable[[np.ndarray, int, Any], None] = cast(Any, intrinsic(_store))
spread: Callable[[float], Any] = cast(Any, intrinsic(_spread))  # one number in every lane
add_product: Callable[[Any, Any, Any], Any] = cast(Any, intrinsic(_add_product))  # the first, plus the others' product
