"""Carrying out a job. For each network: fit all cells, then score and subsample. Only this process writes."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from time import monotonic
from typing import Any

from ..errors import Failure
from ..plan import costs
from ..plan.job import Group, Job, PlannedFit, Scorer, Work
from ..robustness.subsamples import Scheme
from ..store.writer import Writer
from . import tasks
from .backlog import Backlog
from .batches import Batches
from .inputs import Inputs
from .pool import Pool
from .scheduler import Scheduler, together

COMMIT_SECONDS = 0.5
UNSAVED_SECONDS = 3
"""Subsample labels are stored once a network's subsampling has run this long. Before that, redoing them is cheaper."""
LABELS_HELD = 5e8
LABELS_A_TASK = 2e6


class Coordinator:
    def __init__(self, job: Job, store: Writer, pool: Pool, backlog: Backlog, advance: Callable[[int], object]) -> None:
        """``advance`` hears of every fit that is done, or that turns out not to be needed."""
        self._job, self._store, self._backlog, self._advance = job, store, backlog, advance
        self._scheduler = Scheduler(pool)
        self._share_reference = cache(lambda scorer: pool.share(scorer.reference))

    def run(self) -> None:
        """Block until the job is done. Its event loop has a thread of its own, because a notebook runs one already."""
        loop = asyncio.new_event_loop()
        runner = asyncio.Runner(loop_factory=lambda: loop)
        main = loop.create_task(self._run())

        def serve() -> None:
            with runner:
                runner.get_loop().run_until_complete(main)

        with ThreadPoolExecutor(1) as thread:
            finished = thread.submit(serve)
            try:
                while not wait([finished], 0.2).done:
                    pass
            except BaseException:
                with suppress(RuntimeError):  # It has just finished.
                    loop.call_soon_threadsafe(main.cancel)
                raise
            finished.result()

    async def _run(self) -> None:
        drivers = []
        for work in self._job.works:
            # In the order of their steps, so that networks which share some are open together.
            groups = sorted(work.groups.values(), key=lambda group: [call.identity for call in group.recipe.calls])
            pending = [group for group in groups if any(map(self._backlog.count, group.fits.values()))]
            inputs = Inputs(self._scheduler, self._store, work, pending)
            drivers += [self._run_group(work, group, inputs) for group in pending]
            drivers.append(self._score(work, [key for key in work.fit_keys if key in self._backlog.levels]))
        done = asyncio.ensure_future(together(drivers))
        while not (await asyncio.wait([done], timeout=COMMIT_SECONDS))[0]:
            self._store.commit()
            self._scheduler.grow()
        done.result()

    async def _run_group(self, work: Work, group: Group, inputs: Inputs) -> None:
        unfitted = self._backlog.unfitted(group)
        async with self._scheduler.networks:
            try:
                async with inputs.of(group.recipe) as shared:
                    batches = Batches(self._scheduler, unfitted, shared, None, self._add_fit, self._fail_fit)
                    await batches.run([(tasks.WHOLE, number) for number in range(len(unfitted))])
                    scoring = self._score(work, [planned.key for planned in unfitted])
                    await together([scoring, self._subsample_group(work, group, inputs, shared)])
            except Failure as failure:  # A step failed, and with it everything that depends on it.
                for planned in group.fits.values():
                    fitted = planned.key in self._backlog.levels
                    for scope in [planned.schemes[each] for each in self._backlog.schemes(planned)] if fitted else [""]:
                        self._store.add_failure(planned.key, scope, failure)
                    self._advance(self._backlog.count(planned))

    def _add_fit(self, _: int, planned: PlannedFit, outcome: tasks.Outcome) -> None:
        before = self._backlog.count(planned)
        self._backlog.levels[planned.key] = self._store.add_fit(planned.key, *outcome)
        self._advance(before - self._backlog.count(planned))

    def _fail_fit(self, _: int, planned: PlannedFit, failure: Failure) -> None:
        self._store.add_failure(planned.key, "", failure)
        self._advance(self._backlog.count(planned))

    async def _subsample_group(self, work: Work, group: Group, inputs: Inputs, shared: Any) -> None:
        by_scheme: dict[Scheme, list[PlannedFit]] = defaultdict(list)
        for planned in group.fits.values():
            for scheme in self._backlog.schemes(planned) if planned.key in self._backlog.levels else ():
                by_scheme[scheme].append(planned)

        async def in_turn(scheme: Scheme, fits: list[PlannedFit]) -> None:
            for chunk in _chunks(fits, LABELS_HELD / (work.dataset.cells.n_cells * scheme.subsamples)):
                await self._subsample(work, chunk, scheme, await inputs.draws(scheme), shared)

        await together(in_turn(*each) for each in by_scheme.items())

    async def _subsample(self, work: Work, fits: list[PlannedFit], scheme: Scheme, draws: Any, shared: Any) -> None:
        key, began = fits[0].schemes[scheme], monotonic()
        found = {planned.key: self._store.subsamples(key, planned.key) for planned in fits}
        self._advance(sum(map(len, found.values())))

        def add(subsample: int, planned: PlannedFit, outcome: tasks.Outcome) -> None:
            if planned.key in found:
                found[planned.key][subsample] = outcome.hierarchy
                self._advance(1)
                if monotonic() - began > UNSAVED_SECONDS:
                    self._store.add_subsample(key, planned.key, subsample, outcome.hierarchy)

        def fail(subsample: int, planned: PlannedFit, failure: Failure) -> None:
            self._store.add_failure(planned.key, key, Failure(failure.status, f"On a subsample: {failure.message}"))
            self._advance(scheme.subsamples - len(found.pop(planned.key)))

        async def reduce(chunk: list[PlannedFit]) -> None:
            labels = [
                (
                    {level: self._store.array(each) for level, each in self._backlog.candidates(planned).items()},
                    [found[planned.key][subsample] for subsample in range(scheme.subsamples)],
                )
                for planned in chunk
            ]
            try:
                reduced = await self._scheduler.call(
                    costs.reduce_bytes(n_labels), tasks.reduce_subsamples, draws, labels
                )
            except Failure as failure:
                for planned in chunk:
                    self._store.add_failure(planned.key, key, failure)
                return
            for planned, by_level in zip(chunk, reduced, strict=True):
                self._store.add_robustness(key, planned.key, by_level)

        items = [
            (each, n) for each in range(scheme.subsamples) for n, fit in enumerate(fits) if each not in found[fit.key]
        ]
        await Batches(self._scheduler, fits, shared, draws, add, fail).run(items)
        n_labels = work.dataset.cells.n_cells * scheme.subsamples
        await together(map(reduce, _chunks([each for each in fits if each.key in found], LABELS_A_TASK / n_labels)))

    async def _score(self, work: Work, fits: list[str]) -> None:
        partitions = dict.fromkeys(level.partition for fit in fits for level in self._backlog.levels.get(fit, ()))
        chunks = []
        for scorer in work.scorers:
            missing = [each for each in partitions if (scorer.key, each) not in self._backlog.scored]
            self._backlog.scored.update((scorer.key, each) for each in missing)
            chunks += [(scorer, chunk) for chunk in _chunks(missing, LABELS_A_TASK / 4 / len(scorer.reference))]

        async def score(scorer: Scorer, chunk: list[str]) -> None:
            arguments = scorer.score, self._share_reference(scorer), [self._store.array(each) for each in chunk]
            try:
                values = await self._scheduler.call(4 * scorer.reference.nbytes, tasks.score_partitions, *arguments)
            except Failure as failure:
                if len(chunk) > 1:  # Only some may be at fault.
                    await together(score(scorer, [each]) for each in chunk)
                else:
                    named = Failure("error", f"{scorer.score.name}: {failure.message}")
                    self._store.add_failure(chunk[0], scorer.key, named)
                return
            self._store.add_scores(scorer.key, zip(chunk, values, strict=True))

        for wave in _chunks(chunks, 4 * self._scheduler.pool.slots):  # Only these partitions are in memory.
            await together(score(*each) for each in wave)


def _chunks(values: list[Any], size: float) -> list[list[Any]]:
    step = max(1, int(size))
    return [values[first : first + step] for first in range(0, len(values), step)]
