"""The base of the controllers that read the IPAM controller's view, and write to none of its objects."""

import asyncio
from collections.abc import Mapping
from typing import NamedTuple

from moorage.api.pools import Counts
from moorage.api.references import PoolKey
from moorage.consumers.caches import ConsumerCaches
from moorage.controllers.ipam.allocator.queue import WaitQueue
from moorage.controllers.ipam.topics import Changes
from moorage.controllers.ipam.view import View
from moorage.runtime.controller import Controller


class Shared(NamedTuple):
    view: View
    changes: Changes
    consumers: ConsumerCaches
    counts: Mapping[PoolKey, Counts]
    has_started: asyncio.Event
    waiting: WaitQueue


class Follower(Controller):
    def __init__(self, shared: Shared) -> None:
        self._has_started = shared.has_started
        self.informers, self.serves = (), {}

    async def synced(self) -> None:
        """Wait until the view is whole. After a restore of etcd, that takes more than the lists."""
        await self._has_started.wait()
