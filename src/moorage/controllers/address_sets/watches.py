"""What the address-set controller watches, and the keys that each change queues."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any, NamedTuple

from moorage.api.address_sets import AddressSet, set_named_by
from moorage.api.claims import Claim
from moorage.api.clusters import BareMetalHost, Cluster, Consumer
from moorage.api.meta import Movable
from moorage.api.pools import PoolObject
from moorage.api.set_templates import AddressSetTemplate
from moorage.controllers.address_sets import parts
from moorage.controllers.address_sets.state import Placement, State
from moorage.kube.objects import KubeObject, ObjectKey
from moorage.runtime.watches import Predicate, always, changed, deleted, either, exists, its, watch
from moorage.runtime.workqueue import WorkQueue


class Queues(NamedTuple):
    sets: WorkQueue[ObjectKey]
    leftovers: WorkQueue[ObjectKey]
    """Deleted claims that have a set's finalizer, and perhaps no set."""
    templates: WorkQueue[ObjectKey]
    placements: WorkQueue[Placement]


class Watches:
    def __init__(self, state: State, queues: Queues) -> None:
        self._state, self._queues = state, queues
        sets, templates, claims, consumers = [state.sets], [state.templates], [state.claims], state.consumers.values()
        fields_read = self._once_listed(changed(_fields_read))

        add = queues.sets.add
        watch(sets, always, its("object_key"), add)
        watch(claims, either(set_named_by), _its_set, add)
        watch([state.secrets], always, _its_set, add)
        state.secrets.on_rights_change.append(self._wake_namespace)
        watch(filter(None, [state.ip_pools]), changed(attrgetter("metadata.generation")), self._taking_dns_from, add)
        watch(consumers, fields_read, self._sets_for, add)
        watch(consumers, deleted, self._deleted_sets_near, add)
        watch(claims, always, its("key"), queues.sets.notify)
        watch([state.addresses], always, its("claim"), queues.sets.notify)

        add = queues.leftovers.add
        watch(claims, either(attrgetter("terminating")), lambda claim: _leftovers([claim]), add)
        watch(sets, deleted, lambda address_set: _leftovers(state.claims_by_set[address_set.object_key]), add)
        watch(consumers, deleted, lambda consumer: _leftovers(state.leftovers_in[consumer.namespace]), add)

        watch(templates, exists, its("object_key"), self._recount)
        watch(templates, changed(_all_read), self._placements_by, queues.placements.add)
        watch(sets, always, self._placements_named, queues.placements.add)
        watch(consumers, fields_read, self._placements_for, queues.placements.add)
        watch(filter(None, [state.clusters]), self._once_listed(_pause_changes), its("namespace"), self._wake_namespace)

    def resync(self) -> None:
        state = self._state
        for namespace in {*state.sets_in, *state.leftovers_in, *state.templates_in}:
            self._wake_namespace(namespace)

    def _wake_namespace(self, namespace: str) -> None:
        for address_set in self._state.sets_in[namespace]:
            self._queues.sets.add(address_set.object_key)
        for key in _leftovers(self._state.leftovers_in[namespace]):
            self._queues.leftovers.add(key)
        for template in self._state.templates_in[namespace]:
            self._recount(template.object_key)
            for placement in self._placements_by(template):
                self._queues.placements.add(placement)

    def _once_listed(self, when: Predicate[Any]) -> Predicate[Any]:
        """No work begins before the first lists are in, and then every key is queued."""
        consumers = self._state.consumers.values()
        return lambda old, new: when(old, new) and all(informer.synced.is_set() for informer in consumers)

    def _recount(self, template: ObjectKey) -> None:
        self._queues.templates.add_after(template, self._state.settings.status_delay)

    def _taking_dns_from(self, pool: PoolObject) -> list[ObjectKey]:
        sets = self._state.sets_in[pool.namespace]
        return [one.object_key for one in sets if any(map(one.spec.takes_dns_from_pool, one.spec.addresses))]

    def _sets_for(self, consumer: Consumer) -> list[ObjectKey]:
        cluster = consumer.name if isinstance(consumer, Cluster) else ""
        sets = self._state.sets_in[consumer.namespace]
        return [one.object_key for one in sets if one.is_owned_by(consumer) or one.filled_for == cluster]

    def _deleted_sets_near(self, consumer: Consumer) -> list[ObjectKey]:
        """Return the sets that may be kept for the consumer although they have lost their owner reference to it."""
        return [one.object_key for one in self._state.sets_in[consumer.namespace] if one.terminating]

    def _placements_by(self, template: AddressSetTemplate) -> list[Placement]:
        return [Placement(template.namespace, template.name, one.name) for one in self._state.targets_of(template)]

    def _placements_named(self, address_set: AddressSet) -> list[Placement]:
        """Return the placements that want this set's name. A set that is not the template's may be in their way."""
        return [
            Placement(template.namespace, template.name, address_set.name.removesuffix(template.set_name("")))
            for template in self._state.templates_in[address_set.namespace]
            if address_set.name.endswith(template.set_name(""))
        ]

    def _placements_for(self, target: Consumer) -> list[Placement]:
        templates = self._state.templates_in[target.namespace]
        kind = type(target).__name__
        return [Placement(one.namespace, one.name, target.name) for one in templates if one.target_kind == kind]


def _its_set(part: KubeObject) -> list[ObjectKey]:
    return [key] if (key := set_named_by(part)) else []


def _leftovers(claims: Iterable[Claim]) -> list[ObjectKey]:
    return [claim.object_key for claim in claims if parts.is_leftover(claim)]


def _pause_changes(old: Cluster | None, new: Cluster | None) -> bool:
    return bool(old and old.paused) != bool(new and new.paused)


def _all_read(template: AddressSetTemplate) -> tuple[object, ...]:
    return template.spec, *_metadata_read(template)


def _metadata_read(each: Movable) -> tuple[object, ...]:
    return each.metadata.labels, each.paused, each.marked_for_move, each.terminating


def _fields_read(consumer: Consumer) -> tuple[object, ...]:
    """Return the fields that the reconcilers read. Machines and hosts change often in other ways."""
    of_host = (consumer.spec, consumer.status) if isinstance(consumer, BareMetalHost) else None
    return *_metadata_read(consumer), consumer.metadata.annotations, consumer.cluster_name, of_host
