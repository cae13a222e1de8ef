"""Writing tables and other outputs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
from tabulate import tabulate

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # At the start of a row, they would be options of its end.
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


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


def markdown_text(table: pd.DataFrame, title: str) -> str:
    """A table of text under its title, with nothing in either read as markup."""
    rows = table.map(_not_markdown).to_numpy().tolist()
    return f"{_not_markdown(title)}\n\n{tabulate(rows, list(table), 'github', disable_numparse=True)}"


def latex_text(table: pd.DataFrame, title: str) -> str:
    """A booktabs table of text, after its title as a comment."""
    rows = [" & ".join(text.translate(LATEX) for text in row) + r" \\" for row in [table.columns, *table.to_numpy()]]
    start = [f"% {title}", rf"\begin{{tabular}}{{{'l' * table.shape[1]}}}", r"\toprule", rows[0], r"\midrule"]
    return "\n".join([*start, *rows[1:], r"\bottomrule", r"\end{tabular}"])


def _not_markdown(text: str) -> str:
    """An underscore inside a word is no markup, and stays readable."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
