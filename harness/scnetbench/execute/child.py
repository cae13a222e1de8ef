"""One supervised child process, seen from its parent."""

import json
import os
import pickle
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import psutil

from ..errors import Crash, Failure
from .lifeline import lifeline
from .worker import PULSE_BYTES, main, open_pulse

THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR", "RAYON")
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}
"""Or glibc would hand each fit's scratch arrays back to the system, and the next fit would fault them in again."""
START = f"import json, sys; sys.path = json.loads(sys.argv[1]); from {main.__module__} import main; main(sys.argv[2])"


class Child:
    """A single-threaded Python process. It dies with its parent, and takes its own children with it."""

    def __init__(self, spool: Path) -> None:
        pulse_path = spool / f"pulse-{uuid4().hex}"
        pulse_path.write_bytes(bytes(PULSE_BYTES))
        self._pulse = open_pulse(pulse_path)
        self._verdict: Failure | None = None
        self._killed = False
        self._guard = lifeline("kill -9 0")
        threads = {f"{library}_NUM_THREADS": "1" for library in THREAD_VARIABLES} | {"VECLIB_MAXIMUM_THREADS": "1"}
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", START, json.dumps(list(map(str, sys.path))), pulse_path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=KEEP_FREED_MEMORY | os.environ | threads | {"TMPDIR": str(spool), "PYTHONHASHSEED": "0"},
            process_group=self._guard.pid if self._guard else None,
        )
        self.group = (self._guard or self.process).pid

    @property
    def is_alive(self) -> bool:
        return not self._killed and self.process.poll() is None

    @property
    def is_overdue(self) -> bool:
        return 0 < self._pulse[1] < time.monotonic()

    def call(self, payload: bytes) -> Any:
        """The answer to a pickled function and its arguments. Whatever goes wrong is raised as a ``Failure``."""
        assert self.process.stdin and self.process.stdout
        try:
            pickle.dump(payload, self.process.stdin)
            self.process.stdin.flush()
            answer = pickle.load(self.process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(5)
            self.close()
            cause = self._verdict or Crash("error", _cause(self.process.returncode))
            raise type(cause)(cause.status, cause.message, int(self._pulse[0])) from None
        if isinstance(answer, Failure):
            raise answer
        return answer

    def kill(self, verdict: Failure | None = None) -> None:
        """End the process and its children. Any thread may call this."""
        self._verdict, self._killed = self._verdict or verdict, True
        self.process.kill()
        if self._guard and self._guard.stdin:
            self._guard.stdin.close()

    def close(self) -> None:
        self.kill()
        for process in filter(None, (self.process, self._guard)):
            process.wait()
            for pipe in filter(None, (process.stdin, process.stdout)):
                with suppress(OSError):
                    pipe.close()


def private_bytes(children: list[Child]) -> dict[Child, int]:
    """The memory of each child and of the programs that it started, without the files that they map."""
    by_group, sizes = {child.group: child for child in children}, dict.fromkeys(children, 0)
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if child := by_group.get(os.getpgid(pid) if os.name == "posix" else pid):
                memory = psutil.Process(pid).memory_info()
                sizes[child] += memory.rss - getattr(memory, "shared", 0)
    return sizes


def _cause(status: int) -> str:
    if status >= 0:
        return f"The worker exited with status {status}."
    name = signal.Signals(-status).name
    return f"The worker was killed by {name}{', probably for lack of memory' if name == 'SIGKILL' else ''}."
