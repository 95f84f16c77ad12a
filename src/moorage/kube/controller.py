"""Caches that always run, and queues that run only between `start` and `stop`."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from moorage.kube.cache import Cache
from moorage.kube.queue import WorkQueue


class Controller(ABC):
    def __init__(
        self, caches: Sequence[Cache[Any]], watched: Sequence[Cache[Any]], queues: Mapping[str, WorkQueue[Any]]
    ) -> None:
        self.caches = caches
        """Those that must be filled before any work. `watched` are those that this controller keeps current."""
        self.queues = queues
        self._watched = watched

    async def watch(self) -> None:
        """Until cancelled. A standby watches too, so that it takes over knowing all."""
        async with asyncio.TaskGroup() as tasks:
            for cache in self._watched:
                tasks.create_task(cache.run())

    async def synced(self) -> None:
        for cache in self.caches:
            await cache.synced.wait()

    def start(self) -> None:
        for queue in self.queues.values():
            queue.start()
        self.look_at_everything()

    async def stop(self, grace: float) -> None:
        """No promise needs the grace: it only saves the next operator from finishing our work."""
        await asyncio.gather(*(queue.stop(grace) for queue in self.queues.values()))

    def idle_for(self, seconds: float) -> bool:
        return all(queue.idle_for(seconds) for queue in self.queues.values())

    @abstractmethod
    def look_at_everything(self) -> None: ...
