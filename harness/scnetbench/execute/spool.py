"""Large values that many tasks read. Each is written to a file once, and workers map it into memory."""

import mmap
import pickle
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from tempfile import gettempdir
from typing import Any, BinaryIO

import cloudpickle

ALIGNMENT = 64


@dataclass(frozen=True)
class Shared:
    """Stands for a value in a task's arguments. The task gets the value itself."""

    key: str

    def __reduce__(self) -> tuple[Any, ...]:
        return _load, (self.key,)


def dump(value: Any, file: BinaryIO) -> None:
    """Write the arrays' memory as it is, then the rest of the value, then where that starts."""
    spans: list[int] = []

    def write(buffer: pickle.PickleBuffer) -> None:
        file.write(bytes(-file.tell() % ALIGNMENT))
        spans.append(file.tell())
        file.write(buffer.raw())
        spans.append(file.tell())

    rest = cloudpickle.dumps(value, buffer_callback=write)
    start = file.tell()
    pickle.dump((list(pairwise(spans))[::2], rest), file)
    file.write(start.to_bytes(8))


def _load(key: str) -> Any:
    """A worker's temporary folder is its pool's spool. Writes to the mapping stay in this task."""
    with (Path(gettempdir()) / key).open("rb") as file:
        memory = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
    spans, rest = pickle.loads(memory[int.from_bytes(memory[-8:]) : -8])
    return pickle.loads(rest, buffers=[memory[start:end] for start, end in spans])
