"""Takes a pool into service, keeps its status, and lets it go."""

from moorage.api import keys
from moorage.api.claims import Explanation
from moorage.api.pools import Stamp
from moorage.api.reasons import OUTSIDE_MISCONFIGURED, OUTSIDE_UNREACHABLE
from moorage.api.references import ClaimKey, PoolKey
from moorage.kube import events
from moorage.kube.objects import Json, OwnerReference
from moorage.lifecycle import rehome
from moorage.lifecycle.context import Context
from moorage.lifecycle.usage import listing_command, usage_of
from moorage.pools.kind import Usage
from moorage.pools.pool import Pool

_POLL_SECONDS = 0.05
_MOST_OUT_OF_RANGE_EVENTS = 10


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
        if pool.object.terminating and (pool.object.marked or not (paused or self._still_needed(pool))):
            await context.view.pool_objects[key.kind].drop_finalizers(pool.object, frozenset({pool.kind.finalizer}))
        elif not pool.object.marked:
            if not (paused or pool.object.terminating):
                await self._take_into_service(pool)
            if pool := context.view.pools.get(key):
                await self._report(pool)

    def _still_needed(self, pool: Pool) -> bool:
        """What a pool retains outside goes with it. The patrol deletes that, and then takes the mark off."""
        context = self._context
        if context.view.is_in_use(pool.key):
            return True
        retains = context.view.is_outside(pool.key) and pool.object.spare_mark and not pool.object.abandoned
        if retains and pool.key not in context.outside.observations:
            context.outside.patrol_queue.add(pool.key)
        return bool(retains)

    def _forget(self, key: PoolKey) -> None:
        view = self._context.view
        self._listed.discard(key)
        self._announced.pop(key, None)
        self._context.outside.observations.pop(key, None)
        self._context.gate.refused_moves.pop(key, None)
        self._context.figures.counts.pop(key, None)
        if not (view.claims_by_pool.count(key) or view.addresses_by_pool.count(key)):
            self._context.arrivals.settle(key)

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
        metadata = self._ties_to_cluster(pool)
        if pool.settled:
            self._context.gate.refused_moves.pop(pool.key, None)
        elif await self._ready_for_stamp(pool):
            metadata["annotations"] = {keys.STAMP: Stamp(pool.wanted_network, pool.object.uid).encode()}
        if pool.kind.finalizer not in pool.object.metadata.finalizers:
            metadata["finalizers"] = [*pool.object.metadata.finalizers, pool.kind.finalizer]
        if metadata:
            await self._context.view.pool_objects[pool.key.kind].patch(pool.object, {"metadata": metadata})

    def _ties_to_cluster(self, pool: Pool) -> Json:
        """The labels and the owner reference that a pool which names a Cluster lacks."""
        view, present = self._context.view, pool.object.metadata
        labels = pool.kind.pool_labels(pool.object)
        cluster = view.cluster(pool.key.namespace, pool.object.cluster_name)
        if view.clusters is None or cluster is None or cluster.terminating:
            return {}
        lacking: Json = {} if labels.items() <= present.labels.items() else {"labels": labels}
        if all(owner.uid != cluster.uid for owner in present.owner_references):
            kind = view.clusters.resource
            others = [each for each in present.owner_references if (each.kind, each.name) != (kind.kind, cluster.name)]
            owner = OwnerReference(kind.api_version, kind.kind, cluster.name, cluster.uid, controller=False)
            lacking["ownerReferences"] = [each.to_json() for each in (*others, owner)]
        return lacking

    async def _ready_for_stamp(self, pool: Pool) -> bool:
        """The stamp tells every operator that the pool's records are complete in that network."""
        context = self._context
        if pool.key in context.arrivals or not self._accounted_for(pool.key):
            return False
        # A pool that lost its stamp may have records in a former network too.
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
        observation = context.outside.observations.get(pool.key)
        trouble = _foremost(pool, context.gate.trouble(pool), observation.trouble if observation else _as_stored(pool))
        fields = context.installed.status_fields[pool.key.kind]
        usage = usage_of(context, pool, trouble, observation.remarks if observation else {})
        context.figures.counts[pool.key] = usage.counts
        patch = pool.kind.status_patch(pool.object, usage, fields)
        if patch:
            await context.view.pool_objects[pool.key.kind].patch_status(pool.object, patch)
        if observation and context.outside.observations.get(pool.key) is observation:
            del context.outside.observations[pool.key]

        # A status that can say these things shows whether they are news. Otherwise we must remember.
        announced = self._announced.get(pool.key)
        current = _worth_an_event(pool, usage, trouble, fields)
        self._announced[pool.key] = {item.message for item in current}
        if announced is None and "conditions" in fields and not patch:
            return
        for item in current:
            if item.message not in (announced or ()):
                await events.warn(context.client, pool.kind.resource, pool.object, item.reason, item.message)


def _as_stored(pool: Pool) -> Explanation | None:
    """What the last patrol, by whichever operator, found wrong with the pool's outside system."""
    for condition in pool.object.status.conditions if pool.object.status else ():
        if condition.type == "Ready" and condition.reason in (OUTSIDE_UNREACHABLE, OUTSIDE_MISCONFIGURED):
            return Explanation(condition.reason, condition.message or "")
    return None


def _foremost(pool: Pool, own: Explanation | None, outside: Explanation | None) -> Explanation | None:
    return (outside or own) if pool.object.terminating and pool.object.spare_mark else (own or outside)


def _worth_an_event(pool: Pool, usage: Usage, trouble: Explanation | None, fields: frozenset[str]) -> list[Explanation]:
    items = [each for each in (trouble, pool.kind.status_remark(usage)) if each and each.failure]
    for claim, block in usage.out_of_range[:_MOST_OUT_OF_RANGE_EVENTS]:
        message = f"{claim} keeps {block}, which {pool.key} would not give now; replace its machine when you can"
        items.append(Explanation("OutOfRange", message))
    if pool.draining and "ipAddresses.draining" not in fields:
        message = f"{pool.key} has no status field for what is left to drain; see {listing_command(pool)}"
        items.append(Explanation("Draining", message))
    return items
