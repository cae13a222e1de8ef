"""The child process: it runs one task after another, and shows its supervisor what it has in hand."""

import mmap
import os
import pickle
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path

from ..errors import Failure
from ..plugins.files import PLUGIN_PREFIX

PULSE_BYTES = 16

_pulse: "memoryview[float]" = memoryview(bytearray(PULSE_BYTES)).cast("d")


def open_pulse(path: str | Path) -> "memoryview[float]":
    """Two numbers that both processes see: the item in hand, and when it must be done, or 0."""
    with Path(path).open("r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), PULSE_BYTES)).cast("d")


def begin_item(item: int, timeout: float | None = None) -> None:
    """Take the blame for a crash from here on, and be killed if it takes longer than ``timeout``."""
    _pulse[1] = time.monotonic() + timeout if timeout else 0.0
    _pulse[0] = float(item)


def main(pulse_path: str) -> None:
    global _pulse
    _pulse = open_pulse(pulse_path)
    # The standard streams carry tasks, so what backends read or print must go elsewhere.
    tasks, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    with suppress(OSError):  # When memory runs out, Linux should take a worker and spare the coordinator.
        Path("/proc/self/oom_score_adj").write_text("1000")
    _warm_up()

    while tasks.peek(1):
        payload = pickle.load(tasks)
        try:
            function, arguments = pickle.loads(payload)
            answer = function(*arguments)
        except BaseException as error:
            answer = _failure(error)
        item = int(_pulse[0])
        begin_item(0)
        if isinstance(answer, Failure):
            answer = Failure(answer.status, answer.message, item)
        pickle.dump(answer, answers, protocol=5)
        answers.flush()
        payload = arguments = answer = None


def _warm_up() -> None:
    """Import what every job needs and start numba, while the coordinator is still starting too."""
    from ..native.graph import singletons
    from . import tasks  # noqa: F401

    singletons(1)


def _failure(error: BaseException) -> Failure:
    """With the line of a plugin file at which it happened, since no traceback is shown."""
    failure = Failure.of(error)
    places = [
        f" ({Path(frame.f_globals['__file__']).name}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith(PLUGIN_PREFIX)
    ]
    return Failure("error", failure.message + places[-1]) if places and failure.status == "error" else failure
