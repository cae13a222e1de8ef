"""What the benchmarks share: data, networks, a stopwatch and a memory gauge."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import psutil
from anndata import AnnData, read_h5ad
from scipy.sparse import csr_array

from scnetbench import Cells, Features, Network, Sample
from scnetbench.datasets.simulated import simulate
from scnetbench.graph.sample import Neighborhoods
from scnetbench.plan.networks import variants_of
from scnetbench.plan.recipes import Recipe

Row = dict[str, Any]
SCNETBENCH = [sys.executable, "-m", "scnetbench"]


@cache
def load(source: str) -> AnnData:
    """An h5ad file of counts, or ``simulated-N``."""
    return simulate(int(source.removeprefix("simulated-"))) if source.startswith("simulated-") else read_h5ad(source)


def name_of(source: str) -> str:
    return Path(source).stem


def features(source: str, **block: Any) -> Features:
    """A data set after the preprocessing steps of a grid's network block."""
    counts = csr_array(load(source).X, dtype=np.float32)
    found = Features(Cells(counts.shape[0], counts), counts)
    for call in _recipe(block).steps:
        found = call(found)
    return found


def network(embedding: Features, **block: Any) -> Network:
    recipe = _recipe(block)
    assert recipe.builder and recipe.metric
    built = recipe.builder(Sample(Neighborhoods(embedding, recipe.metric), np.arange(embedding.cells.n_cells)))
    return built if block.get("weighted", True) else built.unweighted()


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    start = perf_counter()
    result = work(*arguments, **options)
    return perf_counter() - start, result


def measured(command: Sequence[Any]) -> tuple[float, float]:
    """A command's seconds, and its peak gigabytes summed over processes, with shared pages counted once."""
    start, peak = perf_counter(), 0
    process = psutil.Popen([str(each) for each in command], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_full_info().pss for each in [process, *process.children(recursive=True)]))
        with suppress(psutil.TimeoutExpired):
            process.wait(0.02 + (perf_counter() - start) / 200)  # Reading a large process's memory takes time too.
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return perf_counter() - start, peak / 1e9


def seconds_of(command: Sequence[Any]) -> float:
    return timed(subprocess.run, [str(each) for each in command], check=True, capture_output=True)[0]


def _recipe(block: dict[str, Any]) -> Recipe:
    return variants_of([block])[0].resolve("network", 0)[1]
