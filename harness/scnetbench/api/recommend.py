"""Good clusters without labels: the pipeline is picked as well as its setting."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from operator import index
from pathlib import Path
from typing import TYPE_CHECKING, Any
from warnings import warn

from ..errors import InputError
from .choose import require_anndata
from .run import open_pool, run_job, speaker

if TYPE_CHECKING:
    import pandas as pd
    from anndata import AnnData

    from ..data.dataset import LabelSource, Request
    from ..plan.job import Job
    from ..selection.outcome import Outcome
    from .results import Results

FIGURES = ["agreement", "batch_mixing", "ari"]
POOR_MIXING = 0.5
WIDE_SIGMA = 0.3
"""Harmony's own 0.1 cannot bridge distant batches. This can, but may merge types that batches do not share."""


def recommend(
    adata: AnnData,
    *,
    layer: str | None = None,
    batch: str | None = None,
    use_rep: str | Sequence[str] = (),
    use_graph: str | Sequence[str] = (),
    subset: str | Sequence[str] = (),
    labels: LabelSource | None = None,
    ignore_labels: str | Sequence[str] = (),
    subsamples: int = 50,
    seed: int = 0,
    jobs: int | None = None,
    out: str | Path | None = None,
    key_added: str = "recommended",
    verbose: bool = True,
) -> None:
    """Cluster raw counts in many ways, and keep the partition that agrees best with all the others.

    It adds ``obs[key_added]``, the clusters, which are missing for cells that were left out; and ``uns[key_added]``,
    which holds ``params`` (the pipeline and its setting), ``n_clusters``, ``agreement``, ``robustness``, ``clusters``
    (size, mean silhouette, and ``support``: the share of pipelines that find it), ``coclustering``, ``silhouette`` (a
    value for each cell), and the alternatives ``coarser`` and ``finer`` where there are any, each with the same keys
    and its ``labels``.

    If the data have no clusters, all cells are in cluster 0, and ``n_clusters`` is 1.

    Parameters
    ----------
    batch
        A column of ``obs``. Harmony removes its effect, unless an embedding or a graph is given. It adds
        ``batch_mixing``, which is 0 if clusters give the batch away and 1 if they say nothing of it.
    use_rep, use_graph
        Embeddings in ``obsm``, and graphs in ``obsp`` or Matrix Market files, to start from instead of the counts.
    labels
        Adds the ``ari`` of the partition and of its alternatives. They play no part in the choice.
    subsamples
        How many measure the clusters' robustness. They play no part in the choice either.

    The other parameters are those of ``run``.
    """
    from .prepare import make_request

    require_anndata(adata, "recommend")
    request = make_request(labels, layer=layer, batch=batch, subset=subset, ignore_labels=ignore_labels)
    outcome = find_recommendation(adata, request, use_rep, use_graph, subsamples, out, jobs, seed, verbose)
    outcome.add_to(adata, key_added)
    speaker(verbose)(verdict(outcome.summary))


def find_recommendation(
    data: str | AnnData,
    request: Request,
    use_rep: Any,
    use_graph: Any,
    subsamples: int,
    out: str | Path | None,
    jobs: int | None,
    seed: int,
    verbose: bool = True,
) -> Outcome:
    from ..plan.grid import load_grid
    from ..plan.job import Job
    from ..plan.pipelines import expand
    from ..selection.candidates import candidate_grid
    from ..selection.outcome import Outcome, describe, one_cluster
    from ..selection.pick import pick, support
    from .prepare import prepare_job

    if not 1 <= index(subsamples) <= 10_000:
        raise InputError(f"subsamples is {subsamples}, but must be from 1 to 10,000.")
    folder, say = None if out is None else Path(out).expanduser(), speaker(verbose)
    grid = candidate_grid(bool(use_rep), bool(use_graph), request.batch is not None)
    with closing(open_pool(jobs)) as pool:

        def attempt(job: Job, name: str) -> tuple[Job, Results, dict[str, pd.Series]]:
            results = run_job(job, pool, folder and folder / name, verbose=verbose)
            return job, results, pick(_finished(results.linked_runs), results.store.array)

        job = prepare_job(data, request, grid, use_rep, use_graph, index(seed), pool.task_memory, say)
        dataset, (job, candidates, picks) = job.works[0].dataset, attempt(job, "")
        if not (use_rep or use_graph) and _follows_batches(picks.get("recommended", {})):
            say(f"The clusters still follow the batches, so Harmony runs again with sigma = {WIDE_SIGMA}.")
            wide = load_grid(candidate_grid(False, False, True, harmony_sigma=WIDE_SIGMA))
            second = attempt(Job(wide, expand(wide, seed), [dataset], seed, pool.task_memory), "wide-harmony")
            if not _follows_batches(second[2].get("recommended", {})):
                job, candidates, picks = second
        if picks:
            measuring = _subsampled(job, [*picks.values()], subsamples, pool.task_memory)
            measured = run_job(measuring, pool, folder and folder / "robustness", verbose=verbose)
    runs, stored, parts = candidates.linked_runs.dropna(subset="partition"), candidates.store.array, {}
    for name, row in picks.items():
        parts[name] = describe(measured, measured.row(row["run"])) | row.filter(FIGURES).dropna().to_dict()
        parts[name]["clusters"]["support"] = support(stored(row["partition"]), runs, stored)
    return Outcome(candidates, dataset, (parts.pop("recommended", None) or one_cluster(dataset.cells.n_cells)) | parts)


def verdict(summary: dict[str, Any]) -> str:
    if summary["n_clusters"] == 1:
        return "No clusters: the pipelines agree on no way to split these cells. All are in cluster 0."
    doubt = "\nThey still follow the batches: either those hold different types, or the correction was too weak."
    doubt *= _follows_batches(summary)
    return f"Recommended: {summary['n_clusters']} clusters, from {origin(summary)}.{doubt}"


def origin(summary: dict[str, Any]) -> str:
    """A candidate's pipeline and setting, in words."""
    params = summary["params"]
    setting = "resolution" if "resolution" in params else "markov_time"
    return f"{params['pipeline']} at {setting} {params[setting]:g}"


def _follows_batches(figures: Any) -> bool:
    return bool(figures.get("batch_mixing", 1) < POOR_MIXING)


def _finished(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs that have a partition. The others leave fewer to compare with, which the user is told."""
    runs = runs.drop_duplicates("run")
    done, problems = runs[runs["partition"].notna()], runs.loc[runs["partition"].isna(), "message"]
    if done["pipeline"].nunique() < 2:
        raise InputError(f"Too few pipelines ran to compare them: {problems.iloc[0]}")
    if len(problems):
        warn(f"{len(problems)} of {len(runs)} candidates are missing: {problems.iloc[0]}", stacklevel=5)
    return done


def _subsampled(job: Job, rows: list[pd.Series], subsamples: int, memory: float) -> Job:
    """The job's pipelines at just these runs' settings, with subsamples."""
    from ..plan.job import Job
    from ..plan.needs import check_size

    work, wanted, pipelines = job.works[0], {(row["pipeline"], row["fit"]) for row in rows}, []
    for entry in work.entries:
        pipeline = entry.pipeline
        keyed = zip(entry.fit_keys, pipeline.settings.items(), strict=True)
        if settings := dict(setting for key, setting in keyed if (pipeline.name, key) in wanted):
            pipelines.append(
                replace(pipeline, settings=settings, scheme=replace(pipeline.scheme, subsamples=subsamples))
            )
    check_size(work.dataset, pipelines)
    return Job(job.grid, pipelines, [work.dataset], job.seed, memory)
