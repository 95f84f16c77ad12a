"""The lifecycle put together: caches that always run, and queues that run while this operator works."""

import asyncio
from collections.abc import Hashable

from moorage.api.references import ClaimKey, PoolKey
from moorage.kube.client import Client
from moorage.kube.queue import WorkQueue
from moorage.lifecycle.arrivals import Arrivals
from moorage.lifecycle.context import Context
from moorage.lifecycle.evidence import Evidence
from moorage.lifecycle.gate import Gate
from moorage.lifecycle.ledger import Ledger
from moorage.lifecycle.line import Line
from moorage.lifecycle.reactions import Reactions
from moorage.lifecycle.settings import Settings
from moorage.lifecycle.tend_claim import ClaimTender
from moorage.lifecycle.tend_pool import PoolTender
from moorage.lifecycle.view import View
from moorage.pools.installed import Installed

_POOL_CONCURRENCY = 4


class Engine:
    def __init__(self, client: Client, installed: Installed, installation: str, settings: Settings) -> None:
        view = View(client, installed, settings)
        ledger = Ledger(view)
        arrivals = Arrivals(settings.arrival_quiet)
        gate = Gate(view, arrivals)
        claim_queue = WorkQueue(self._tend_claim, settings.concurrency, self._lane_of)
        self.context = Context(
            client=client,
            settings=settings,
            installed=installed,
            installation=installation,
            view=view,
            ledger=ledger,
            evidence=Evidence(longest_wait=settings.arrival_quiet),
            arrivals=arrivals,
            gate=gate,
            line=Line(view, ledger, gate.is_open, claim_queue.add),
            claim_queue=claim_queue,
            pool_queue=WorkQueue(self._tend_pool, _POOL_CONCURRENCY),
        )
        self._claims = ClaimTender(self.context)
        self._pools = PoolTender(self.context)
        Reactions(self.context)

    async def watch(self) -> None:
        """Keep the caches current until cancelled. A standby does too, so that it takes over knowing all."""
        async with asyncio.TaskGroup() as tasks:
            for cache in self.context.view.caches:
                tasks.create_task(cache.run())

    async def synced(self) -> None:
        for cache in self.context.view.caches:
            await cache.synced.wait()

    def start(self) -> None:
        self.context.claim_queue.start()
        self.context.pool_queue.start()
        self.look_at_everything()

    async def stop(self, grace: float) -> None:
        """No promise needs the grace: it only saves the next operator from finishing our binds."""
        await asyncio.gather(self.context.claim_queue.stop(grace), self.context.pool_queue.stop(grace))
        self.context.line.clear()

    def look_at_everything(self) -> None:
        context, view = self.context, self.context.view
        claims = [claim for pool in view.claims_by_pool for claim in view.claims_by_pool[pool]]
        # Those that show no address go first, so that a restart does not keep them waiting.
        claims.sort(key=lambda c: (c.address_name is not None, c.metadata.creation_timestamp, c.revision))
        for key in (*(claim.key for claim in claims), *view.addresses_by_claim, *view.records_by_claim):
            context.claim_queue.add(key)
        for pool in view.pools:
            context.pool_queue.add(pool)

    def idle_for(self, seconds: float) -> bool:
        return self.context.claim_queue.idle_for(seconds) and self.context.pool_queue.idle_for(seconds)

    async def _tend_claim(self, key: ClaimKey) -> None:
        await self._claims.tend(key)

    async def _tend_pool(self, key: PoolKey) -> None:
        await self._pools.tend(key)

    def _lane_of(self, key: ClaimKey) -> Hashable:
        claim = self.context.view.claim(key)
        return claim.pool if claim else None
