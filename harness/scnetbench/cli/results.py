"""``scnetbench rank`` and ``scnetbench export``, which read a results folder."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from . import options
from .display import as_text, brief, print_problems, print_ranking
from .options import option


class Format(StrEnum):
    table = "table"
    csv = "csv"
    markdown = "markdown"
    latex = "latex"


def rank(
    folder: options.Folder,
    by: Annotated[str | None, option("METRIC", "A column such as ari_best, omega_chosen or robustness.")] = None,
    top: Annotated[int | None, option("N", "How many pipelines to show; 20 in a table, else all.", min=1)] = None,
    form: Annotated[Format, typer.Option("--format", help="How to print the ranking.")] = Format.table,
    job: options.JobNumber = None,
) -> None:
    """Print the ranking of a finished or running job."""
    from ..api.results import load
    from ..rank.files import csv_text, latex_text, markdown_text

    results = load(folder, job)
    ranking = results.ranking(by)
    shown = ranking.groupby(["dataset", "labels"], dropna=False).head(top or len(ranking))
    if form is Format.table:
        print_ranking(ranking, top or 20)
    elif form is Format.csv:
        print(csv_text(shown), end="")
    else:
        boards = shown[["dataset", "labels"]].dropna(axis="columns", how="all")
        table = boards.join(brief(shown)).join(shown["ranked_by"]).astype(object).map(as_text)
        print((markdown_text if form is Format.markdown else latex_text)(table))
    print_problems(results)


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
