"""Where tasks run: the interface, and the pool of local child processes."""

from __future__ import annotations

import shutil
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, Protocol
from uuid import uuid4

import cloudpickle
import psutil

from ..resources import granted_cores, granted_memory, in_gigabytes
from .child import Child, lifeline
from .spool import Shared, dump

WORKER_BYTES = 300e6
"""What a worker takes before it holds any data."""
USABLE_SHARE = 0.9


class Pool(Protocol):
    slots: int
    """How many tasks run at once."""
    memory: float
    """The bytes that the running tasks may use together."""
    task_memory: float
    """The most bytes that one task can get."""

    def share(self, value: Any) -> Shared: ...

    def release(self, shared: Shared) -> None: ...

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        """Run a function in a supervised child. The future raises ``Failure`` if it raises, crashes or is late."""

    def close(self) -> None:
        """Stop everything at once."""


class LocalPool:
    """Child processes on this machine, which start when first needed. A watchdog kills the late and the too large."""

    def __init__(self, jobs: int | None = None) -> None:
        self._granted = USABLE_SHARE * granted_memory()
        self.slots = jobs or max(1, min(granted_cores(), int(self._granted / (2 * WORKER_BYTES))))
        self.memory = self.task_memory = max(WORKER_BYTES, self._granted - (self.slots + 1) * WORKER_BYTES)
        self.spool = Path(mkdtemp(prefix="scnetbench-"))
        self._sweeper = lifeline('sleep 0.2; rm -rf "$0"', str(self.spool))
        self._threads = ThreadPoolExecutor(self.slots)
        self._idle: list[Child] = []
        self._busy: set[Child] = set()
        self._lock, self._closed = threading.Lock(), threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def start(self) -> None:
        """Start the children now, so that their imports overlap with other work."""
        with self._lock:
            self._idle += [Child(self.spool) for _ in range(self.slots - len(self._idle) - len(self._busy))]

    def share(self, value: Any) -> Shared:
        shared = Shared(uuid4().hex)
        with (self.spool / shared.key).open("wb") as file:
            dump(value, file)
        return shared

    def release(self, shared: Shared) -> None:
        with suppress(OSError):
            (self.spool / shared.key).unlink()

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self._threads.submit(self.call, cloudpickle.dumps((function, arguments)))

    def call(self, payload: bytes) -> Any:
        """Run a pickled function and its arguments in an idle child, or a new one, and wait for the answer."""
        with self._lock:
            if self._closed.is_set():
                raise RuntimeError("The pool is closed.")
            while self._idle and not self._idle[-1].is_alive:
                self._idle.pop().close()
            child = self._idle.pop() if self._idle else Child(self.spool)
            self._busy.add(child)
        try:
            return child.call(payload)
        finally:
            with self._lock:
                self._busy.remove(child)
                self._idle.append(child)

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            for child in (*self._idle, *self._busy):
                child.kill()
        self._threads.shutdown(cancel_futures=True)
        for child in self._idle:
            child.close()
        shutil.rmtree(self.spool, ignore_errors=True)
        if self._sweeper:
            self._sweeper.kill()
            self._sweeper.communicate()

    def _watch(self) -> None:
        while not self._closed.wait(0.1):
            with self._lock:
                busy = list(self._busy)
            for child in busy:
                if child.is_overdue:
                    child.kill("timeout", "The fit took longer than its timeout.")
                elif not child.is_alive:  # A process that it forked may still hold its pipe open.
                    child.kill()
            sizes = {child: _private_bytes(child) for child in busy}
            if sum(sizes.values()) > self._granted:
                largest = max(sizes, key=sizes.__getitem__)
                largest.kill("error", f"The worker ran out of memory, at {in_gigabytes(sizes[largest])}.")


def _private_bytes(child: Child) -> int:
    with suppress(psutil.Error):
        memory = psutil.Process(child.process.pid).memory_info()
        return int(memory.rss - getattr(memory, "shared", 0))
    return 0
