"""Simulated data sets, whose types are known for certain."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from scnetbench import dataset

from ._simulator import MARKERS, simulate

if TYPE_CHECKING:
    from anndata import AnnData

__all__ = ["simulate"]

_simulated_dataset = partial(dataset, labels="cell_type", markers=MARKERS, origin="the simulator's own types")


@_simulated_dataset(name="simulated")
def simulated() -> AnnData:
    """10,000 simulated cells of 10 types in 5 lineages; one type makes up 1%."""
    return simulate(10_000)


@_simulated_dataset(name="simulated-68k")
def simulated_68k() -> AnnData:
    """68,000 simulated cells of the same types."""
    return simulate(68_000)


@_simulated_dataset(name="simulated-1m")
def simulated_1m() -> AnnData:
    """1,000,000 simulated cells of the same types; the counts take 2.4 GB."""
    return simulate(1_000_000)


@_simulated_dataset(name="simulated-batches")
def simulated_batches() -> AnnData:
    """10,000 simulated cells of the same types in 3 batches, which uncorrected clustering keeps apart."""
    return simulate(10_000, n_batches=3)
