"""Turns events into queue keys. By the time that these handlers run, the state has been updated."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

from moorage.api.address_sets import AddressSet
from moorage.api.claims import Address, Claim
from moorage.api.clusters import BareMetalHost, Consumer
from moorage.api.meta import Movable
from moorage.api.pools import PoolObject
from moorage.api.set_templates import AddressSetTemplate
from moorage.controllers.address_sets import parts
from moorage.controllers.address_sets.state import Placement, State
from moorage.kube.objects import KubeObject, ObjectKey
from moorage.runtime.workqueue import WorkQueue


class Queues(NamedTuple):
    sets: WorkQueue[ObjectKey]
    leftovers: WorkQueue[ObjectKey]
    """Deleted claims that have a set's finalizer, and perhaps no set."""
    templates: WorkQueue[ObjectKey]
    placements: WorkQueue[Placement]


class EventHandlers:
    def __init__(self, state: State, queues: Queues) -> None:
        self._state, self._queues = state, queues
        state.sets.on_change.append(self._set_changed)
        state.sets.on_seen_deleted.append(self._wake_placements_of)
        state.templates.on_change.append(self._template_changed)
        state.claims.on_change.append(self._claim_changed)
        state.claims.on_seen_deleted.append(self._wake_sets_of)
        state.addresses.on_change.append(self._address_changed)
        state.secrets.on_change(self._wake_sets_of)
        if state.ip_pools:
            state.ip_pools.on_change.append(self._ip_pool_changed)
        for kind, informer in state.consumers.items():
            informer.on_change.append(functools.partial(self._consumer_changed, kind))

    def resync(self) -> None:
        state = self._state
        for namespace in {*state.sets_in, *state.leftovers_in, *state.templates_in}:
            self._wake_namespace(namespace)

    def _wake_namespace(self, namespace: str) -> None:
        for address_set in self._state.sets_in[namespace]:
            self._queues.sets.add(address_set.object_key)
        self._wake_leftovers(self._state.leftovers_in[namespace])
        for template in self._state.templates_in[namespace]:
            self._template_changed(None, template)

    def _set_changed(self, old: AddressSet | None, new: AddressSet | None) -> None:
        address_set = new or old
        assert address_set is not None
        self._queues.sets.add(address_set.object_key)
        if new is None:
            self._wake_leftovers(self._state.claims_by_set[address_set.object_key])
        self._wake_placements_of(address_set)

    def _wake_placements_of(self, address_set: AddressSet) -> None:
        """Queue the placements that want this set's name. A set that is not the template's may be in their way."""
        for template in self._state.templates_in[address_set.namespace]:
            if (target := address_set.name.removesuffix(template.set_name(""))) != address_set.name:
                self._queues.placements.add(Placement(template.namespace, template.name, target))

    def _template_changed(self, old: AddressSetTemplate | None, new: AddressSetTemplate | None) -> None:
        if new is None:
            return
        self._queues.templates.add_after(new.object_key, self._state.settings.status_delay)
        if old is None or (old.spec, _metadata_read(old)) != (new.spec, _metadata_read(new)):
            for target in self._state.targets_of(new):
                self._queues.placements.add(Placement(new.namespace, new.name, target.name))

    def _claim_changed(self, old: Claim | None, new: Claim | None) -> None:
        self._wake_sets_of(old, new)
        for claim in filter(None, [new or old]):
            self._queues.sets.notify(claim.object_key)
        self._wake_leftovers([new] if new else [])

    def _address_changed(self, *states: Address | None) -> None:
        self._wake_sets_of(*(self._state.claims.get(each.namespace, each.claim.name) for each in states if each))

    def _ip_pool_changed(self, old: PoolObject | None, new: PoolObject | None) -> None:
        """Queue the sets that may render its DNS servers."""
        if new is None or (old and old.metadata.generation == new.metadata.generation):
            return
        for address_set in self._state.sets_in[new.namespace]:
            if any(map(address_set.spec.takes_dns_from_pool, address_set.spec.addresses)):
                self._queues.sets.add(address_set.object_key)

    def _wake_sets_of(self, *claims_or_secrets: KubeObject | None) -> None:
        for part in claims_or_secrets:
            if key := part and parts.set_named_by(part):
                self._queues.sets.add(key)

    def _consumer_changed(self, kind: str, old: Consumer | None, new: Consumer | None) -> None:
        state, consumer = self._state, new or old
        assert consumer is not None
        # No work begins before the first lists are in, and then every key is queued.
        if not state.consumers[kind].synced.is_set() or (old and new and _fields_read(old) == _fields_read(new)):
            return
        namespace = consumer.namespace
        if new is None:
            self._wake_leftovers(state.leftovers_in[namespace])
        if kind == "Cluster" and bool(old and old.paused) != bool(new and new.paused):
            self._wake_namespace(namespace)
        for address_set in state.sets_in[namespace]:
            is_its = address_set.is_owned_by(consumer) or (
                kind == "Cluster" and address_set.filled_for == consumer.name
            )
            if is_its or (new is None and address_set.terminating):
                self._queues.sets.add(address_set.object_key)
        for template in state.templates_in[namespace]:
            if template.target_kind == kind:
                self._queues.placements.add(Placement(namespace, template.name, consumer.name))

    def _wake_leftovers(self, claims: Iterable[Claim]) -> None:
        for claim in filter(parts.is_leftover, claims):
            self._queues.leftovers.add(claim.object_key)


def _metadata_read(each: Movable) -> tuple[object, ...]:
    return each.metadata.labels, each.paused, each.marked_for_move, each.terminating


def _fields_read(consumer: Consumer) -> tuple[object, ...]:
    """Return the fields that the reconcilers read. Machines and hosts change often in other ways."""
    of_host = (consumer.spec, consumer.status) if isinstance(consumer, BareMetalHost) else None
    return *_metadata_read(consumer), consumer.metadata.annotations, consumer.cluster_name, of_host
