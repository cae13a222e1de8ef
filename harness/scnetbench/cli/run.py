"""``scnetbench run``."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from . import options
from .display import print_problems, print_ranking
from .options import Texts, option

TOP_SHOWN = 10


def run(
    data: Annotated[Texts, typer.Argument(metavar="[DATA]...", help="Files, folders or data sets' names.")] = None,
    labels: options.Labels = None,
    ignore_label: options.IgnoreLabel = None,
    markers: options.Markers = None,
    marker_communities: Annotated[str, option("gene|cell_type", "What makes one community; gene by default.")] = "gene",
    layer: options.Layer = None,
    grid: Annotated[str | None, option("NAME|FILE", "The pipelines to compare; quick by default.")] = None,
    batch: options.Batch = None,
    use_rep: Annotated[Texts, option("KEY", "An embedding in obsm to compare. May be repeated.")] = None,
    use_graph: Annotated[Texts, option("KEY|FILE", "A graph in obsp, or a Matrix Market file, to compare.")] = None,
    partition: Annotated[Texts, option("COLUMN", "A partition computed elsewhere, to rank as well.")] = None,
    subset: options.Subset = None,
    out: Annotated[Path, option("DIR", "The results folder; results by default.")] = Path("results"),
    jobs: options.Jobs = None,
    seed: options.Seed = 0,
    scheduler: Annotated[str | None, option("ADDRESS", "A Dask scheduler to run on.")] = None,
    verify: Annotated[int, option("N", "Run the N leading pipelines again on the authors' libraries.", min=0)] = 0,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the work, its memory and time, and stop.")] = False,
    report: Annotated[bool, typer.Option(help="Whether to write report.html.", show_default=False)] = True,
) -> None:
    """Run a grid of pipelines and rank them. The same command resumes."""
    from ..api.run import run as run_grid

    request: dict[str, Any] = {
        "labels": labels,
        "ignore_labels": ignore_label,
        "markers": markers,
        "marker_communities": marker_communities,
        "layer": layer,
        "batch": batch,
        "use_rep": use_rep,
        "use_graph": use_graph,
        "partitions": partition,
        "subset": subset,
        "report": report,
    }
    request |= {"grid": grid, "out": out, "jobs": jobs, "seed": seed, "client": scheduler, "verify": verify}
    if dry_run:
        from ..api.estimate import estimate

        print(estimate(data or "pbmc700", **request))
        return
    try:
        results = run_grid(data or "pbmc700", **request)
    except KeyboardInterrupt:
        print("Interrupted. The same command resumes.", file=sys.stderr)
        raise typer.Exit(130) from None
    print_ranking(results, TOP_SHOWN)
    print(f"\nThe tables are in {out}." + f" Open {out / 'report.html'} in a browser." * report, flush=True)
    raise typer.Exit(print_problems(results))
