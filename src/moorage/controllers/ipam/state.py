"""The IPAM controller's informers, and the handlers that keep its view current.

These handlers are added first, so the view is up to date before `watches.py` queues any key.
"""

import functools
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from cachetools import TTLCache

from moorage.api import keys
from moorage.api.claims import Address, Claim
from moorage.api.clusters import Cluster, Machine
from moorage.api.handovers import HANDOVERS, global_ranges_on
from moorage.api.meta import Departure
from moorage.api.pools import PoolObject
from moorage.api.records import RECORDS, AddressRecord
from moorage.api.references import PoolKey
from moorage.api.reservations import AddressReservation
from moorage.api.shares import SHARED_RANGES, SharedRange, is_taken_share
from moorage.base import clock
from moorage.consumers.caches import ConsumerCaches
from moorage.consumers.scope import CountedUse
from moorage.consumers.tracker import UseTracker
from moorage.controllers.environment import Environment
from moorage.controllers.ipam.allocator.held import HeldAddresses
from moorage.controllers.ipam.allocator.index import AllocationIndex, Entry, ObservedUse
from moorage.controllers.ipam.allocator.quota import Quotas
from moorage.controllers.ipam.arrivals import ArrivalSigns
from moorage.controllers.ipam.homes import signs
from moorage.controllers.ipam.homes.tracker import HandoverTracker
from moorage.controllers.ipam.policy import machine
from moorage.controllers.ipam.topics import Changes, Topic
from moorage.controllers.ipam.unread import UnreadRenderings
from moorage.controllers.ipam.view import Addresses, Claims, Records, Seen, Tokens, View
from moorage.controllers.moves import Arrivals, DeletionTracker
from moorage.kube import errors
from moorage.kube.namespaces import NAMESPACES_WITH_STATUS
from moorage.kube.objects import KubeObject
from moorage.pools.collection import Pools
from moorage.pools.kind import PoolKind
from moorage.pools.pool import Pool
from moorage.pools.withheld import GivenGateway
from moorage.records import holds
from moorage.records.history import HistoryWriter
from moorage.records.journal import Journal
from moorage.records.store import RecordStore
from moorage.runtime.failures import Failures
from moorage.runtime.index import index_of
from moorage.runtime.watches import Feed, Topics

ADDRESS = "address"
"""The part under which `deletions` knows a claim's IPAddress."""


class State:
    """The steps of a reconcile read the `view`, and make their requests through the informers and the `store`."""

    def __init__(self, environment: Environment) -> None:
        informers, installed, settings = environment.informers, environment.installed, environment.settings
        self.client = informers.client
        self.records = informers.of(RECORDS)
        self.shared_ranges, self.handovers = informers.of(SHARED_RANGES), informers.of(HANDOVERS)
        self.reservations = [informers.of(resource) for resource in installed.reservations]
        self.claims = {kind: informers.of(dialect.claims) for kind, dialect in installed.dialect_of.items()}
        self.addresses = {kind: informers.of(dialect.addresses) for kind, dialect in installed.dialect_of.items()}
        self.pools = {name: informers.of(kind.resource) for name, kind in installed.pool_kinds.items()}
        self.groups = informers.of(installed.groups) if installed.groups else None
        self.clusters = informers.of(installed.clusters) if installed.clusters else None
        self.namespaces = informers.of(NAMESPACES_WITH_STATUS)
        self.consumers = ConsumerCaches(informers, installed, settings.secret_namespaces)
        keeps_history = installed.has_history and settings.history_retention > 0
        self.store = RecordStore(self.records, HistoryWriter(self.client) if keeps_history else None)
        self.store.listeners.append(Journal(self._consumers_of, self._warn_of).note)
        self.changes = Changes(Topics(), Feed(), Feed(), Feed())

        self.arrivals: Arrivals[PoolKey] = Arrivals(settings.arrival_quiet, settings.arrival_limit)
        arrived: TTLCache[str, bool] = TTLCache(200_000, self.arrivals.memory, clock.monotonic)
        self.deletions = DeletionTracker(settings.arrival_quiet, self._departed_holders)
        self.pool_failures = Failures(settings.failure_patience, errors.KubeError, self.pool_may_have_opened)
        self.refused_networks: dict[PoolKey, str] = {}
        self.offers = HandoverTracker(self.handovers, self.clusters)
        self.settles_at = 0.0
        """Until when other replicas may be writing back what they knew before a restore of etcd."""
        self._keepers: TTLCache[str, frozenset[str]] = TTLCache(100_000, 3600, clock.monotonic)
        self._paused_clusters: TTLCache[str, None] = TTLCache(100_000, 600, clock.monotonic)

        records = Records(self.records)
        self.known_pools = Pools()
        self.index = AllocationIndex(self._may_be_in)
        self.uses = UseTracker(
            informers, installed, self.consumers, self.known_pools, self._labels_of, settings.network_scope
        )
        self.quotas = Quotas(records.by_tenant.__getitem__, self.uses.counted_for)
        self._held = HeldAddresses(records.held, self.known_pools)
        unread = UnreadRenderings(
            lambda: self.view,
            self.consumers,
            holdings=[self.records, *self.addresses.values(), self.consumers.rendered_secrets],
            definitions=[self.changes.pools, self.namespaces, *self.consumers.data_templates],
        )
        self.view: View = View(
            settings=settings,
            installed=installed,
            installation=environment.installation,
            records=records,
            tokens=Tokens(self.records),
            claims=Claims(self.claims, installed),
            addresses=Addresses(self.addresses, installed, environment.installation),
            pools=self.known_pools,
            pool_objects=self.pools,
            neighbours=self.known_pools.neighbours,
            ranges=self.known_pools.ranges,
            ranges_at=self.known_pools.ranges_at,
            shared_ranges=self.shared_ranges,
            handovers_of=self.offers.of,
            listing_clusters=index_of(self.consumers.clusters, _lister_of),
            departed_endpoints=self.offers.departed_endpoints,
            groups=self.groups,
            clusters=self.clusters,
            clusters_in=index_of(filter(None, [self.clusters]), lambda cluster: cluster.namespace),
            namespaces=self.namespaces,
            consumers=self.consumers,
            uses_shown_by=self.uses.shown_by,
            index=self.index,
            tally=self.quotas.tally,
            held=self._held.of,
            unread_namespaces=self.consumers.rendered_secrets.unlisted,
            unread_rendering=unread.from_pool,
            seen=Seen(
                self.arrivals,
                arrived,
                self.deletions.departure,
                self._keepers,
                self._paused_clusters,
                self.pool_failures.cause,
                self.refused_networks,
                lambda: max(0, self.settles_at - clock.monotonic()),
            ),
        )
        self.arrival_signs = ArrivalSigns(self.view, self.arrivals, arrived)

        self.uses.changes.on_change.append(self._use_changed)
        self.records.on_change.append(self._record_changed)
        self.shared_ranges.on_change.append(self._shared_range_changed)
        self.namespaces.on_change.append(self._namespace_changed)
        for reservations in self.reservations:
            reservations.on_change.append(self._reservation_changed)
        for claims in self.claims.values():
            claims.on_change += [self._reindex, self._claim_changed]
            claims.on_seen_deleted.append(self.note_departure)
        for addresses in self.addresses.values():
            addresses.on_change += [self._reindex, self._address_changed]
            addresses.on_seen_deleted.append(self._address_deleted)
        for clusters in self.consumers.clusters:
            clusters.on_change.append(self._cluster_changed)
            clusters.on_seen_deleted.append(self._carrier_deleted)
        for machines in self.consumers.machines:
            machines.on_change.append(self._machine_changed)
            machines.on_seen_deleted.append(lambda last: self._machine_changed(None, last))
        for name, pools in self.pools.items():
            pools.on_change.append(functools.partial(self._pool_changed, installed.pool_kinds[name]))
            pools.on_seen_deleted.append(self._carrier_deleted)

    def pool_may_have_opened(self, key: PoolKey) -> None:
        self.changes.topics.publish((Topic.POOL, key))

    def note_departure(self, last: Claim) -> None:
        """Remember how a claim went, given its final state."""
        if self.view.is_responsible_for(last) and self.deletions.departure(last.uid) is not Departure.MOVED:
            departure = _departure_of(last)
            if departure is not Departure.MOVED and signs.may_be_a_copy(self.view, last):
                departure, self.offers.deleted_copies[last.uid] = Departure.MOVED, None
            self.deletions.saw(departure, last.uid)
            if departure is Departure.FORCED and not last.releasable:
                self._keepers[last.uid] = self.view.lineage_of(last).keepers

    async def confirm_claim(self, claim: Claim) -> None:
        await self.claims[claim.KIND].confirm(claim)

    def check(self) -> list[str]:
        """Name each part of the view that differs from a rebuild."""
        holders: list[Iterable[Any]] = [self.records, *self.claims.values(), *self.addresses.values()]
        kinds = self.view.installed.pool_kinds
        pools = [self._read(kind, pool) for name, kind in kinds.items() for pool in self.pools[name]]
        found = (self._entry(holder, self.known_pools) for informer in holders for holder in informer)
        entries = Counter([*filter(None, found), *map(_entry_of_use, self.uses.rebuilt())])
        matches = {
            "the pools": self.known_pools == {pool.key: pool for pool in pools},
            "the allocation index": self.index.entries() == entries,
            "the neighbours": self.known_pools.equals_a_rebuild(),
            "the gateways": self.known_pools.given_gateways == Counter(filter(None, map(_gateway_of, self.records))),
            "the quotas": self.quotas.equals_a_rebuild(self.known_pools.__getitem__),
        }
        return [name for name, same in matches.items() if not same]

    def _labels_of(self, namespace: str) -> Mapping[str, str] | None:
        return self.view.labels_of(namespace)

    def _departed_holders(self) -> set[str]:
        """Return the UIDs of the claims that are gone and still have a record."""
        return {record.claim_uid for record in self.records if self.view.holder_of(record) is None}

    def _consumers_of(self, record: AddressRecord) -> dict[str, str]:
        claim = self.view.holder_of(record)
        return self.view.lineage_of(claim).names if claim else {}

    async def _warn_of(self, record: AddressRecord, reason: str, message: str) -> None:
        if pool := self.known_pools.get(record.pool):
            await self.pools[pool.key.group_kind].warn(pool.object, reason, message)
        else:
            await self.records.warn(record, reason, message)

    def _read(self, kind: PoolKind, pool: PoolObject) -> Pool:
        return Pool.read(kind, pool, self.view.settings.network_scope, self.view.labels_of(pool.namespace))

    def _may_be_in(self, use: ObservedUse, network: str) -> bool:
        """Whether an address whose pool is missing may be in the network. Its record or its namespace may tell."""
        view = self.view
        if recorded := {one.spec.network for one in view.records.by_claim[use.claim] if one.block == use.block}:
            return network in recorded
        labels = None if view.installed.is_outside(use.pool) else view.labels_of(use.pool.namespace)
        return ((labels or {}).get(keys.NETWORK) or network) == network

    def _entry(self, holder: AddressRecord | Claim | Address | None, pools: Mapping[PoolKey, Pool]) -> Entry | None:
        """Return what the object adds to the allocation index, given these pools."""
        if holder is None or (block := holder.block) is None:
            return None
        if _is_a_taken_share(holder):
            return None
        if isinstance(holder, AddressRecord):
            return Entry(holder.spec.network, block, holder.name)
        if not self.view.installed.serves(holder):
            return None
        pool = pools.get(holder.named_pool)
        network = pool.network if pool else None
        if isinstance(holder, Address):
            return Entry(network, block, ObservedUse(holder.claim, holder.named_pool, block, annotation=False))
        # Anybody can write an annotation, so one must not fence off more than a claim could get.
        if pool and pool.layout:
            if not pool.could_hold(holder, block):
                return None
        elif block.host_bits:
            network = None
        return Entry(network, block, ObservedUse(holder.key, holder.named_pool, block, annotation=True))

    def _reindex(
        self, old: AddressRecord | Claim | Address | None, new: AddressRecord | Claim | Address | None
    ) -> None:
        self._replace(self._entry(old, self.known_pools), self._entry(new, self.known_pools))

    def _replace(self, old: Entry | None, new: Entry | None) -> None:
        if old != new and old:
            self.index.remove(old)
            self.changes.entries.emit(old, None)
        if old != new and new:
            self.index.add(new)
            self.changes.entries.emit(None, new)

    def _use_changed(self, old: CountedUse | None, new: CountedUse | None) -> None:
        for counted in filter(None, (old, new)):
            self.quotas.use_changed(counted, is_added=counted is new)
        self._replace(old and _entry_of_use(old), new and _entry_of_use(new))

    def _record_changed(self, old: AddressRecord | None, new: AddressRecord | None) -> None:
        if (old and old.state.held) or (new and new.state.held):
            self._held.forget()
        if self.quotas.tallies:
            for record in filter(None, (old, new)):
                self.quotas.record_changed(record, is_added=record is new)
        self._reindex(old, new)
        self._gateway_changed(_gateway_of(old), _gateway_of(new))
        only = None if old and new else old or new
        if only and only.block and only.pool not in self.known_pools:
            # The record tells which network its claim's address is in, so the others gain or lose that address.
            self.changes.entries.emit(Entry(None, only.block, only.name), None)

    def _gateway_changed(self, old: GivenGateway | None, new: GivenGateway | None) -> None:
        if old == new:
            return
        reached = self.known_pools.count_gateway(new, 1) if new else []
        reached += self.known_pools.count_gateway(old, -1) if old else []
        for key in reached:
            self.changes.offers.emit(None, key)

    def _shared_range_changed(self, old: SharedRange | None, new: SharedRange | None) -> None:
        if not (old and new and (old.spec, old.taken) == (new.spec, new.taken)):
            for key in self.known_pools.shared_range_changed(old, new):
                self.changes.offers.emit(None, key)

    def _reservation_changed(self, old: AddressReservation | None, new: AddressReservation | None) -> None:
        for key in self.known_pools.reservation_changed(old, new):
            self.changes.offers.emit(None, key)

    def _carrier_deleted(self, last: Cluster | PoolObject) -> None:
        """Remember how a Cluster or a pool went. Only a move, or a person who finishes one, takes a paused Cluster."""
        is_moved = last.marked_for_move or (isinstance(last, Cluster) and last.is_paused_as_for_a_move)
        self.deletions.saw(Departure.MOVED if is_moved else Departure.DELETED, last.uid)

    def _claim_changed(self, old: Claim | None, new: Claim | None) -> None:
        if new and new.marked_for_move and self.view.is_responsible_for(new):
            self.deletions.saw(Departure.MOVED, new.uid)
        if new and old is None and (new.binding or new.has_arrived):
            self.arrival_signs.claim_came(new)

    def _cluster_changed(self, old: Cluster | None, new: Cluster | None) -> None:
        for cluster in (old, new):
            if cluster and cluster.paused:
                self._paused_clusters[cluster.uid] = None
        # One that leaves while it is paused was moved, even if its mark was missed.
        if old and (new.marked_for_move if new else old.paused):
            self._note_move_of(old)

    def _machine_changed(self, _old: Machine | None, new: Machine | None) -> None:
        if new and new.marked_for_move:
            self._note_move_of(new)

    def _note_move_of(self, user: Machine | Cluster) -> None:
        """Have the addresses that are held for a Machine or a Cluster count as moved with it."""
        for record in machine.waiting_for(self.view, user):
            if holds.waits_for_its_machine(record):
                self.deletions.saw(Departure.MOVED, record.claim_uid)

    def _address_changed(self, old: Address | None, new: Address | None) -> None:
        if new and self.view.installed.serves(new):
            self._note_mark(new)
            if old is None and not new.was_made_in(self.view.installation):
                self.arrival_signs.address_came(new)
            if new.arrived_uids and not (old and old.arrived_uids == new.arrived_uids):
                self.arrival_signs.address_was_served(new)

    def _address_deleted(self, last: Address) -> None:
        if self.view.installed.serves(last):
            self._note_mark(last)
            claim = self.view.claims.get(last.claim)
            if claim and claim.uid in last.claim_uids and not (last.marked_for_move or claim.terminating):
                self.deletions.saw(Departure.DELETED, claim.uid, ADDRESS)

    def _note_mark(self, address: Address) -> None:
        """Take the mark of a move on an IPAddress for one on its claim, which is marked later."""
        if address.marked_for_move:
            records = self.view.records.by_claim[address.claim]
            recorded = [record.claim_uid for record in records if record.block == address.block]
            for uid in filter(None, address.claim_uids or recorded):
                self.deletions.saw(Departure.MOVED, uid)

    def _pool_changed(self, kind: PoolKind, old: PoolObject | None, new: PoolObject | None) -> None:
        either = new or old
        assert either is not None
        before = self.known_pools.pop(key := kind.key(either), None)
        if before and new and _only_status_differs(before.object, new):
            self.known_pools[key] = before.with_status_of(new)
            return
        if new:
            pool = self.known_pools[key] = self._read(kind, new)
            self.arrival_signs.pool_changed(before, pool)
        self._pool_edited(key, before)

    def _namespace_changed(self, old: KubeObject | None, new: KubeObject | None) -> None:
        namespace = new or old
        if namespace is None or (old and new and old.metadata.labels == new.metadata.labels):
            return
        for before in [pool for pool in self.known_pools.values() if pool.key.namespace == namespace.name]:
            if (pool := self._read(before.kind, before.object)) != before:
                self.known_pools[pool.key] = pool
                self._pool_edited(pool.key, before)
        self.uses.refile(namespace.name)
        self.changes.topics.publish((Topic.NAMESPACE, namespace.name))

    def _pool_edited(self, key: PoolKey, before: Pool | None) -> None:
        reached = self.known_pools.edited(before, key)
        self.quotas.pool_edited(key)
        after, former = self.known_pools.get(key), {key: before} if before else {}
        if not (before and before.holds_alike(after)):
            holders: list[Claim | Address] = [*self.view.claims.by_pool[key], *self.view.addresses.by_pool[key]]
            for holder in holders:
                self._replace(self._entry(holder, former), self._entry(holder, self.known_pools))
        self.uses.pool_edited(before, after)
        self.changes.pools.emit(before, after)
        self.pool_may_have_opened(key)
        for neighbour in reached:
            self.changes.offers.emit(None, neighbour)


def _is_a_taken_share(holder: AddressRecord | Claim | Address) -> bool:
    """Such a block keeps no address from this cluster's pools. It is there for them."""
    if isinstance(holder, AddressRecord):
        return is_taken_share(holder.claim, holder.pool)
    return is_taken_share(holder.key if isinstance(holder, Claim) else holder.claim, holder.named_pool)


def _lister_of(cluster: Cluster) -> str | None:
    return written.origin.installation if (written := global_ranges_on(cluster)) else None


def _gateway_of(record: AddressRecord | None) -> GivenGateway | None:
    if record is None or record.block is None:
        return None
    return GivenGateway.of(record.spec.network, record.pool, record.spec.assignment.gateway)


def _entry_of_use(counted: CountedUse) -> Entry:
    return Entry(counted.network, counted.use.block, counted.use if counted.counts_for_all else counted)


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
