"""How every numba kernel is compiled: cached on disk, single-threaded, and without the GIL."""

from typing import Any

import numba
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
