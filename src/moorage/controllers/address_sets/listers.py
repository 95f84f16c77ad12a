"""The address-set controller's informers, and lookups in their caches."""

from operator import attrgetter
from typing import Any

from cachetools import LRUCache

from moorage.api import keys
from moorage.api.address_sets import SETS, AddressSet, set_named_by
from moorage.api.clusters import HOSTS, BareMetalHost, Consumer, pause_of
from moorage.api.meta import Movable
from moorage.api.references import PoolKey
from moorage.api.set_templates import TEMPLATES, AddressSetTemplate
from moorage.controllers.address_sets import parts
from moorage.controllers.environment import Environment
from moorage.kube.objects import KubeObject, OwnerReference
from moorage.kube.secrets import SECRETS
from moorage.pools import metal3 as metal3_pools
from moorage.pools.installed import SetKinds
from moorage.pools.layout import FieldErrors, Layout
from moorage.runtime.index import index_of
from moorage.runtime.informer import Informer
from moorage.runtime.secret_cache import SecretCache
from moorage.runtime.watches import changed, its, watch

POLL_SECONDS = 10
"""How often to read what no watch covers: somebody else's Secret, and owners of other kinds."""


class Listers:
    def __init__(self, environment: Environment, kinds: SetKinds) -> None:
        informers, clusters = environment.informers, environment.installed.clusters
        self.client, self.settings = informers.client, environment.settings
        self.sets = informers.of(SETS)
        self.templates = informers.of(TEMPLATES)
        with_a_secret = index_of([self.sets], attrgetter("namespace"), only=self._needs_its_secret)
        limit = self.settings.secret_namespaces
        self.secrets = SecretCache(informers, SECRETS, keys.ADDRESS_SET, limit, with_a_secret.count)
        watch([self.sets], changed(self._needs_its_secret), its("namespace"), self.secrets.review)
        self.claims = informers.of(kinds.dialect.claims)
        self.addresses = informers.of(kinds.dialect.addresses)
        self.consumers = {resource.kind: informers.of(resource) for resource in kinds.consumers}
        self.clusters = informers.of(clusters) if clusters else None
        self.ip_pools = informers.of(kinds.ip_pools) if kinds.ip_pools else None
        self._layouts: LRUCache[tuple[str, int | None], Layout | None] = LRUCache(256)
        self.claims_by_set = index_of([self.claims], set_named_by)
        self.sets_in = index_of([self.sets], lambda each: each.namespace)
        self.templates_in = index_of([self.templates], lambda each: each.namespace)
        self.leftovers_in = index_of(
            [self.claims],
            lambda claim: claim.namespace if parts.is_protected(claim) else None,
            only=attrgetter("terminating"),
        )

    @property
    def informers(self) -> list[Informer[Any]]:
        return [self.sets, self.templates, self.claims, self.addresses, *self.consumers.values()]

    def _needs_its_secret(self, address_set: AddressSet) -> bool:
        return bool(address_set.spec.secret_name) and not address_set.filled_for and self.settings.selects(address_set)

    def layout_of_ip_pool(self, key: PoolKey) -> Layout | None:
        if self.ip_pools is None or (pool := self.ip_pools.get(key.namespace, key.name)) is None:
            return None
        if (version := (pool.uid, pool.metadata.generation)) not in self._layouts:
            self._layouts[version] = metal3_pools.KINDS[0].layout(pool, FieldErrors())
        return self._layouts[version]

    def set_of(self, part: KubeObject) -> AddressSet | None:
        key = set_named_by(part)
        address_set = key and self.sets.get(*key)
        return address_set if address_set and parts.belongs_to(address_set, part) else None

    def targets_of(self, template: AddressSetTemplate) -> list[Consumer]:
        """Return the objects of the template's kind in its namespace, selected or not."""
        of_kind = self.consumers.get(template.target_kind, ())
        return [each for each in of_kind if each.namespace == template.namespace]

    def informer_for(self, owner: OwnerReference) -> Informer[Consumer] | None:
        cache = self.consumers.get(owner.kind)
        return cache if cache and cache.resource.group == owner.group else None

    def owner(self, namespace: str, reference: OwnerReference) -> Consumer | None:
        cache = self.informer_for(reference)
        found = cache and cache.get(namespace, reference.name)
        return found if found and found.uid == reference.uid else None

    def owners(self, each: KubeObject) -> list[Consumer]:
        found = (self.owner(each.namespace, reference) for reference in each.metadata.owner_references)
        return [owner for owner in found if owner]

    def host_of(self, address_set: AddressSet) -> BareMetalHost | None:
        return next((each for each in self.owners(address_set) if isinstance(each, BareMetalHost)), None)

    def cluster_for_claims(self, address_set: AddressSet) -> str | None:
        """Return the Cluster that the set's claims name. Never a host's, which changes while a claim's cannot."""
        lasting = [each for each in self.owners(address_set) if not isinstance(each, HOSTS.model)]
        return next((each.cluster_name for each in (address_set, *lasting) if each.cluster_name), None)

    def pause_on(self, each: Movable) -> str | None:
        """Say what pauses the object: itself, an owner, or the Cluster of either."""
        holders = each, *self.owners(each)
        pauses = (pause_of(one, f"{type(one).__name__} {one.name}", self.clusters) for one in holders)
        return next(filter(None, pauses), None)

    async def read_owners(self, each: KubeObject) -> None:
        for reference in each.metadata.owner_references:
            if cache := self.informer_for(reference):
                await cache.refresh(each.namespace, reference.name)

    async def is_paused_live(self, each: Movable) -> bool:
        """Read from the API server whether the object is paused, so that two operators write the same status."""
        await self.read_owners(each)
        for name in sorted({holder.cluster_name or "" for holder in (each, *self.owners(each))} - {""}):
            if self.clusters:
                await self.clusters.refresh(each.namespace, name)
        return self.pause_on(each) is not None
