"""Counts as delimited text, with genes or cells in rows."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from scnetbench import InputError, open_text, reader

from ._delimited import find_layout
from ._orientation import what_rows_are

if TYPE_CHECKING:
    from anndata import AnnData

SAMPLED_BYTES = 2**20
TOTAL = r"(?i)(grand |sub)?totals?:?|sum"


@reader(*(ending + zipped for ending in (".csv", ".tsv", ".txt", ".tab") for zipped in ("", ".gz")), name="count table")
def count_table(path: Path, *, rows: str | None = None) -> AnnData:
    """A CSV or TSV table of counts, gzipped or not. Columns of text become annotations."""
    import pandas as pd
    from anndata import AnnData

    with open_text(path, SAMPLED_BYTES) as file:
        lines = (line for line in enumerate(file, 1) if re.search(r'[^\s,;|"]', line[1]))
        layout, body = find_layout(path, lines)
        counts, texts = layout.read(body)
    if layout.delimiter == ";":
        _refuse_grouped_thousands(path, counts.data)
    columns = pd.DataFrame(index=np.array(layout.header, object)[layout.is_count])
    notes = []
    if (texts := texts.loc[:, (texts != "").any()]).columns.empty:
        notes.append(f"The rows of {path.name} have no names, so they are numbered from 0.")
        texts = texts.rename(index=str)
    else:
        is_numbering = texts.shape[1] > 1 and texts.iloc[:, 0].str.isdigit().all() and texts.iloc[:, 1].is_unique
        texts = texts.iloc[:, int(is_numbering) :]
        texts = texts.iloc[:, 1:].set_axis(pd.Index(texts.iloc[:, 0]))
        if not texts.columns.empty:
            notes.append(f"Columns of {path.name} read as annotations: {', '.join(texts.columns)}.")
    rows = what_rows_are(path, texts.index, columns.index, rows)
    notes.append(f"Read {path.name} with {rows} in rows.")
    texts = texts.rename_axis(None)
    adata = AnnData(counts, texts, columns) if rows == "cells" else AnnData(counts.T.tocsr(), columns, texts)
    cell_totals, gene_totals = adata.obs_names.str.fullmatch(TOTAL), adata.var_names.str.fullmatch(TOTAL)
    if totals := [*adata.obs_names[cell_totals], *adata.var_names[gene_totals]]:
        notes.append(f"Left out as sums: {', '.join(totals)}.")
        adata = adata[~cell_totals, ~gene_totals].copy()
    adata.uns["reader_notes"] = notes
    return adata


def _refuse_grouped_thousands(path: Path, values: np.ndarray) -> None:
    """True fractional counts go below 1; 1.826 among whole numbers may well be 1826."""
    fractions = values[values % 1 != 0]
    if fractions.size and fractions.min() > 1:
        raise InputError(
            f"In {path}, values such as {fractions[0]:.3f} could be fractions or thousands. "
            "Save it with commas between fields and no thousands separators."
        )
