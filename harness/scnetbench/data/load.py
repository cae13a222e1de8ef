"""From a source and a request to a checked Dataset."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..errors import InputError
from . import given
from .annotations import Annotations, likely_labels
from .cells import Cells
from .counts import find_counts
from .dataset import Dataset, Request
from .filters import apply_filters, has_filters
from .genes import Genes
from .labels import batch_numbers, groups, scored_labels
from .markers import find_markers
from .matrices import canonical
from .source import Source, open_source, read_source
from .wording import counted, some

if TYPE_CHECKING:
    from anndata import AnnData

__all__ = ["load_dataset", "read_source"]


def load_dataset(source: str | Path | AnnData, request: Request, name: str | None = None) -> Dataset:
    """Take what is requested from a path, a named data set or an AnnData, which is left as it is."""
    opened = _open(source)
    adata, notes = opened.adata, list(opened.notes)
    if not adata.n_obs:
        raise InputError(f"There are no cells in {opened.name}. Supply data with cells in rows.")
    request = _with_defaults(request, opened, notes)
    annotations = Annotations(adata.obs, notes)
    label_columns = [annotations.column(each, "label") for each in request.labels]
    counts, genes = _counts(adata, request, notes)
    keep = _subset(annotations, request, notes)
    gene_names, markers = np.array([], dtype=str), None
    if counts is not None and genes is not None:
        keep, common = apply_filters(counts, adata.obs_names, genes.names, keep, request, notes)
        counts = counts if keep.all() else canonical(counts[keep])
        if request.markers is not None:  # Before genes are dropped: a rare marker still marks its cells.
            markers = find_markers(request.markers, request.communities, counts, genes, notes)
        counts, gene_names = counts if common.all() else canonical(counts[:, common]), genes.names[common]
    rows, names = np.flatnonzero(keep), adata.obs_names[keep]
    if len(repeats := names[names.duplicated()].unique()):
        notes.append(f"Kept apart the cells that share {counted(len(repeats), 'name')}: {some(repeats)}.")

    batch = None if request.batch is None else batch_numbers(*annotations.column(request.batch, "batch"), rows, notes)
    cells = Cells(
        n_cells=len(rows),
        counts=counts,
        genes=gene_names,
        batch=batch,
        embeddings={key: given.embedding(adata, key, rows) for key in request.embeddings},
        graphs={key: given.graph(adata, str(key), rows, notes) for key in request.graphs},
    )
    labels = scored_labels(label_columns, rows, request.ignore_labels, notes)
    if not labels and (likely := likely_labels(adata.obs)):
        notes.append(f"No labels were given. Columns that --labels could name: {some(likely, 10)}.")
    partitions = {key: groups(*annotations.column(key, "partition"), rows) for key in request.partitions}
    size = counted(len(rows), "cell") + (f" x {counted(len(cells.genes), 'gene')}." if genes else ".")
    return Dataset(
        name=name or opened.name,
        names=names,
        cells=cells,
        labels=labels,
        markers=markers,
        partitions=partitions,
        source=opened.address,
        notes=[size, *notes],
        rows=rows,
    )


def _open(source: str | Path | AnnData) -> Source:
    from anndata import AnnData

    if isinstance(source, AnnData):
        return Source(source, "data")
    if isinstance(source, str | Path):
        return open_source(source)
    raise InputError(f"The data must be a path, a data set's name or an AnnData, not a {type(source).__name__}.")


def _with_defaults(request: Request, source: Source, notes: list[str]) -> Request:
    if source.named is None:
        return request
    labels = request.labels or source.named.labels
    if source.named.origin and any(isinstance(each, str) and each in source.named.labels for each in labels):
        notes.append(f"Origin of the labels: {source.named.origin.rstrip('.')}.")
    return replace(request, labels=labels, markers=source.named.markers if request.markers is None else request.markers)


def _counts(adata: AnnData, request: Request, notes: list[str]) -> tuple[sparse.csr_array | None, Genes | None]:
    found_notes: list[str] = []
    try:
        found = find_counts(adata, request.layer, found_notes)
    except InputError as error:
        if request.needs_counts or request.layer is not None:
            raise
        if request.markers is not None or has_filters(request):
            raise InputError(f"Markers and filters need raw counts. {error}") from error
        notes.append(f"Going on without counts. {str(error).partition('. ')[0]}.")
        return None, None
    notes.extend(found_notes)
    return found


def _subset(annotations: Annotations, request: Request, notes: list[str]) -> NDArray[np.bool_]:
    keep = annotations.meeting(list(request.subset))
    if not keep.any():
        raise InputError(f"No cell meets all of {', '.join(request.subset)}. Loosen --subset.")
    if request.subset:
        notes.append(f"Subset {', '.join(request.subset)}: {keep.sum():,} of {counted(len(keep), 'cell')}.")
    return keep
