"""A controller: informers that always run, and work queues that run only while this process leads."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from moorage.base import clock
from moorage.runtime.informer import Informer
from moorage.runtime.secret_cache import SecretCache
from moorage.runtime.workqueue import WorkQueue

_BLIND_AFTER_SECONDS = 30
"""A restart of the API server is over sooner."""
_SECRETS_TAKE_SECONDS = 10
"""After this, work starts, and only what depends on Secrets that are still not listed waits for them."""


class Controller(ABC):
    informers: Sequence[Informer[Any]]
    """Those that must have listed before any work."""
    optional_informers: Sequence[Informer[Any]] = ()
    """Those that must have listed too, unless the operator may not read their kind."""
    secret_caches: Sequence[SecretCache[Any]] = ()
    """Those are awaited last, since the others tell which namespaces they are for."""
    queues: Mapping[str, WorkQueue[Any]]
    """By the name that the metrics give them."""
    serves: Mapping[str, str]
    """What the log says that it serves."""

    @property
    def caches(self) -> list[Informer[Any]]:
        return list(dict.fromkeys((*self.informers, *self.optional_informers)))

    async def synced(self) -> None:
        for informer in self.informers:
            await informer.synced.wait()
        for informer in self.optional_informers:
            await informer.synced_or_refused.wait()
        deadline = clock.monotonic() + _SECRETS_TAKE_SECONDS
        for cache in self.secret_caches:
            await cache.listed(deadline)

    def unlisted(self) -> list[Informer[Any]]:
        """Return the informers that `synced` waits for."""
        required = [informer for informer in self.informers if not informer.synced.is_set()]
        return required + [informer for informer in self.optional_informers if not informer.synced_or_refused.is_set()]

    def start(self) -> None:
        for queue in self.queues.values():
            queue.start()
        self.resync()

    async def stop(self, grace: float) -> None:
        """Stop the queues. No promise needs the grace: it only saves the next operator from finishing our work."""
        await asyncio.gather(*(queue.stop(grace) for queue in self.queues.values()))

    @abstractmethod
    def resync(self) -> None:
        """Queue every key."""

    def obstacle(self) -> str | None:
        """Say what keeps the controller from serving, if it is more than a passing failure."""
        for informer in (*self.informers, *self.unlisted()):
            if error := informer.reads.lasting(_BLIND_AFTER_SECONDS):
                return f"{informer.resource.qualified_name} cannot be watched: {error}"
        return None

    def check(self) -> list[str]:
        """Name each index in memory that differs from one rebuilt from the informers."""
        return [fault for informer in self.caches for fault in informer.check()]
