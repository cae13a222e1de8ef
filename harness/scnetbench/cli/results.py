"""``scnetbench rank`` and ``scnetbench export``, which read a results folder."""

import sys
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import InputError
from . import options
from .display import as_text, print_problems, print_ranking, print_table, printable
from .options import option

TOP_SHOWN = 20


class Format(StrEnum):
    table = "table"
    csv = "csv"
    markdown = "markdown"
    latex = "latex"


def rank(
    folder: options.Folder,
    by: Annotated[str | None, option("METRIC", "A column such as ari_best, omega_chosen or robustness.")] = None,
    top: Annotated[int | None, option("N", "How many pipelines to show; 20 in a table, else all.", min=1)] = None,
    form: Annotated[Format, typer.Option("--format", help="How to print it.")] = Format.table,
    effects: Annotated[bool, typer.Option("--effects", help="Instead, the effect of each choice.")] = False,
    overall: Annotated[bool, typer.Option("--overall", help="Instead, the means over all data sets.")] = False,
    types: Annotated[str | None, option("top|RUN", "Instead, how well a run finds each type.")] = None,
    job: options.JobNumber = None,
) -> None:
    """Print the ranking of a finished or running job."""
    import pandas as pd

    from ..api.results import load
    from . import tables

    if effects + overall + bool(types) > 1:
        raise InputError("--effects, --overall and --types each print a table of their own. Give one of them.")
    results = load(folder, job)
    top = top or (TOP_SHOWN if form is Format.table else len(results.runs))
    if types:
        columns = results.dataset(results.row(types)["dataset"])["labels"] or [None]
        scores = {labels: results.type_scores(types, labels) for labels in columns}
        _print(pd.concat(scores, names=["labels"]).reset_index(), form, ["labels"], lambda part: part.iloc[:, 1:])
    elif overall:
        _print(results.overall(by).head(top), form, ["ranked_by"], tables.overall)
    elif effects:
        table = results.effects(by)
        _print(table, form, ["dataset", "labels", "score"], tables.effects)
        if table.empty:
            print("No two pipelines with a score differ in one choice alone.", file=sys.stderr)
    elif form is Format.table:
        print_ranking(results, top, by)
    else:
        ranking = results.ranking(by).groupby(["dataset", "labels"], dropna=False).head(top)
        _print(ranking, form, ["dataset", "labels", "ranked_by"], lambda board: tables.leaders(board, results.runs))
        for sentence in results.caveats(by):
            print(f"Note: {printable(sentence)}", file=sys.stderr)
    print_problems(results)


def _print(table: Any, form: Format, parts: list[str], brief: Callable[[Any], Any]) -> None:
    """CSV holds every column. The other formats hold a brief table for each value of ``parts``."""
    from ..rank.files import csv_text, latex_text, markdown_text

    if form is Format.csv:
        print(csv_text(table), end="")
        return
    for values, part in table.groupby(parts, sort=False, dropna=False):
        title = ", ".join(
            f"{key}: {as_text(value)}" for key, value in zip(parts, values, strict=True) if as_text(value)
        )
        if form is Format.table:
            print(f"\n{title}\n")
            print_table(brief(part))
        else:
            write = markdown_text if form is Format.markdown else latex_text
            print(write(brief(part).astype(object).map(as_text), title), end="\n\n")


def export(
    folder: options.Folder,
    runs: Annotated[list[str], typer.Argument(metavar="top|RUN...", help="Run ids, or top for the leader.")],
    to: Annotated[Path, option("FILE", "A new .csv or .h5ad file.")],
    data: Annotated[str | None, option("PATH", "For h5ad: where the job's data are now, if they have moved.")] = None,
    job: options.JobNumber = None,
) -> None:
    """Write runs' clusters to a CSV file, or with the data to an h5ad file."""
    from ..api.results import load

    load(folder, job).export(to, *runs, data=data)
    print(f"Wrote {to}.")
