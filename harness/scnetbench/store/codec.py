"""Arrays and manifests as bytes. Nothing is pickled, so opening a folder runs none of its contents."""

import io
import json
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray


def to_npy(array: NDArray[Any]) -> bytes:
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def from_npy(data: bytes) -> NDArray[Any]:
    return np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)


def pack_array(array: NDArray[Any]) -> bytes:
    return zlib.compress(to_npy(array), 0 if array.dtype.kind == "f" and array.ndim == 1 else 1)


def unpack_array(data: bytes) -> NDArray[Any]:
    return from_npy(zlib.decompress(data))


def pack_json(value: Any) -> bytes:
    return zlib.compress(json.dumps(value, default=str).encode(), 1)


def unpack_json(data: bytes) -> Any:
    return json.loads(zlib.decompress(data))
