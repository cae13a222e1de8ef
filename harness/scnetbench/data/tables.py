"""Small tables of text, such as labels and markers, from CSV, TSV or xlsx files."""

import csv
import gzip
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TextIO, TypeAlias
from unicodedata import normalize

import pandas as pd

from ..errors import InputError
from .source import reading

Rows: TypeAlias = list[list[str]]

DELIMITERS = "\t,;|"
SAMPLED_LINES = 50


def open_text(path: Path, sampled_bytes: int = -1) -> TextIO:
    """Open a text file, gzipped or not, in the encoding of its first bytes; by default, of all."""
    from charset_normalizer import from_bytes

    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rb") as file:
        sample = file.read(sampled_bytes)
    if len(sample) == sampled_bytes:
        sample = sample.rstrip(bytes(range(128, 256)))  # A character may have been cut in two.
    text = from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None:
        raise InputError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    return opener(path, "rt", encoding=text.encoding.replace("utf_8", "utf_8_sig"))


def read_text(path: Path) -> str:
    """A whole text file, gzipped or not."""
    with open_text(path) as file:
        return file.read()


def split_fields(lines: Iterable[str], delimiter: str) -> Rows:
    """Lines of delimited text as rows of stripped fields, with no empty ones at the end."""
    return [_trimmed(row) for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True)]


def _delimiter_of(lines: Sequence[str]) -> str:
    """The delimiter that splits the most lines into equally many fields. Ties go to the first candidate."""

    def agreeing_lines(delimiter: str) -> int:
        widths = Counter(len(row) for row in csv.reader(lines, delimiter=delimiter) if len(row) > 1)
        return max(widths.values(), default=0)

    return max(DELIMITERS, key=agreeing_lines)


def read_rows(path: Path, notes: list[str]) -> Rows:
    """The rows that hold anything, as stripped text with no empty fields at the end. No value reads as missing."""
    with reading(path, "a table"):
        rows = _sheet_rows(path, notes) if path.suffix.lower() in (".xlsx", ".xlsm") else _text_rows(path)
    if not any(rows):
        raise InputError(f"{path} is empty. Give a table with at least one row.")
    return [row for row in rows if row]


def _text_rows(path: Path) -> Rows:
    with open_text(path) as file:
        lines = file.readlines()
    sample = [line for line in lines[:SAMPLED_LINES] if line.strip()]
    quoted_by_r = all(line.startswith('"') and '" "' in line for line in sample[1:] or [""])  # write.table's default
    delimiter = " " if quoted_by_r else _delimiter_of(sample)
    rows = split_fields(lines, delimiter)
    if unclosed := [field for row in rows for field in row if field.count("\n") > 2]:
        raise InputError(f"{path} has a quotation mark that is never closed, before {unclosed[0][:30]!r}. Remove it.")
    return rows


def _sheet_rows(path: Path, notes: list[str]) -> Rows:
    sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=str, na_filter=False)
    name = max(sheets, key=lambda each: len(sheets[each]))
    if sum(not sheet.empty for sheet in sheets.values()) > 1:
        notes.append(f"Read only the longest sheet of {path.name}, {name!r}.")
    return [_trimmed(row) for row in sheets[name].to_numpy()]


def _trimmed(row: Iterable[str]) -> list[str]:
    fields = [normalize("NFC", field).replace("\xa0", " ").replace("\0", "").strip() for field in row]
    while fields and not fields[-1]:
        fields.pop()
    return fields
