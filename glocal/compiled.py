"""The one way that this package compiles a kernel."""

import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., object])

# Numba caches beside the source or under the home folder, and raises at import where neither is
# writable, as on many executors. Spark always gives an executor a writable working directory.
_CACHE_PLACES = (os.path.dirname(__file__), os.path.expanduser("~"))
_config: Any = numba.config
if not _config.CACHE_DIR and not any(os.access(place, os.W_OK) for place in _CACHE_PLACES):
    _config.CACHE_DIR = os.path.abspath(".numba-cache")


_OPTIONS: dict[str, Any] = {
    "cache": True,
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
}


def kernel(function: Function) -> Function:
    """Compile on first call and cache on disk. Sums may be reordered, so that loops use vector instructions."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


def leaf(function: Function) -> Function:
    """A kernel that allocates nothing, and so need not count references, which is most of the cost of a short call."""
    options: dict[str, Any] = {**_OPTIONS, "_nrt": False}
    return cast(Function, numba.njit(**options)(function))


def _popcount(_typing: Any, value: Any) -> Any:
    return value(value), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


def _prefetch(_typing: Any, array: Any, _byte: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        data, number = context.make_array(array)(context, builder, arguments[0]).data, ir.IntType(32)
        address = builder.gep(builder.bitcast(data, ir.IntType(8).as_pointer()), [arguments[1]])
        kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        instruction = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(instruction, [address, number(0), number(3), number(1)])  # to read, into every cache, data
        return context.get_dummy_value()

    return numba.void(array, numba.uint64), generate


# For use inside kernels, where `int` leaves an unsigned number unsigned and `float` has 64 bits.
int64: Callable[[Any], int] = cast(Any, np.int64)
float32: Callable[[Any], float] = cast(Any, np.float32)
popcount: Callable[[Any], Any] = cast(Any, intrinsic(_popcount))  # an integer's set bits, in its own type
prefetch: Callable[[Any, Any], None] = cast(Any, intrinsic(_prefetch))  # asks early for a byte of an array
