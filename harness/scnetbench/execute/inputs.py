"""One data set's shared inputs. Each is computed when first needed, once, and freed after its last use."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from ..graph.depth import is_searched_exactly, search_depth
from ..plan import costs
from ..plan.job import Group, Work
from ..plan.recipes import Call, Recipe
from ..robustness.subsamples import Scheme
from ..store.writer import Writer
from . import tasks
from .scheduler import Scheduler, together
from .spool import Shared

Steps = tuple[Call, ...]
FEWEST_ROWS_SEARCHED = 2048


class Resource:
    """A shared value, and how many still need it."""

    def __init__(self, scheduler: Scheduler, make: Callable[[], Awaitable[Any]]) -> None:
        self._pool, self._make = scheduler.pool, make
        self._task: asyncio.Future[Shared] | None = None
        self.users = 0

    async def get(self) -> Shared:
        self._task = self._task or asyncio.ensure_future(self._share())
        return await asyncio.shield(self._task)

    def release(self) -> None:
        self.users -= 1
        if (
            not self.users
            and self._task
            and self._task.done()
            and not self._task.cancelled()
            and not self._task.exception()
        ):
            self._pool.release(self._task.result())

    async def _share(self) -> Shared:
        return self._pool.share(await self._make())


class Inputs:
    """The tree of steps behind the groups that have fits to do. Steps between two forks run as one task."""

    def __init__(self, scheduler: Scheduler, store: Writer, work: Work, groups: list[Group]) -> None:
        self._scheduler, self._store, self._work = scheduler, store, work
        self._cells = Resource(scheduler, partial(_ready, work.dataset.cells))
        self._draws: dict[Scheme, Resource] = {}
        self._exact: dict[Steps, bool] = {}
        self._states = {
            steps: Resource(scheduler, partial(self._preprocess, steps))
            for steps in _forks([each.recipe for each in groups])
        }
        depths: dict[tuple[Steps, Any], int] = defaultdict(int)
        for recipe, group in ((group.recipe, group) for group in groups if group.recipe.n_neighbors):
            depth = search_depth(recipe.n_neighbors, group.smallest_fraction, work.dataset.cells.n_cells)
            depths[recipe.steps, recipe.metric] = max(depths[recipe.steps, recipe.metric], depth)
        self._tables = {key: Resource(scheduler, partial(self._search, *key, depth)) for key, depth in depths.items()}
        for resource in [each for group in groups for each in self._behind(group.recipe)]:
            resource.users += 1
        for steps in self._states:
            if parent := self._parent(steps):
                self._states[parent].users += 1

    @asynccontextmanager
    async def of(self, recipe: Recipe) -> AsyncIterator[tuple[Shared, Shared | None, Shared | None]]:
        """The cells, their features and their neighbour table. It raises ``Failure`` if a step fails."""
        try:
            table = self._tables[recipe.steps, recipe.metric] if recipe.n_neighbors else None
            yield await self._cells.get(), await self._state(recipe.steps), await table.get() if table else None
        finally:
            for resource in self._behind(recipe):
                resource.release()

    async def draws(self, scheme: Scheme) -> Shared:
        cells = self._work.dataset.cells
        if scheme not in self._draws:
            self._draws[scheme] = Resource(
                self._scheduler, partial(asyncio.to_thread, scheme.draws, cells.n_cells, cells.batch)
            )
        return await self._draws[scheme].get()

    def _behind(self, recipe: Recipe) -> list[Resource]:
        table = self._tables[recipe.steps, recipe.metric] if recipe.n_neighbors else None
        return list(filter(None, [self._cells, self._states.get(recipe.steps), table]))

    def _parent(self, steps: Steps) -> Steps:
        return next((steps[:end] for end in reversed(range(len(steps))) if steps[:end] in self._states), ())

    async def _state(self, steps: Steps) -> Shared | None:
        return await self._states[steps].get() if steps else None

    async def _preprocess(self, steps: Steps) -> tasks.State:
        parent, last = self._parent(steps), steps[-1].step
        # An embedding that was trained is worth keeping for the next job.
        kept = self._work.key_of(Recipe("embedding", steps)) if last.gives == "embedding" and last.seeded else None
        try:
            if kept and self._store.has_array(kept):
                state: tasks.State = (self._store.array(kept), None, None)
            else:
                inputs = await self._cells.get(), await self._state(parent), steps[len(parent) :]
                memory = costs.features_bytes(self._work.dataset.cells, steps)
                state = await self._scheduler.call(memory, tasks.preprocess, *inputs)
        finally:
            if parent:
                self._states[parent].release()
        assert state is not None
        if kept and isinstance(state[0], np.ndarray):
            self._store.add_array(state[0], kept)
        self._exact[steps] = last.gives != "embedding" or is_searched_exactly(state[0])
        return state

    async def _search(self, steps: Steps, metric: Any, depth: int) -> tasks.Table:
        cells, n_cells = self._work.dataset.cells, self._work.dataset.cells.n_cells
        inputs = await self._cells.get(), await self._state(steps), metric
        n_blocks = max(1, min(self._scheduler.pool.slots, n_cells // FEWEST_ROWS_SEARCHED))
        blocks: list[range | None] = [
            range(*ends) for ends in pairwise(np.linspace(0, n_cells, n_blocks + 1, dtype=int))
        ]
        memory = costs.search_bytes(cells, steps, depth)
        parts = await together(
            self._scheduler.call(memory, tasks.search, *inputs, rows, depth)
            for rows in (blocks if self._exact.get(steps, True) else [None])
        )
        return np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts])


async def _ready(value: Any) -> Any:
    return value


def _forks(recipes: list[Recipe]) -> set[Steps]:
    """The sequences of steps that a recipe ends with, or after which recipes part."""
    followers: dict[Steps, set[Call]] = defaultdict(set)
    for recipe in recipes:
        for end in range(1, len(recipe.steps)):
            followers[recipe.steps[:end]].add(recipe.steps[end])
    return {steps for steps, calls in followers.items() if len(calls) > 1} | {
        each.steps for each in recipes if each.steps
    }
