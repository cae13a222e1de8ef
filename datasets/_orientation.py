"""Whether a table's rows are genes or cells, judged from their names and never from its shape."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from scnetbench import InputError

if TYPE_CHECKING:
    import pandas as pd

# Ids, and families large or common enough for any list of genes to hold a few.
GENE = (
    r"(?i)ENS[A-Z]*G\d+.*|FBgn\d+|WBGene\d+|AT\dG\d+|gene.?\d+|MT-\w+|\w+Rik|\w+-AS\d|C\d+orf\d+|ACTB|GAPDH|MALAT1"
    r"|(RP[LS]|ZNF|ZFP|SLC|TMEM|FAM|LINC|CCDC|S100A|COL|KRT|CCL|CXCL|IL|CD)\d+[A-Z]?\d*"
)
CELL = r"(?i).*[ACGT]{8}.*|cell.?\d+|(GSM|[SE]RR)\d+.*|.+[_.-][A-P]\d\d|.*\.bam"
MOST_ANNOTATIONS = 50
CORNERS = {"genes": r"gene|feature|symbol|ensembl|entrez", "cells": r"cell|barcode"}


def what_rows_are(path: Path, rows: pd.Index, columns: pd.Index, choice: str | None) -> str:
    """'genes' or 'cells': the user's choice, else what the names say, else what the header calls the first column."""
    if choice in CORNERS:
        return str(choice)
    if choice is None:
        if _gene_likeness(rows) < 0 and _gene_likeness(columns) == 0 and len(columns) <= MOST_ANNOTATIONS:
            raise InputError(
                f"{path} has cells in rows, but its columns ({', '.join(columns[:3])}) look like annotations, not "
                f"genes. Give it as --labels, beside the counts. If they are genes, give {path}:cells"
            )
        if lean := _gene_likeness(rows) - _gene_likeness(columns):
            return "genes" if lean > 0 else "cells"
        for kind, corner in CORNERS.items():
            if re.match(corner, str(rows.name), re.IGNORECASE):
                return kind
    raise InputError(
        f"Say whether the rows of {path} ({', '.join(rows[:3])}) are genes or cells: give {path}:genes or {path}:cells"
    )


def _gene_likeness(names: pd.Index) -> int:
    if names.str.fullmatch(CELL).mean() > 0.5:
        return -1
    return int(names.str.fullmatch(GENE).mean() > 0.02)
