"""How every numba kernel is compiled: cached on disk, single-threaded, and without the GIL."""

from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic

kernel: Any = numba.njit(cache=True, nogil=True, error_model="numpy")

vector_kernel: Any = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})
"""For loops whose sums may be reordered, so that they vectorise."""

inlined: Any = numba.njit(cache=True, error_model="numpy", fastmath={"contract"}, forceinline=True)
"""For arithmetic inside a kernel's loops."""


def _popcount(_: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


popcount: Any = intrinsic(_popcount)
"""The number of set bits of a uint64, inside a kernel."""


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        flags = [ir.IntType(32)(value) for value in (0, 3, 1)]  # To read, into every cache, as data.
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in (address, *flags)])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind), [address, *flags])

    return numba.void(array, index), generate


prefetch: Any = intrinsic(_prefetch)
"""Start loading ``array[index]`` into the cache, inside a kernel."""
