"""A large delimited table of numbers: how it is laid out, and reading it in blocks."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, compress, groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from scnetbench import InputError, split_fields, to_sparse

if TYPE_CHECKING:
    import pandas as pd
    from scipy.sparse import csr_array

SAMPLED_LINES = 20
BLOCK_VALUES = 2**22
NAME_HEADER = re.compile(r"|index|id|(cell|gene|entrez|barcode|sample|feature)s?[ _.]?(id|name)?", re.IGNORECASE)
ANNOTATION_HEADER = re.compile(r"chr|start|end|length|(\w+[_.])?(cluster|label|batch|donor)s?|cell.?type", re.I)

Line = tuple[int, str]
"""A line's number and text."""


@dataclass(frozen=True)
class Layout:
    path: Path
    delimiter: str
    header: list[str]
    """One name for each field of a row."""
    is_count: list[bool]

    def read(self, lines: Iterator[Line]) -> tuple[csr_array, pd.DataFrame]:
        """The numbers, and the other columns. Only one block of rows is dense at a time."""
        import pandas as pd
        from scipy import sparse

        counts, texts = [], []
        while block := list(islice(lines, max(1, BLOCK_VALUES // len(self.header)))):
            try:
                numbers, words = self._parse([text for _, text in block])
            except ValueError:
                numbers, words = self._parse([self._tidy(*line) for line in block])
            counts.append(to_sparse(numbers))
            texts += [[word.strip() for word in row] for row in words]
        names = [name for name, is_count in zip(self.header, self.is_count, strict=True) if not is_count]
        return sparse.vstack(counts, format="csr"), pd.DataFrame(texts, columns=names)

    def _parse(self, lines: list[str]) -> tuple[np.ndarray, np.ndarray]:
        runs = [(is_count, len(list(run))) for is_count, run in groupby(self.is_count)]
        fields = [(str(at), np.float32 if is_count else object, (size,)) for at, (is_count, size) in enumerate(runs)]
        table = np.loadtxt(lines, fields, comments=None, delimiter=self.delimiter, quotechar='"', ndmin=1)
        numbers = np.hstack([table[name] for name, kind, _ in fields if kind is not object])
        if len(table) != len(lines) or not np.isfinite(numbers).all():
            raise ValueError("a value is missing, or a quotation mark is never closed")
        words = [table[name] for name, kind, _ in fields if kind is object]
        return numbers, np.hstack(words or [np.empty((len(table), 0), object)])

    def _tidy(self, number: int, line: str) -> str:
        """A line that NumPy's strict parser refused, rewritten for it; or what is wrong with the line."""
        fields = _fields(line, self.delimiter)
        where = f"Line {number:,} of {self.path}"
        if len(fields) > len(self.header) or any(self.is_count[len(fields) :]):
            raise InputError(
                f"{where} ({line.strip()[:30]!r}) has {len(fields):,} fields, not {len(self.header):,}. "
                "Complete it, with 0 for no counts, or remove it."
            )
        fields += [""] * (len(self.header) - len(fields))
        for at, field in compress(enumerate(fields), self.is_count):
            fields[at] = field.replace(",", ".") if self.delimiter == ";" else field  # Decimal commas
            if not _is_number(fields[at]):
                raise InputError(
                    f"{where} has {field!r} under {self.header[at]!r}, where a count belongs. "
                    "Write plain numbers, such as 0, 1200 or 2.5."
                )
        return self.delimiter.join('"' + field.replace('"', '""') + '"' for field in fields)


def find_layout(path: Path, lines: Iterator[Line]) -> tuple[Layout, Iterator[Line]]:
    """How the table is laid out, judged from its first lines, and the lines below the header."""
    sample = list(islice(lines, SAMPLED_LINES))
    delimiter = _delimiter("".join(text for _, text in sample))
    rows = [_fields(text, delimiter) for _, text in sample]
    width = Counter(map(len, reversed(rows))).most_common(1)[0][0] if rows else 0
    start = next((at for at, row in enumerate(rows) if len(row) >= max(2, width - 1)), len(rows))  # Below any title
    body = [row for row in rows[start + 1 :] if len(row) == width and row != rows[start]]
    has_digits = [
        any(re.fullmatch(r"[-+.,\s]*\d[-+.,\s\deE]*", field) for field in column) for column in zip(*body, strict=True)
    ]
    if sum(has_digits) < max(2, width / 2):
        raise InputError(f"{path} is not a table of counts: it needs a header, and below it columns of numbers.")
    header = [""] * (width - len(rows[start])) + rows[start]  # R leaves out the field above the row names.
    if len(header) > width:
        raise InputError(f"The header of {path} has {len(header):,} fields, but its rows have {width:,}.")
    is_count = [has_digits[at] and not ANNOTATION_HEADER.fullmatch(name) for at, name in enumerate(header)]
    first = next(at for at, field in enumerate(body[0]) if field)
    is_count[first] = all(_is_number(row[first]) for row in body) and not NAME_HEADER.fullmatch(header[first])
    names = [name for name, counted in zip(header, is_count, strict=True) if counted]
    if all(map(_is_number, names)) and not (NAME_HEADER.fullmatch(header[first]) and len(set(names)) == len(names)):
        raise InputError(f"{path} has no header: its first row holds counts. Add a row that names the columns.")
    header_text = sample[start][1].rstrip()
    below = (
        (number, text)
        for number, text in chain(sample[start + 1 :], lines)
        if not (text.rstrip() == header_text or (text.startswith("#") and text.count(delimiter) < width - 1))
    )
    return Layout(path, delimiter, header, is_count), below


def _delimiter(text: str) -> str:
    """The first that is frequent. Commas and spaces come last, since they also occur within fields."""
    uses = {delimiter: text.count(delimiter) for delimiter in "\t;|, "}
    most = max(count for delimiter, count in uses.items() if delimiter != " ")
    return next(each for each, count in uses.items() if count >= max(most / 2, uses[" "] / 20))


def _fields(line: str, delimiter: str) -> list[str]:
    return split_fields([line], delimiter)[0]


def _is_number(field: str) -> bool:
    return bool(re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", field, re.ASCII))
