"""Takes a pool into service, keeps its status, and lets it go."""

from moorage.api import keys
from moorage.api.claims import Explanation
from moorage.api.pools import Stamp
from moorage.api.references import ClaimKey, PoolKey
from moorage.kube import events
from moorage.kube.objects import Json
from moorage.lifecycle import rehome
from moorage.lifecycle.context import Context
from moorage.lifecycle.usage import usage_of
from moorage.pools.pool import Pool

_POLL_SECONDS = 0.05


class PoolTender:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._listed: set[PoolKey] = set()
        """Pools whose claims and addresses have been listed live since their last arrival."""
        self._announced: dict[PoolKey, set[str]] = {}

    async def tend(self, key: PoolKey) -> None:
        context = self._context
        if key not in context.view.pools:
            self._forget(key)
            return
        if key in context.arrivals:
            await self._await_arrivals(key)
        pool = context.view.pools.get(key)
        if pool is None or (key.namespace and context.settings.namespace not in ("", key.namespace)):
            return

        paused = bool(context.gate.pool_pause(pool))
        if pool.object.terminating and (pool.object.marked or not (paused or self._in_use(key))):
            await context.view.pool_objects[key.kind].drop_finalizers(pool.object, frozenset({pool.kind.finalizer}))
        elif not pool.object.marked:
            if not (paused or pool.object.terminating):
                await self._take_into_service(pool)
            if pool := context.view.pools.get(key):
                await self._report(pool)

    def _forget(self, key: PoolKey) -> None:
        view = self._context.view
        self._listed.discard(key)
        self._announced.pop(key, None)
        self._context.gate.refused_moves.pop(key, None)
        if not (view.claims_by_pool.count(key) or view.addresses_by_pool.count(key)):
            self._context.arrivals.settle(key)

    def _in_use(self, key: PoolKey) -> bool:
        view = self._context.view
        return bool(view.addresses_by_pool.count(key)) or any(claim.block for claim in view.claims_by_pool[key])

    async def _await_arrivals(self, key: PoolKey) -> None:
        """Open the pool after a quiet spell, and after a live list, since the quiet may be a stalled watch."""
        context = self._context
        if context.arrivals.quiet_in(key) <= 0 and key not in self._listed:
            for cache in context.view.claims.values():
                await cache.live_list(key.namespace)
            for addresses in context.view.addresses.values():
                await addresses.live_list(key.namespace)
            self._listed.add(key)
        if (remaining := context.arrivals.quiet_in(key)) > 0:
            self._listed.discard(key)
            context.pool_queue.add_after(key, remaining)
        elif self._accounted_for(key):
            self._listed.discard(key)
            context.arrivals.settle(key)
            context.line.wake()
            context.line.call_everybody()
            for claim in context.view.claims_by_pool[key]:
                context.claim_queue.add(claim.key)

    def _accounted_for(self, key: PoolKey) -> bool:
        """Whether all that the pool gave has a record. What was tended and got none is invalid, and said so."""
        view, queue = self._context.view, self._context.claim_queue
        pool = view.pools.get(key)
        if pool is None:
            return False
        shown = [(claim.key, claim.block) for claim in view.claims_by_pool[key]]
        shown += [(address.claim, address.block) for address in view.addresses_by_pool[key]]
        unrecorded: list[ClaimKey] = [
            name for name, block in shown if block and queue.busy(name) and not view.record(pool.network, block)
        ]
        if unrecorded:
            self._context.pool_queue.add_after(key, _POLL_SECONDS + len(unrecorded) / 5000)
        return not unrecorded

    async def _take_into_service(self, pool: Pool) -> None:
        metadata: Json = {}
        if pool.settled:
            self._context.gate.refused_moves.pop(pool.key, None)
        elif await self._ready_for_stamp(pool):
            metadata["annotations"] = {keys.STAMP: Stamp(pool.wanted_network, pool.object.uid).encode()}
        if pool.kind.finalizer not in pool.object.metadata.finalizers:
            metadata["finalizers"] = [*pool.object.metadata.finalizers, pool.kind.finalizer]
        if metadata:
            await self._context.view.pool_objects[pool.key.kind].patch(pool.object, {"metadata": metadata})

    async def _ready_for_stamp(self, pool: Pool) -> bool:
        """The stamp tells every operator that the pool's records are complete in that network."""
        context = self._context
        if pool.key in context.arrivals or not self._accounted_for(pool.key):
            return False
        if pool.stamped_network is None:
            return True
        if context.line.has_offers_from(pool.key):
            context.pool_queue.add_after(pool.key, _POLL_SECONDS)
            return False
        clash = await rehome.copy_records(context, pool)
        if clash != context.gate.refused_moves.pop(pool.key, None):
            context.line.call_everybody()
        if clash:
            context.gate.refused_moves[pool.key] = clash
        return clash is None

    async def _report(self, pool: Pool) -> None:
        context = self._context
        if pool.arrived and pool.object.stamp is None:
            return  # its lack of status is all that would tell a restarted operator to wait
        trouble = context.gate.trouble(pool)
        fields = context.installed.status_fields[pool.key.kind]
        patch = pool.kind.status_patch(pool.object, usage_of(context, pool, trouble), fields)
        if patch:
            await context.view.pool_objects[pool.key.kind].patch_status(pool.object, patch)

        news = []
        if trouble and trouble.failure and ("conditions" in patch or "conditions" not in fields):
            news.append(trouble)
        if pool.draining and "ipAddresses.draining" not in fields:
            listing = f"kubectl get addressrecords --field-selector spec.pool.name={pool.key.name}"
            news.append(Explanation("Draining", f"{pool.key} has no status field for what is left; see {listing}"))
        announced = self._announced.get(pool.key, set())
        self._announced[pool.key] = {item.message for item in news}
        for item in news:
            if item.message not in announced:
                await events.warn(context.client, pool.kind.resource, pool.object, item.reason, item.message)
