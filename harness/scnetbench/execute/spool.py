"""Large values that many tasks read. Each is written to a file once, and workers map it into memory."""

import io
import mmap
import pickle
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import _lru_cache_wrapper, lru_cache
from itertools import pairwise
from pathlib import Path
from tempfile import gettempdir, mkdtemp
from typing import Any, BinaryIO
from uuid import uuid4

import cloudpickle

from ..plugins.files import is_sent_whole
from .lifeline import lifeline

ALIGNMENT = 64


@dataclass(frozen=True)
class Shared:
    """Stands for a value in a task's arguments. The task gets the value itself."""

    key: str

    def __reduce__(self) -> tuple[Any, ...]:
        return _load, (self.key,)


class Spool:
    """A temporary folder of shared values. It is removed even if this process is killed."""

    def __init__(self, parent: str | None = None) -> None:
        self.folder = Path(mkdtemp(prefix="scnetbench-", dir=parent))
        self._sweeper = lifeline('sleep 0.2; rm -rf "$0"', str(self.folder))

    def add(self, value: Any) -> Shared:
        shared = Shared(uuid4().hex)
        with (self.folder / shared.key).open("wb") as file:
            _dump(value, file)
        return shared

    def remove(self, shared: Shared) -> None:
        with suppress(OSError):
            (self.folder / shared.key).unlink()

    def close(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        if self._sweeper:
            self._sweeper.kill()
            self._sweeper.communicate()


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """A plugin's cached function would go by name, which a worker without its file cannot look up."""
        if type(value) is _lru_cache_wrapper and is_sent_whole(value):
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def dumps(value: Any, **options: Any) -> bytes:
    """Pickle, with the code of functions from plugin files, scripts and notebooks."""
    with io.BytesIO() as file:
        _Pickler(file, **options).dump(value)
        return file.getvalue()


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def _dump(value: Any, file: BinaryIO) -> None:
    """Write the arrays' memory as it is, then the rest of the value, then where that starts."""
    spans: list[int] = []

    def write(buffer: pickle.PickleBuffer) -> None:
        file.write(bytes(-file.tell() % ALIGNMENT))
        spans.append(file.tell())
        file.write(buffer.raw())
        spans.append(file.tell())

    rest = dumps(value, buffer_callback=write)
    start = file.tell()
    pickle.dump((list(pairwise(spans))[::2], rest), file)
    file.write(start.to_bytes(8))


def _load(key: str) -> Any:
    """A worker's temporary folder is its pool's spool. Writes to the mapping stay in this task."""
    with (Path(gettempdir()) / key).open("rb") as file:
        memory = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
    spans, rest = pickle.loads(memory[int.from_bytes(memory[-8:]) : -8])
    return pickle.loads(rest, buffers=[memory[start:end] for start, end in spans])
