"""How every numba kernel is compiled: cached on disk, single-threaded, and without the GIL."""

from typing import Any

import numba

kernel: Any = numba.njit(cache=True, nogil=True, error_model="numpy")

vector_kernel: Any = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})
"""For loops whose sums may be reordered, so that they vectorise."""
