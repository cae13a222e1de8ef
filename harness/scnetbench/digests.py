"""Content hashes, which name stored results and give seeds."""

import json
from typing import Any

import numpy as np
import xxhash


def digest(*parts: Any) -> str:
    """A 128-bit hash of JSON-like values."""
    return xxhash.xxh3_128_hexdigest(json.dumps(parts, sort_keys=True, default=repr).encode())


def array_digest(*arrays: Any) -> str:
    """A 128-bit hash of arrays' shapes, types and values."""
    hasher = xxhash.xxh3_128()
    for array in arrays:
        hasher.update(f"{array.shape}{array.dtype.str}".encode())
        hasher.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return hasher.hexdigest()


def derived_seed(*parts: int | str | None) -> int:
    """A seed from 1 to 2**30, which every library accepts, and none takes to mean "unseeded"."""
    return xxhash.xxh3_64_intdigest(repr(parts).encode()) % 2**30 + 1
