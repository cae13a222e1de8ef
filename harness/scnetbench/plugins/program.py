"""Outside programs as backends."""

from __future__ import annotations

import atexit
import csv
import hashlib
import os
import subprocess
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ..errors import Unavailable
from ..graph.network import Network
from ..partition import Clustering

LINES_SHOWN = 12

_waiting: dict[tuple[int, tuple[str, ...], bytes], subprocess.Popen[str]] = {}
"""Children between fits, by the process that owns them (a fork must start its own), command and script."""


class ProgramError(RuntimeError):
    """An outside program failed, or gave an answer that cannot be used."""


class Program:
    """A program that clusters networks: a command, such as ``["Rscript"]``, and the script that it runs, if any.

    The program reads the path of a folder from a line of its standard input, and finds there

    - ``options.csv``: a header and one row, with ``n_cells`` and the options;
    - ``edges.csv``: ``source,target,weight``, each edge once, with cells numbered from 0.

    It adds ``labels.txt``, with one line for each level holding an integer for each cell, and, if it has one, a
    number in ``objective.txt``. Then it exits, or prints ``done FOLDER`` and waits for the next folder.

    The script is read at once and travels with this object, so workers need not see its file. The child stays in its
    caller's process group, so killing the group kills it.
    """

    def __init__(self, command: Sequence[str | Path], script: Path | None = None) -> None:
        self._command = tuple(map(str, command))
        self._script_name = script.name if script else None
        self._script = script.read_bytes() if script else b""

    def version(self) -> str:
        """A digest of the script. Give this method to ``@method(version=...)``, so that an edit counts as new code."""
        return hashlib.sha256(self._script).hexdigest()

    def cluster(self, network: Network, **options: bool | float | str) -> Clustering:
        """Run one fit."""
        with TemporaryDirectory(prefix="scnetbench-", ignore_cleanup_errors=True) as temporary:
            folder = Path(temporary)
            _write_request(folder, network, options)
            output = self._run(folder)
            try:
                return _read_answer(folder, network.n_cells)
            except (OSError, ValueError) as error:
                raise ProgramError(f"{self._name} gave no usable answer: {error}\n{output}".rstrip()) from error

    @property
    def _name(self) -> str:
        return self._script_name or self._command[0]

    def _run(self, folder: Path) -> str:
        """Have a child work on the folder, and return the end of what it printed."""
        key = (os.getpid(), self._command, self._script)
        child = _waiting.pop(key, None)
        if child is not None and child.poll() is not None:
            _stop(child)
            child = None
        child = child or self._start(folder)
        assert child.stdin is not None and child.stdout is not None
        tail: deque[str] = deque(maxlen=LINES_SHOWN)
        try:
            with suppress(BrokenPipeError):  # It has died already, and its output says why.
                print(folder, file=child.stdin, flush=True)
            for line in child.stdout:
                if line.rstrip().endswith(f"done {folder}"):
                    _waiting[key] = child
                    return "".join(tail)
                tail.append(line)
            status = child.wait()
        finally:
            if _waiting.get(key) is not child:
                _stop(child)
        if status:
            ending = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
            raise ProgramError(f"{self._name} {ending}.\n{''.join(tail)}".rstrip())
        return "".join(tail)

    def _start(self, folder: Path) -> subprocess.Popen[str]:
        command = list(self._command)
        if self._script_name:
            (folder / self._script_name).write_bytes(self._script)
            command.append(str(folder / self._script_name))
        try:
            return subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
            )
        except (FileNotFoundError, PermissionError) as error:
            raise Unavailable(f"Cannot start {command[0]}: {error.strerror}. Install it, or add it to PATH.") from error


def _write_request(folder: Path, network: Network, options: dict[str, bool | float | str]) -> None:
    pairs, weights = network.edges()
    with (folder / "options.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([["n_cells", *options], [network.n_cells, *options.values()]])
    edges = np.column_stack([pairs, weights])
    np.savetxt(folder / "edges.csv", edges, "%d,%d,%.17g", header="source,target,weight", comments="")


def _read_answer(folder: Path, n_cells: int) -> Clustering:
    lines = (folder / "labels.txt").read_text().strip().splitlines()
    levels = [np.array(line.split(), dtype=np.float64) for line in lines]  # R writes 100000 as 1e+05.
    if not levels or any(len(level) != n_cells or (level % 1).any() for level in levels):
        raise ValueError(f"labels.txt must have a line of {n_cells} integers for each level.")
    objective = folder / "objective.txt"
    return Clustering(
        [level.astype(np.int64) for level in levels], float(objective.read_text()) if objective.exists() else None
    )


def _stop(child: subprocess.Popen[str]) -> None:
    with suppress(BrokenPipeError), child:
        child.kill()


@atexit.register
def _stop_waiting() -> None:
    for key in [key for key in _waiting if key[0] == os.getpid()]:
        _stop(_waiting.pop(key))
