"""Per-cell text columns, from obs, a file or a Series: what labels, batches, subsets and partitions are made of."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError, unknown
from .barcodes import match_names
from .cell_table import read_cell_table
from .dataset import LabelSource
from .source import locate
from .wording import counted, some

NAMELESS_HEADERS = r"0|x|V\d|column \d+"  # What pandas, R and read_cell_table call a column with no name.


class Annotations:
    """Looks up columns for all cells of a source. A file's other columns can be named once it has been read."""

    def __init__(self, obs: pd.DataFrame, notes: list[str]) -> None:
        self._obs = obs
        self._notes = notes
        self._files: dict[Path, pd.DataFrame] = {}

    def column(self, source: LabelSource, what: str) -> tuple[str, pd.Categorical]:
        """A name, and each cell's value as text."""
        if isinstance(source, pd.Series):
            name = "labels" if source.name is None else str(source.name)
            return name, self._join(source, f"the Series {name!r}")
        if isinstance(source, str) and source in self._obs:
            return source, as_text(self._obs[source])
        if not isinstance(source, str | Path):
            raise InputError(f"A {what} must be a column's name, a file, or a Series indexed by cell name.")
        for path, table in self._files.items():
            if source in table:
                return str(source), self._join(table[source], path.name)
        if located := locate(source):
            return self._from_file(*located)
        valid = [*self._obs, *(column for table in self._files.values() for column in table)]
        raise InputError(f"{unknown(f'{what} column', str(source), valid)} No file has that name either.")

    def meeting(self, conditions: list[str]) -> NDArray[np.bool_]:
        """The cells that meet one of the ``COLUMN=VALUE`` conditions on each column."""
        wanted: dict[str, list[str]] = {}
        for condition in conditions:
            name, equals, value = condition.partition("=")
            if not equals:
                raise InputError(f"The subset {condition!r} is not of the form COLUMN=VALUE, such as lineage=T.")
            wanted.setdefault(name.strip(), []).append(value.strip())
        keep = np.ones(len(self._obs), bool)
        for name, values in wanted.items():
            _, column = self.column(name, "subset")
            if absent := [value for value in values if value not in column.categories]:
                raise unknown(f"value of {name}", absent[0], column.categories)
            keep &= column.isin(values)
        return keep

    def _from_file(self, path: Path, name: str | None) -> tuple[str, pd.Categorical]:
        if path not in self._files:
            self._files[path] = read_cell_table(path, self._obs.index, self._notes)
        table = self._files[path]
        if name is None:
            choices = likely_labels(table) or list(table)
            if len(choices) > 1:
                raise InputError(f"{path} has several columns: {some(choices, 20)}. Name one, as {path}:COLUMN.")
            name = choices[0]
        elif name not in table:
            raise unknown(f"column of {path.name}", name, table)
        nameless = pd.Series([name]).str.fullmatch(NAMELESS_HEADERS).all()
        return path.name.partition(".")[0] if nameless else name, self._join(table[name], path.name)

    def _join(self, values: pd.Series, where: str) -> pd.Categorical:
        cells = self._obs.index
        if values.index.equals(cells):
            return as_text(values)
        pairs = pd.DataFrame({"cell": values.index.astype(str).str.strip(), "value": as_text(values)})
        pairs = pairs.dropna().drop_duplicates()
        if len(twice := pairs.cell[pairs.cell.duplicated()]):
            both = " and ".join(map(repr, pairs.value[pairs.cell == twice.iloc[0]]))
            raise InputError(f"In {where}, the cell {twice.iloc[0]} is given {both}. Keep one row for each cell.")
        found = match_names(cells, pairs.cell)
        matched = found >= 0
        if not matched.any():
            raise InputError(
                f"No value in {where} ({some(pairs.cell, 3)}) belongs to exactly one cell ({some(cells, 3)}). "
                "Rows are joined by name, never by position: give both the same, unique names."
            )
        respelled = (pairs.cell.to_numpy()[found[matched]] != cells[matched]).sum()
        unused = pairs.cell[~np.isin(np.arange(len(pairs)), found)]
        note = f"Matched {matched.sum():,} of {counted(len(cells), 'cell')} ({matched.mean():.1%}) to {where}"
        note += f", {respelled:,} under another spelling" if respelled else ""
        note += f"; no single cell for {some(unused, 3)}." if len(unused) else "."
        if note not in self._notes:
            self._notes.append(note)
        return pairs.value.array.take(found, allow_fill=True)


def as_text(values: pd.Series) -> pd.Categorical:
    """Values as stripped text with sorted categories. Only blanks and true missing values are missing."""
    codes, distinct = pd.factorize(values)
    texts = [str(int(each) if isinstance(each, float) and each.is_integer() else each).strip() for each in distinct]
    return pd.Categorical([text or None for text in texts]).take(codes, allow_fill=True)


def is_measurement(values: pd.Index) -> bool:
    """Whether these distinct values are many numbers with fractions, rather than names of groups."""
    numbers = pd.to_numeric(values, errors="coerce")
    has_fraction = np.nan_to_num(numbers, posinf=0, neginf=0) % 1 != 0
    return len(values) > 20 and np.mean(has_fraction & (values.str.len() > 5)) > 0.5  # 12.10 may be a subcluster.


def likely_labels(table: pd.DataFrame) -> list[str]:
    """The columns that sort the cells into a few groups."""
    most = min(200, max(2, len(table) // 2))
    few = [name for name in table if 2 <= table[name].nunique() <= most]
    return [name for name in few if not is_measurement(as_text(table[name]).categories)]
