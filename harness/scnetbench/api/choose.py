"""chooseR on one pipeline."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from .run import run

if TYPE_CHECKING:
    from anndata import AnnData

    from .results import Results

OTHER_SOURCES = {"preset", "normalize", "transform", "select", "n_genes", "scale", "reduce", "use_rep", "use_graph"}
SETTING_COLUMNS = ["run", "level", "n_clusters", "robustness", "robustness_low", "robustness_high", "chosen"]


def choose(
    adata: AnnData,
    method: str = "leiden",
    *,
    subsamples: int = 100,
    fraction: float = 0.8,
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
    ``uns[key_added]``, which holds ``params`` (with the chosen value), ``settings`` (a row for each one tried),
    ``clusters`` (size and mean silhouette) and ``silhouette`` (a value for each cell).

    Parameters
    ----------
    keys
        Any keys of a grid's network block and of the method's table. The one that is a list is chosen among; by
        default, the method's usual range. The network is the ``seurat`` preset, on ``obsm["X_pca"]`` if that exists
        and no key asks for other preprocessing.

    The other parameters are those of ``run``.

    Examples
    --------
    >>> choose(adata, resolution=[0.4, 0.8, 1.6], use_rep="X_pca", graph="snn", n_neighbors=20)  # doctest: +SKIP
    """
    if not hasattr(adata, "obsm"):
        raise InputError(f"choose writes to an AnnData, not a {type(adata).__name__}. Read files with read_source.")
    if "X_pca" in adata.obsm and not (layer or batch or subset or keys.keys() & OTHER_SOURCES):
        keys["use_rep"] = "X_pca"
    grid = choice_grid(method, keys, subsamples, fraction)
    options: dict[str, Any] = {"layer": layer, "batch": batch, "subset": subset, "seed": seed, "jobs": jobs}
    results = run(adata, grid=grid, out=out, verbose=verbose, **options)

    from .export import write_clusters

    write_clusters(adata, results, chosen_row(results)["run"], key_added)
    adata.uns[key_added]["settings"] = settings_table(results).infer_objects()


def choice_grid(method: str, keys: dict[str, Any], subsamples: int, fraction: float) -> dict[str, Any]:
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
        "robustness": {"subsamples": subsamples, "fraction": fraction},
    }


def chosen_row(results: Results) -> Any:
    runs = results.runs
    if not runs["chosen"].any():
        problems = runs.loc[runs["status"] != "ok", "message"]
        why = problems.iloc[0] if len(problems) else "each gives one cluster, or leaves every cell alone. Try others."
        raise InputError(f"No setting can be chosen: {why}")
    return runs[runs["chosen"]].iloc[0]


def settings_table(results: Results) -> Any:
    """A row for each run of a job's one pipeline, from coarse to fine."""
    runs = results.linked_runs.drop_duplicates("run").sort_values(["fineness", "level"])
    granularity = [*runs["granularity"].dropna().unique()]
    return runs[[*granularity, *SETTING_COLUMNS]].reset_index(drop=True)
