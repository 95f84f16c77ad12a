"""All that the IPAM controller derives from its informers, and the handlers that keep it current.

These handlers are added first, so the state is up to date before `handlers.py` queues any key.
"""

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from cachetools import TTLCache

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.claims import Address, Claim
from moorage.api.meta import Departure
from moorage.api.pools import PoolObject
from moorage.api.records import AddressRecord
from moorage.api.references import PoolKey
from moorage.base import clock
from moorage.controllers.environment import Environment
from moorage.controllers.ipam.allocation_index import AllocationIndex, Entry, ObservedUse
from moorage.controllers.ipam.arrivals import PoolArrivals
from moorage.controllers.ipam.listers import Listers
from moorage.controllers.ipam.use_tracker import UseTracker
from moorage.controllers.moves import DeletionTracker
from moorage.kube.conditions import Condition
from moorage.kube.objects import KubeObject, ObjectKey
from moorage.pools.kind import PoolKind
from moorage.pools.pool import Pool
from moorage.runtime.outcome import Explanation

ADDRESS = "address"
"""The part under which `deletions` knows a claim's IPAddress."""


class DriftReport(NamedTuple):
    """What a drift check saw. It is written to the pool's status once, so two operators cannot fight over it."""

    trouble: Explanation | None
    remarks: Mapping[str, Condition | None]


class State(Listers):
    def __init__(self, environment: Environment) -> None:
        super().__init__(environment)
        self.pools: dict[PoolKey, Pool] = {}
        self.index = AllocationIndex(self._may_be_in)
        self.arrivals = PoolArrivals(self.settings.arrival_quiet, self.settings.arrival_limit)
        self.deletions = DeletionTracker(self.settings.arrival_quiet, self.departed_holders)
        self.refused_networks: dict[PoolKey, str] = {}
        """For pools that cannot go to the network they are labelled with, what is in the way."""
        self.pool_failures: dict[PoolKey, str] = {}
        """For pools whose requests keep failing, what the API server said."""
        self.drift_reports: dict[PoolKey, DriftReport] = {}
        self.on_pool_edited: Callable[[PoolKey, Pool | None], None] = lambda _key, _before: None
        """Called after a change to anything but a pool's status."""
        self.on_index_changed: Callable[[Entry, bool], None] = lambda _entry, _removed: None
        self.lost_lineages: TTLCache[str, str] = TTLCache(100_000, 3600, clock.monotonic)
        """For each claim that was seen forced out, by its UID, the value of its record's `kept-for` annotation."""
        self._neighbours: dict[PoolKey, list[PoolKey]] = {}
        self._bounds: list[tuple[int, int, PoolKey]] | None = None
        """The first and last address of each pool. None after an edit, until it is needed."""
        self.uses = UseTracker(self, self.pools, self._replace)

        self.records.on_change.append(self._reindex)
        self.namespaces.on_change.append(self._namespace_changed)
        for claims in self.claims.values():
            claims.on_change += [self._reindex, self._claim_changed]
            claims.on_seen_deleted.append(self._claim_deleted)
        for addresses in self.addresses.values():
            addresses.on_change += [self._reindex, self._address_changed]
            addresses.on_seen_deleted.append(self._address_deleted)
        for name, pools in self.pool_objects.items():
            pools.on_change.append(functools.partial(self._pool_changed, self.kinds[name]))

    def records_overlapping(self, network: str, block: Block) -> list[AddressRecord]:
        return list(filter(None, (self.records.get("", name) for name in self.index.record_names(network, block))))

    def pools_using(self, secret: ObjectKey) -> list[Pool]:
        pools = self.pools.values()
        return [pool for pool in pools if pool.access and (pool.key.namespace, pool.access.secret) == secret]

    def pools_with(self, network: str | None, block: Block) -> list[PoolKey]:
        """Return the pools in the network, or in any, that hand out some of the block."""
        if self._bounds is None:
            laid_out = ((key, pool.layout.addresses) for key, pool in self.pools.items() if pool.layout)
            self._bounds = [(*addresses.bounds, key) for key, addresses in laid_out if addresses]
        first, last = span = block.span
        near = (self.pools[key] for lowest, highest, key in self._bounds if lowest <= last and first <= highest)
        return [
            each.key
            for each in near
            if network in (None, each.network) and each.layout and each.layout.addresses.meets(span)
        ]

    def neighbours(self, pool: Pool) -> list[PoolKey]:
        """Return the pools that may compete with this one for an address, itself included."""
        if pool.key not in self._neighbours:
            found = [key for key, other in self.pools.items() if key == pool.key or pool.overlaps(other)]
            self._neighbours[pool.key] = sorted(found)
        return self._neighbours[pool.key]

    def check(self) -> list[str]:
        """Name each part of the state that differs from a rebuild."""
        holders: list[Iterable[Any]] = [self.records, *self.claims.values(), *self.addresses.values()]
        pools = [self._read(kind, each) for name, kind in self.kinds.items() for each in self.pool_objects[name]]
        entries = Counter(filter(None, (self._entry(each, self.pools) for informer in holders for each in informer)))
        entries.update(self.uses.rebuilt_entries())
        neighbours, self._neighbours = self._neighbours, {}
        matches = {
            "the pools": self.pools == {pool.key: pool for pool in pools},
            "the allocation index": self.index.entries() == entries,
            "the neighbours": all(self.neighbours(self.pools[key]) == each for key, each in neighbours.items()),
        }
        return [name for name, same in matches.items() if not same]

    def _read(self, kind: PoolKind, pool: PoolObject) -> Pool:
        return Pool.read(kind, pool, self.settings.network_scope, self.labels_of(pool.namespace))

    def _may_be_in(self, use: ObservedUse, network: str) -> bool:
        """Whether an address whose pool is missing may be in the network. Its record or its namespace may tell."""
        if recorded := {each.spec.network for each in self.records_by_claim[use.claim] if each.block == use.block}:
            return network in recorded
        labels = None if self.is_outside(use.pool) else self.labels_of(use.pool.namespace)
        return ((labels or {}).get(keys.NETWORK) or network) == network

    def _entry(self, each: AddressRecord | Claim | Address | None, pools: Mapping[PoolKey, Pool]) -> Entry | None:
        """Return what the object adds to the allocation index, given these pools."""
        if each is None or (block := each.block) is None:
            return None
        if isinstance(each, AddressRecord):
            return Entry(each.spec.network, block, each.name)
        if not self.serves(each):
            return None
        pool = pools.get(each.named_pool)
        network = pool.network if pool else None
        if isinstance(each, Address):
            return Entry(network, block, ObservedUse(each.claim, each.named_pool, block, annotation=False))
        # Anybody can write an annotation, so one must not fence off more than a claim could get.
        if pool and pool.layout:
            if not pool.could_hold(each, block):
                return None
        elif block.host_bits:
            network = None
        return Entry(network, block, ObservedUse(each.key, each.named_pool, block, annotation=True))

    def _reindex(self, *states: AddressRecord | Claim | Address | None) -> None:
        self._replace(*(self._entry(each, self.pools) for each in states))

    def _replace(self, old: Entry | None, new: Entry | None) -> None:
        if old != new and old:
            self.index.remove(old)
            self.on_index_changed(old, True)
        if old != new and new:
            self.index.add(new)
            self.on_index_changed(new, False)

    def _claim_changed(self, old: Claim | None, new: Claim | None) -> None:
        if new and new.marked_for_move and self.is_responsible_for(new):
            self.deletions.saw(Departure.MOVED, new.uid)
        if new and old is None and self.serves(new) and _has_just_arrived(new) and not new.named_pool.is_a_group:
            self.arrivals.note(new.named_pool, new.namespace)

    def _claim_deleted(self, last: Claim) -> None:
        if self.is_responsible_for(last) and self.deletions.departure(last.uid) is not Departure.MOVED:
            self.deletions.saw(departure := _departure_of(last), last.uid)
            if departure is Departure.FORCED and not last.releasable and (lineage := self.lineage_of(last)):
                self.lost_lineages[last.uid] = ",".join(sorted(lineage))

    def _address_changed(self, old: Address | None, new: Address | None) -> None:
        if new and self.serves(new):
            self._note_mark(new)
            # Ours are created with the label and both owners. What the first list shows is no sign of more to come.
            is_ours = new.metadata.labels.get(keys.INSTALLATION) == self.installation and new.metadata.owner_references
            if (
                old is None
                and not is_ours
                and self.addresses[new.CLAIM_KIND].synced.is_set()
                and not (self._is_copy(new) or new.named_pool.is_a_group)
            ):
                self.arrivals.note(new.named_pool, new.namespace)

    def _is_copy(self, address: Address) -> bool:
        """Whether the address names the UID of a claim in this cluster that it is not for."""
        pool, uid = self.pools.get(address.named_pool), address.metadata.annotations.get(keys.CLAIM_UID)
        records = self.records_overlapping(pool.network, address.block) if pool and address.block else []
        return not address.restore_name and any(r.claim_uid == uid and r.claim != address.claim for r in records)

    def _address_deleted(self, last: Address) -> None:
        if self.serves(last):
            self._note_mark(last)
            claim = self.claim(last.claim)
            if claim and claim.uid in last.claim_uids and not (last.marked_for_move or claim.terminating):
                self.deletions.saw(Departure.DELETED, claim.uid, ADDRESS)

    def _note_mark(self, address: Address) -> None:
        """Take the mark of a move on an IPAddress for one on its claim, which is marked later."""
        if address.marked_for_move:
            recorded = [each.claim_uid for each in self.records_by_claim[address.claim] if each.block == address.block]
            for uid in filter(None, address.claim_uids or recorded):
                self.deletions.saw(Departure.MOVED, uid)

    def _pool_changed(self, kind: PoolKind, old: PoolObject | None, new: PoolObject | None) -> None:
        either = new or old
        assert either is not None
        before = self.pools.pop(key := kind.key(either), None)
        if before and new and _only_status_differs(before.object, new):
            self.pools[key] = before.with_status_of(new)
            return
        if new:
            pool = self.pools[key] = self._read(kind, new)
            # A move overwrites a pool that is there already, stamp and all.
            overwritten = old is not None and pool.arrived and old.stamp != new.stamp and new.stamp is not None
            has_arrived = (old is None and pool.arrived) or overwritten
            if has_arrived and not self._has_anothers_stamp(new):
                self.arrivals.note(key, key.namespace)
            for source in self.arrivals.sources(key) if old is None else ():
                self.arrivals.note(key, source)
        self._pool_edited(key, before)

    def _has_anothers_stamp(self, pool: PoolObject) -> bool:
        """Whether the pool is a copy of one that is here. A backup tool may be restoring it to another namespace."""
        stamped_uid = pool.stamp.uid if pool.stamp and not pool.restore_name else None
        return any(each.object.uid == stamped_uid for each in self.pools.values())

    def _namespace_changed(self, old: KubeObject | None, new: KubeObject | None) -> None:
        namespace = new or old
        if namespace is None or (old and new and old.metadata.labels == new.metadata.labels):
            return
        for key, before in [each for each in self.pools.items() if each[0].namespace == namespace.name]:
            if (pool := self._read(before.kind, before.object)) != before:
                self.pools[key] = pool
                self._pool_edited(key, before)
        self.uses.refile(namespace.name)

    def _pool_edited(self, key: PoolKey, before: Pool | None) -> None:
        self._neighbours.clear()
        self._bounds = None
        former = {key: before} if before else {}
        holders: list[Claim | Address] = [*self.claims_by_pool[key], *self.addresses_by_pool[key]]
        for each in () if before and before.holds_alike(self.pools.get(key)) else holders:
            self._replace(self._entry(each, former), self._entry(each, self.pools))
        self.uses.pool_edited(key)
        self.on_pool_edited(key, before)


def _has_just_arrived(claim: Claim) -> bool:
    """Whether a claim seen for the first time had an address elsewhere. Status never travels.

    A copy had none, unless a backup tool is restoring it to another namespace.
    """
    if claim.address_name or claim.terminating or claim.marked_for_move or (claim.is_a_copy and not claim.restore_name):
        return False
    return not claim.allocated_here if claim.binding else claim.may_have_had_an_address or bool(claim.restore_name)


def _departure_of(last: Claim) -> Departure:
    """Tell from a claim's final state how it went."""
    if last.marked_for_move:
        return Departure.MOVED
    has_only_its_token = last.binding is None and last.token_note is not None and last.token_note.token == last.uid
    if (last.allocated_here or has_only_its_token) and not last.address_name:
        return Departure.UNUSED
    is_overlooked = last.allocated_here and last.has_provider_finalizer and not last.terminating
    return Departure.DELETED if is_overlooked and not last.consumer_finalizers else Departure.FORCED


def _only_status_differs(old: PoolObject, new: PoolObject) -> bool:
    return old.metadata.generation == new.metadata.generation and old.has_the_metadata_of(new)
