"""What runs inside a Dask worker: a pool of supervised children for each job, kept while its coordinator is heard."""

import pickle
import threading
from functools import lru_cache
from time import monotonic, sleep
from typing import NamedTuple

from distributed import Worker, get_worker

from ..errors import Failure, InputError
from ..plan.fingerprints import environment
from ..resources import granted_memory
from .pool import LocalPool, PoolClosed
from .spool import Shared

LEASE_SECONDS = 60
"""A job that is silent for this long is taken for dead. If it was only suspended, it sends its arrays again."""

_pools: dict[tuple[str, str], LocalPool] = {}
_heard: dict[str, float] = {}
_lock = threading.Lock()


class Lacking(NamedTuple):
    """The answer of a worker that cannot start a task until it is sent these shared values."""

    worker: str
    keys: list[str]


def call(job: str, expected: dict[str, str | None], memory: float, keys: list[str], payload: bytes) -> bytes:
    """The pickled answer to a task: its result, an error to raise, or what the worker lacks."""
    worker = get_worker()
    for name, own in _environment(job, tuple(expected)).items():
        if own != expected[name]:
            found = f"The Dask worker {worker.address} has {name} {own or 'missing'}, and this process {expected[name]}"
            return pickle.dumps(InputError(f"{found}. Start the workers from the same environment."))
    pool = _pool(job, worker)
    if missing := lacking(job, keys, worker):
        return pickle.dumps(Lacking(worker.address, missing))
    try:
        return pickle.dumps(pool.call(memory, payload), protocol=5)
    except Failure as failure:
        return pickle.dumps(failure)
    except PoolClosed:
        return pickle.dumps(Lacking(worker.address, keys))


def lacking(job: str, keys: list[str], dask_worker: Worker) -> list[str]:
    return [key for key in keys if not (_pool(job, dask_worker).spool / key).exists()]


def receive(job: str, key: str, start: int, piece: bytes, size: int, dask_worker: Worker) -> None:
    """Add a piece to a shared value, which tasks see once it is whole."""
    draft = _pool(job, dask_worker).spool / f"{key}.part"
    with draft.open("r+b" if start else "wb") as file:
        file.seek(start)
        file.write(piece)
    if start + len(piece) == size:
        draft.replace(draft.with_name(key))


def renew(job: str, released: list[str], dask_worker: Worker) -> tuple[int, float]:
    """Keep the job's pool, free what it is done with, and return its slots and the memory that a task can get."""
    pool = _pool(job, dask_worker)
    for key in released:
        pool.release(Shared(key))
    return pool.slots, pool.task_memory


def end(job: str, dask_worker: Worker) -> None:
    with _lock:
        pool = _pools.pop((job, dask_worker.address), None)
    if pool:
        pool.close()


@lru_cache(16)
def _environment(job: str, modules: tuple[str, ...]) -> dict[str, str | None]:
    """Read again for each job, since a worker can outlive an upgrade."""
    return environment(modules)


def _pool(job: str, worker: Worker) -> LocalPool:
    with _lock:
        _heard[job] = monotonic()
        if (job, worker.address) not in _pools:
            memory = min(granted_memory(), worker.memory_manager.memory_limit or float("inf"))
            _pools[job, worker.address] = LocalPool(worker.state.nthreads, memory, worker.local_directory)
            threading.Thread(target=_expire, args=(job, worker), daemon=True).start()
        return _pools[job, worker.address]


def _expire(job: str, worker: Worker) -> None:
    while (job, worker.address) in _pools and monotonic() - _heard[job] < LEASE_SECONDS:
        sleep(1)
    end(job, worker)
