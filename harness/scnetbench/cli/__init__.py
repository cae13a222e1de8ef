"""The command line. Commands import what they need when they run, so that ``--help`` is instant."""

import sys

import typer

from ..errors import InputError
from . import catalog, check, choose, recommend, report, results, run

app = typer.Typer(
    help="Benchmark network clustering pipelines for single-cell RNA-seq.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(run.run)
app.command()(results.rank)
app.command()(choose.choose)
app.command()(recommend.recommend)
app.command()(report.report)
app.command()(results.export)
app.command("list")(catalog.list_plugins)
app.command()(catalog.grid)
app.command()(check.check)


def main() -> None:
    """Exit with 0 when done, 1 if tables were written but some runs failed, 2 on bad input, 130 if interrupted."""
    try:
        app(prog_name="scnetbench")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
