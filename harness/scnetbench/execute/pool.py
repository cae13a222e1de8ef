"""Where tasks run: the interface, and the pool of local child processes."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Protocol

from ..errors import Crash, Failure
from ..resources import granted_cores, granted_memory, in_gigabytes
from .child import Child, private_bytes
from .spool import Shared, Spool, dumps

WORKER_BYTES = 300e6
"""What a worker takes before it holds any data."""
USABLE_SHARE = 0.9
WATCH_SECONDS = 0.1


class PoolClosed(RuntimeError):
    """The task was given up, through no fault of its own."""


class Pool(Protocol):
    slots: int
    """How many tasks run at once."""
    task_memory: float
    """The most bytes that one task can get."""

    def require(self, modules: tuple[str, ...]) -> None:
        """Name the libraries that workers must have in this process's versions."""

    def share(self, value: Any) -> Shared: ...

    def release(self, shared: Shared) -> None: ...

    def submit(self, memory: float, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        """Run a function in a supervised child, once about this many bytes are free.

        The future raises ``Failure`` if it raises, crashes or is late.
        """

    def close(self) -> None:
        """Stop everything at once."""


class LocalPool:
    """Child processes on this machine, which start when first needed. A watchdog kills the late and the too large."""

    def __init__(self, jobs: int | None = None, memory: float | None = None, scratch: str | None = None) -> None:
        self._granted = USABLE_SHARE * (memory or granted_memory())
        self.slots = max(1, min(jobs or granted_cores(), int(self._granted / (2 * WORKER_BYTES))))
        self.task_memory = max(WORKER_BYTES, self._granted - (self.slots + 1) * WORKER_BYTES)
        self._spool = Spool(scratch)
        self.spool = self._spool.folder
        self._threads = ThreadPoolExecutor(self.slots)
        self._idle: list[Child] = []
        self._busy: dict[Child, float] = {}
        """The bytes that are set aside for each one's task."""
        self._queue, self._state, self._closed = threading.Lock(), threading.Condition(), threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def start(self) -> None:
        """Start the children now, so that their imports overlap with other work."""
        with self._state:
            self._idle += [Child(self.spool) for _ in range(self.slots - len(self._idle) - len(self._busy))]

    def require(self, modules: tuple[str, ...]) -> None:
        """Children have this process's libraries."""

    def share(self, value: Any) -> Shared:
        return self._spool.add(value)

    def release(self, shared: Shared) -> None:
        self._spool.remove(shared)

    def submit(self, memory: float, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self._threads.submit(self.call, memory, dumps((function, arguments)))

    def call(self, memory: float, payload: bytes) -> Any:
        """Run a pickled function and its arguments in an idle child, or a new one, and wait for the answer."""
        with self._queue, self._state:  # Only the first in line waits for room, so small tasks cannot starve it.
            self._state.wait_for(lambda: self._has_room(memory))
            if self._closed.is_set():
                raise PoolClosed
            while self._idle and not self._idle[-1].is_alive:
                self._idle.pop().close()
            child = self._idle.pop() if self._idle else Child(self.spool)
            self._busy[child] = memory
        try:
            return child.call(payload)
        except Failure:
            if self._closed.is_set():
                raise PoolClosed from None
            raise
        finally:
            with self._state:
                del self._busy[child]
                self._idle.append(child)
                self._state.notify_all()

    def close(self) -> None:
        with self._state:
            self._closed.set()
            for child in (*self._idle, *self._busy):
                child.kill()
            self._state.wait_for(lambda: not self._busy)
        self._threads.shutdown(cancel_futures=True)
        for child in self._idle:
            child.close()
        self._spool.close()

    def _has_room(self, memory: float) -> bool:
        fits = len(self._busy) < self.slots and sum(self._busy.values()) + memory <= self.task_memory
        return fits or not self._busy

    def _watch(self) -> None:
        while not self._closed.wait(WATCH_SECONDS):
            with self._state:
                for child in self._busy:
                    if child.is_overdue:
                        child.kill(Failure("timeout", "The fit took longer than its timeout."))
                    elif not child.is_alive:  # A process that it forked may still hold its pipe open.
                        child.kill()
                living = [child for child in (*self._busy, *self._idle) if child.is_alive]
            sizes = private_bytes(living) if self._busy else {}
            if sum(sizes.values()) > self._granted:
                largest = max(sizes, key=sizes.__getitem__)
                amounts = f"{in_gigabytes(sizes[largest])} of the {in_gigabytes(self._granted)} for all workers"
                largest.kill(Crash("error", f"The worker ran out of memory, with {amounts}."))
