"""Quality filters on cells and genes. They run once, so every pipeline sees the same data."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from ..errors import InputError
from .cells import is_mitochondrial
from .dataset import Request
from .matrices import row_totals
from .wording import counted, some


def has_filters(request: Request) -> bool:
    """Whether any filter is switched on."""
    ceilings = request.max_counts, request.max_genes, request.max_mito
    return any((request.min_counts, request.min_genes, request.min_cells)) or any(at is not None for at in ceilings)


def apply_filters(
    counts: sparse.csr_array,
    cells: pd.Index,
    genes: NDArray[np.str_],
    keep: NDArray[np.bool_],
    request: Request,
    notes: list[str],
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which of the cells in ``keep``, and which genes, pass. Cells are judged on all genes, genes on the cells left."""
    for reason, failing in _failing_cells(counts, genes, request, notes).items():
        keep = _drop(keep, failing, reason, cells, notes)
    common = np.ones(len(genes), bool)
    if request.min_cells > 0:
        detected = counts.indices[np.repeat(keep, np.diff(counts.indptr))]
        common = np.bincount(detected, minlength=len(genes)) >= request.min_cells
        reason = f"in fewer than {counted(request.min_cells, 'cell')}"
        if not common.any():
            raise InputError(f"Every gene is {reason}. Lower min_cells.")
        if not common.all():
            notes.append(f"Dropped {counted((~common).sum(), 'gene')} {reason}: {some(genes[~common])}.")
            keep = _drop(keep, counts @ common.astype(np.float32) == 0, "counts only in dropped genes", cells, notes)
    return keep, common


def _failing_cells(
    counts: sparse.csr_array, genes: NDArray[np.str_], request: Request, notes: list[str]
) -> dict[str, NDArray[np.bool_]]:
    totals, detected = row_totals(counts).astype(np.float64), np.diff(counts.indptr)
    failing = {"no counts": totals == 0}
    for unit, values, least, most in [
        ("counts", totals, request.min_counts, request.max_counts),
        ("genes", detected, request.min_genes, request.max_genes),
    ]:
        failing[f"fewer than {least:,.10g} {unit}"] = values < least
        if most is not None:
            failing[f"more than {most:,.10g} {unit}"] = values > most
    if request.max_mito is not None:
        is_mito = is_mitochondrial(genes)
        if not is_mito.any():
            notes.append(f"max_mito has no effect: no gene's name starts with MT- ({some(genes, 3)}).")
        mito = (counts @ is_mito.astype(np.float32)).astype(np.float64)
        failing[f"more than {request.max_mito:g}% mitochondrial counts"] = 100 * mito > request.max_mito * totals
    return failing


def _drop(
    keep: NDArray[np.bool_], failing: NDArray[np.bool_], reason: str, cells: pd.Index, notes: list[str]
) -> NDArray[np.bool_]:
    dropped = keep & failing
    if not (keep & ~failing).any():
        raise InputError(f"No cell is left once those with {reason} are dropped. Loosen the filters or the subset.")
    if dropped.any():
        notes.append(f"Dropped {counted(dropped.sum(), 'cell')} with {reason}: {some(cells[dropped])}.")
    return keep & ~failing
