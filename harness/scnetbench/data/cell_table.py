"""A file with one row per cell: which column names the cells, and where the header is."""

import re
from collections import Counter
from pathlib import Path

import pandas as pd

from ..errors import InputError
from .barcodes import match_names
from .tables import Rows, read_rows
from .wording import some


def read_cell_table(path: Path, cells: pd.Index, notes: list[str]) -> pd.DataFrame:
    """The file's other columns as text, indexed by the column that names the cells."""
    rows = [row for row in read_rows(path, notes) if row[0] != "TYPE"]  # Single Cell Portal's second header
    fields = pd.DataFrame(rows).fillna("")
    key, known = _name_column(fields, cells)
    if known.empty:
        raise InputError(
            f"No column of {path} holds the names of the cells ({some(cells, 3)}); its last row is "
            f"{some(fields.tail(1).to_numpy().ravel())}. Rows are joined by name, never by position: add the names."
        )
    shapes = set(map(_shape, known))
    start = next(at for at, name in enumerate(fields[key]) if _shape(name) in shapes)
    header = _header(path, rows[start - 1], rows[start:]) if start else []
    table = fields.iloc[start:].set_index(key)
    table = table.loc[table.index != "", (table != "").any()]
    names = [header[at] if at < len(header) and header[at] else f"column {at + 1}" for at in table.columns]
    table.columns = [name if names.count(name) == 1 else f"{name} ({at + 1})" for at, name in enumerate(names)]
    if table.columns.empty:
        raise InputError(f"{path} holds only the names of cells. Add a column of labels.")
    return table


def _name_column(fields: pd.DataFrame, cells: pd.Index) -> tuple[int, pd.Index]:
    """The column in which the most cells are found, and the names found."""
    distinct = {column: pd.Index(fields[column].unique()) for column in fields}
    best, known = 0, pd.Index([])
    for column, names in distinct.items():
        if len(names) > len(known):
            found = match_names(cells.unique(), names)
            if (found >= 0).sum() > len(known):
                best, known = column, names[found[found >= 0]]
    return best, known


def _shape(name: str) -> str:
    """What the names of one data set have in common, so that a cell it lacks is not taken for the header."""
    return re.sub(r"\d+", "0", re.sub(r"[ACGT]{6,}", "N", name))


def _header(path: Path, header: list[str], body: Rows) -> list[str]:
    usual_width = Counter(map(len, body)).most_common(1)[0][0]
    if len(header) == usual_width - 1:  # R leaves out the field above the row names.
        header = ["", *header]
    if len(header) >= usual_width and (long := next((row for row in body if len(row) > len(header)), None)):
        raise InputError(
            f"A row of {path} has more fields than the header: {some(long, 8)}. "
            "Put quotation marks around values that hold the delimiter, or name the extra column."
        )
    return header
