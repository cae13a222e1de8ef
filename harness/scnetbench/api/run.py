"""The main job: from data and a grid to a results folder."""

from __future__ import annotations

import shlex
import shutil
import sys
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from importlib.util import find_spec
from operator import index
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from ..data.wording import counted
from ..errors import InputError
from ..execute.pool import LocalPool, Pool
from ..store.reader import STORE_FILE, Store

if TYPE_CHECKING:
    from anndata import AnnData

    from ..data.dataset import LabelSource, MarkerSource
    from ..plan.grid import GridSource
    from ..plan.job import Job
    from ..store.writer import Writer
    from .results import Results

Data: TypeAlias = "str | Path | AnnData"
Say: TypeAlias = Callable[[str], object]


def run(
    data: Data | Sequence[Data] | Mapping[str, Data] = "pbmc700",
    *,
    labels: LabelSource | Sequence[LabelSource] = (),
    markers: MarkerSource | None = None,
    grid: GridSource | None = None,
    out: str | Path | None = None,
    layer: str | None = None,
    batch: str | None = None,
    use_rep: str | Sequence[str] = (),
    use_graph: str | Sequence[str] = (),
    subset: str | Sequence[str] = (),
    ignore_labels: str | Sequence[str] = (),
    partitions: str | Sequence[str] = (),
    marker_communities: Literal["gene", "cell_type"] = "gene",
    seed: int = 0,
    jobs: int | None = None,
    client: Any = None,
    verify: int = 0,
    report: bool = True,
    verbose: bool = True,
) -> Results:
    """Run a grid of pipelines, score each run, and let chooseR pick each pipeline's setting.

    Parameters
    ----------
    data
        An AnnData, a path or a data set's name; or a list of them, or a dict of them by name. Never changed.
    labels
        Columns of ``obs``, files or Series to score against. They reach neither clustering nor selection.
    markers
        A file, a dict of genes by cell type, or a list of genes, for the Omega index.
    grid
        A built-in grid's name, a TOML file or a dict. By default ``quick``, or with ``use_rep`` or ``use_graph``,
        ``given``.
    out
        The results folder. What it holds already is not computed again. By default a temporary one, which lasts as
        long as the results.
    layer
        Where the raw counts are, if that is ambiguous.
    batch
        A column of ``obs``. Genes are selected, and subsamples drawn, within its batches.
    use_rep, use_graph
        Embeddings in ``obsm``, and graphs in ``obsp`` or Matrix Market files, to compare.
    subset
        ``COLUMN=VALUE`` conditions on the cells to use.
    ignore_labels
        Cells with these labels are clustered and not scored.
    partitions
        Columns of ``obs`` with partitions computed elsewhere, which join the ranking.
    marker_communities
        Whether each marker gene, or each cell type's markers together, make one community.
    jobs
        Worker processes; by default one for each core that is granted.
    client
        A Dask client, or a scheduler's address, to run on instead.
    verify
        How many leading pipelines to run again on their authors' libraries, as further rows.
    report
        Whether to write ``report.html`` in ``out``.
    verbose
        Whether to show what was understood, and a progress bar.
    """
    say = speaker(verbose)
    folder = None if out is None else Path(out).expanduser()
    with closing(open_pool(jobs, client, say)) as pool:
        if isinstance(pool, LocalPool) and not (folder and (folder / STORE_FILE).exists()):
            pool.start()
        from .prepare import make_request, prepare_job

        request = make_request(labels, markers, layer, batch, subset, ignore_labels, partitions, marker_communities)
        job = prepare_job(data, request, grid, use_rep, use_graph, index(seed), pool.task_memory, say)
        results = run_job(job, pool, folder, verify, verbose)
    if report and folder:
        from ..report.refresh import refresh_report

        refresh_report(results, say)
    return results


def run_job(job: Job, pool: Pool, folder: Path | None, verify: int = 0, verbose: bool = True) -> Results:
    """Carry out a job in a folder and write its tables; or with no folder, in a temporary one."""
    from ..store.manifest import file_job
    from ..store.writer import writing
    from .results import Results

    place = folder or Path(mkdtemp(prefix="scnetbench-results-"))
    cleanup = None if folder else weakref.finalize(job, shutil.rmtree, place, ignore_errors=True)
    with writing(place) as writer:
        earlier, number = writer.jobs(), file_job(job, writer)
        if earlier and earlier[-1] != number and not (verify and number in earlier):
            speaker(verbose)(
                "The data, grid or code differ from this folder's last job. What still applies is reused, and its "
                f"ranking stays available: scnetbench rank {shlex.quote(str(place))} --job {earlier[-1]}"
            )
        _execute(job, pool, writer, verbose)
        if verify and _add_references(job, Results(Store(place), number), verify):
            number = file_job(job, writer)
            _execute(job, pool, writer, verbose)
        results = Results(Store(place), number)
        if folder:
            results.write_tables()
    if cleanup and cleanup.detach():
        weakref.finalize(results, shutil.rmtree, place, ignore_errors=True)
    return results


def open_pool(jobs: int | None, client: Any = None, say: Say = print) -> Pool:
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs is {jobs}, but must be 1 or more.")
    if client is None:
        return LocalPool(jobs)
    if jobs is not None:
        raise InputError("A Dask cluster has its own workers, so leave jobs out.")
    if not find_spec("distributed"):
        raise InputError('Running on Dask needs the cluster extra: pip install "scnetbench[cluster]"')
    from ..execute.cluster import ClusterPool

    return ClusterPool(client, say)


def speaker(verbose: bool) -> Say:
    return (lambda line: print(line, file=sys.stderr)) if verbose else (lambda line: None)


def _execute(job: Job, pool: Pool, store: Writer, verbose: bool) -> None:
    from tqdm import tqdm

    from ..execute.backlog import Backlog
    from ..execute.coordinator import Coordinator

    say, backlog, planned = speaker(verbose), Backlog(store), job.planned_fits
    pool.require(job.fingerprints.modules)
    remaining, n_done = sum(map(backlog.count, planned)), sum(not backlog.count(each) for each in planned)
    say(f"{counted(len(planned), 'distinct setting')}, {n_done:,} done already; {counted(pool.slots, 'worker')}.")
    pace = 0.2 if sys.stderr.isatty() else 10
    with tqdm(total=remaining, unit="fit", disable=not (verbose and remaining), smoothing=0, mininterval=pace) as bar:
        Coordinator(job, store, pool, backlog, bar.update).run()
    store.commit()


def _add_references(job: Job, results: Results, count: int) -> bool:
    """Add each data set's leading pipelines on the authors' libraries, and say whether any is new."""
    leaders, added = results.ranking().groupby(["dataset", "labels"], dropna=False).head(count), False
    for work in job.works:
        names = set(leaders.loc[leaders["dataset"] == work.dataset.name, "pipeline"])
        present = {entry.pipeline.name for entry in work.entries}
        for pipeline in [
            entry.pipeline.on_reference_library() for entry in work.entries if entry.pipeline.name in names
        ]:
            if pipeline and pipeline.name not in present:
                work.add(pipeline)
                added = True
    return added
