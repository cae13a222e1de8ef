"""``scnetbench choose``."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import InputError
from . import options
from .display import print_problems, print_table
from .options import Texts, option


def choose(
    data: options.Data,
    method: Annotated[str, option("NAME", "The backend; leiden by default.")] = "leiden",
    resolution: Annotated[Texts, option("X,X,...", "The resolutions to choose among.")] = None,
    n_neighbors: Annotated[Texts, option("N[,N...]", "Neighbours, counting the cell itself; 20 by default.")] = None,
    graph: Annotated[str | None, option("NAME", "The kind of network; snn by default.")] = None,
    use_rep: Annotated[str | None, option("KEY", "An embedding in obsm, instead of Seurat's preprocessing.")] = None,
    use_graph: Annotated[str | None, option("KEY|FILE", "A graph in obsp, or a Matrix Market file.")] = None,
    keys: Annotated[Texts, typer.Option("--set", metavar="KEY=V[,V...]", help="Any other grid key.")] = None,
    subsamples: Annotated[int, option("N", "100 by default.")] = 100,
    fraction: Annotated[float, option("X", "The share of cells in a subsample; 0.8 by default.")] = 0.8,
    labels: options.Labels = None,
    ignore_label: options.IgnoreLabel = None,
    layer: options.Layer = None,
    batch: options.Batch = None,
    subset: options.Subset = None,
    to: options.To = None,
    out: Annotated[Path, option("DIR", "The results folder.")] = Path("results/choose"),
    jobs: options.Jobs = None,
    seed: options.Seed = 0,
) -> None:
    """Pick one pipeline's resolution, or any key that is given several values, by chooseR."""
    from ..api.choose import choice_grid, chosen_row, settings_table
    from ..api.export import check_target
    from ..api.run import run

    values: dict[str, Any] = {"graph": graph, "use_rep": use_rep, "use_graph": use_graph}
    values |= {"resolution": resolution and _parsed(resolution), "n_neighbors": n_neighbors and _parsed(n_neighbors)}
    for key, equals, text in (each.partition("=") for each in keys or ()):
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, not {key!r}.")
        values[key] = _parsed([text])
    if to:
        check_target(to)
    request: dict[str, Any] = {
        "labels": labels,
        "ignore_labels": ignore_label,
        "layer": layer,
        "batch": batch,
        "subset": subset,
    }
    results = run(
        data, grid=choice_grid(method, values, subsamples, fraction), out=out, jobs=jobs, seed=seed, **request
    )
    failed, row = print_problems(results), chosen_row(results)
    table = settings_table(results)
    print(f"\n{row['pipeline']}\n")
    print_table(table.assign(chosen=table["chosen"].map({True: "<--", False: ""})))
    setting = f"{row['granularity']} = {row['setting']}" if row["granularity"] else f"level {row['level']}"
    print(f"\nChosen: {setting}, with {row['n_clusters']} clusters.")
    if to:
        results.export(to, row["run"])
    print(f"Wrote {to}." if to else f"To save them: scnetbench export {out} {row['run']} --to clusters.csv")
    raise typer.Exit(failed)


def _parsed(texts: list[str]) -> list[Any]:
    """Comma-separated numbers, booleans or names."""

    def value(text: str) -> Any:
        with suppress(ValueError):
            return json.loads(text)
        return text

    return [value(part.strip()) for text in texts for part in text.split(",")]
