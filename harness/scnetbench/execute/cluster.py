"""The pool of a Dask cluster.

Dask places the tasks, and repeats those of a worker that dies. Shared values stay out of its hands, because it drops
spare copies and loses scattered ones: a worker says which it lacks, is sent them, and keeps them on its own disk.
"""

from __future__ import annotations

import logging
import pickle
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from typing import Any
from uuid import uuid4

import dask
from distributed import Client, KilledWorker
from distributed.utils import silence_logging_cmgr

from ..errors import Crash, InputError
from ..plan.fingerprints import environment
from . import remote
from .spool import Shared, Spool, dumps

BEAT_SECONDS = 1
PIECE_BYTES = 32 << 20
MOST_TASKS_OUT = 8192
MOST_RESENDS = 10


class ClusterPool:
    """It starts once the cluster has a worker. ``slots`` follows the workers that join and leave."""

    def __init__(self, client: Any, say: Callable[[str], object]) -> None:
        self._job, self._closed = uuid4().hex, threading.Event()
        self._released: list[str] = []
        self._sending: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._threads = ThreadPoolExecutor(MOST_TASKS_OUT)
        self.slots, self.task_memory = 0, 0.0
        self.require(())
        with ExitStack() as stack:
            if not isinstance(client, Client):
                stack.enter_context(silence_logging_cmgr(logging.CRITICAL))  # Trouble is reported once, from here.
                client = stack.enter_context(_connect(client))
            self._client = client
            # The labels of a large data set's subsamples travel once, inside the task that reduces them.
            stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}))
            self._spool = stack.enter_context(closing(Spool()))
            if not self._client.nthreads():
                say("Waiting for a Dask worker.")
            while not self.slots:
                self._client.wait_for_workers(1)
                self._beat()
            self._stack = stack.pop_all()
        self._heart = threading.Thread(target=self._keep_beating, daemon=True)
        self._heart.start()

    def require(self, modules: tuple[str, ...]) -> None:
        """Refuse a worker whose version of scnetbench, Python or one of these is not the one in the cache keys."""
        self._expected = environment(modules)

    def share(self, value: Any) -> Shared:
        return self._spool.add(value)

    def release(self, shared: Shared) -> None:
        self._spool.remove(shared)
        self._released.append(shared.key)

    def submit(self, memory: float, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        task = self._job, self._expected, memory, list(_keys_in(arguments)), dumps((function, arguments))
        return self._threads.submit(self._call, function.__name__, task)

    def close(self) -> None:
        self._closed.set()
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._heart.join(3)  # A worker that cannot be told in time stops when its lease ends.
        self._stack.close()

    def _call(self, name: str, task: tuple[Any, ...]) -> Any:
        place: dict[str, Any] = {}
        for _ in range(MOST_RESENDS * max(1, self.slots)):
            answer = self._answer(name, task, place)
            if isinstance(answer, Exception):
                raise answer
            if not isinstance(answer, remote.Lacking):
                return answer
            place = {"workers": [answer.worker], "allow_other_workers": True}
            self._send(answer)
        raise Crash("error", "No Dask worker could be sent the task's input. Their disks may be full.")

    def _answer(self, name: str, task: tuple[Any, ...], place: dict[str, Any]) -> Any:
        try:
            future = self._client.submit(remote.call, *task, key=f"{name}-{uuid4().hex}", **place)
            while not self._closed.is_set() and self._client.status == "running":
                with suppress(TimeoutError):
                    return pickle.loads(future.result(timeout=BEAT_SECONDS))
            future.release()
        except KilledWorker:
            raise Crash("error", "Each Dask worker that was given the task died.") from None
        except Exception as error:
            if self._client.status == "running":
                raise InputError(f"Dask could not run a task: {error}") from error
        raise InputError("The Dask scheduler was lost. Stored results are safe: run again to resume.")

    def _send(self, lacking: remote.Lacking) -> None:
        def run(function: Callable[..., Any], *arguments: Any) -> Any:
            return self._client.run(function, self._job, *arguments, workers=[lacking.worker])[lacking.worker]

        with self._sending[lacking.worker], suppress(OSError):  # If it has died, the task goes to another.
            for key in run(remote.lacking, lacking.keys):  # Another task may have asked first.
                path = self._spool.folder / key
                with path.open("rb") as file:
                    size = path.stat().st_size
                    for start in range(0, size, PIECE_BYTES):
                        run(remote.receive, key, start, file.read(PIECE_BYTES), size)

    def _beat(self) -> None:
        released = [self._released.pop() for _ in range(len(self._released))]
        answers = self._client.run(remote.renew, self._job, released, on_error="return")
        for address, error in answers.items():
            if isinstance(error, ImportError):
                raise InputError(f"The Dask worker {address} cannot run scnetbench: {error}. Install it there.")
        if offers := [answer for answer in answers.values() if not isinstance(answer, Exception)]:
            self.slots, self.task_memory = sum(slots for slots, _ in offers), min(memory for _, memory in offers)
        elif answers:
            raise InputError(f"No Dask worker can take tasks: {next(iter(answers.values()))!r}.")

    def _keep_beating(self) -> None:
        while not self._closed.wait(BEAT_SECONDS):
            with suppress(Exception):  # The tasks meet the same trouble, and report it.
                self._beat()
        with suppress(Exception):
            self._client.run(remote.end, self._job, on_error="ignore")


def _connect(address: str) -> Client:
    try:
        return Client(str(address), set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}.") from None


def _keys_in(value: Any) -> Iterator[str]:
    if isinstance(value, Shared):
        yield value.key
    elif isinstance(value, tuple):
        for each in value:
            yield from _keys_in(each)
