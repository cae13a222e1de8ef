"""chooseR on one pipeline."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from operator import index
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from .run import open_pool, run_job, speaker

if TYPE_CHECKING:
    import pandas as pd
    from anndata import AnnData

    from ..data.dataset import LabelSource, Request
    from ..execute.pool import Pool
    from ..plan.job import Job
    from ..selection.outcome import Outcome
    from .results import Results

OTHER_SOURCES = {"preset", "normalize", "transform", "select", "n_genes", "scale", "reduce", "use_rep", "use_graph"}
SETTING_COLUMNS = ["run", "level", "n_clusters", "robustness", "robustness_low", "robustness_high", "chosen"]


def choose(
    adata: AnnData,
    method: str = "leiden",
    *,
    subsamples: int = 100,
    fraction: float = 0.8,
    rule: str = "chooser",
    refine: float | None = None,
    labels: LabelSource | None = None,
    ignore_labels: str | Sequence[str] = (),
    layer: str | None = None,
    batch: str | None = None,
    subset: str | Sequence[str] = (),
    seed: int = 0,
    jobs: int | None = None,
    out: str | Path | None = None,
    key_added: str = "chosen",
    verbose: bool = True,
    **keys: Any,
) -> None:
    """Let chooseR pick one pipeline's setting, without labels.

    It adds ``obs[key_added]``, the clusters, which are missing for cells that were left out or unassigned; and
    ``uns[key_added]``, which holds ``params`` (with the chosen value), ``n_clusters``, ``sc3_k`` (SC3's estimate of
    it), ``robustness``, ``settings`` (a row for each one tried), ``clusters`` (size and mean silhouette),
    ``coclustering`` (clusters x clusters) and ``silhouette`` (a value for each cell).

    Parameters
    ----------
    rule
        What picks the setting, as in a grid's ``[robustness]`` table.
    refine
        Merge the clusters whose mean silhouette is below this, and choose again on their cells alone. The result is
        ``uns[key_added]["refined"]``.
    labels
        Adds each setting's ARI to ``settings``. They play no part in the choice.
    keys
        Any keys of a grid's network block and of the method's table. The one that is a list is chosen among; by
        default, the method's usual range. The network is the ``seurat`` preset, on ``obsm["X_pca"]`` if that exists
        and no key asks for other preprocessing.

    The other parameters are those of ``run``.

    Examples
    --------
    >>> choose(adata, resolution=[0.4, 0.8, 1.6], use_rep="X_pca", graph="snn", n_neighbors=20)  # doctest: +SKIP
    """
    from .prepare import make_request

    require_anndata(adata, "choose")
    keys = {key: value for key, value in keys.items() if value is not None}
    if "X_pca" in adata.obsm and not (layer or batch or subset or keys.keys() & OTHER_SOURCES):
        keys["use_rep"] = "X_pca"
        speaker(verbose)('Using obsm["X_pca"]. To start from the counts, pass preset="seurat".')
    request = make_request(labels, layer=layer, batch=batch, subset=subset, ignore_labels=ignore_labels)
    grid = choice_grid(method, keys, subsamples, fraction, rule)
    find_choice(adata, request, grid, refine, out, jobs, seed, verbose).add_to(adata, key_added)


def find_choice(
    data: str | AnnData,
    request: Request,
    grid: dict[str, Any],
    refine: float | None,
    out: str | Path | None,
    jobs: int | None,
    seed: int,
    verbose: bool = True,
) -> Outcome:
    from ..selection.outcome import Outcome
    from ..selection.sc3 import sc3_estimate
    from .prepare import prepare_job

    if refine is not None and not -1 <= refine <= 1:
        raise InputError(f"refine is {refine}, but is a silhouette, from -1 to 1. Try 0.5.")
    folder = None if out is None else Path(out).expanduser()
    with closing(open_pool(jobs)) as pool:
        job = prepare_job(data, request, grid, (), (), index(seed), pool.task_memory, speaker(verbose))
        dataset, results = job.works[0].dataset, run_job(job, pool, folder, verbose=verbose)
        if not (summary := _summary(results)):
            raise InputError("No setting can be chosen: each gives one cluster, or leaves every cell alone.")
        if refine is not None:
            summary["refined"] = _refined(job, summary, refine, pool, folder and folder / "refined", verbose)
    if dataset.cells.counts is not None and (estimate := sc3_estimate(dataset.cells.counts)) is not None:
        summary["sc3_k"] = estimate
    return Outcome(results, dataset, summary)


def choice_grid(method: str, keys: dict[str, Any], subsamples: int, fraction: float, rule: str) -> dict[str, Any]:
    """The grid of one pipeline whose settings are the values of the one key that has several."""
    from ..plan.networks import listed, network_keys
    from ..plugins.methods import METHODS

    backend = METHODS[method]
    own = [*backend.options, "restarts", "timeout"]
    lists = listed(
        {key: value for key, value in keys.items() if value is not None},
        "key",
        [*dict.fromkeys([*own, *network_keys()])],
    )
    varied = [key for key, values in lists.items() if len(values) > 1]
    if len(varied) > 1:
        raise InputError(f"choose varies one key, but {' and '.join(varied)} have several values. Use a grid with run.")
    if subsamples < 1:
        raise InputError("chooseR needs at least one subsample.")
    table: dict[str, Any] = {key: values for key, values in lists.items() if key in own}
    network = {key: values for key, values in lists.items() if key not in own}
    return {
        "networks": [{"preset": "seurat"} | network],
        "methods": {backend.name: table | ({"granularity": varied[0]} if varied else {})},
        "robustness": {"subsamples": subsamples, "fraction": fraction, "rule": rule},
    }


def require_anndata(adata: Any, command: str) -> None:
    if not hasattr(adata, "obsm"):
        raise InputError(f"{command} writes to an AnnData, not a {type(adata).__name__}. Read files with read_source.")


def _summary(results: Results) -> dict[str, Any]:
    """The chosen run and the settings that it beat. It is empty if all of them ran and are degenerate."""
    from ..selection.outcome import describe

    runs = results.linked_runs.drop_duplicates("run")
    if runs["chosen"].any():
        return describe(results, runs[runs["chosen"]].iloc[0]) | {"settings": _settings(runs)}
    for message in runs.loc[runs["status"] != "ok", "message"]:
        raise InputError(f"No setting can be chosen: {message}")
    return {}


def _settings(runs: pd.DataFrame) -> pd.DataFrame:
    """From coarse to fine."""
    columns = [
        *runs["granularity"].dropna().unique(),
        *SETTING_COLUMNS,
        *(["ari"] if runs["ari"].notna().any() else []),
    ]
    return runs.sort_values(["fineness", "level"])[columns].reset_index(drop=True).infer_objects()


def _refined(
    job: Job, summary: dict[str, Any], below: float, pool: Pool, folder: Path | None, verbose: bool
) -> dict[str, Any]:
    """Strong clusters keep their numbers. The weak ones' cells get new numbers, after the highest."""
    import numpy as np
    import pandas as pd

    from ..plan.job import Job
    from ..plan.needs import check_size
    from ..selection.refine import isolated

    labels, clusters = summary["labels"].copy(), summary["clusters"]
    merged = clusters[clusters["silhouette"] < below]
    refined = {"labels": labels, "merged": merged.reset_index(drop=True)}
    if merged.empty:
        return refined
    weak, first = np.isin(labels, merged["cluster"]), len(clusters)
    dataset, pipelines = isolated(job.works[0].dataset, weak), [entry.pipeline for entry in job.works[0].entries]
    check_size(dataset, pipelines)
    again = Job(job.grid, pipelines, [dataset], job.seed, pool.task_memory)
    if not (found := _summary(run_job(again, pool, folder, verbose=verbose))):
        labels[weak] = first
        return refined | {"clusters": pd.DataFrame({"cluster": [first], "size": weak.sum(), "silhouette": np.nan})}
    labels[weak] = np.where(found["labels"] < 0, -1, found["labels"] + first)
    found["clusters"]["cluster"] += first
    return refined | {name: found[name] for name in ("params", "robustness", "clusters", "settings")}
