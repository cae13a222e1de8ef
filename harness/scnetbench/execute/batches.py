"""Sharing out the fits on one network.

A worker gets a list of (subsample, fit) items, works for a moment and hands back what it has; what is left is split
in two and queued again. So nothing needs to predict a fit's cost. If an item fails, the others are tried again.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import Failure
from ..plan.job import PlannedFit
from .scheduler import Scheduler, together
from .spool import Shared, dumps
from .tasks import Order, Outcome, fit_items

Items = NDArray[np.integer]


@dataclass
class Batches:
    scheduler: Scheduler
    fits: Sequence[PlannedFit]
    """They have one recipe."""
    inputs: Any
    draws: Shared | None
    on_outcome: Callable[[int, PlannedFit, Outcome], object]
    on_failure: Callable[[int, PlannedFit, Failure], object]
    """Called once for a fit, whose other items are then dropped."""
    _failed: set[int] = field(default_factory=set)

    async def run(self, items: Sequence[tuple[int, int]]) -> None:
        """Items are a subsample and a position in ``fits``, ordered by subsample."""
        await self._split(np.array(items, np.int32).reshape(-1, 2), self.scheduler.idle)

    @cached_property
    def _orders(self) -> list[Order]:
        fits = [planned.fit for planned in self.fits]
        pickled = {method: dumps(method) for method in {fit.method for fit in fits}}
        return [
            Order(pickled[fit.method], fit.options, fit.weighted, fit.restarts, fit.seed, fit.timeout) for fit in fits
        ]

    async def _split(self, items: Items, n_parts: int) -> None:
        if not len(items):
            return
        cuts = np.flatnonzero(np.diff(items[:, 0])) + 1
        if len(cuts) < n_parts - 1:
            sharing = np.array([planned.fit.method.shares_work for planned in self.fits])[items[:, 1]]
            cuts = np.union1d(cuts, np.flatnonzero(~(sharing[:-1] & sharing[1:])) + 1)
        cuts = np.unique(cuts[np.arange(1, n_parts) * len(cuts) // n_parts]) if len(cuts) else cuts
        await together(map(self._work, np.split(items, cuts)))

    async def _work(self, items: Items) -> None:
        items = items[~np.isin(items[:, 1], list(self._failed))] if self._failed else items
        if not len(items):
            return
        try:
            outcomes = await self._fit(items)
        except Failure as failure:
            at = min(failure.item, len(items) - 1)
            subsample, number = items[at].tolist()
            if number not in self._failed:
                self._failed.add(number)
                self.on_failure(subsample, self.fits[number], failure)
            await together([self._work(items[:at]), self._split(items[at + 1 :], self.scheduler.idle)])
            return
        for (subsample, number), outcome in zip(items.tolist(), outcomes, strict=False):
            self.on_outcome(subsample, self.fits[number], outcome)
        await self._split(items[len(outcomes) :], max(2, self.scheduler.idle))

    async def _fit(self, items: Items) -> list[Outcome]:
        orders = {number: self._orders[number] for number in set(items[:, 1].tolist())}
        memory, recipe = max(self.fits[number].memory for number in orders), self.fits[0].fit.recipe
        self.scheduler.batches += 1
        try:
            return await self.scheduler.call(memory, fit_items, recipe, self.inputs, self.draws, orders, items)
        finally:
            self.scheduler.batches -= 1
