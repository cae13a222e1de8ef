"""A dry run: what a job would do and cost. Nothing is computed or written."""

from __future__ import annotations

from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import dataclass
from heapq import nlargest
from pathlib import Path
from statistics import fmean
from typing import Any

from ..data.wording import counted
from ..execute.backlog import Backlog
from ..execute.pool import WORKER_BYTES, Pool
from ..plan import costs
from ..plan.grid import GridSource
from ..plan.job import Job, PlannedFit, Work
from ..resources import in_gigabytes
from ..store.reader import Store
from ..store.writer import existing_store
from .prepare import make_request, prepare_job
from .run import open_pool, speaker

TIME_UNITS = ((86400, "day"), (3600, "hour"), (60, "minute"))


@dataclass
class Estimate:
    """A run is one pipeline at one setting here. The levels of hierarchies add rows to the tables."""

    workers: int
    networks: int = 0
    pipelines: int = 0
    runs: int = 0
    done: int = 0
    fits: int = 0
    """Still to do, on all cells and on subsamples."""
    memory: float = 0
    """The peak bytes on one machine."""
    seconds: float = 0
    """Of waiting, without the methods and steps in ``untimed``."""
    untimed: tuple[str, ...] = ()
    skipped: tuple[tuple[str, int], ...] = ()
    """Each reason, and the number of runs."""

    def __str__(self) -> str:
        size, unit = next((each for each in TIME_UNITS if self.seconds >= 2 * each[0]), (1, "second"))
        time = f"roughly {counted(round(self.seconds / size), unit)}"
        unknown = f", plus {', '.join(self.untimed)}, for which there is no timing" if self.untimed else ""
        lines = [
            ("Networks", f"{self.networks:,}"),
            ("Pipelines", f"{self.pipelines:,}"),
            ("Runs", f"{self.runs:,}, of which {self.done:,} are done already"),
            *(("Skipped", f"{counted(count, 'run')} of {reason}") for reason, count in self.skipped),
            ("Fits to do", f"{self.fits:,}, counting subsamples"),
            ("Peak memory", f"about {in_gigabytes(self.memory)}"),
            ("Time", f"{time} on {counted(self.workers, 'worker')}{unknown}"),
        ]
        return "\n".join(f"{name:13}{value}" for name, value in lines)


def estimate(
    data: Any = "pbmc700",
    *,
    grid: GridSource | None = None,
    out: str | Path | None = None,
    use_rep: Any = (),
    use_graph: Any = (),
    marker_communities: str = "gene",
    seed: int = 0,
    jobs: int | None = None,
    client: Any = None,
    verify: int = 0,
    report: bool = True,
    verbose: bool = True,
    **request: Any,
) -> Estimate:
    """What ``run`` would do with the same arguments, and its rough cost. Print the result.

    ``verify`` and ``report`` are accepted and not counted.
    """
    say, store = speaker(verbose), None if out is None else existing_store(Path(out).expanduser())
    with closing(open_pool(jobs, client, say)) as pool:
        wanted = make_request(communities=marker_communities, **request)
        return _estimate(prepare_job(data, wanted, grid, use_rep, use_graph, seed, pool.task_memory, say), store, pool)


def _estimate(job: Job, store: Store | None, pool: Pool) -> Estimate:
    found, backlog, skipped = Estimate(pool.slots), Backlog(store), Counter[str]()
    timings = dict(store.rows("SELECT fit, seconds FROM levels WHERE level = 1")) if store else {}
    for work in job.works:
        fits = {key: planned for group in work.groups.values() for key, planned in group.fits.items()}
        found.networks += len(work.groups)
        found.pipelines += len(work.entries)
        found.fits += sum(map(backlog.count, fits.values()))
        for entry in work.entries:
            found.runs += len(entry.fit_keys)
            if entry.skipped:
                skipped[f"{entry.pipeline.method.name}. {entry.skipped}"] += len(entry.fit_keys)
            else:
                found.done += sum(not backlog.count(fits[key]) for key in entry.fit_keys)
        pending = [planned for planned in fits.values() if backlog.count(planned)]
        seconds, untimed = _seconds(work, pending, backlog, _paces(list(fits.values()), timings))
        found.seconds += seconds / pool.slots
        found.untimed = tuple(sorted({*found.untimed, *untimed}))
        found.memory = max(found.memory, _memory(work, pending, backlog, pool))
    found.skipped = tuple(skipped.items())
    found.memory += (pool.slots + 1) * WORKER_BYTES + sum(costs.data_bytes(each.dataset.cells) for each in job.works)
    return found


def _kind(planned: PlannedFit) -> tuple[Any, ...]:
    return planned.fit.method, planned.fit.options.get("engine")


def _paces(fits: list[PlannedFit], timings: dict[str, float]) -> dict[tuple[Any, ...], float]:
    """The mean seconds of a restart, for each backend and engine that has run on this data set."""
    measured = defaultdict(list)
    for planned in (each for each in fits if each.key in timings):
        measured[_kind(planned)].append(timings[planned.key] / planned.fit.restarts)
    return {kind: fmean(values) for kind, values in measured.items()}


def _seconds(
    work: Work, pending: list[PlannedFit], backlog: Backlog, paces: dict[tuple[Any, ...], float]
) -> tuple[float, set[str]]:
    cells, total, untimed = work.dataset.cells, 0.0, set()
    samples: dict[Any, int] = defaultdict(int)
    for planned in pending:
        fit, schemes = planned.fit, backlog.schemes(planned)
        pace = paces.get(_kind(planned))
        if pace is None and fit.method.seconds:
            pace = fit.method.seconds(cells.n_cells, fit.options)
        if pace is None:
            untimed.add(fit.method.name)
        untimed |= costs.untimed_steps(fit.recipe)
        n_whole = (planned.key not in backlog.levels) + sum(each.subsamples * each.fraction for each in schemes)
        total += (pace or 0) * fit.restarts * n_whole
        total += sum(costs.reduce_seconds(cells.n_cells, each.subsamples) for each in schemes)
        samples[fit.recipe] = max(samples[fit.recipe], backlog.count(planned))
    return total + costs.input_seconds(cells, samples), untimed


def _memory(work: Work, pending: list[PlannedFit], backlog: Backlog, pool: Pool) -> float:
    """The largest tasks side by side, as far as the pool lets them be."""
    cells = work.dataset.cells
    sizes = [planned.memory for planned in pending for _ in range(min(pool.slots, backlog.count(planned)))]
    sizes += [costs.features_bytes(cells, steps) for steps in {planned.fit.recipe.steps for planned in pending}]
    return min(sum(nlargest(pool.slots, sizes)), pool.task_memory)
