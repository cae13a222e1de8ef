"""``scnetbench choose``."""

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import InputError
from . import options
from .display import print_problems, print_table
from .options import Texts, option

if TYPE_CHECKING:
    import pandas as pd

    from ..selection.outcome import Outcome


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
    rule: Annotated[str, option("NAME", "What picks the setting; chooser by default.")] = "chooser",
    refine: Annotated[
        float | None, option("X", "Merge clusters with a silhouette below X; cluster them alone.")
    ] = None,
    labels: Annotated[str | None, option("COLUMN|FILE", "Show each setting's ARI. The choice ignores them.")] = None,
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
    from ..api.choose import choice_grid, find_choice
    from ..api.export import check_target
    from ..api.prepare import make_request

    values: dict[str, Any] = {"graph": graph, "use_rep": use_rep, "use_graph": use_graph}
    values |= {"resolution": resolution and _parsed(resolution), "n_neighbors": n_neighbors and _parsed(n_neighbors)}
    for key, equals, text in (each.partition("=") for each in keys or ()):
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, not {key!r}.")
        values[key] = _parsed([text])
    if to:
        check_target(to)
    request = make_request(labels, layer=layer, batch=batch, subset=subset or (), ignore_labels=ignore_label)
    outcome = find_choice(
        data, request, choice_grid(method, values, subsamples, fraction, rule), refine, out, jobs, seed
    )
    summary = outcome.summary
    print(f"\n{summary['params']['pipeline']}\n")
    _print_settings(summary["settings"])
    estimate = f" SC3 estimates {summary['sc3_k']}." if "sc3_k" in summary else ""
    print(f"\nChosen: {_setting(summary['settings'])}, with {summary['n_clusters']} clusters.{estimate}\n")
    print_clusters(summary)
    if "refined" in summary:
        _print_refined(summary["refined"])
    finish(outcome, to, out, "chosen")


def print_clusters(summary: dict[str, Any]) -> None:
    """Each cluster, and the other that its cells join most often."""
    import numpy as np

    others = summary["coclustering"].to_numpy() * (1 - np.eye(summary["n_clusters"]))
    mixing = [f"{row.argmax()} ({row.max():.0%})" if row.max() >= 0.01 else "" for row in others]
    print_table(summary["clusters"].assign(mixes_with=mixing))


def finish(outcome: "Outcome", to: Path | None, out: Path, key: str) -> None:
    """Write the files, say where they are, and exit."""
    from ..rank.files import write_csv

    outcome.save(out / f"{key}.csv", key)
    write_csv(outcome.summary["coclustering"].reset_index(names="cluster"), out / "coclustering.csv")
    if to:
        outcome.save(to, key)
    print(f"\nThe clusters are in {to or out / (key + '.csv')}, and the tables in {out}.", flush=True)
    raise typer.Exit(print_problems(outcome.results))


def _print_settings(settings: "pd.DataFrame") -> None:
    print_table(settings.assign(chosen=settings["chosen"].map({True: "<--", False: ""})))


def _setting(settings: "pd.DataFrame") -> str:
    name = "level" if settings.columns[0] == "run" else settings.columns[0]
    return f"{name} = {settings.loc[settings['chosen'], name].iloc[0]}"


def _print_refined(refined: dict[str, Any]) -> None:
    if refined["merged"].empty:
        print("\nNo cluster is weak enough to refine.")
        return
    how = f"with {_setting(refined['settings'])}" if "settings" in refined else "where no setting splits them"
    print(f"\nMerged {', '.join(map(str, refined['merged']['cluster']))} and clustered them alone, {how}:\n")
    print_table(refined["clusters"])


def _parsed(texts: list[str]) -> list[Any]:
    """Comma-separated numbers, booleans or names."""

    def value(text: str) -> Any:
        with suppress(ValueError):
            return json.loads(text)
        return text

    return [value(part.strip()) for text in texts for part in text.split(",")]
