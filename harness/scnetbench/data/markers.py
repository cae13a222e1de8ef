"""Marker genes, and the communities of cells that express them."""

import numpy as np
from scipy import sparse

from ..errors import InputError, unknown
from .dataset import Markers, MarkerSource
from .genes import Genes
from .marker_files import marker_pairs
from .matrices import row_totals
from .wording import counted, some

COMMUNITIES = ("gene", "cell_type")


def find_markers(
    source: MarkerSource, communities: str, counts: sparse.csr_array, genes: Genes, notes: list[str]
) -> Markers:
    """Match markers to the genes. A cell belongs to a marker's community if its count is above 0."""
    if communities not in COMMUNITIES:
        raise unknown("kind of marker community", communities, COMMUNITIES)
    columns: dict[str, list[int]] = {}
    types: dict[str, list[str]] = {}
    missing = []
    for cell_type, marker in marker_pairs(source, genes, notes):
        if not (found := genes.find(marker)):
            missing.append(marker)
            continue
        name = str(genes.names[found[0]])
        columns.setdefault(name, found)
        if cell_type and name not in types.setdefault(cell_type, []):
            types[cell_type].append(name)
    missing = list(dict.fromkeys(missing))
    if not columns:
        raise InputError(
            f"None of the markers ({some(missing) or 'there are none'}) is among the genes ({some(genes.names, 3)}). "
            "Use the same kind of name in both: symbols or Ensembl ids."
        )
    if communities == "cell_type" and set(columns) != set().union(*types.values()):
        raise InputError("Communities by cell type need a cell type for every marker. Add a 'cell_type' column.")
    of_types = f" of {counted(len(types), 'cell type')}" if types else ""
    notes.append(
        f"Markers: {counted(len(columns), 'gene')}{of_types}, one community per {communities.replace('_', ' ')}."
    )
    if missing:
        notes.append(f"Markers not among the genes: {some(missing, 50)}.")

    names = list(columns)
    expression = _marker_counts(counts, list(columns.values()))
    membership = expression > 0
    if communities == "cell_type":
        by_type = [membership[:, np.isin(names, own)].any(axis=1) for own in types.values()]
        membership = np.column_stack(by_type)
    expression *= (1e4 / row_totals(counts))[:, None]
    return Markers(names, types, np.log1p(expression, out=expression), membership)


def _marker_counts(counts: sparse.csr_array, columns: list[list[int]]) -> np.ndarray:
    """Cells x markers. A symbol that several genes share gets their sum."""
    picked = counts[:, np.concatenate(columns)].toarray()
    return np.add.reduceat(picked, np.cumsum([0, *map(len, columns[:-1])]), axis=1)
