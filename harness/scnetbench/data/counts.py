"""Finding the raw counts among an AnnData's X, layers and raw."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd
from scipy import sparse

from ..errors import InputError, unknown
from .cells import Matrix
from .genes import Genes, gene_columns
from .matrices import canonical
from .value_kinds import Kind, defect, kind_of

if TYPE_CHECKING:
    from anndata import AnnData

COUNTS = (Kind.COUNTS, Kind.FRACTIONAL)
USABLE_ON_REQUEST = (Kind.NORMALISED, Kind.PROBABLY_LOGGED)


@dataclass(frozen=True)
class _Candidate:
    layer: str
    matrix: Matrix
    var: pd.DataFrame

    def __str__(self) -> str:
        return self.layer if self.layer in ("X", "raw") else f"layer {self.layer!r}"


def find_counts(adata: AnnData, layer: str | None, notes: list[str]) -> tuple[sparse.csr_array, Genes]:
    """The canonical counts of the genes, from the given layer or else the one matrix that holds counts."""
    candidates = _candidates(adata)
    if layer is not None and layer not in candidates:
        raise unknown("layer", layer, candidates)
    chosen, kind = _choose(candidates) if layer is None else (candidates[layer], kind_of(candidates[layer].matrix))
    if kind not in (*COUNTS, *USABLE_ON_REQUEST):
        raise _not_counts(chosen, kind)
    warning = ", used as counts because you asked" if kind in USABLE_ON_REQUEST else ""
    notes.append(f"Counts: {chosen}, which holds {kind}{warning}.")
    is_gene = gene_columns(chosen.var, notes)
    counts = canonical(chosen.matrix)
    counts = counts if is_gene.all() else canonical(counts[:, is_gene])
    if found := defect(counts.data):
        raise _not_counts(chosen, found)
    return counts, Genes(chosen.var[is_gene], notes)


def _candidates(adata: AnnData) -> dict[str, _Candidate]:
    found = [_Candidate(name, matrix, adata.var) for name, matrix in adata.layers.items() if name is not None]
    if adata.raw is not None:
        found.append(_Candidate("raw", adata.raw.X, adata.raw.var))
    main = None if adata.isbacked and "X" not in adata.file else adata.X
    return {each.layer: each for each in [_Candidate("X", main, adata.var), *found] if each.matrix is not None}


def _choose(candidates: dict[str, _Candidate]) -> tuple[_Candidate, Kind]:
    kinds = {}
    for layer, candidate in candidates.items():
        kinds[layer] = kind_of(candidate.matrix)
        if kinds.get("X") is Kind.COUNTS:
            return candidate, Kind.COUNTS
    usable = [candidates[layer] for layer, kind in kinds.items() if kind in COUNTS]
    if usable and all(_same(usable[0].matrix, other.matrix) for other in usable[1:]):
        return usable[0], kinds[usable[0].layer]
    found = "; ".join(f"{candidates[layer]} holds {kind}" for layer, kind in kinds.items()) or "there is no matrix"
    if usable:
        choices = " or ".join(f"--layer {each.layer}" for each in usable)
        raise InputError(f"Several matrices could be the raw counts: {found}. Pick one with {choices}.")
    doubtful = [layer for layer, kind in kinds.items() if kind in USABLE_ON_REQUEST]
    insist = f" To treat such values as counts anyway, pass --layer {doubtful[0]}." if doubtful else ""
    raise InputError(f"No raw counts were found: {found}. Supply raw counts, or an embedding with --use-rep.{insist}")


def _same(first: Matrix, second: Matrix) -> bool:
    return first.shape == second.shape and not (canonical(first) != canonical(second)).nnz


def _not_counts(candidate: _Candidate, kind: Kind) -> InputError:
    return InputError(f"Raw counts are needed, but {candidate} holds {kind}. Correct it, or pick another with --layer.")
