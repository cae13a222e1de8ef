"""``scnetbench report``."""

from enum import StrEnum
from typing import Annotated

import typer

from ..errors import InputError
from . import options
from .options import Texts, option


class Format(StrEnum):
    png = "png"
    pdf = "pdf"
    svg = "svg"


def report(
    folder: options.Folder,
    forms: Annotated[
        list[Format] | None, typer.Option("--format", help="Also save each figure in DIR/figures. May be repeated.")
    ] = None,
    run: Annotated[Texts, option("RUN", "Draw every figure for this run too. May be repeated.")] = None,
    job: options.JobNumber = None,
) -> None:
    """Write report.html for a finished or running job."""
    from ..api.results import load

    results = load(folder, job)
    from ..report.page import write_report
    from ..report.refresh import REPORT_FILE

    try:
        failures = write_report(results, results.folder / REPORT_FILE, run or (), [each.value for each in forms or ()])
    except OSError as error:
        raise InputError(f"Cannot write the report in {folder}: {error}.") from error
    print(f"Wrote {folder / REPORT_FILE}" + (f", and its figures in {folder / 'figures'}." if forms else "."))
    raise typer.Exit(bool(failures))
