"""Awaiting tasks: no more at once than there are workers, and no more than fit in memory."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, TypeVar

from .pool import Pool

Result = TypeVar("Result")


class Scheduler:
    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self._wanted = 0
        self._reserved = 0.0
        self._turns = asyncio.Semaphore(2 * pool.slots)  # A task waits behind each running one, so no worker idles.
        self._freed = asyncio.Condition()

    @property
    def idle(self) -> int:
        """How many workers have nothing to do."""
        return max(0, self.pool.slots - self._wanted)

    async def call(self, memory: float, function: Callable[..., Result], *arguments: Any) -> Result:
        """Run a task that needs about this many bytes. It raises ``Failure`` if the task does not succeed."""
        memory = int(min(memory, self.pool.memory))
        self._wanted += 1
        async with self._turns:
            async with self._freed:
                await self._freed.wait_for(lambda: self._reserved + memory <= self.pool.memory)
                self._reserved += memory
            try:
                return await asyncio.wrap_future(self.pool.submit(function, *arguments))
            finally:
                self._wanted -= 1
                self._reserved -= memory
                async with self._freed:
                    self._freed.notify_all()


async def together(coroutines: Iterable[Coroutine[Any, Any, Result]]) -> list[Result]:
    """Run side by side. The first error cancels the rest, and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(coroutine) for coroutine in coroutines]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from errors.exceptions[0].__cause__
    return [task.result() for task in tasks]
