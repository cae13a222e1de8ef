"""A loaded data set, and the request that says how to load one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .cells import Cells

LabelSource: TypeAlias = str | Path | pd.Series
"""A column of ``obs``, a file (``FILE`` or ``FILE:COLUMN``), or a Series indexed by cell name."""

MarkerSource: TypeAlias = str | Path | Mapping[str, Sequence[str]] | Sequence[str]
"""A file, genes by cell type, or a plain list of genes."""


@dataclass(frozen=True)
class Request:
    """What to take from a data source."""

    labels: Sequence[LabelSource] = ()
    ignore_labels: Sequence[str] = ()
    """Cells with one of these labels are clustered and not scored."""
    markers: MarkerSource | None = None
    communities: Literal["gene", "cell_type"] = "gene"
    """Whether each marker gene, or each cell type's markers together, make one community for Omega."""
    layer: str | None = None
    batch: str | None = None
    subset: Sequence[str] = ()
    """``COLUMN=VALUE`` conditions. A cell must meet one of those on each column."""
    needs_counts: bool = True
    embeddings: Sequence[str] = ()
    """Keys of ``obsm``."""
    graphs: Sequence[str] = ()
    """Keys of ``obsp``, or Matrix Market files."""
    partitions: Sequence[str] = ()
    """Columns of ``obs`` that hold partitions computed elsewhere."""
    min_counts: float = 0
    """Cells with fewer counts are dropped. Cells with none always are."""
    max_counts: float | None = None
    min_genes: int = 0
    """Cells in which fewer genes are detected are dropped."""
    max_genes: int | None = None
    max_mito: float | None = None
    """The highest percentage of a cell's counts that may be in genes starting MT-, in any case."""
    min_cells: int = 0
    """Genes detected in fewer of the cells that pass are dropped."""


@dataclass(frozen=True, eq=False)
class Markers:
    """Marker genes, and the overlapping communities of cells that they define."""

    genes: list[str]
    types: dict[str, list[str]]
    """The genes of each cell type; empty if the markers came without types."""
    expression: NDArray[np.float32]
    """Cells x genes, as ln(1 + counts per 10,000)."""
    membership: NDArray[np.bool_]
    """Cells x communities."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Measurements, and beside them the annotations that only scoring may see."""

    name: str
    names: pd.Index
    """The cells' names, as the source spells them."""
    cells: Cells
    labels: dict[str, pd.Categorical] = field(default_factory=dict)
    """Text labels by column name; missing where a cell is not scored."""
    markers: Markers | None = None
    partitions: dict[str, pd.Categorical] = field(default_factory=dict)
    source: str | None = None
    """The absolute path or the name that it was loaded from; None for an AnnData in memory."""
    notes: list[str] = field(default_factory=list)
    """What was understood, one short line each: which matrix, labels matched, cells dropped."""
    rows: NDArray[np.intp] | None = None
    """Each cell's row in the source. Unlike ``names``, it is never ambiguous."""
