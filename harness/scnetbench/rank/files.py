"""Writing tables and other outputs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
from tabulate import tabulate

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write to, which takes the place of ``path`` only once it is whole."""
    draft = path.with_name(f".draft-{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def csv_text(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    table = table.rename(columns=_as_text)
    for column in table.select_dtypes(["object", "category", "string"]):
        table[column] = pd.Series([_as_text(value) for value in table[column].tolist()], table.index, object)
    return table.to_csv(index=False, lineterminator="\n")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(csv_text(table), "utf-8", newline="")


def _as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def markdown_text(table: pd.DataFrame) -> str:
    """A table of text, with nothing in it read as markup."""
    cells = table.map(lambda text: re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(text.split())))
    return tabulate(cells.to_numpy().tolist(), list(table), "github", disable_numparse=True)


def latex_text(table: pd.DataFrame) -> str:
    return tabulate(table.to_numpy().tolist(), list(table), "latex_booktabs", disable_numparse=True)
