"""What the IPAM controller watches, and the keys that each change queues. A waiting claim also names `topics.py`."""

import itertools
from collections.abc import Iterator
from functools import partial
from operator import attrgetter
from typing import Any

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.claims import Address, Claim
from moorage.api.clusters import BareMetalHost, Cluster, Machine
from moorage.api.handovers import RangeHandover
from moorage.api.pools import PoolObject
from moorage.api.records import AddressRecord
from moorage.api.references import ClaimKey, PoolKey
from moorage.controllers.ipam.allocator.index import Entry, ObservedUse
from moorage.controllers.ipam.allocator.queue import WaitQueue
from moorage.controllers.ipam.queues import Queues
from moorage.controllers.ipam.state import State
from moorage.controllers.ipam.topics import Topic
from moorage.controllers.ipam.view import oldest_first
from moorage.kube.objects import KubeObject
from moorage.pools.kind import PoolKind
from moorage.pools.pool import Pool
from moorage.runtime.informer import Informer
from moorage.runtime.watches import always, changed, created, deleted, edited, exists, its, watch

_Place = tuple[str | None, Block]
"""A block in a network, or in any."""


class Watches:
    def __init__(self, state: State, queues: Queues, waiting: WaitQueue) -> None:
        self._state, self._view, self._queues, self._waiting = state, state.view, queues, waiting
        view, consumers, publish = state.view, state.consumers, state.changes.topics.publish
        claims, addresses, records = state.claims.values(), state.addresses.values(), [state.records]
        pools, entries, groups = [state.changes.pools], [state.changes.entries], filter(None, [state.groups])
        places: list[Informer[Any]] = [*consumers.machines, *consumers.hosts]
        owners: list[Informer[Any]] = [*consumers.sets, *consumers.vms, *consumers.metal3_data]
        paused = changed(attrgetter("paused"))
        state.changes.topics.listeners += [queues.claims.notify, waiting.notify]

        claim, pool, recount = queues.claims.add, queues.pools.add, self._recount
        watch(claims, always, self._own_name, claim)
        watch(addresses, always, lambda one: [one.claim] if view.installed.serves(one) else [], claim)
        watch(records, always, its("claim"), claim)
        watch(pools, _concerns_holders, lambda one: view.names_in(one.key), claim)
        watch(consumers.clusters, paused, self._names_under, claim)
        watch(consumers.clusters, edited(attrgetter("paused")), self._given_under, claim)
        watch(consumers.clusters, changed(attrgetter("paused", "marked_for_move")), self._held_beside, claim)
        watch(consumers.machines, edited(attrgetter("marked_for_move")), self._held_beside, claim)
        watch(consumers.keepers, _comes_or_goes, self._held_beside, claim)

        watch(pools, _concerns_holders, its("key"), pool)
        watch(consumers.clusters, paused, self._pools_of, pool)
        watch(claims, created, self._arriving_pool, pool)
        watch(addresses, _may_show_an_arrival, self._arriving_pool, pool)

        watch(claims, self._changes_a_count, self._served_pool, recount)
        watch(addresses, self._changes_a_count, self._served_pool, recount)
        watch(records, always, lambda one: [one.pool, *state.refused_networks], recount)
        watch([state.namespaces], _changes_a_pin, lambda _namespace: list(view.pools), recount)
        # The message of a claim that waits elsewhere may say that this pool holds some of the addresses.
        watch(pools, always, lambda _pool: waiting.awaited_pools(), recount)
        watch([state.changes.offers], always, lambda key: [key], recount)
        for name, kind in view.installed.pool_kinds.items():
            watch([state.pools[name]], exists, partial(_key_of, kind), recount)

        roles: list[Informer[Any]] = [state.handovers, state.shared_ranges]
        carriers: list[Informer[Any]] = [*consumers.clusters, *state.pools.values()]
        watch(carriers, changed(_as_a_carrier), _all_ranges, self._review_ranges)
        watch(roles, always, _all_ranges, self._review_ranges)
        watch(entries, always, _all_ranges, self._review_ranges)
        watch(records, edited(attrgetter("spec.state")), _all_ranges, self._review_ranges)
        watch(claims, edited(_as_a_mover), _all_ranges, self._review_ranges)
        watch(claims, created, lambda one: [None] if one.binding else [], self._review_ranges)
        watch(carriers, changed(_as_a_carrier), self._handovers_on, publish)
        watch([state.handovers], deleted, lambda one: [(Topic.HANDOVER, one.name)], publish)
        watch([state.handovers], deleted, lambda one: one.spec.carrier.pools, recount)
        watch([state.handovers], deleted, self._closed_for_its_endpoint, state.pool_may_have_opened)
        state.changes.topics.listeners.append(self._pool_may_have_opened)

        watch(entries, deleted, its("network"), lambda _network: waiting.wake())
        watch(entries, self._concerns_others, _place_of_an_entry, self._block_changed)
        watch(records, edited(attrgetter("spec")), _place_of_a_record, self._block_changed)
        watch(addresses, deleted, lambda one: [(Topic.ADDRESS_NAME, one.object_key)], publish)
        watch([state.changes.offers], always, lambda key: [key], state.pool_may_have_opened)
        watch(consumers.clusters, paused, self._tied_to, state.pool_may_have_opened)
        watch(consumers.clusters, paused, self._offered_by, state.pool_may_have_opened)
        watch(groups, changed(attrgetter("spec", "paused", "cluster_name")), its("key"), state.pool_may_have_opened)
        watch(consumers.clusters, created, _owners_topic, publish)
        watch(places, changed(_location_of), _owners_topic, publish)
        watch(owners, changed(attrgetter("metadata.owner_references")), _owners_topic, publish)

    def resync(self) -> None:
        view, queues = self._view, self._queues
        # Those with work to do go first, so that a restart or a change of leader does not keep them waiting.
        recorded = {record.claim_uid for record in self._state.records}
        urgent = [claim for claim in view.claims if claim.uid not in recorded or not _is_at_rest(claim)]
        urgent.sort(key=lambda claim: (bool(claim.address_name), claim.metadata.creation_timestamp, claim.revision))
        for claim in filter(view.is_responsible_for, urgent):
            queues.claims.add(claim.key)
        named = view.records.by_claim, view.addresses.by_claim, view.tokens.by_claim
        queues.claims.add_gradually(itertools.chain(*named))
        queues.homes.add(None)
        for key, pool in view.pools.items():
            if pool.settled and not (pool.object.terminating or key in view.seen.arrivals):
                self._recount(key)
            else:
                queues.pools.add(key)

    def _own_name(self, claim: Claim) -> list[ClaimKey]:
        view, key = self._view, claim.key
        is_ours = (
            view.is_responsible_for(claim) or view.records.by_claim.count(key) or view.addresses.by_claim.count(key)
        )
        return [key] if is_ours else []

    def _concerns_others(self, removed: Entry | None, added: Entry | None) -> bool:
        """False for the annotation and the IPAddress that a bind adds where its record is."""
        if added is None or added.network is None or not isinstance(added.holder, ObservedUse):
            return True
        return self._view.records.at(added.network, added.block) is None

    def _block_changed(self, place: _Place) -> None:
        """Wake all that a block concerns: who asks for it, has it or uses it, and the pools that count it."""
        view, (network, block) = self._view, place
        records = view.records_overlapping(network, block) if network else []
        shown = [use.claim for use in view.index.uses(network, block)]
        for claim in (*self._waiting.requesters(block), *shown, *(record.claim for record in records)):
            self._queues.claims.add(claim)
        for use in view.index.users(network, block):
            self._state.changes.topics.publish((Topic.USER, use.uid))
        sharing = self._state.known_pools.handing_out(network, block)
        for pool in sharing:
            self._recount(pool, len(sharing))

    def _names_under(self, cluster: Cluster) -> Iterator[ClaimKey]:
        yield from oldest_first(self._view.claims.by_cluster[cluster.namespace, cluster.name])
        for key in self._pools_of(cluster):
            yield from self._view.names_in(key)

    def _given_under(self, cluster: Cluster) -> list[ClaimKey]:
        """Return the claims of the Cluster's Machines. They need not name the Cluster themselves."""
        here = (record for record in self._state.records if record.spec.claim.namespace == cluster.namespace)
        return [record.claim for record in here if record.given_to.names.get("cluster") == cluster.name]

    def _held_beside(self, user: KubeObject) -> list[ClaimKey]:
        return [record.claim for record in self._view.records.waiting[user.namespace]]

    def _pools_of(self, cluster: Cluster) -> list[PoolKey]:
        pools = self._view.pools.items()
        return [key for key, pool in pools if (key.namespace, pool.object.cluster_name) == cluster.object_key]

    def _tied_to(self, cluster: Cluster) -> list[PoolKey]:
        groups = (
            group for group in self._view.groups or () if (group.namespace, group.cluster_name) == cluster.object_key
        )
        return [*self._pools_of(cluster), *(group.key for group in groups)]

    def _offered_by(self, cluster: Cluster) -> list[PoolKey]:
        """Return the pools whose ranges would leave with the Cluster. They are closed while it is paused."""
        names = {handover.name for handover in self._state.offers.by_carrier[cluster.uid]}
        pools = self._view.pools.values() if names else ()
        return [pool.key for pool in pools if any(one.name in names for one in self._view.handovers_of(pool))]

    def _served_pool(self, user: Claim | Address) -> list[PoolKey]:
        return [user.named_pool] if self._view.installed.serves(user) else []

    def _arriving_pool(self, user: Claim | Address) -> list[PoolKey]:
        return [user.named_pool] if user.named_pool in self._view.seen.arrivals else []

    def _changes_a_count(self, old: Claim | Address | None, new: Claim | Address | None) -> bool:
        if new is None or (old is None and new.block):
            return True
        # The status of a pool that is being deleted says what it waits for.
        return (pool := self._view.pools.get(new.named_pool)) is not None and pool.object.terminating

    def _handovers_on(self, carrier: KubeObject) -> list[tuple[Topic, str]]:
        return [(Topic.HANDOVER, one.name) for one in self._state.offers.by_carrier[carrier.uid]]

    def _closed_for_its_endpoint(self, note: RangeHandover) -> list[PoolKey]:
        return list(self._state.known_pools.handing_out(note.spec.network, note.endpoint)) if note.endpoint else []

    def _pool_may_have_opened(self, topic: Any) -> None:
        if topic[0] is Topic.POOL:
            self._review_ranges(None)

    def _review_ranges(self, key: None) -> None:
        """Have the offers looked at soon. That walks every record, so it is later in a large cluster."""
        load = self._state.records.size / 1000 + len(self._view.pools) / 100 + min(self._queues.claims.depth // 50, 8)
        self._queues.homes.add_after(key, self._view.settings.status_delay * (1 + load))

    def _recount(self, pool: PoolKey, sharers: int = 1) -> None:
        """Have the pool's status written soon.

        That is later for a large pool, for one of many that share the address, and while a backlog needs the server.
        """
        load = self._view.records.by_pool.count(pool) / 1000 + min(self._queues.claims.depth // 50, 8)
        self._queues.pools.add_after(pool, self._view.settings.status_delay * (1 + load) * max(1, sharers / 2))


def _all_ranges(_changed: object) -> list[None]:
    return [None]


def _as_a_carrier(carrier: Cluster | PoolObject) -> object:
    written = [carrier.metadata.annotations.get(key) for key in (keys.HANDOVER, keys.GLOBAL_RANGES)]
    return carrier.paused, carrier.marked_for_move, carrier.terminating, written


def _as_a_mover(claim: Claim) -> object:
    """Return the fields that say whether the claim would move with its namespace."""
    return claim.metadata.labels, claim.metadata.owner_references


def _key_of(kind: PoolKind, pool: PoolObject) -> list[PoolKey]:
    return [kind.key(pool)]


def _place_of_an_entry(entry: Entry) -> list[_Place]:
    return [(entry.network, entry.block)]


def _place_of_a_record(record: AddressRecord) -> list[_Place]:
    return [(record.spec.network, record.block)] if record.block else []


def _may_show_an_arrival(old: Address | None, new: Address | None) -> bool:
    return new is not None and (old is None or old.arrived_uids != new.arrived_uids)


def _is_at_rest(claim: Claim) -> bool:
    return bool(claim.address_name) and not claim.terminating


def _comes_or_goes(old: KubeObject | None, new: KubeObject | None) -> bool:
    return old is None or new is None


def _concerns_holders(before: Pool | None, after: Pool | None) -> bool:
    return not (before and before.holds_alike(after))


def _changes_a_pin(old: KubeObject | None, new: KubeObject | None) -> bool:
    """Whether a namespace's network changed, and with it the pools in which its addresses may count."""
    before, after = (namespace and namespace.metadata.labels.get(keys.NETWORK) for namespace in (old, new))
    return before != after


def _location_of(place: Machine | BareMetalHost) -> object:
    """Return the fields that the choice of a group's member rests on. Machines and hosts change often in other ways."""
    tie = place.infrastructure if isinstance(place, Machine) else place.consumer
    return place.metadata.labels, place.failure_domain, tie


def _owners_topic(owner: KubeObject) -> list[tuple[Topic, str]]:
    return [(Topic.OWNERS, owner.namespace)]
