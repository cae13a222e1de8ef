"""Small tables of text, such as labels and markers, from CSV, TSV or xlsx files."""

import csv
import gzip
import io
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from ..errors import InputError
from .source import reading

Rows: TypeAlias = list[list[str]]

DELIMITERS = "\t,;|"
SAMPLED_LINES = 50


def read_text(path: Path) -> str:
    """A text file, gzipped or not."""
    from charset_normalizer import from_bytes

    data = gzip.decompress(path.read_bytes()) if path.suffix.lower() == ".gz" else path.read_bytes()
    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None:
        raise InputError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    return str(text)


def delimiter_of(lines: Sequence[str], candidates: str = DELIMITERS) -> str:
    """The delimiter that splits the most lines into equally many fields. Ties go to the first candidate."""

    def agreeing_lines(delimiter: str) -> int:
        widths = Counter(len(row) for row in csv.reader(lines, delimiter=delimiter) if len(row) > 1)
        return max(widths.values(), default=0)

    return max(candidates, key=agreeing_lines)


def read_rows(path: Path, notes: list[str]) -> Rows:
    """The rows that hold anything, as stripped text with no empty fields at the end. No value reads as missing."""
    with reading(path, "a table"):
        raw = _sheet_rows(path, notes) if path.suffix.lower() in (".xlsx", ".xlsm") else _text_rows(path)
    rows = [[field.strip() for field in row] for row in raw]
    for row in rows:
        while row and not row[-1]:
            row.pop()
    if not any(rows):
        raise InputError(f"{path} is empty. Give a table with at least one row.")
    return [row for row in rows if row]


def _text_rows(path: Path) -> Rows:
    lines = io.StringIO(read_text(path), newline=None).readlines()
    sample = [line for line in lines[:SAMPLED_LINES] if line.strip()]
    quoted_by_r = all(line.startswith('"') and '" "' in line for line in sample[1:] or [""])  # write.table's default
    delimiter = " " if quoted_by_r else delimiter_of(sample)
    rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    if unclosed := [field for row in rows for field in row if field.count("\n") > 2]:
        raise InputError(f"{path} has a quotation mark that is never closed, before {unclosed[0][:30]!r}. Remove it.")
    return rows


def _sheet_rows(path: Path, notes: list[str]) -> Rows:
    sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=str, na_filter=False)
    name = max(sheets, key=lambda each: len(sheets[each]))
    if sum(not sheet.empty for sheet in sheets.values()) > 1:
        notes.append(f"Read only the longest sheet of {path.name}, {name!r}.")
    return sheets[name].to_numpy().tolist()
