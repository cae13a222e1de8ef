"""Backends that misbehave on request, or that report on the process they run in. Tests name this file in a grid."""

import ctypes
import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np

from scnetbench import Clustering, Unavailable, method

HOG = "import time; held = b'x' * 900_000_000; time.sleep(600)"


@cache
def _generator(seed):
    return np.random.SeedSequence(seed)


def _labels(n_cells, k, seed):
    return np.random.default_rng(_generator(seed)).integers(k, size=n_cells)


def _notes():
    """Where the test and the backend leave each other files."""
    return Path(os.environ["TEST_NOTES"])


@method(grid={"k": [2, 3]})
def dice(network, *, k: int = 2, pause: float = 0, seed):
    """Random labels in two levels. Each fit is logged."""
    with (_notes() / "fits").open("a") as log:
        print(k, network.n_cells, file=log)
    time.sleep(pause)
    labels = _labels(network.n_cells, 2 * k, seed)
    return Clustering([labels // 2, labels])


@method(grid={"k": [2, 3]})
def gated(network, *, k: int = 2, seed):
    """At k = 3 it starts a program, says so, and waits until the gate opens."""
    if k == 3 and not (_notes() / "gate").exists():
        with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as program:
            (_notes() / f"waiting-{os.getppid()}-{os.getpid()}-{program.pid}").touch()
            while not (_notes() / "gate").exists():
                time.sleep(0.05)
            program.kill()
    return _labels(network.n_cells, k, seed)


def _meet(n_cells, k):
    (_notes() / f"here-{n_cells}-{os.getpid()}").touch()
    while len(list(_notes().glob(f"here-{n_cells}-*"))) < 2:
        time.sleep(0.05)
    return np.arange(n_cells) % k


@method(grid={"k": [2, 3]})
def meet(network, *, k: int = 2):
    """It returns only once two processes have held an input of this size."""
    return _meet(network.n_cells, k)


@method(grid={"k": [2, 3]}, takes="embedding")
def meet_embedded(embedding, *, k: int = 2):
    return _meet(len(embedding), k)


@method(grid={"fault": ["none"]})
def faulty(network, *, fault: str = "none"):
    match "none" if (_notes() / "cured").exists() else fault:
        case "raise":
            raise KeyError("no such cell")
        case "exit":
            sys.exit(3)
        case "quit":
            os._exit(0)
        case "segfault":
            ctypes.string_at(0)
        case "hang":
            time.sleep(600)
        case "hog":
            exec(HOG)
        case "hogging program":
            subprocess.run([sys.executable, "-c", HOG], check=True)
        case "short":
            return [0]
        case "absent":
            raise Unavailable("It needs a licence.")
        case "subsample" if network.n_cells < 150:
            raise ValueError("too few")
        case "noisy":
            os.write(1, b"chatter\n" + os.read(0, 10))
        case "once" if not (_notes() / "crashed").exists():
            (_notes() / "crashed").touch()
            os.kill(os.getpid(), 9)
    return np.arange(network.n_cells) % 3


@method(memory=lambda n_cells: 1e12 * n_cells)
def enormous(network):
    raise AssertionError("it was started")
