"""``scnetbench recommend``."""

from pathlib import Path
from typing import Annotated

from . import options
from .choose import finish, print_clusters
from .options import Texts, option


def recommend(
    data: options.Data,
    layer: options.Layer = None,
    batch: Annotated[str | None, option("COLUMN", "Remove these batches' effect with Harmony.")] = None,
    use_rep: Annotated[Texts, option("KEY", "An embedding in obsm to start from. May be repeated.")] = None,
    use_graph: Annotated[Texts, option("KEY|FILE", "A graph in obsp, or a Matrix Market file, to start from.")] = None,
    subset: options.Subset = None,
    labels: Annotated[str | None, option("COLUMN|FILE", "Show the ARI. The choice ignores them.")] = None,
    ignore_label: options.IgnoreLabel = None,
    subsamples: Annotated[int, option("N", "How many measure the clusters' robustness; 50 by default.")] = 50,
    to: options.To = None,
    out: Annotated[Path, option("DIR", "The results folder; results/recommend by default.")] = Path(
        "results/recommend"
    ),
    jobs: options.Jobs = None,
    seed: options.Seed = 0,
) -> None:
    """Get good clusters from raw counts, with no labels and nothing to tune."""
    from ..api.export import check_target
    from ..api.prepare import make_request
    from ..api.recommend import find_recommendation, origin, verdict

    if to:
        check_target(to)
    request = make_request(labels, layer=layer, batch=batch, subset=subset or (), ignore_labels=ignore_label)
    outcome = find_recommendation(data, request, use_rep, use_graph, subsamples, out, jobs, seed)
    summary = outcome.summary
    print(f"\n{verdict(summary)}")
    if summary["n_clusters"] > 1:
        print(f"{_figures(summary)}\n")
        print_clusters(summary)
    for name in (name for name in ("coarser", "finer") if name in summary):
        other = summary[name]
        print(f"\n{name.title()}: {other['n_clusters']} clusters, from {origin(other)}.\n{_figures(other)}")
    finish(outcome, to, out, "recommended")


def _figures(summary: dict[str, float]) -> str:
    names = {"agreement": "Agreement with all candidates", "robustness": "robustness"}
    names |= {"batch_mixing": "batch mixing", "ari": "ARI with the labels"}
    return "; ".join(f"{name} {summary[key]:.2f}" for key, name in names.items() if key in summary) + "."
