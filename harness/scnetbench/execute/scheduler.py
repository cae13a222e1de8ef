"""Awaiting tasks: enough at once to keep every worker busy, and no more."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from contextlib import suppress
from typing import Any, TypeVar

from ..errors import Crash
from .pool import Pool

Result = TypeVar("Result")


class Scheduler:
    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.networks = asyncio.Semaphore(1)
        """Few networks are open at once, so that shared steps are soon freed."""
        self._turns = asyncio.Semaphore(0)
        self.batches = 0
        """How many batches of fits are running or waiting."""
        self._slots = 0
        self.grow()

    @property
    def idle(self) -> int:
        """How many workers have no fits to do. Other tasks are soon over."""
        return max(0, self.pool.slots - self.batches)

    def grow(self) -> None:
        """Make room for the workers that have joined the pool."""
        while self._slots < self.pool.slots:
            self._slots += 1
            for semaphore in (self.networks, self._turns, self._turns):  # A task waits behind each running one.
                semaphore.release()

    async def call(self, memory: float, function: Callable[..., Result], *arguments: Any) -> Result:
        """Run a task that needs about this many bytes. It raises ``Failure`` if the task does not succeed."""
        async with self._turns:
            with suppress(Crash):  # What an earlier task leaked or damaged may be to blame, so it gets two tries.
                return await asyncio.wrap_future(self.pool.submit(memory, function, *arguments))
            return await asyncio.wrap_future(self.pool.submit(memory, function, *arguments))


async def together(coroutines: Iterable[Coroutine[Any, Any, Result]]) -> list[Result]:
    """Run side by side. The first error cancels the rest, and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(coroutine) for coroutine in coroutines]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from errors.exceptions[0].__cause__
    return [task.result() for task in tasks]
