"""Keeps the ledger and the evidence in step with the caches, and wakes whatever a change concerns."""

import dataclasses
import functools

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.claims import Address, Claim
from moorage.api.clusters import Cluster
from moorage.api.pools import PoolObject
from moorage.api.records import AddressRecord
from moorage.api.references import PoolKey
from moorage.lifecycle.arrivals import has_just_arrived
from moorage.lifecycle.context import Context
from moorage.lifecycle.ledger import Showing
from moorage.lifecycle.outside.reactions import OutsideReactions
from moorage.pools.kind import PoolKind
from moorage.pools.pool import Pool


class Reactions:
    def __init__(self, context: Context, outside: OutsideReactions) -> None:
        self._context = context
        self._outside = outside
        view = self._view = context.view
        view.records.on_change.append(self._record_changed)
        for claims in view.claims.values():
            claims.on_change.append(self._claim_changed)
            claims.on_seen_deleted.append(self._claim_deleted)
        for addresses in view.addresses.values():
            addresses.on_change.append(self._address_changed)
            addresses.on_seen_deleted.append(self._address_deleted)
        for kind in context.installed.kinds:
            view.pool_objects[kind.resource.kind].on_change.append(functools.partial(self._pool_changed, kind))
        if view.clusters:
            view.clusters.on_change.append(self._cluster_changed)

    def _claim_changed(self, old: Claim | None, new: Claim | None) -> None:
        claim = new or old
        assert claim is not None
        self._show(self._showing(old), self._showing(new))
        if not self._view.serves(claim):
            if self._view.records_by_claim.count(claim.key) or self._view.addresses_by_claim.count(claim.key):
                self._context.claim_queue.add(claim.key)
            return
        self._context.claim_queue.add(claim.key)
        self._context.figures.claim_changed(old, new)
        if new and new.marked:
            self._context.evidence.saw_mark(new.uid)
        if old is None and has_just_arrived(claim):
            self._note_arrival(claim.pool)
        if new is None:
            self._context.outside.setbacks.forget(claim.pool, claim.key)
            self._recount(claim.pool)

    def _claim_deleted(self, last: Claim) -> None:
        if self._view.serves(last):
            self._context.evidence.saw_claim_deleted(last)
            self._context.claim_queue.add(last.key)

    def _address_changed(self, old: Address | None, new: Address | None) -> None:
        context, address = self._context, new or old
        assert address is not None
        if new is None:
            for key, name in context.blocked_by_address.items():
                if (key.namespace, name) == address.object_key:
                    context.claim_queue.add(key)
        self._show(self._showing(old), self._showing(new))
        context.ledger.place_address(old, new if new and self._view.serves(new) else None)
        if not self._view.serves(address):
            return
        context.claim_queue.add(address.claim)
        if new and new.marked:
            self._saw_marked(new)
        if old is None or new is None:
            self._recount(address.pool)
        # What the first list shows was here before us, and is no sign of more to come.
        if old is None and self._view.addresses[address.CLAIM_KIND].synced.is_set() and self._is_foreign(address):
            self._note_arrival(address.pool)

    def _is_foreign(self, address: Address) -> bool:
        """Whether something other than Moorage created it here: ours are created with both owners."""
        metadata = address.metadata
        labelled = metadata.labels.get(keys.INSTALLATION) == self._context.installation
        return not (labelled and metadata.owner_references)

    def _address_deleted(self, last: Address) -> None:
        if not self._view.serves(last):
            return
        if last.marked:
            self._saw_marked(last)
        elif (claim := self._view.claim(last.claim)) and claim.uid in last.claim_uids and not claim.terminating:
            self._context.evidence.saw_address_deleted(claim.uid)
        self._context.claim_queue.add(last.claim)

    def _saw_marked(self, address: Address) -> None:
        records = self._view.records_by_claim[address.claim]
        for uid in address.claim_uids or [each.claim_uid for each in records if each.block == address.block]:
            self._context.evidence.saw_mark(uid)

    def _showing(self, each: Claim | Address | None) -> Showing | None:
        if each is None or each.block is None or not self._view.serves(each):
            return None
        if isinstance(each, Claim):
            return Showing(each.key, each.pool, each.block, annotation=True)
        return Showing(each.claim, each.pool, each.block, annotation=False)

    def _show(self, old: Showing | None, new: Showing | None) -> None:
        if old == new:
            return
        if old:
            self._context.ledger.shown.remove(old.block, old)
            self._context.line.wake()
            self._outside.address_came_free(old.pool)
        if new:
            self._context.ledger.shown.add(new.block, new)

    def _record_changed(self, old: AddressRecord | None, new: AddressRecord | None) -> None:
        context, record = self._context, new or old
        assert record is not None
        context.claim_queue.add(record.claim)
        before, after = ((r.spec.network, r.block) if r and r.block else None for r in (old, new))
        if before != after:
            if before:
                context.ledger.remove_record(*before, record.name)
                self._came_free(*before)
            if after:
                context.ledger.add_record(*after, record.name)
        for each in filter(None, (old, new)):
            pool = self._view.pools.get(each.pool)
            for key in self._view.neighbours(pool) if pool else list(self._view.pools):
                self._recount(key)

    def _came_free(self, network: str, block: Block) -> None:
        ledger = self._context.ledger
        self._context.line.wake()
        # Whoever was in conflict over this address, or had to give way to it, can now have it.
        rivals = [showing.claim for showing in ledger.shown.overlapping(block)]
        for rival in rivals + [record.claim for record in ledger.records_overlapping(network, block)]:
            self._context.claim_queue.add(rival)

    def _pool_changed(self, kind: PoolKind, old: PoolObject | None, new: PoolObject | None) -> None:
        context, view, either = self._context, self._view, new or old
        assert either is not None
        key = kind.key(either)
        before = view.pools.pop(key, None)
        if before and new and _only_status_differs(before.object, new):
            view.pools[key] = dataclasses.replace(before, object=new)
            self._recount(key)
            return
        if new:
            pool = view.pools[key] = Pool.read(kind, new, context.settings.network_scope)
            # A move overwrites a pool that is there already, stamp and all.
            overwritten = old is not None and pool.arrived and old.stamp != new.stamp and new.stamp is not None
            if overwritten or (old is None and (pool.arrived or key in context.arrivals)):
                context.arrivals.note(key)
        if not (before and new and before.network == view.pools[key].network):
            for address in view.addresses_by_pool[key]:
                context.ledger.place_address(address, address)
        former_neighbours = view.neighbours(before) if before else []
        view.forget_neighbours()
        for neighbour in former_neighbours:
            self._recount(neighbour)
        self._outside.pool_changed(key, before, view.pools.get(key))
        self._wake_pool(key)

    def _wake_pool(self, key: PoolKey) -> None:
        self._context.pool_queue.add(key)
        self._context.line.wake()
        for name in self._view.names_in(key):
            self._context.claim_queue.add(name)

    def _cluster_changed(self, old: Cluster | None, new: Cluster | None) -> None:
        cluster = new or old
        assert cluster is not None
        if old is None or new is None or old.paused != new.paused:
            claims = self._view.claims_by_cluster[cluster.namespace, cluster.name]
            for claim in sorted(claims, key=lambda each: (each.metadata.creation_timestamp, each.revision)):
                self._context.claim_queue.add(claim.key)
            for key, pool in self._view.pools.items():
                if (key.namespace, pool.object.cluster_name) == cluster.object_key:
                    self._wake_pool(key)

    def _note_arrival(self, pool: PoolKey) -> None:
        self._context.arrivals.note(pool)
        self._context.pool_queue.add(pool)

    def _recount(self, pool: PoolKey) -> None:
        # Counting takes time in proportion to the pool, so a large one is counted less often.
        delay = self._context.settings.status_delay * (1 + self._view.records_by_pool.count(pool) / 1000)
        self._context.pool_queue.add_after(pool, delay)


def _only_status_differs(old: PoolObject, new: PoolObject) -> bool:
    parts = ("generation", "deletion_timestamp", "labels", "annotations", "finalizers", "owner_references")
    return all(getattr(old.metadata, part) == getattr(new.metadata, part) for part in parts)
